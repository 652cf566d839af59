/* Choosing a torch for an environment that has none. */
#include "execute/torch.h"

#include "execute/learn.h"
#include "fit/judge.h"
#include "pep/pin.h"

enum { MOST_TRIED = 128 };

/* What the choice must serve. */
typedef struct {
    wf_planner *planner;
    wf_planner trial; /* the requested extensions that could have a wheel */
    const wf_specifier *bound;
    wf_strings tried;
    wf_torch_choice best;
    wf_strings compiled; /* on the best */
    const wf_version *newest;
    wf_torch_build passed_over;
    const char *unfit; /* why it was */
    bool is_cpu_wanted;
} chooser;

static void add_wanted(wf_scope *s, chooser *self, wf_root root)
{
    const wf_planner *planner = self->planner;
    const char *name = root.requirement.name;
    if (wf_equal(name, "torch"))
        self->bound = wf_specifier_both(s, self->bound, root.requirement.specifier);
    else if (root.file ? root.file->file.is_wheel
                       : !root.requirement.url &&
                             !wf_requirements_find(&planner->request.locations, name) &&
                             (wf_strings_have(wf_catalog_names(planner->job->catalog), name) ||
                              wf_strings_have(&planner->discovered, name)))
        WF_PUSH(s, &self->trial.request.roots, root);
    else if (!root.file && !root.requirement.url &&
             !wf_requirements_find(&planner->request.locations, name))
        WF_PUSH(s, &self->best.others, root.requirement);
}

static int gather(wf_scope *s, chooser *self)
{
    wf_planner *planner = self->planner;
    wf_plan_request *request = &self->trial.request;
    self->trial = wf_planner_new(planner->job);
    self->trial.left_open = WF_TOPIC(WF_ASK_DOWNLOAD);
    self->trial.is_trial = true;
    request->build = WF_BUILD_NEVER;
    request->others = WF_OTHERS_IGNORED;
    request->constraints = planner->request.constraints;
    request->policy.no_binary = (wf_strings){0};
    WF_EACH (bound, request->constraints)
        if (wf_equal(bound->name, "torch"))
            add_wanted(s, self, (wf_root){.requirement = *bound});
    WF_EACH (root, planner->request.roots) {
        wf_requirements required = {0};
        wf_unpacked_source *unpacked;
        add_wanted(s, self, *root);
        if (!root->file || root->file->file.is_wheel || planner->request.no_deps)
            continue;
        WF_TRY(wf_unpack_source(s, &unpacked, planner, root->file));
        const char *metadata =
            wf_metadata_unpinned(s, NULL, unpacked->project.metadata, &request->ignored_pins);
        WF_TRY(wf_metadata_requirements(s, &required, metadata, &request->host->python.markers,
                                        &root->requirement.extras));
        WF_EACH (requirement, required)
            add_wanted(s, self, (wf_root){.requirement = *requirement, .is_dependency = true});
    }
    return WHEELFIT_OK;
}

/* The requested extensions that have no wheel for it. */
static int try_torch(wf_scope *s, wf_strings *compiled, chooser *self, const wf_torch *torch)
{
    wf_job *job = self->planner->job;
    wf_torch own = job->host.torch;
    job->host.torch = *torch;
    int status = job->options.newest_torch || !self->trial.job ? WHEELFIT_OK
                                                               : wf_planner_run(s, &self->trial);
    job->host.torch = own;
    job->runtime = NULL;
    if (status == WHEELFIT_OK || !self->trial.plan.is_refused)
        return status;
    WF_EACH (root, self->trial.request.roots) {
        const wf_choice *choice =
            wf_choices_find(&self->trial.plan.choices, root->requirement.name);
        if (choice && choice->action == WF_REFUSE)
            wf_strings_add_once(s, compiled, root->requirement.name);
    }
    return WHEELFIT_OK;
}

static bool is_eligible(wf_scope *s, const chooser *self, const wf_candidate *file)
{
    const wf_version *version = file->file.version;
    const wf_host *host = &self->planner->job->host;
    const wf_plan_request *request = &self->planner->request;
    bool takes_prereleases = request->pre || wf_names_cover(&request->policy.prereleases, "torch");
    wf_verdict verdict = {0};
    if (!file->file.is_wheel || file->yanked || !wf_specifier_allows(self->bound, version) ||
        (wf_version_is_prerelease(version) && !takes_prereleases) ||
        wf_strings_have(&self->tried, version->text))
        return false;
    wf_judge_tags(s, &verdict, file->file.tags, host);
    return wf_fits(&verdict) && wf_specifier_allows(file->needs.python, host->python.version);
}

static bool is_perfect(const chooser *self)
{
    return self->best.file && !self->compiled.count;
}

