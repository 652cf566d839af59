#include "universe.h"

#include "harness.h"
#include "plan/solve.h"

static const char *const topics[] = {
    "package", "installed",  "location", "listing",  "community",   "permission",
    "trust",   "repository", "shared",   "toolkits", "description", [WF_ASK_DOWNLOAD] = "download",
    "dry-run", "configure",  "compile"};

static const char *trait(const release *each, const char *name)
{
    WF_EACH (item, each->traits) {
        const char *rest = *item;
        if (wf_skip(&rest, name) && (!*rest || wf_skip(&rest, ":")))
            return rest;
    }
    return NULL;
}

static bool is_set(const universe *world, const char *line)
{
    return wf_strings_have(&world->settings, line);
}

static void add_gpu(wf_scope *s, wf_host *host, const char *name)
{
    wf_gpu gpu = {0};
    CHECK(wf_target_parse(s, &gpu.target, name));
    WF_PUSH(s, &host->gpus, gpu);
}

universe *universe_new(wf_scope *s)
{
    universe *world = WF_NEW(s, universe);
    world->host = (wf_host){
        .os = "linux",
        .python = {wf_version_parse(s, "3.12.1"), .abi = "cp312"},
        .torch = {WF_YES, wf_version_parse(s, "2.8.0"),
                  .stack = {WF_STACK_CUDA, wf_version_of(s, 12, 8)}},
    };
    world->request.host = &world->host;
    add_gpu(s, &world->host, "sm_90");
    WF_ADD(s, &world->facts.torch_parts, "torch", "nvidia-*");
    return world;
}

static void add_release(wf_scope *s, universe *world, const wf_strings *words)
{
    release *each = WF_NEW(s, release);
    const char *name = words->items[1], *version = words->items[2];
    each->kind = words->items[0];
    wf_strings_extend(s, &each->traits, words->items + 3);
    bool is_wheel = wf_equal(each->kind, "wheel"), is_installed = wf_equal(each->kind, "installed");
    const char *filename = wf_format(s, "%s-%s%s", name, version,
                                     is_wheel       ? ".whl"
                                     : is_installed ? ".dist-info"
                                                    : ".tar.gz");
    const char *torch = trait(each, "torch"), *hash = trait(each, "hash");
    each->file = (wf_candidate){
        .url = wf_format(s, "https://example.org/%zu/%s", 999 - world->releases.count, filename),
        .filename = filename,
        .file = {name, wf_version_parse(s, version), .is_wheel = is_wheel},
        .sha256 = trait(each, "no-hash") ? NULL
                  : hash                 ? hash
                                         : filename,
        .needs = {.python = wf_specifier_parse(s, trait(each, "python")),
                  .torch = torch ? wf_specifier_parse(s, wf_format(s, "==%s.*", torch)) : NULL},
        .publisher = trait(each, "community") ? "volunteer" : "index",
        .yanked = trait(each, "yanked"),
        .is_untrusted = trait(each, "community"),
        .is_unbuildable = trait(each, "unbuildable"),
        .is_from_metadata = wf_equal(each->kind, "tag"),
        .is_folder = wf_equal(each->kind, "folder"),
    };
    wf_filename pure;
    CHECK(wf_filename_parse(s, &pure, "any-1-py3-none-any.whl"));
    each->file.file.tags = is_wheel ? pure.tags : NULL;
    if (each->file.is_folder)
        each->file.file = (wf_filename){.name = trait(each, "seems") ? trait(each, "seems") : name};
    WF_PUSH(s, &each->traits, wf_format(s, "is:%s", name));
    WF_PUSH(s, &each->traits, wf_format(s, "version:%s", version));
    WF_PUSH(s, &world->releases, each);
    if (!trait(each, "plain"))
        wf_strings_add_once(s, &world->facts.extensions, name);
}

