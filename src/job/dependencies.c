#include "job/dependencies.h"

static bool is_first_sight(wf_scope *s, wf_graph *graph, const char *key)
{
    return wf_table_add(s, &graph->seen, key);
}

static bool is_met(const wf_host *host, const wf_requirement *requirement, const wf_dist *dist)
{
    /* A torch that was built in place has no metadata, and PyPI's leaves out its label. */
    const wf_version *torch = host->torch.version;
    if (wf_equal(requirement->name, "torch") && torch &&
        (!dist || wf_version_compare_public(dist->version, torch) == 0) &&
        wf_specifier_allows(requirement->specifier, torch))
        return true;
    return dist && wf_specifier_allows(requirement->specifier, dist->version);
}

/* `extra` is empty for the requirements that the package always has. */
static void add_edges(wf_scope *s, wf_graph *graph, const wf_dist *dist, const char *extra)
{
    const wf_host *host = graph->environment->host;
    if (!is_first_sight(s, graph, wf_format(s, "%s[%s]", dist->name, extra)))
        return;
    if (!*extra)
        WF_PUSH(s, &graph->reached, *dist);
    const char *stated = wf_policy_metadata(graph->policy, dist->name, dist->version, NULL);
    wf_strings texts =
        stated ? wf_metadata_all(s, stated, "Requires-Dist") : wf_dist_requires(s, dist);
    wf_requirements requirements = {0};
    /* They are parsed one at a time, so that a malformed requirement does not hide the rest. */
    WF_EACH (text, texts)
        wf_requirements_select(s, &requirements, &(wf_strings){.items = text, .count = 1},
                               &host->python.markers, WF_ONLY(wf_strings, extra));
    WF_EACH (requirement, requirements) {
        if (!wf_policy_amend(graph->policy, requirement) ||
            !is_first_sight(s, graph,
                            wf_format(s, "%s %s", dist->name, wf_requirement_text(s, requirement))))
            continue;
        const wf_dist *to = wf_dists_find(graph->dists, requirement->name);
        WF_PUSH(s, &graph->edges, (wf_edge){dist, to, *requirement, is_met(host, requirement, to)});
        wf_graph_add(s, graph, requirement);
    }
}

void wf_graph_add(wf_scope *s, wf_graph *graph, const wf_requirement *requirement)
{
    const wf_dist *dist = wf_dists_find(graph->dists, requirement->name);
    if (!dist || (graph->stops_at_torch && wf_environment_holds(graph->environment, dist->name)))
        return;
    add_edges(s, graph, dist, "");
    WF_EACH (extra, requirement->extras)
        add_edges(s, graph, dist, *extra);
}

wf_graph wf_graph_of(wf_scope *s, const wf_environment *environment, const wf_policy *policy,
                     const wf_dists *dists)
{
    wf_graph graph = {environment, policy, .dists = dists};
    WF_EACH (dist, *dists)
        wf_graph_add(s, &graph, &(wf_requirement){.name = dist->name});
    return graph;
}

const char *wf_edge_text(wf_scope *s, const wf_edge *edge)
{
    const char *required = wf_requirement_text(s, &edge->requirement);
    if (!edge->to)
        return wf_format(s, "requires %s, which is not installed", required);
    return wf_format(s, "requires %s, but %s %s is installed", required, edge->to->name,
                     edge->to->version->text);
}

static bool has_changed(const wf_dists *before, const wf_dists *after, const char *name)
{
    const wf_dist *old = wf_dists_find(before, name), *now = wf_dists_find(after, name);
    return old && now ? wf_version_compare(old->version, now->version) != 0 : old != now;
}

void wf_warn_of_broken_requirements(wf_scope *s, const wf_environment *environment,
                                    const wf_policy *policy, const wf_dists *before)
{
    const wf_dists *after = &environment->dists;
    WF_SCOPE(scratch, s);
    if (!WF_ANY(dist, *before, has_changed(before, after, dist->name)) &&
        !WF_ANY(dist, *after, has_changed(before, after, dist->name)))
        return;
    WF_EACH (edge, wf_graph_of(scratch, environment, policy, after).edges)
        if (!edge->is_met && has_changed(before, after, edge->requirement.name))
            wf_warn(s, "%s %s %s", edge->from->name, edge->from->version->text,
                    wf_edge_text(scratch, edge));
}
