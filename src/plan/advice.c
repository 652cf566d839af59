/* Hints: what was passed over, and the smallest changes that would give a prebuilt wheel. */
#include "plan/solver.h"

#define BIT(code) (1u << WF_CODE_##code)

static wf_code_set codes_of(const wf_findings *problems)
{
    wf_code_set codes = 0;
    WF_EACH (problem, *problems)
        codes |= 1u << problem->code;
    return codes;
}

static const char *if_trusted(wf_scope *s, const wf_candidate *file)
{
    return file->is_untrusted ? wf_format(s, ", and --trust %s", file->publisher) : "";
}

static void advise_trust(wf_scope *s, wf_choice *choice)
{
    wf_strings named = {0};
    WF_EACH (rejection, choice->rejected) {
        const wf_candidate *file = rejection->file;
        if (codes_of(&rejection->problems) != BIT(UNTRUSTED) ||
            wf_strings_have(&named, file->publisher))
            continue;
        WF_PUSH(s, &named, file->publisher);
        WF_PUSHF(s, &choice->hints,
                 "the community publisher %s has a wheel of %s that fits: pass --trust %s",
                 file->publisher, wf_version_public_text(s, file->file.version), file->publisher);
    }
}

/* A wheel of a version other than those that were asked for. */
typedef struct {
    const wf_candidate *file;
    bool is_newer;
} alternative;

/* Trusted ones come first; then those just above the versions asked for, and those just below. */
static int by_nearness(const void *left, const void *right)
{
    const alternative *a = left, *b = right;
    int order = wf_version_compare_public(a->file->file.version, b->file->file.version);
    if (a->file->is_untrusted != b->file->is_untrusted)
        return WF_ORDER(a->file->is_untrusted, b->file->is_untrusted);
    if (a->is_newer != b->is_newer)
        return WF_ORDER(b->is_newer, a->is_newer);
    if (!order)
        return strcmp(a->file->url, b->file->url);
    return a->is_newer ? order : -order;
}

/* A version is worth advising only if the other packages and the constraints allow it. */
static bool is_allowed(const wf_plan_request *request, const wf_choice *choice,
                       const wf_version *version)
{
    return WF_ALL(dependency, choice->wanted_by,
                  !(*dependency)->by ||
                      wf_specifier_allows((*dependency)->requirement.specifier, version)) &&
           WF_ALL(bound, request->constraints,
                  !wf_equal(bound->name, choice->package->name) ||
                      !wf_is_users_constraint(request, bound) ||
                      wf_specifier_allows(bound->specifier, version));
}

/* Whether it requires a package of which these options may find only the placeholder. */
static int may_meet_placeholder(wf_scope *s, bool *may, const wf_solver *solver,
                                const char *metadata)
{
    wf_requirements requirements = {0};
    wf_metadata_requirements(s, &requirements, metadata, &solver->request->host->python.markers,
                             NULL);
    *may = false;
    WF_EACH (requirement, requirements) {
        const wf_recipe *recipe = wf_facts_recipe(solver->facts, requirement->name);
        if (!recipe || !recipe->placeholders)
            continue;
        const wf_package *package;
        WF_TRY(wf_ask(s, &package, solver, WF_ASK_PACKAGE, .name = recipe->name));
        *may = *may || package->unasked_publisher;
    }
    return WHEELFIT_OK;
}

static int advise_version(wf_scope *s, wf_choice *choice, const wf_solver *solver)
{
    const wf_specifier *specifier = choice->requirement.specifier;
    const wf_recipe *recipe = choice->package->criteria.recipe;
    const wf_version *bound =
        wf_is_bounded(&choice->requirement) ? specifier->clauses.items->version : NULL;
    WF_LIST(alternative) others = {0};
    WF_EACH (item, choice->lookup->files) {
        const wf_version *version = (*item)->file.version;
        if ((*item)->file.is_wheel && !wf_specifier_allows(specifier, version) &&
            !wf_version_is_prerelease(version) && is_allowed(solver->request, choice, version) &&
            wf_is_recent(recipe, version))
            WF_PUSH(s, &others,
                    (alternative){*item, bound && wf_version_compare_public(version, bound) > 0});
    }
    WF_SORT(others, by_nearness);
    WF_EACH (other, others) {
        const wf_candidate *file = other->file;
        wf_verdict verdict;
        const wf_evidence *evidence;
        bool is_doubtful;
        WF_TRY(wf_judge_wheel(s, &verdict, &evidence, solver, choice, file, true));
        if (!evidence || !wf_fits(&verdict))
            continue;
        if (evidence->is_unreadable)
            break;
        WF_TRY(may_meet_placeholder(s, &is_doubtful, solver, evidence->inspection.metadata));
        if (is_doubtful)
            continue;
        WF_PUSHF(s, &choice->hints, "a wheel would fit with %s==%s%s", choice->package->name,
                 wf_version_public_text(s, file->file.version), if_trusted(s, file));
        break;
    }
    return WHEELFIT_OK;
}