static void add_recipe(wf_scope *s, universe *world, const wf_strings *words)
{
    release line = {0};
    wf_recipe *recipe = WF_NEW(s, wf_recipe);
    wf_variant variant = {"default", WF_STACK_CUDA, .compiles = true};
    wf_strings_extend(s, &line.traits, words->items + 2);
    recipe->name = words->items[1];
    recipe->oldest = wf_version_parse(s, trait(&line, "oldest"));
    WF_ADD(s, &recipe->lookalikes, trait(&line, "lookalike"));
    WF_ADD(s, &variant.depends, trait(&line, "depends"));
    variant.versions = wf_specifier_parse(s, trait(&line, "versions"));
    if (trait(&line, "feature"))
        WF_PUSH(s, &variant.features, (wf_feature){.name = trait(&line, "feature")});
    if (trait(&line, "gpu")) {
        wf_target gpu;
        CHECK(wf_target_parse(s, &gpu, trait(&line, "gpu")));
        WF_PUSH(s, &variant.gpus, gpu);
    }
    WF_PUSH(s, &recipe->variants, variant);
    WF_PUSH(s, &world->facts.recipes, recipe);
    wf_strings_add_once(s, &world->facts.extensions, recipe->name);
}

static const wf_candidate *file_named(const universe *world, const char *filename)
{
    WF_EACH (each, world->releases)
        if (wf_equal((*each)->file.filename, filename))
            return &(*each)->file;
    fail_test(__FILE__, __LINE__, "there is no file %s", filename);
}

static void add_argument(wf_scope *s, universe *world, const char *word)
{
    wf_plan_request *request = &world->request;
    wf_root root = {.without = request->without};
    request->upgrade |= wf_equal(word, "--upgrade");
    request->reinstall |= wf_equal(word, "--reinstall");
    request->no_deps |= wf_equal(word, "--no-deps");
    request->require_hashes |= wf_equal(word, "--require-hashes");
    request->is_locked |= wf_equal(word, "--locked");
    if (wf_skip(&word, "--build=")) {
        request->build = wf_equal(word, "never") ? WF_BUILD_NEVER : WF_BUILD_ALWAYS;
    } else if (wf_skip(&word, "--allow=")) {
        CHECK_OK(
            wf_code_set_parse(s, &request->allowed, &(wf_strings){.items = &word, .count = 1}));
    } else if (wf_skip(&word, "--without=")) {
        WF_PUSH(s, &request->without, word);
    } else if (wf_skip(&word, "--hash=")) {
        request->is_hashed = true;
        WF_PUSH(s, &request->roots.items[request->roots.count - 1].hashes, word);
    } else if (wf_skip(&word, "--constraint=")) {
        CHECK_OK(wf_requirement_parse(s, &root.requirement, word));
        WF_PUSH(s, &request->constraints, root.requirement);
    } else if (wf_skip(&word, "--line=")) {
        WF_PUSH(s, &request->lines, (wf_line){.text = word});
    } else if (wf_skip(&word, "./")) {
        root.file = file_named(world, word);
        root.requirement.name = root.file->file.name;
        WF_PUSH(s, &request->roots, root);
    } else if (*word != '-') {
        CHECK_OK(wf_requirement_parse(s, &root.requirement, word));
        WF_PUSH(s, &request->roots, root);
    }
}

void universe_read_line(wf_scope *s, universe *world, const char *line)
{
    wf_strings words = wf_split(s, line, " "),
               kinds = wf_split(s, "wheel sdist tag folder installed", " ");
    const char *first = words.items[0];
    if (wf_strings_have(&kinds, first)) {
        add_release(s, world, &words);
    } else if (wf_equal(first, "recipe")) {
        add_recipe(s, world, &words);
    } else if (wf_equal(first, "$")) {
        const char *command = words.items[1];
        world->request.only_pins = wf_equal(command, "lock");
        world->request.others = wf_equal(command, "fetch") ? WF_OTHERS_PLANNED
                                : world->request.only_pins ? WF_OTHERS_IGNORED
                                                           : WF_OTHERS_TO_PIP;
        world->request.left_open = wf_equal(command, "plan")
                                       ? WF_TOPIC(WF_ASK_DOWNLOAD) | WF_TOPIC(WF_ASK_BINARIES)
                                   : world->request.only_pins ? WF_TOPIC(WF_ASK_CONFIGURE)
                                                              : 0;
        for (size_t i = 2; i < words.count; i++)
            add_argument(s, world, words.items[i]);
    } else if (wf_equal(line, "no gpu")) {
        world->host.gpus.count = 0;
    } else if (wf_equal(line, "no torch")) {
        world->host.torch = (wf_torch){.installed = WF_NO};
    } else {
        CHECK_THAT(strstr("no pip-refuses unreachable user", first), "`%s` means nothing", line);
        WF_PUSH(s, &world->settings, line);
    }
}