static int consider(wf_scope *s, chooser *self, const wf_candidate *file)
{
    const wf_job *job = self->planner->job;
    wf_torch_build build;
    wf_strings compiled = {0};
    bool is_permitted;
    WF_TRY(wf_torch_describe(s, &build, job, file->file.version, file));
    const char *unfit = self->is_cpu_wanted ? NULL : wf_torch_objection(s, &build, &job->host);
    /* Asking the installer takes time, so it is spared where its answer would change nothing. */
    if (unfit && (self->unfit || self->newest)) {
        WF_PUSH(s, &self->tried, file->file.version->text);
        return WHEELFIT_OK;
    }
    WF_TRY(wf_job_permits(s, &is_permitted, self->planner->job, file));
    if (!is_permitted)
        return WHEELFIT_OK;
    WF_PUSH(s, &self->tried, file->file.version->text);
    if (unfit) {
        self->passed_over = build;
        self->unfit = wf_format(s, "%s %s", file->file.version->text, unfit);
        return WHEELFIT_OK;
    }
    self->newest = self->newest ? self->newest : file->file.version;
    WF_TRY(try_torch(s, &compiled, self, &build.torch));
    if (!self->best.file)
        self->best.spared = compiled;
    if (!self->best.file || compiled.count < self->compiled.count) {
        self->best.file = file;
        self->best.torch = build.torch;
        self->compiled = compiled;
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
    order = order ? order : wf_version_compare(b->file.version, a->file.version);
    return order ? order : strcmp(a->url, b->url);
}

/* Newest first, until one needs no compile or `most` have been tried. */
static int search(wf_scope *s, chooser *self, wf_candidates *files, size_t most)
{
    WF_SORT(*files, by_preference);
    WF_EACH (file, *files)
        if (!is_perfect(self) && self->tried.count < most && is_eligible(s, self, *file))
            WF_TRY(consider(s, self, *file));
    return WHEELFIT_OK;
}

const char *wf_torch_url_line(wf_scope *s, const wf_job *job, const wf_candidate *file)
{
    const char *url = wf_net_reveal(s, job->net, file->url);
    return file->sha256 ? wf_format(s, "torch @ %s#sha256=%s", url, file->sha256)
                        : wf_format(s, "torch @ %s", url);
}

/* By its version, unless the installer lacks its source or would take a build with a label. */
static const char *line_for(wf_scope *s, const wf_job *job, const wf_candidate *chosen,
                            const wf_candidates *files)
{
    const wf_version *version = chosen->file.version;
    bool is_ambiguous = !version->local && WF_ANY(other, *files,
                                                  wf_equal((*other)->publisher, "pypi") &&
                                                      (*other)->file.version->local &&
                                                      wf_candidate_is_of(*other, version));
    if (is_ambiguous || !wf_equal(chosen->publisher, "pypi"))
        return wf_torch_url_line(s, job, chosen);
    return wf_format(s, "torch==%s", version->text);
}

static int search_indexes(wf_scope *s, chooser *self, bool asks_pytorch)
{
    wf_job *job = self->planner->job;
    wf_lookup lookup;
    WF_TRY(wf_catalog_find(s, &lookup, job->catalog, "torch", self->bound));
    if (!lookup.files.count && lookup.unreachable.count)
        return wf_fail_with(s, WHEELFIT_NETWORK, lookup.unreachable.items[0]);
    WF_TRY(search(s, self, &lookup.files, 1));
    if (!is_perfect(self) && asks_pytorch)
        WF_TRY(wf_list_torch_channels(s, &lookup.files, job));
    WF_TRY(search(s, self, &lookup.files, MOST_TRIED));
    if (self->best.file)
        self->best.line = line_for(s, job, self->best.file, &lookup.files);
    return WHEELFIT_OK;
}

/* As in uv, the first channel that has a suitable torch ends the search. */
static int search_backend(wf_scope *s, chooser *self)
{
    const wf_job *job = self->planner->job;
    WF_EACH (channel, wf_backend_channels(s, job)) {
        wf_candidates files;
        self->tried = (wf_strings){0};
        self->is_cpu_wanted = wf_equal(*channel, "cpu");
        WF_TRY(wf_list_backend_channel(s, &files, job, *channel));
        WF_TRY(search(s, self, &files, MOST_TRIED));
        if (self->best.file) {
            self->best.line = wf_torch_url_line(s, job, self->best.file);
            break;
        }
    }
    return WHEELFIT_OK;
}

static const char *reason_for(wf_scope *s, const chooser *self)
{
    wf_strings spared = {0};
    WF_EACH (name, self->best.spared)
        if (!wf_strings_have(&self->compiled, *name))
            WF_PUSH(s, &spared, *name);
    if (spared.count)
        return wf_format(
            s, "the newest for which %s need%s no compile; --newest-torch would take %s",
            wf_join(s, &spared, ", "), spared.count > 1 ? "" : "s", self->newest->text);
    if (self->unfit)
        return wf_format(s, "the newest that this machine can run, as %s", self->unfit);
    return self->bound && self->bound->clauses.count
               ? wf_format(s, "the newest that is %s", self->bound->text)
               : "the newest";
}

int wf_choose_torch(wf_scope *s, wf_torch_search *found, wf_planner *planner,
                    const wf_specifier *bound)
{
    const wf_job *job = planner->job;
    const char *backend = job->pip.torch_backend;
    chooser self = {.planner = planner, .bound = bound};
    wf_discover_named(s, planner, &(wf_requirements){0});
    WF_TRY(gather(s, &self));
    /* Someone who names an index has chosen a build. */
    WF_TRY(backend ? search_backend(s, &self) : search_indexes(s, &self, !job->options.index_url));
    self.best.reason = self.best.file ? reason_for(s, &self) : self.unfit;
    if (backend && self.best.file)
        self.best.reason = wf_format(s, "%s (uv's torch backend is %s)", self.best.reason, backend);
    *found = (wf_torch_search){self.best, self.passed_over, self.compiled};
    return WHEELFIT_OK;
}

int wf_suggest_torch(wf_scope *s, wf_torch_choice *choice, wf_planner *planner,
                     const wf_version *release)
{
    const char *same = wf_format(s, "==%s", wf_version_public_text(s, release));
    chooser self = {.planner = planner, .bound = wf_specifier_parse(s, same)};
    WF_TRY(search_indexes(s, &self, true));
    if (!self.best.file) {
        self = (chooser){.planner = planner};
        WF_TRY(search_indexes(s, &self, true));
    }
    *choice = self.best;
    return WHEELFIT_OK;
}
