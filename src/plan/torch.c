/* Choosing among the listed builds of torch. */
#include "plan/torch.h"

#include "base/embedded.h"
#include "fit/judge.h"
#include "pep/pin.h"

enum { MOST_TRIED = 128 };

int wf_ask_of_torch(wf_scope *s, const wf_torch_fact **fact, const wf_solver *solver,
                    wf_question question)
{
    question.name = wf_either(question.name, "torch");
    if (!(*fact = wf_recall_or_ask(s, solver, question)))
        return WF_UNANSWERED;
    return (*fact)->status ? wf_fail_with(s, (*fact)->status, (*fact)->error) : WHEELFIT_OK;
}

int wf_ask_for_torches(wf_scope *s, const wf_lookup **lookup, const wf_solver *solver,
                       const char *place, const wf_specifier *bound)
{
    const wf_torch_fact *fact;
    wf_question question = {WF_ASK_TORCHES, .name = place};
    WF_PUSH(s, &question.requirements, (wf_requirement){"torch", .specifier = bound});
    WF_TRY(wf_ask_of_torch(s, &fact, solver, question));
    *lookup = &fact->lookup;
    return WHEELFIT_OK;
}

static void add_wanted(wf_torch_wish *wish, wf_root root)
{
    wf_scope *s = wish->solver->scope;
    const wf_plan_request *request = wish->solver->request;
    const char *name = root.requirement.name;
    bool is_from_index =
        !root.file && !root.requirement.url && !wf_requirements_find(&request->locations, name);
    if (wf_equal(name, "torch"))
        wish->bound = wf_specifier_both(s, wish->bound, root.requirement.specifier);
    else if ((root.file && root.file->file.is_wheel) ||
             (is_from_index && wf_is_extension(request, wish->solver->facts, name)))
        WF_PUSH(s, &wish->extensions, root);
    else if (is_from_index)
        WF_PUSH(s, &wish->others, root.requirement);
}

int wf_torch_wish_of(wf_scope *s, wf_torch_wish *wish, wf_solver *solver)
{
    const wf_plan_request *request = solver->request;
    const wf_torch_fact *fact;
    *wish = (wf_torch_wish){solver, .lines = request->torch_lines,
                            .takes_newest = request->newest_torch};
    WF_TRY(wf_ask_of_torch(s, &fact, solver, (wf_question){.topic = WF_ASK_EXTENSIONS}));
    WF_EACH (bound, request->constraints)
        if (wf_equal(bound->name, "torch"))
            add_wanted(wish, (wf_root){.requirement = *bound});
    WF_EACH (root, request->roots) {
        wf_requirements required = {0};
        add_wanted(wish, *root);
        if (!root->file || root->file->file.is_wheel || request->no_deps)
            continue;
        WF_TRY(wf_ask_of_torch(s, &fact, solver,
                               (wf_question){WF_ASK_SOURCE_NEEDS, .file = root->file}));
        const char *metadata =
            wf_metadata_unpinned(s, NULL, fact->metadata, &request->ignored_pins);
        WF_TRY(wf_metadata_requirements(solver->scope, &required, metadata,
                                        &request->host->python.markers, &root->requirement.extras));
        WF_EACH (requirement, required)
            add_wanted(wish, (wf_root){.requirement = *requirement, .is_dependency = true});
    }
    return WHEELFIT_OK;
}

typedef struct {
    const wf_torch_wish *wish;
    const wf_plan_request *request;
    wf_torch_search *found;
    wf_strings tried;
    const wf_version *newest;       /* that suits the machine */
    wf_strings compiled_for_newest; /* the extensions that have no wheel for that */
    const char *unfit;              /* why a newer one does not suit it */
    bool is_cpu_wanted;
} chooser;

static void add_plain_requirements(wf_scope *s, wf_requirements *needed, const wf_solver *solver,
                                   const wf_choice *choice)
{
    const wf_plan_request *request = solver->request;
    wf_requirements all = {0};
    wf_metadata_requirements(s, &all, choice->evidence->inspection.metadata,
                             &request->host->python.markers, &choice->requirement.extras);
    WF_EACH (each, all)
        if (!each->url && !wf_is_extension(request, solver->facts, each->name) &&
            !wf_is_root(request, each->name) &&
            !wf_strings_match(&solver->facts->torch_parts, each->name))
            WF_PUSH(s, needed, *each);
}