/* What a wheel would have the user change to, and how big a step that is. */
typedef struct {
    const char *text; /* NULL if that is not known */
    uint64_t size;
} change;

typedef change change_finder(wf_scope *s, const wf_rejection *rejection, const wf_host *host);

/* Ranks versions by their distance from the present one. Of two equally far, the newer wins. */
static uint64_t minors_apart(const wf_version *wanted, const wf_version *present)
{
    uint64_t a = wf_version_part(wanted, 0) * 14 + wf_version_part(wanted, 1);
    uint64_t b = wf_version_part(present, 0) * 14 + wf_version_part(present, 1);
    return a >= b ? 2 * (a - b) : 2 * (b - a) + 1;
}

static change change_of_torch(wf_scope *s, const wf_rejection *rejection, const wf_host *host)
{
    const wf_needs *needs = rejection->needs;
    const wf_specifier *torch = needs->torch;
    wf_code_set codes = codes_of(&rejection->problems);

    const wf_version *version =
        torch && torch->clauses.count ? torch->clauses.items[0].version : NULL;
    bool is_other_vendor =
        needs->stack.kind != WF_STACK_UNKNOWN && needs->stack.kind != host->torch.stack.kind;
    if (codes & ~(BIT(TORCH) | BIT(TORCH_ABI) | BIT(CUDA)) || !version || !host->torch.version ||
        is_other_vendor)
        return (change){0};
    const char *abi = "";
    if (codes & BIT(TORCH_ABI))
        abi = needs->cxx11_abi == WF_YES ? " and the C++11 ABI" : " and the old C++ ABI";
    const char *stack =
        codes & BIT(CUDA) ? wf_format(s, " for %s", wf_stack_text(s, &needs->stack)) : "";
    return (change){wf_format(s, "torch%s%s%s", torch->text, stack, abi),
                    minors_apart(version, host->torch.version) + (*stack ? 3 : 0) + (*abi ? 8 : 0)};
}

static change change_of_python(wf_scope *s, const wf_rejection *rejection, const wf_host *host)
{
    const wf_tags *tags = rejection->file->file.tags;
    const char *tag = tags->pythons.items[0];
    uint64_t minor;
    if (codes_of(&rejection->problems) != BIT(PYTHON) || !host->python.version)
        return (change){0};
    const wf_specifier *required = rejection->needs->python;
    bool names_one = wf_skip(&tag, "cp3") && wf_skip_number(&tag, &minor);
    const wf_version *version = names_one ? wf_version_of(s, 3, minor) : NULL;
    if (!version || !wf_specifier_allows(required, version))
        return (change){
            wf_rules_out_python(rejection, host) ? wf_format(s, "Python %s", required->text) : NULL,
            0};
    bool is_free = wf_ends_with(tags->abis.items[0], "t"),
         differs = is_free != wf_ends_with(host->python.abi, "t");
    const char *threads = "";
    if (is_free || differs)
        threads = is_free ? ", free-threaded" : ", not free-threaded";
    return (change){wf_format(s, "Python %s%s", version->text, threads),
                    minors_apart(version, host->python.version) + (is_free && differs ? 100 : 0)};
}

static change change_of_system(wf_scope *s, const wf_rejection *rejection, const wf_host *host)
{
    const wf_version *glibc = rejection->needs->glibc;
    if (codes_of(&rejection->problems) != BIT(GLIBC) || !glibc || !wf_equal(host->libc, "glibc"))
        return (change){0};
    return (change){wf_format(s, "a system or image that has glibc %s", glibc->text),
                    wf_version_part(glibc, 1)};
}

