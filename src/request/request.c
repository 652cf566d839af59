#include "request/request.h"

#include "fit/judge.h"
#include "fit/kernels.h"
#include "job/job.h"
#include "lock/lock.h"
#include "request/draft.h"
#include "request/inputs.h"
#include "request/location.h"

static int add_locked(wf_scope *s, wf_draft *draft, const wf_locked *package)
{
    wf_root root = {package->requirement, .variant = package->variant, .without = package->without,
                    .is_dependency = !package->is_requested};
    wf_candidate *file;
    WF_TRY(wf_adopt_location(s, &file, draft->job, root.requirement.url, root.requirement.name));
    root.file = file;
    file->sha256 = package->sha256;
    wf_needs_overlay(&file->needs, &package->needs);
    if (package->version)
        file->file.version = package->version;
    /* Nothing was built to make the lock, so such a repository's name may have been a guess. */
    if (!file->file.version)
        root.requirement.url = NULL;
    return wf_add_root(s, draft, root);
}

static int read_lock(wf_scope *s, wf_draft *draft, const char *path)
{
    wf_host *host = &draft->job->host;
    wf_lock lock;
    WF_TRY(wf_lock_read(s, &lock, path));
    WF_EACH (package, lock.packages)
        WF_TRY(wf_about(s, path, add_locked(s, draft, package)));
    /* An image is built with no GPU, for the ones that the lock names. */
    if (!host->gpus.count && lock.host.gpus.count) {
        host->gpus = lock.host.gpus;
        host->gpu_source = "the lock";
    }
    /* If a torch has to be chosen, it must be of the series that the lock was made for. */
    if (host->torch.installed == WF_NO && lock.host.torch.version)
        WF_PUSH(
            s, &draft->request->constraints,
            (wf_requirement){"torch", .specifier = wf_torch_series(s, lock.host.torch.version)});
    return wf_lock_check_host(s, &lock, host, draft->request->allowed);
}

/*
 * A word that the recipes do not offer in `parts` is left for the plan to look for in the sources.
 */
static int check_kept(wf_scope *s, wf_plan_request *request, const wf_job *job,
                      const wf_strings *parts)
{
    bool has_other_sources =
        !parts->count ||
        WF_ANY(root, request->roots,
               !wf_recipe_has_parts(wf_catalog_recipe(job->catalog, root->requirement.name)));
    WF_EACH (name, request->keep) {
        if (wf_strings_have(parts, *name))
            continue;
        if (!wf_is_kernel_name(*name) && !parts->count)
            return wf_fail(s, WHEELFIT_USAGE,
                           "--keep: `%s` is neither a head size such as hdim128, nor a type such "
                           "as bf16 or fp16",
                           *name);
        /* A switch plans its packages a few at a time, so no one plan could show a slip. */
        if (!wf_is_kernel_name(*name) || !has_other_sources || request->replaces_torch)
            return wf_fail(s, WHEELFIT_USAGE, "--keep: there is no `%s`; the recipe offers %s",
                           *name, parts->count ? wf_join(s, parts, ", ") : "none");
        /* Under `run`, the word may be meant for another of a script's installs. */
        if (!job->options.extensions_only)
            WF_PUSH(s, &request->unchecked, *name);
    }
    return WHEELFIT_OK;
}

/* A slip in --without or --variant must not pass for something that was granted. */
static int check_offered(wf_scope *s, wf_plan_request *request, const wf_job *job)
{
    const wf_catalog *catalog = job->catalog;
    wf_strings features = {0}, variants = {0}, parts = {0};
    WF_EACH (root, request->roots) {
        const wf_recipe *recipe = wf_catalog_recipe(catalog, root->requirement.name);
        if (recipe)
            wf_recipe_list_choices(s, &variants, &features, &parts, recipe);
    }
    /* A project may depend on any package. */
    if (WF_ANY(root, request->roots, root->file && root->file->is_plain))
        WF_EACH (name, wf_catalog_recipe_names(s, catalog))
            wf_recipe_list_choices(s, &variants, &features, &parts,
                                   wf_catalog_recipe(catalog, *name));
    WF_EACH (name, request->without)
        if (!wf_strings_have(&features, *name))
            return wf_fail(s, WHEELFIT_USAGE,
                           "--without: `%s` is not a feature; the recipe offers %s", *name,
                           features.count ? wf_join(s, &features, ", ") : "none");
    WF_TRY(check_kept(s, request, job, &parts));
    if (request->variant && !wf_strings_have(&variants, request->variant))
        return wf_fail(s, WHEELFIT_USAGE, "--variant: there is no `%s`; the recipe offers %s",
                       request->variant, variants.count ? wf_join(s, &variants, ", ") : "none");
    return WHEELFIT_OK;
}

static int add_constraint(wf_scope *s, wf_job *job, const wf_input *input)
{
    const char *text = input->subject;
    wf_requirements applying = {0};
    WF_TRY(wf_requirements_select(s, &applying, WF_ONLY(wf_strings, text),
                                  &job->host.python.markers, NULL));
    WF_EACH (constraint, applying) {
        WF_PUSH(s, &job->constraints, *constraint);
        if (input->hashes.count)
            WF_PUSH(s, &job->hashed_constraints, (wf_root){*constraint, .hashes = input->hashes});
        if (input->hashes.count || constraint->url)
            WF_PUSH(s, &job->pip.constraint_lines, input->line);
    }
    return WHEELFIT_OK;
}

/* A command that makes its own requests has no `goal`. */
static int open_job(wf_scope *s, wf_job **opened, wf_inputs *inputs, const wf_call *call,
                    wf_probe_settings how, const wf_goal *goal)
{
    WF_TRY(wf_job_probe(s, opened, call, how));
    wf_job *job = *opened;
    WF_TRY(wf_job_configure(s, job));
    WF_TRY(wf_inputs_read(s, inputs, job, goal != NULL));
    if (goal && goal->commits)
        WF_TRY(wf_job_claim(s, job));
    WF_TRY(wf_job_connect(s, job));
    WF_EACH (input, inputs->constraints)
        WF_TRY(add_constraint(s, job, input));
    job->pip.constraints = job->constraints;
    job->pip.requires_hashes = job->policy.requires_hashes || job->options.require_hashes;
    return WHEELFIT_OK;
}

int wf_open_constrained_job(wf_scope *s, wf_job **job, const wf_call *call, wf_probe_settings how)
{
    return open_job(s, job, &(wf_inputs){0}, call, how, NULL);
}

int wf_open_request(wf_scope *s, wf_draft *draft, const wf_call *call, wf_probe_settings how,
                    wf_goal goal)
{
    wf_inputs inputs;
    wf_job *job;
    WF_TRY(open_job(s, &job, &inputs, call, how, &goal));
    if (goal.replaces_torch)
        job = wf_job_without_torch(job);
    *draft = wf_draft_new(job);
    wf_plan_request *request = draft->request;
    request->left_open = goal.left_open;
    request->only_lists = goal.left_open & WF_TOPIC(WF_ASK_DRY_RUN);
    request->others = goal.others;
    WF_EACH (constraint, request->constraints)
        if (constraint->url)
            WF_PUSH(s, &request->locations, *constraint);
    if (request->is_locked)
        WF_TRY(read_lock(s, draft, job->options.locked));
    WF_EACH (use, inputs.projects)
        WF_TRY(wf_follow_project(s, draft, use, NULL));
    WF_TRY(wf_assign_inputs(s, draft, &inputs.all));
    job->pip.constraints = request->constraints;
    request->policy = job->policy;
    return check_offered(s, request, job);
}
