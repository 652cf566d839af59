#include "request/draft.h"

#include "job/job.h"

wf_draft wf_draft_new(wf_job *job)
{
    const wf_options *options = &job->options;
    const wf_plan_request request = {
        .constraints = job->constraints,
        .hashed_constraints = job->hashed_constraints,
        .replaces_torch = job->before_switch,
        .newest_torch = options->newest_torch,
        .for_packages = options->for_packages,
        .names_index = options->index_url,
        .build = options->build,
        .policy = job->policy,
        .allowed = job->allowed,
        .variant = options->variant,
        .without = options->without,
        .keep = options->keep,
        .model = job->model,
        .ignored_pins = options->ignore_pin,
        .pre = options->pre,
        .upgrade = options->upgrade,
        .reinstall = options->reinstall,
        .no_deps = options->no_deps,
        .require_hashes = options->require_hashes,
        .no_default_index = options->no_default_index || options->no_index,
        .is_hashed = job->policy.requires_hashes,
        .is_locked = options->locked,
        .has_shared_cache = job->shared,
        .switch_command = wf_switch_command(job->scope, job),
    };
    return wf_draft_from(job, &request);
}

wf_draft wf_draft_from(wf_job *job, const wf_plan_request *request)
{
    wf_scope *s = job->scope;
    wf_plan_request *copy = WF_CLONE(s, wf_plan_request, request);
    copy->host = &job->host;
    /* The other lists only grow, which leaves the original as it is. */
    copy->roots = (wf_roots){0};
    copy->lines = (wf_lines){0};
    WF_EXTEND(s, &copy->roots, request->roots);
    WF_EXTEND(s, &copy->lines, request->lines);
    return (wf_draft){job, .request = copy};
}

int wf_add_root(wf_scope *s, wf_draft *draft, wf_root root)
{
    if (!wf_environment_holds(&draft->job->environment, root.requirement.name)) {
        WF_PUSH(s, &draft->request->roots, root);
        return WHEELFIT_OK;
    }
    wf_set_error(s, "wheelfit never installs or changes %s", root.requirement.name);
    return wf_hint(s, WHEELFIT_USAGE,
                   wf_equal(root.requirement.name, "torch")
                       ? "`wheelfit switch` changes torch, and its extensions with it"
                       : "install it with pip or uv first");
}

void wf_take_over(wf_scope *s, wf_draft *draft, const char *name)
{
    wf_plan_request *request = draft->request;
    wf_strings_add_once(s, &request->extensions, name);
    WF_EACH (line, request->lines)
        if (wf_equal(line->root.requirement.name, name))
            WF_PUSH(s, &request->roots, line->root);
    WF_KEEP_IF(line, request->lines, !wf_equal(line->root.requirement.name, name));
}

void wf_take_over_dependency(wf_scope *s, wf_draft *draft, const char *name, const char *bound,
                             const wf_requirements *planned_for)
{
    wf_detail(s, "%s is a torch extension, so wheelfit installs it", name);
    wf_take_over(s, draft, name = wf_copy(s, name));
    if (!wf_is_root(draft->request, name) && !wf_requirements_find(planned_for, name))
        WF_PUSH(s, &draft->request->roots,
                (wf_root){.requirement = {name, .specifier = wf_specifier_parse(s, bound)},
                          .is_dependency = true,
                          .is_bound_guessed = bound});
}

void wf_hold_installed(wf_scope *s, wf_draft *draft, const wf_graph *graph)
{
    wf_plan_request *request = draft->request;
    WF_EACH (edge, graph->edges) {
        const wf_requirement *bound = &edge->requirement;
        if (edge->is_met && wf_is_bounded(bound) &&
            !wf_environment_holds(graph->environment, bound->name) &&
            !wf_is_root(request, edge->from->name) && !wf_is_root(request, bound->name))
            WF_PUSH(s, &request->constraints,
                    (wf_requirement){bound->name, .specifier = bound->specifier});
    }
    draft->job->pip.constraints = request->constraints;
}
