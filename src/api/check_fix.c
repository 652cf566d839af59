/* What `check` advises for a package with problems, and what `check --fix` does about it. */
#include "api/check.h"
#include "api/context.h"
#include "artifact/gate.h"
#include "driver/install.h"
#include "job/job.h"
#include "request/draft.h"

/* Whether the package's own files are in order, and only the packages around it must change. */
static bool lacks_only_requirements(const wf_findings *problems)
{
    return WF_ALL(problem, *problems, problem->code == WF_CODE_DEPENDENCY);
}

static bool is_named(wf_scope *s, const wf_job *job, const wf_dist *dist)
{
    return WF_ANY(name, job->arguments, wf_equal(wf_name_normalize(s, *name), dist->name));
}

static const char *advice_for_torch(wf_scope *s, const wf_dist *dist)
{
    return wf_format(s,
                     "install %s==%s again with pip or uv, from where it came, passing "
                     "--force-reinstall --no-deps --no-cache-dir",
                     dist->name, dist->version->text);
}

static const char *advice_for_overwritten(wf_scope *s, const wf_job *job, const wf_dist *dist)
{
    return wf_format(s, "only one of the two can work in an environment; to choose this one: %s %s",
                     wf_fix_command(s, job), dist->name);
}

/* The first step, or NULL if --fix is about to take it or to say why not. */
static const char *remedy(wf_scope *s, const wf_job *job, const wf_subject *subject,
                          const wf_findings *problems)
{
    const wf_dist *dist = &subject->dist;
    if (job->options.fix)
        return NULL;
    /* A package that is named is judged as an extension. */
    const char *fix = wf_fix_command(s, job);
    if (subject->relation == WF_EXTENSION)
        fix = wf_format(s, "%s %s", fix, dist->name);
    if (wf_environment_holds(&job->environment, dist->name))
        return advice_for_torch(s, dist);
    if (lacks_only_requirements(problems))
        return wf_format(s, "install what it requires: %s", fix);
    if (wf_dist_is_egg(dist))
        return wf_format(s, "install it again: %s", wf_dist_reinstall_advice(s, dist));
    if (wf_findings_have(problems, WF_CODE_OVERWRITTEN))
        return advice_for_overwritten(s, job, dist);
    return wf_format(s, "%s it: %s", wf_dist_editable_folder(s, dist) ? "rebuild" : "replace", fix);
}

wf_strings wf_remedies(wf_scope *s, const wf_job *job, const wf_subject *subject,
                       const wf_findings *problems)
{
    const wf_dist *dist = &subject->dist;
    wf_strings hints = WF_STRINGS(s, remedy(s, job, subject, problems));
    if (wf_dist_editable_folder(s, dist) ||
        WF_ALL(problem, *problems,
               problem->code == WF_CODE_DEPENDENCY || problem->code == WF_CODE_OVERWRITTEN))
        return hints;
    /*
     * Neither pip's cache nor uv's knows about torch, so either would serve the same misfit again.
     * uv links files to its cache, so that has any damage too.
     */
    const char *installer = wf_dist_installer(s, dist);
    if (wf_equal(installer, "pip") && subject->relation == WF_EXTENSION)
        WF_PUSHF(s, &hints, "keep pip from installing it again: pip cache remove %s",
                 wf_replace(s, dist->name, "-", "_"));
    if (wf_equal(installer, "uv"))
        WF_PUSHF(s, &hints, "keep uv from installing it again: uv cache clean %s", dist->name);
    return hints;
}

/* Asks for the unmet requirement as if it were a line of a requirements file. */
static int request_requirement(wf_scope *s, wf_draft *draft, const wf_edge *edge)
{
    const wf_job *job = draft->job;
    const char *name = edge->requirement.name, *text = wf_requirement_text(s, &edge->requirement);
    if (wf_environment_holds(&job->environment, name))
        return wf_fail(s, WHEELFIT_MISFIT, "%s %s, and --fix never changes torch or its parts",
                       edge->from->name, wf_edge_text(s, edge));
    /* An index's package of that name may be another project altogether. */
    if (edge->to && !wf_dist_is_from_index(s, edge->to)) {
        wf_set_error(s, "%s %s, and did not come from an index", edge->from->name,
                     wf_edge_text(s, edge));
        return wf_hint(s, WHEELFIT_MISFIT, "install %s yourself, from its source", text);
    }
    wf_root root = {edge->requirement, .is_dependency = true};
    if (!root.requirement.url && (wf_catalog_knows(job->catalog, name) ||
                                  (edge->to && wf_dist_info(s, edge->to, WF_RECEIPT)))) {
        WF_PUSH(s, &draft->request->roots, root);
        return WHEELFIT_OK;
    }
    WF_PUSH(s, &draft->request->lines, (wf_line){text, .root = root});
    return WHEELFIT_OK;
}

static int request_requirements(wf_scope *s, wf_draft *draft, const wf_graph *graph,
                                const wf_dist *dist, const wf_findings *problems)
{
    wf_hold_installed(s, draft, graph);
    WF_EACH (edge, graph->edges)
        if (!edge->is_met && wf_equal(edge->from->name, dist->name) &&
            WF_ANY(problem, *problems, wf_equal(problem->message, wf_edge_text(s, edge))))
            WF_TRY(request_requirement(s, draft, edge));
    return WHEELFIT_OK;
}

static int request_fix(wf_scope *s, wf_draft *draft, const wf_graph *graph,
                       const wf_subject *subject, wf_findings problems)
{
    const wf_job *job = draft->job;
    const wf_dist *dist = &subject->dist;
    if (wf_environment_holds(&job->environment, dist->name)) {
        wf_set_error(s, "%s is damaged, and --fix never changes torch or its parts", dist->name);
        return wf_hint(s, WHEELFIT_MISFIT, "%s", advice_for_torch(s, dist));
    }
    if (lacks_only_requirements(&problems))
        return request_requirements(s, draft, graph, dist, &problems);
    if (wf_findings_have(&problems, WF_CODE_OVERWRITTEN) && !is_named(s, job, dist)) {
        wf_set_error(s, "%s cannot be fixed without overwriting another package", dist->name);
        return wf_hint(s, WHEELFIT_MISFIT, "%s", advice_for_overwritten(s, job, dist));
    }
    /* The install will meet its requirements anyway. */
    wf_findings own = {0};
    WF_EACH (problem, problems)
        if (problem->code != WF_CODE_DEPENDENCY)
            WF_PUSH(s, &own, *problem);
    WF_PUSH(s, &draft->request->policy.reinstall, dist->name);
    WF_TRY(wf_request_again(s, draft, dist, &own, subject->is_incidental));
    /* Mending one package must break no other. */
    wf_hold_installed(s, draft, graph);
    return WHEELFIT_OK;
}

int wf_fix(wf_scope *s, wf_json object, wf_job *job, const wf_graph *graph,
           const wf_subject *subject, const wf_findings *problems)
{
    wf_draft draft = wf_draft_new(job);
    wf_planner planner = {job, .request = draft.request};
    wf_strings added = {0};
    WF_TRY(request_fix(s, &draft, graph, subject, *problems));
    int status = wf_install(s, &added, &planner, &draft);
    wf_json document = wf_json_add_object(object, "fix");
    wf_plan_write(document, &planner);
    wf_json_add_texts(document, "dependencies", &added);
    return status;
}
