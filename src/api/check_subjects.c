/* The installed packages that `check` looks at, and why. */
#include "api/check.h"
#include "artifact/gate.h"
#include "install/damage.h"

static const wf_subject *find(const wf_subjects *subjects, const char *name)
{
    return WF_FIRST(subject, *subjects, wf_equal(subject->dist.name, name));
}

/* A package keeps the first relation that it is given. */
static void add(wf_scope *s, wf_subjects *subjects, const wf_dist *dist, wf_relation relation)
{
    if (!find(subjects, dist->name))
        WF_PUSH(s, subjects, (wf_subject){*dist, relation, .is_incidental = true});
}

static void add_extension(wf_scope *s, wf_subjects *subjects, const wf_catalog *catalog,
                          const wf_dist *dist)
{
    /* A package that was installed as a plain dependency is judged as one here too. */
    bool is_incidental = wf_dist_info(s, dist, WF_RECEIPT) && !wf_dist_info(s, dist, "REQUESTED") &&
                         !wf_catalog_recipe(catalog, dist->name);
    if (!find(subjects, dist->name))
        WF_PUSH(s, subjects, (wf_subject){*dist, WF_EXTENSION, is_incidental});
}

static bool requires_torch(const wf_graph *graph, const wf_dist *dist)
{
    return WF_ANY(edge, graph->edges,
                  wf_equal(edge->from->name, dist->name) &&
                      wf_equal(edge->requirement.name, "torch"));
}

/* wheelfit also installs plain dependencies, when it mends them. */
static bool was_installed_as_extension(wf_scope *s, const wf_dist *dist)
{
    const char *receipt = wf_dist_info(s, dist, WF_RECEIPT);
    wf_needs needs;
    if (!receipt || wf_dist_info(s, dist, "REQUESTED"))
        return receipt;
    return wf_needs_read(s, &needs, wf_json_get(wf_json_peek_text(s, receipt), "needs")) ==
               WHEELFIT_OK &&
           (needs.torch || needs.gpu_code.count);
}

/* The answer is unknown for a package that is too damaged to show what it is. */
static wf_maybe is_extension(wf_scope *s, const wf_catalog *catalog, const wf_graph *graph,
                             const wf_dist *dist)
{
    WF_SCOPE(scratch, s);
    if (wf_catalog_recipe(catalog, dist->name) || was_installed_as_extension(scratch, dist))
        return WF_YES;
    if (wf_dist_info_is_damaged(scratch, dist))
        return WF_UNKNOWN;
    wf_libraries libraries = wf_dist_libraries(scratch, dist);
    bool is_unreadable = false;
    WF_EACH (library, libraries) {
        wf_maybe links = wf_file_links_torch(scratch, library->file);
        if (links == WF_YES)
            return WF_YES;
        is_unreadable |= links == WF_UNKNOWN;
    }
    /* A damaged library cannot say what it links, but the metadata may. */
    if (is_unreadable)
        return requires_torch(graph, dist) ? WF_YES : WF_UNKNOWN;
    if (libraries.count || !requires_torch(graph, dist))
        return WF_NO;
    wf_contents contents = wf_dist_contents(scratch, dist);
    return wf_maybe_of(wf_contents_can_compile(scratch, &contents));
}

static void add_all_extensions(wf_scope *s, wf_subjects *subjects, wf_dists *doubtful,
                               const wf_catalog *catalog, const wf_graph *graph)
{
    WF_EACH (dist, *graph->dists) {
        if (wf_environment_holds(graph->environment, dist->name) ||
            wf_dists_find(graph->dists, dist->name) != dist)
            continue;
        wf_maybe answer = is_extension(s, catalog, graph, dist);
        if (answer == WF_YES)
            add_extension(s, subjects, catalog, dist);
        else if (answer == WF_UNKNOWN)
            WF_PUSH(s, doubtful, *dist);
    }
}

static int add_named(wf_scope *s, wf_subjects *subjects, const wf_catalog *catalog,
                     const wf_graph *graph, const char *typed)
{
    const char *name = wf_name_normalize(s, typed);
    const wf_dist *dist = wf_dists_find(graph->dists, name);
    if (!dist) {
        wf_strings installed = WF_TEXTS(s, each, *graph->dists, each->name);
        const char *nearest = wf_nearest(&installed, name);
        wf_set_error(s, "%s is not installed", typed);
        return nearest ? wf_hint(s, WHEELFIT_USAGE, "did you mean %s?", nearest) : WHEELFIT_USAGE;
    }
    if (wf_environment_holds(graph->environment, name))
        return wf_fail(s, WHEELFIT_USAGE, "%s is part of torch, not an extension of it", name);
    add_extension(s, subjects, catalog, dist);
    return WHEELFIT_OK;
}

static void add_reached(wf_scope *s, wf_subjects *subjects, const wf_graph *whole,
                        wf_relation relation)
{
    wf_graph graph = {whole->environment, whole->policy, whole->dists,
                      .stops_at_torch = relation != WF_OF_TORCH};
    WF_EACH (subject, *subjects)
        wf_graph_add(s, &graph, &(wf_requirement){.name = subject->dist.name});
    /* Many extensions do not say that they require it. */
    if (subjects->count)
        wf_graph_add(s, &graph, &(wf_requirement){.name = "torch"});
    WF_EACH (dist, graph.reached)
        add(s, subjects, dist, relation);
}

bool wf_names_extension(const wf_subjects *subjects, const wf_catalog *catalog,
                        const wf_dists *dists, const char *name)
{
    const wf_subject *subject = find(subjects, name);
    if (subject)
        return subject->relation == WF_EXTENSION;
    return !wf_dists_find(dists, name) && wf_catalog_knows(catalog, name);
}

/* Adds the packages that require an extension, and those that require them in turn. */
static void add_dependents(wf_scope *s, wf_subjects *subjects, const wf_catalog *catalog,
                           const wf_graph *graph, bool wants_all)
{
    wf_strings wanted = {0};
    WF_EACH (edge, graph->edges)
        if ((wants_all || edge->to) &&
            wf_names_extension(subjects, catalog, graph->dists, edge->requirement.name))
            wf_strings_add_once(s, &wanted, edge->requirement.name);
    for (size_t i = 0; i < wanted.count; i++)
        WF_EACH (edge, graph->edges)
            if (wf_equal(edge->requirement.name, wanted.items[i]) &&
                !wf_environment_holds(graph->environment, edge->from->name)) {
                add(s, subjects, edge->from, WF_BYSTANDER);
                wf_strings_add_once(s, &wanted, edge->from->name);
            }
}

int wf_find_subjects(wf_scope *s, wf_subjects *subjects, const wf_catalog *catalog,
                     const wf_graph *graph, const wf_strings *names)
{
    wf_dists doubtful = {0};
    *subjects = (wf_subjects){0};
    if (!names->count)
        add_all_extensions(s, subjects, &doubtful, catalog, graph);
    WF_EACH (name, *names)
        WF_TRY(add_named(s, subjects, catalog, graph, *name));
    add_reached(s, subjects, graph, WF_DEPENDENCY);
    add_reached(s, subjects, graph, WF_OF_TORCH);
    add_dependents(s, subjects, catalog, graph, !names->count);
    WF_EACH (dist, doubtful)
        add(s, subjects, dist, WF_BYSTANDER);
    return WHEELFIT_OK;
}