/* Finds which of the wanted extensions have no wheel for the build, and what the others require. */
static int try_build(wf_scope *s, wf_strings *compiled, wf_requirements *needed,
                     const wf_torch_wish *wish, const wf_torch_build *build)
{
    wf_solver *solver = wish->solver;
    if (wish->takes_newest || !wish->extensions.count)
        return WHEELFIT_OK;
    wf_host *host = WF_CLONE(solver->scope, wf_host, solver->request->host);
    wf_plan_request request = *solver->request;
    const wf_plan *plan;
    host->torch = build->torch;
    request.host = host;
    request.roots = wish->extensions;
    request.others = WF_OTHERS_IGNORED;
    request.policy.no_binary = (wf_strings){0};
    WF_TRY(wf_what_if(&plan, solver,
                      wf_format(s, "%s %zu", build->file->url, wish->extensions.count), request,
                      SIZE_MAX));
    WF_EACH (root, wish->extensions) {
        const wf_choice *choice = wf_choices_find(&plan->choices, root->requirement.name);
        if (choice && choice->action == WF_REFUSE)
            wf_strings_add_once(s, compiled, root->requirement.name);
    }
    WF_EACH (choice, plan->choices)
        if ((*choice)->evidence && !request.no_deps)
            add_plain_requirements(s, needed, solver, *choice);
    return WHEELFIT_OK;
}

static bool is_eligible(wf_scope *s, const chooser *self, const wf_candidate *file)
{
    const wf_version *version = file->file.version;
    const wf_plan_request *request = self->request;
    bool takes_prereleases = request->pre || wf_names_cover(&request->policy.prereleases, "torch");
    wf_verdict verdict = {0};
    if (!file->file.is_wheel || file->yanked || !wf_specifier_allows(self->wish->bound, version) ||
        (wf_version_is_prerelease(version) && !takes_prereleases) ||
        wf_strings_have(&self->tried, version->text))
        return false;
    wf_judge_tags(s, &verdict, file->file.tags, request->host);
    return wf_fits(&verdict) &&
           wf_specifier_allows(file->needs.python, request->host->python.version);
}

static bool is_perfect(const chooser *self)
{
    return self->found->best.file && !self->found->compiled.count;
}

static int consider(wf_scope *s, chooser *self, const wf_candidate *file)
{
    const wf_solver *solver = self->wish->solver;
    const wf_version *version = file->file.version;
    wf_torch_search *found = self->found;
    const wf_torch_fact *fact;
    wf_strings compiled = {0};
    wf_requirements needed = {0};
    WF_TRY(wf_ask_of_torch(s, &fact, solver,
                           (wf_question){WF_ASK_TORCH_BUILD, .file = file, .version = version}));
    const char *unfit =
        self->is_cpu_wanted ? NULL : wf_torch_objection(s, &fact->build, self->request->host);
    /* Asking the installer takes time, so it is spared where its answer would change nothing. */
    if (unfit && (self->unfit || self->newest)) {
        WF_PUSH(s, &self->tried, version->text);
        return WHEELFIT_OK;
    }
    const bool *is_permitted;
    WF_TRY(wf_ask(s, &is_permitted, solver, WF_ASK_PERMISSION, "torch", .file = file));
    if (!*is_permitted)
        return WHEELFIT_OK;
    WF_PUSH(s, &self->tried, version->text);
    if (unfit) {
        found->unsuitable = fact->build;
        self->unfit = wf_format(s, "%s %s", version->text, unfit);
        return WHEELFIT_OK;
    }
    WF_TRY(try_build(s, &compiled, &needed, self->wish, &fact->build));
    if (!self->newest) {
        self->newest = version;
        self->compiled_for_newest = compiled;
    }
    if (!found->best.file || compiled.count < found->compiled.count) {
        found->best = fact->build;
        found->compiled = compiled;
        found->needed = needed;
    }
    return WHEELFIT_OK;
}

/* Within a release, the index's own build and then the newest CUDA. */
static int by_preference(const void *left, const void *right)
{
    const wf_candidate *a = *(wf_candidate *const *)left, *b = *(wf_candidate *const *)right;
    int order = wf_version_compare_public(b->file.version, a->file.version);
    if (!order)
        order = WF_ORDER(wf_equal(a->publisher, "pytorch"), wf_equal(b->publisher, "pytorch"));
    if (!order)
        order = wf_version_compare(b->file.version, a->file.version);
    return order ? order : strcmp(a->url, b->url);
}

/* Adds the place's files, and tries all from the newest until one needs no compile. */
static int search(wf_scope *s, chooser *self, wf_candidates *files, const char *place, size_t most)
{
    const wf_lookup *lookup = &(wf_lookup){0};
    if (place)
        WF_TRY(wf_ask_for_torches(s, &lookup, self->wish->solver, place, self->wish->bound));
    if (!lookup->files.count && lookup->unreachable.count)
        return wf_fail_with(s, WHEELFIT_NETWORK, lookup->unreachable.items[0]);
    WF_EXTEND(s, files, lookup->files);
    WF_SORT(*files, by_preference);
    WF_EACH (file, *files)
        if (!is_perfect(self) && self->tried.count < most && is_eligible(s, self, *file))
            WF_TRY(consider(s, self, *file));
    return WHEELFIT_OK;
}

