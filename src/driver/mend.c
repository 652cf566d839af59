/* Putting damaged packages back as they were, as a part of a plan. */
#include "driver/answers.h"
#include "install/damage.h"
#include "install/overlap.h"
#include "job/dependencies.h"
#include "request/draft.h"

/* What the request's lines and these requirements reach among the installed packages. */
static wf_graph reach_of(wf_scope *s, const wf_job *job, const wf_plan_request *request,
                         wf_requirements requirements)
{
    wf_graph graph = {&job->environment, &job->policy, &job->environment.dists,
                      .stops_at_torch = true};
    WF_EACH (line, request->lines)
        if (line->root.requirement.name)
            WF_PUSH(s, &requirements, line->root.requirement);
    WF_EACH (requirement, requirements) {
        const wf_dist *dist = wf_dists_find(graph.dists, requirement->name);
        /* Another version is about to take its place, and may require other things. */
        if (dist && wf_specifier_allows(requirement->specifier, dist->version))
            wf_graph_add(s, &graph, requirement);
    }
    return graph;
}

static bool is_line(const wf_planner *planner, const char *name, bool with_file)
{
    return WF_ANY(line, planner->request->lines,
                  wf_equal(line->root.requirement.name, name) && (line->root.file || !with_file));
}

static bool request_if_damaged(wf_scope *s, wf_planner *planner, const wf_dist *dist)
{
    wf_verdict verdict = {0};
    wf_damage damage = wf_find_damage(s, &planner->job->environment.dists, dist);
    wf_judge_damage(s, &verdict, &damage);
    if (wf_fits(&verdict))
        return false;
    wf_draft wider = wf_draft_from(planner->job, planner->request);
    const char *problem = verdict.problems.items->message;
    /* A line with a URL, or one that is to be upgraded, says by itself what to install. */
    if (!is_line(planner, dist->name, !planner->request->upgrade) &&
        wf_request_again(s, &wider, dist, &verdict.problems, true) != WHEELFIT_OK) {
        wf_warn(s, "%s %s is damaged, since %s; to fix it, %s", dist->name, dist->version->text,
                problem, wf_dist_reinstall_advice(s, dist));
        return false;
    }
    wf_take_over(s, &wider, dist->name);
    planner->request = wider.request;
    return true;
}

void wf_request_damaged(wf_scope *s, wf_planner *planner, const wf_requirements *requirements)
{
    wf_graph graph = reach_of(s, planner->job, planner->request, *requirements);
    WF_EACH (dist, graph.reached) {
        bool is_to_change = WF_ANY(edge, graph.edges,
                                   !edge->is_met && wf_equal(edge->requirement.name, dist->name));
        if (is_to_change || wf_is_root(planner->request, dist->name) ||
            wf_strings_have(&planner->undamaged, dist->name))
            continue;
        if (!request_if_damaged(s, planner, dist))
            WF_PUSH(s, &planner->undamaged, dist->name);
    }
}

static bool is_wanted(wf_scope *s, const wf_job *job, const wf_plan_request *request,
                      const wf_dist *dist)
{
    WF_SCOPE(scratch, s);
    wf_requirements roots = {0};
    WF_EACH (root, request->roots)
        WF_PUSH(scratch, &roots, root->requirement);
    wf_graph graph = reach_of(scratch, job, request, roots);
    return wf_dists_find(&graph.reached, dist->name) ||
           wf_environment_holds(&job->environment, dist->name);
}

void wf_judge_overwritten(wf_scope *s, wf_verdict *verdict, const wf_job *job,
                          const wf_plan_request *request, const wf_dist *dist)
{
    WF_SCOPE(scratch, s);
    wf_clashes clashes = wf_find_clashes(scratch, &job->environment.dists);
    WF_EACH (overwrite, wf_find_overwritten(scratch, &clashes, dist)) {
        if (overwrite->is_harmless)
            continue;
        const char *text = wf_overwrite_text(s, overwrite);
        if (is_wanted(s, job, request, overwrite->by))
            wf_findings_add(s, &verdict->warnings, WF_CODE_OVERWRITTEN, text);
        else
            wf_verdict_refuse(s, verdict, WF_CODE_OVERWRITTEN, text);
    }
}