/* A wheel that names no torch is most likely built like its publisher's others. */
static bool has_unfit_relatives(const wf_choice *choice, const wf_rejection *wheel)
{
    return !wheel->needs->torch &&
           WF_ANY(other, choice->rejected,
                  wf_equal(other->file->publisher, wheel->file->publisher) &&
                      codes_of(&other->problems) &
                          (BIT(TORCH) | BIT(TORCH_ABI) | BIT(CUDA) | BIT(SYMBOL) | BIT(GPU)));
}

/* Advises the smallest change that would make a wheel fit. Returns that wheel, or NULL. */
static const wf_candidate *advise_change(wf_scope *s, wf_choice *choice, const wf_host *host,
                                         change_finder *find)
{
    enum { UNTRUSTED_COST = 1000 };
    WF_SCOPE(scratch, s);
    wf_table seen[2] = {0};
    change best = {0};
    const wf_candidate *file = NULL;
    bool is_sure = false;
    WF_EACH (rejection, choice->rejected) {
        /* Files that claim the same share their problems, and the first stands for all. */
        bool is_new;
        wf_table_at(scratch, &is_new, &seen[rejection->file->is_untrusted],
                    WF_BYTES_OF(rejection->problems.items), 1);
        if (!is_new || !rejection->file->file.is_wheel || rejection->file->yanked)
            continue;
        change next = find(scratch, rejection, host);
        next.size += rejection->file->is_untrusted ? UNTRUSTED_COST : 0;
        if (next.text && (!file || next.size < best.size) &&
            !has_unfit_relatives(choice, rejection)) {
            best = (change){wf_copy(s, next.text), next.size};
            file = rejection->file;
            is_sure = rejection->needs->torch;
        }
    }
    if (file)
        WF_PUSHF(s, &choice->hints, "a wheel of %s %s fit with %s%s",
                 wf_version_public_text(s, file->file.version), is_sure ? "would" : "may",
                 best.text, if_trusted(s, file));
    return file;
}

static void advise_torch(wf_scope *s, wf_choice *choice, const wf_plan_request *request)
{
    const wf_candidate *file = advise_change(s, choice, request->host, change_of_torch);
    if (!file || request->others != WF_OTHERS_TO_PIP || !request->switch_command ||
        !request->host->torch.folder)
        return;
    /* The command joins the hint that it carries out, since the first hint is shown apart. */
    const char **hint = &choice->hints.items[choice->hints.count - 1];
    *hint =
        wf_format(s, "%s; to change torch and all its extensions, run: %s --for %s==%s%s%s", *hint,
                  request->switch_command, choice->package->name,
                  wf_version_public_text(s, file->file.version),
                  file->is_untrusted ? " --trust " : "", file->is_untrusted ? file->publisher : "");
}

static void advise_publisher(wf_scope *s, wf_choice *choice, const wf_choice *lacked,
                             const wf_plan_request *request)
{
    const wf_package *package = lacked->package;
    if (!package->unasked_publisher)
        return;
    WF_EACH (rejection, lacked->rejected)
        if (wf_findings_have(&rejection->problems, WF_CODE_PLACEHOLDER))
            wf_strings_add_once(
                s, &choice->hints,
                wf_format(s, "the publisher %s has the real %s, and was not asked: %s",
                          package->unasked_publisher, package->name,
                          request->no_default_index
                              ? "leave out --no-default-index"
                              : wf_format(s, "add --only %s", package->unasked_publisher)));
}

static void mention_newer_source(wf_scope *s, wf_choice *choice)
{
    WF_EACH (item, choice->lookup->files) {
        const wf_candidate *file = *item;
        const wf_version *version = file->file.version;
        if (wf_version_compare_public(version, choice->release) <= 0)
            return;
        if (file->file.is_wheel || file->yanked || wf_version_is_prerelease(version) ||
            !wf_specifier_allows(choice->requirement.specifier, version))
            continue;
        const wf_rejection *miss = WF_FIRST(
            rejection, choice->rejected,
            rejection->file->file.is_wheel && wf_candidate_is_of(rejection->file, version) &&
                !(codes_of(&rejection->problems) & (BIT(PLATFORM) | BIT(PYTHON))));
        WF_PUSHF(s, &choice->hints, "%s is newer, but %s%s", version->text,
                 miss ? "its wheel does not fit: " : "has no wheel for this Python and system",
                 miss ? miss->problems.items->message : "");
        return;
    }
}