const char *wf_torch_url_line(wf_scope *s, const wf_candidate *file)
{
    if (file->sha256)
        return wf_format(s, "torch @ %s#sha256=%s", file->url, file->sha256);
    return wf_format(s, "torch @ %s", file->url);
}

/* By its version, unless the installer lacks its source or would take a build with a label. */
static const char *line_for(wf_scope *s, const wf_candidate *chosen, const wf_candidates *files)
{
    const wf_version *version = chosen->file.version;
    bool is_ambiguous = !version->local && WF_ANY(other, *files,
                                                  wf_equal((*other)->publisher, "pypi") &&
                                                      (*other)->file.version->local &&
                                                      wf_candidate_is_of(*other, version));
    if (is_ambiguous || !wf_equal(chosen->publisher, "pypi"))
        return wf_torch_url_line(s, chosen);
    return wf_format(s, "torch==%s", version->text);
}

static int search_indexes(wf_scope *s, chooser *self, bool asks_pytorch)
{
    wf_torch_search *found = self->found;
    wf_candidates files = {0};
    WF_TRY(search(s, self, &files, WF_USERS_INDEXES, 1));
    if (!is_perfect(self))
        WF_TRY(search(s, self, &files, asks_pytorch ? WF_PYTORCHS_INDEX : NULL, MOST_TRIED));
    if (found->best.file)
        found->line = line_for(s, found->best.file, &files);
    return WHEELFIT_OK;
}

/* The channels that uv's torch backend stands for here, in the order in which uv asks them. */
static wf_strings backend_channels(wf_scope *s, const wf_plan_request *request)
{
    const wf_host *host = request->host;
    const cJSON *automatic = wf_embedded_json(s, WF_TORCH_FACTS, "uv_auto_backends");
    wf_strings channels = {0};
    if (!wf_equal(request->policy.torch_backend, "auto"))
        return WF_STRINGS(s, request->policy.torch_backend);
    /* A GPU that the user names counts as one that uv detects. */
    if (host->driver.cuda || WF_ANY(gpu, host->gpus, gpu->target.kind != WF_GFX))
        wf_json_read_texts(s, &channels, automatic, "cuda");
    else if (host->gpus.count)
        wf_json_read_texts(s, &channels, automatic, "rocm");
    else
        WF_PUSH(s, &channels, "cpu");
    return channels;
}

/* As in uv, the first channel that has a suitable torch ends the search. */
static int search_backend(wf_scope *s, chooser *self)
{
    wf_torch_search *found = self->found;
    WF_EACH (channel, backend_channels(s, self->request)) {
        self->tried = (wf_strings){0};
        self->is_cpu_wanted = wf_equal(*channel, "cpu");
        WF_TRY(search(s, self, &(wf_candidates){0}, *channel, MOST_TRIED));
        if (found->best.file) {
            found->line = wf_torch_url_line(s, found->best.file);
            break;
        }
    }
    return WHEELFIT_OK;
}

static const char *reason_for(wf_scope *s, const chooser *self)
{
    const wf_specifier *bound = self->wish->bound;
    wf_strings spared = WF_FILTER(s, name, self->compiled_for_newest,
                                  !wf_strings_have(&self->found->compiled, *name));
    if (spared.count)
        return wf_format(
            s, "the newest for which %s need%s no compile; --newest-torch would take %s",
            wf_join(s, &spared, ", "), spared.count > 1 ? "" : "s", self->newest->text);
    if (self->unfit)
        return wf_format(s, "the newest that this machine can run, as %s", self->unfit);
    if (bound && bound->clauses.count)
        return wf_format(s, "the newest that matches %s", bound->text);
    return "the newest";
}

int wf_choose_torch(wf_scope *s, wf_torch_search *found, const wf_torch_wish *wish)
{
    const wf_plan_request *request = wish->solver->request;
    const char *backend = request->policy.torch_backend;
    chooser self = {wish, request, .found = found};
    *found = (wf_torch_search){0};
    /* Someone who names an index has chosen a build, so PyTorch's own index is not searched. */
    WF_TRY(backend ? search_backend(s, &self) : search_indexes(s, &self, !request->names_index));
    found->reason = found->best.file ? reason_for(s, &self) : self.unfit;
    if (backend && found->best.file)
        found->reason = wf_format(s, "%s (uv's torch backend is %s)", found->reason, backend);
    return WHEELFIT_OK;
}

int wf_suggest_torch(wf_scope *s, wf_torch_search *found, wf_solver *solver,
                     const wf_version *release)
{
    const wf_torch_wish wishes[] = {{solver, .bound = wf_specifier_of(s, "==", release)},
                                    {.solver = solver}};
    *found = (wf_torch_search){0};
    for (size_t i = 0; i < WF_COUNT(wishes) && !found->best.file; i++)
        WF_TRY(search_indexes(s, &(chooser){&wishes[i], solver->request, .found = found}, true));
    return WHEELFIT_OK;
}