static const char *metadata_of(wf_scope *s, const release *each)
{
    wf_buffer text = {0};
    wf_append(s, &text, "Metadata-Version: 2.4\n");
    WF_EACH (item, each->traits) {
        const char *rest = *item;
        if (wf_skip(&rest, "requires:"))
            wf_append(s, &text,
                      wf_format(s, "Requires-Dist: %s\n", wf_replace(s, rest, "@", " @ ")));
        else if (wf_skip(&rest, "requires["))
            wf_append(s, &text,
                      wf_format(s, "Requires-Dist: %s; extra == '%s'\n", wf_after(rest, "]:"),
                                wf_copy_until(s, rest, "]")));
    }
    return wf_buffer_text(&text);
}

/* What one step shows of a release. */
static void examine(wf_scope *s, wf_evidence *evidence, const universe *world, const release *each,
                    wf_topic step)
{
    static const struct {
        const char *trait;
        wf_code code;
        const char *message;
    } faults[] = {{"misfit", WF_CODE_SYMBOL, "lacks a symbol"},
                  {"incomplete", WF_CODE_NO_SOURCE, "lacks a.cu"},
                  {"no-compiler", WF_CODE_COMPILER, "has no compiler"}};
    bool is_source = !each->file.file.is_wheel && step != WF_ASK_INSTALLED;
    wf_topic last = step == WF_ASK_INSTALLED ? step : is_source ? WF_ASK_COMPILE : WF_ASK_DOWNLOAD;
    const char *tells = trait(each, "tells");
    evidence->inspection.verdict.allowed = world->request.allowed;
    if (step == last || wf_equal(topics[step], tells ? tells : "description")) {
        evidence->inspection.metadata = metadata_of(s, each);
        evidence->name = trait(each, "is");
        evidence->version = wf_version_parse(s, trait(each, "version"));
    }
    if (trait(each, "pins-torch"))
        evidence->inspection.needs.torch = wf_specifier_parse(s, trait(each, "pins-torch"));
    for (size_t i = 0; i < WF_COUNT(faults); i++)
        if (trait(each, faults[i].trait) && step == (i ? WF_ASK_CONFIGURE : last))
            wf_refuse(s, &evidence->inspection.verdict, faults[i].code, "%s", faults[i].message);
    evidence->is_gated = step == last;
    evidence->was_compiled = step == WF_ASK_COMPILE;
    evidence->sha256 = step != last          ? NULL
                       : trait(each, "hash") ? trait(each, "hash")
                                             : each->file.filename;
    static const wf_topic next[] = {[WF_ASK_DESCRIPTION] = WF_ASK_DOWNLOAD,
                                    [WF_ASK_DOWNLOAD] = WF_ASK_CONFIGURE,
                                    [WF_ASK_CONFIGURE] = WF_ASK_COMPILE};
    evidence->next = step == last ? WF_ASK_NOTHING : next[step];
}

static const release *find(const universe *world, const char *kind, const char *name,
                           const wf_version *version)
{
    WF_EACH (each, world->releases)
        if (wf_equal((*each)->kind, kind) && wf_equal((*each)->file.file.name, name) &&
            (!version || wf_candidate_is_of(&(*each)->file, version)))
            return *each;
    return NULL;
}

static const wf_lookup *list(wf_scope *s, const universe *world, const wf_question *question)
{
    static const wf_error down = {.message = "cannot fetch the listing"};
    wf_lookup *lookup = WF_NEW(s, wf_lookup);
    lookup->has_untrusted = question->topic == WF_ASK_COMMUNITY;
    WF_EACH (each, world->releases)
        if (strstr("wheel sdist", (*each)->kind) &&
            wf_equal((*each)->file.file.name, question->name) && !trait(*each, "unlisted") &&
            (lookup->has_untrusted || !(*each)->file.is_untrusted))
            WF_PUSH(s, &lookup->files, &(*each)->file);
    wf_candidates_sort(s, &lookup->files, &world->host);
    if (is_set(world, wf_format(s, "unreachable %s", question->name)))
        WF_PUSH(s, &lookup->unreachable, &down);
    return lookup;
}