/* For a named wheel that misfits: a listed one that fits, of its version if there is one. */
static int advise_file(wf_scope *s, wf_choice *choice, const wf_solver *solver)
{
    const wf_lookup *lookup;
    WF_TRY(wf_ask_about(s, &lookup, solver, choice, WF_ASK_LISTING, .is_for_advice = true));
    for (int is_any_version = 0; is_any_version < 2; is_any_version++)
        WF_EACH (item, lookup->files) {
            const wf_candidate *file = *item;
            wf_verdict verdict;
            const wf_evidence *evidence;
            if (!file->file.is_wheel || wf_equal(file->filename, choice->direct->filename) ||
                wf_candidate_is_of(file, choice->direct->file.version) == is_any_version)
                continue;
            WF_TRY(wf_judge_wheel(s, &verdict, &evidence, solver, choice, file, true));
            if (!evidence || !wf_fits(&verdict))
                continue;
            if (!evidence->is_unreadable)
                WF_PUSHF(s, &choice->hints, "this one fits: %s", file->url);
            return WHEELFIT_OK;
        }
    return WHEELFIT_OK;
}

int wf_advise(wf_scope *s, const wf_solver *solver, wf_choice *choice)
{
    const wf_plan_request *request = solver->request;
    const wf_conflict *conflict = choice->conflicts.items;
    if (request->is_hypothetical)
        return WHEELFIT_OK;
    /* A compile's hints are shown before it starts, and would only be noise afterwards. */
    if (choice->action == WF_BUILD && choice->evidence->next > WF_ASK_CONFIGURE) {
        choice->hints = (wf_strings){0};
        return WHEELFIT_OK;
    }
    if (conflict && choice->action != WF_REFUSE) {
        WF_PUSH(s, &choice->hints, wf_conflict_text(s, conflict));
        if (conflict->refused)
            advise_publisher(s, choice, conflict->refused, request);
    }
    if (choice->action == WF_REFUSE && choice->direct && choice->rejected.count && !conflict &&
        choice->direct->file.is_wheel && !request->is_locked &&
        !wf_starts_with(choice->direct->url, "file:"))
        return advise_file(s, choice, solver);
    if (!choice->lookup || choice->action == WF_KEEP)
        return WHEELFIT_OK;
    if (choice->action == WF_WHEEL && !conflict)
        mention_newer_source(s, choice);
    advise_publisher(s, choice, choice, request);
    if (choice->action != WF_WHEEL && choice->package->build != WF_BUILD_ALWAYS) {
        advise_trust(s, choice);
        /* Where the dependencies are at fault, it takes a search to find a better version. */
        if (!conflict)
            WF_TRY(advise_version(s, choice, solver));
        advise_torch(s, choice, request);
        advise_change(s, choice, request->host, change_of_python);
        advise_change(s, choice, request->host, change_of_system);
    }
    /* The first hint is shown as the next step, so the two that seldom help go last. */
    wf_strings hints = choice->hints;
    const char *other_place = wf_is_windows(request->host)
                                  ? "if you have found a wheel elsewhere, pass its path or its URL"
                                  : WF_HINT_NAME_REPOSITORY;
    choice->hints =
        WF_FILTER(s, hint, hints, !WF_IS_AMONG(*hint, WF_HINT_NAME_REPOSITORY, WF_HINT_REFRESH));
    WF_EACH (hint, hints)
        if (WF_IS_AMONG(*hint, WF_HINT_NAME_REPOSITORY, WF_HINT_REFRESH))
            WF_PUSH(s, &choice->hints, wf_equal(*hint, WF_HINT_REFRESH) ? *hint : other_place);
    if (choice->lookup->unlisted.count && choice->action != WF_WHEEL)
        WF_PUSHF(s, &choice->hints, "%s may have a wheel, but could not be listed; -v says why",
                 wf_join(s, &choice->lookup->unlisted, ", "));
    WF_EACH (error, choice->lookup->unreachable)
        wf_strings_add_once(s, &choice->hints,
                            wf_format(s, "a source was skipped: %s", (*error)->message));
    return WHEELFIT_OK;
}
