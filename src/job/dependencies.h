/* What the installed packages require of one another, and whether they have it. */
#ifndef WF_JOB_DEPENDENCIES_H
#define WF_JOB_DEPENDENCIES_H

#include "install/environment.h"
#include "installer/policy.h"

/* One requirement of one installed package. */
typedef struct {
    const wf_dist *from, *to; /* the second is NULL if it is not installed */
    wf_requirement requirement;
    bool is_met;
} wf_edge;

/* A part of an environment's dependency graph. It starts with the first three members. */
typedef struct {
    const wf_environment *environment;
    const wf_policy *policy;
    const wf_dists *dists;
    bool stops_at_torch; /* torch and its own requirements are left out */

    wf_dists reached;
    WF_LIST(wf_edge) edges;
    wf_table seen;
} wf_graph;

/*
 * Adds the installed package that the requirement names, and all that it requires in turn. Extras
 * are followed, and the installer's overrides and exclusions are obeyed.
 */
void wf_graph_add(wf_scope *s, wf_graph *graph, const wf_requirement *requirement);
/* Makes the graph of all the packages. */
wf_graph wf_graph_of(wf_scope *s, const wf_environment *environment, const wf_policy *policy,
                     const wf_dists *dists);

/* "requires core==1.0, but core 2.0 is installed", for one that is not met. */
const char *wf_edge_text(wf_scope *s, const wf_edge *edge);

/*
 * Warns, as pip does, of each unmet requirement on a package that was added, removed or given
 * another version. Only the names and versions of `before` are read, so its files may be gone.
 */
void wf_warn_of_broken_requirements(wf_scope *s, const wf_environment *environment,
                                    const wf_policy *policy, const wf_dists *before);

#endif