/* "pip-refuses a b demo=2": those requirements or lines together, beside that planned version. */
static const wf_dry_run *run_pip(wf_scope *s, const universe *world, const wf_question *question)
{
    wf_dry_run *answer = WF_NEW(s, wf_dry_run);
    wf_strings present = WF_TEXTS(s, line, world->request.lines, line->text);
    WF_EACH (requirement, question->requirements)
        WF_PUSH(s, &present, wf_requirement_text(s, requirement));
    answer->pins = present;
    WF_EACH (choice, question->planned)
        WF_PUSH(
            s, &present,
            wf_format(s, "%s=%s", (*choice)->package->name, wf_version_text((*choice)->release)));
    WF_EACH (line, world->settings) {
        wf_strings parts = wf_split(s, wf_after(*line, "pip-refuses "), " "), blamed = {0};
        bool applies = parts.count;
        WF_EACH (part, parts) {
            applies = applies && wf_strings_have(&present, *part);
            if (wf_choices_find(&question->planned, wf_copy_until(s, *part, "=")))
                WF_PUSH(s, &blamed, wf_copy_until(s, *part, "="));
        }
        if (applies)
            *answer = (wf_dry_run){wf_format(s, "pip cannot have %s", wf_join(s, &parts, " with ")),
                                   .blamed = blamed};
    }
    return answer;
}

static const void *answer(wf_scope *s, universe *world, const wf_question *question)
{
    static const bool truths[] = {false, true};
    wf_evidence *evidence = WF_NEW(s, wf_evidence);
    wf_compilers *compilers = WF_NEW(s, wf_compilers);
    wf_repository *repository = WF_NEW(s, wf_repository);
    const release *found;
    switch (question->topic) {
    case WF_ASK_PACKAGE:
        return wf_package_new(s, question->request, question->facts, question->name);
    case WF_ASK_INSTALLED:
        if ((found = find(world, "installed", question->name, NULL)))
            examine(s, evidence, world, found, WF_ASK_INSTALLED);
        return evidence;
    case WF_ASK_LOCATION:
        return file_named(world, question->requirements.items->url);
    case WF_ASK_LISTING:
    case WF_ASK_COMMUNITY:
        return list(s, world, question);
    case WF_ASK_TRUST:
        return &truths[is_set(world, "user trusts")];
    case WF_ASK_REPOSITORY:
        found = find(world, "tag", question->name, question->version);
        *repository =
            (wf_repository){found ? &found->file : NULL, found ? "from its tag" : "it has no tag"};
        return repository;
    case WF_ASK_TOOLKITS:
        if (is_set(world, "no toolkit"))
            wf_refuse(s, &compilers->verdict, WF_CODE_TOOLKIT, "needs a toolkit");
        return compilers;
    case WF_ASK_DRY_RUN:
        return run_pip(s, world, question);
    case WF_ASK_DESCRIPTION:
        evidence->inspection.needs = question->file->needs;
        examine(s, evidence, world, (const release *)question->file, question->topic);
        return evidence;
    default:
        examine(s, (wf_evidence *)question->choice->evidence, world,
                (const release *)question->file, question->topic);
        return NULL;
    }
}

void universe_solve(wf_scope *s, universe *world)
{
    const wf_question *question;
    wf_solver *solver = NULL;
    for (;;) {
        if (!solver)
            solver = wf_solver_new(s, s, &world->request, &world->facts);
        world->status = wf_solve(&world->plan, solver);
        question = world->status && !world->plan.is_refused
                       ? NULL
                       : wf_plan_next_question(&world->plan, world->request.left_open);
        if (!question)
            return;
        if (!wf_solver_survives(question))
            solver = NULL;
        wf_strings words = {0};
        WF_ADD(s, &words, topics[question->topic], question->name,
               question->file ? wf_version_text(question->file->file.version) : NULL);
        WF_PUSH(s, &world->asked, wf_join(s, &words, " "));
        CHECK_THAT(world->asked.count < 1000, "it keeps asking for the %s",
                   wf_join(s, &words, " "));
        const void *fact = answer(s, world, question);
        if (fact)
            wf_facts_record(s, question, fact);
    }
}
