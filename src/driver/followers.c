/* The installed packages that must change when torch does. */
#include "artifact/gate.h"
#include "driver/switch.h"
#include "job/dependencies.h"
#include "request/draft.h"

static bool may_follow(const wf_environment *old, const wf_dist *dist)
{
    return !wf_environment_holds(old, dist->name) && wf_dists_find(&old->dists, dist->name) == dist;
}

wf_dists wf_installed_extensions(wf_scope *s, const wf_environment *old)
{
    wf_dists extensions = {0};
    WF_EACH (dist, old->dists)
        if (may_follow(old, dist) && wf_dist_links_torch(s, dist))
            WF_PUSH(s, &extensions, *dist);
    return extensions;
}

static bool is_made_for_another(wf_scope *s, const wf_job *job, const wf_dist *dist)
{
    if (!dist->version->local && !wf_dist_info(s, dist, WF_RECEIPT))
        return false;
    wf_criteria criteria = {wf_catalog_recipe(job->catalog, dist->name), .is_incidental = true,
                            .allowed = job->allowed};
    wf_findings problems = wf_gate_dist(s, &job->environment, &criteria, dist).verdict.problems;
    return wf_findings_have(&problems, WF_CODE_TORCH) || wf_findings_have(&problems, WF_CODE_CUDA);
}

/*
 * Any other package must change too if its requirements, label or record rule out the job's torch.
 */
static void add_objectors(wf_scope *s, wf_dists *followers, wf_job *job)
{
    const wf_environment *old = job->before_switch;
    wf_graph graph = wf_graph_of(s, &job->environment, &job->policy, &old->dists);
    WF_KEEP_IF(edge, graph.edges,
               wf_equal(edge->requirement.name, "torch") &&
                   !wf_specifier_allows(edge->requirement.specifier, job->host.torch.version));
    WF_EACH (dist, old->dists)
        if (may_follow(old, dist) && !wf_dists_find(followers, dist->name) &&
            (WF_ANY(edge, graph.edges, edge->from == dist) || is_made_for_another(s, job, dist)))
            WF_PUSH(s, followers, *dist);
}

/* A package that the user has named comes from where they say, and any other from where it came. */
int wf_request_followers(wf_scope *s, wf_draft *draft, wf_dists *followers)
{
    add_objectors(s, followers, draft->job);
    WF_EACH (dist, *followers) {
        wf_take_over(s, draft, dist->name);
        WF_PUSH(s, &draft->request->policy.reinstall, dist->name);
        if (!wf_is_root(draft->request, dist->name))
            WF_TRY(wf_request_again(s, draft, dist, &(wf_findings){0},
                                    !wf_dist_info(s, dist, "REQUESTED")));
    }
    return WHEELFIT_OK;
}

/* A source may not say what it requires until it is built, but the installed one has. */
static bool requires_other(const wf_graph *installed, const wf_choice *choice,
                           const wf_choice *other)
{
    return choice != other && (wf_choices_find(&choice->dependencies, other->package->name) ||
                               WF_ANY(edge, installed->edges,
                                      wf_equal(edge->from->name, choice->package->name) &&
                                          wf_equal(edge->requirement.name, other->package->name)));
}

/* Returns the round in which the choice can be staged. `depth` ends a circle of requirements. */
static size_t round_of(const wf_plan *plan, const wf_graph *installed, const wf_choice *choice,
                       size_t depth)
{
    enum { DEEPEST = 6 };
    size_t is_build = choice->action == WF_BUILD, round = is_build;
    WF_EACH (other, plan->choices) {
        if (depth == DEEPEST || !requires_other(installed, choice, *other))
            continue;
        size_t after = round_of(plan, installed, *other, depth + 1) + is_build;
        round = WF_MAX(round, after);
    }
    return round;
}

wf_follower_order wf_order_followers(wf_scope *s, const wf_planner *planner)
{
    const wf_job *job = planner->job;
    wf_graph installed =
        wf_graph_of(s, &job->environment, &job->policy, &job->before_switch->dists);
    wf_follower_order order = {0};
    WF_PUSH(s, &order, (wf_roots){0});
    WF_EACH (root, planner->request->roots) {
        const wf_choice *choice =
            wf_choices_find(&planner->plan.choices, wf_root_name(s, &planner->facts, root));
        size_t round = choice ? round_of(&planner->plan, &installed, choice, 0) : 0;
        while (order.count <= round)
            WF_PUSH(s, &order, (wf_roots){0});
        WF_PUSH(s, &order.items[round], *root);
    }
    if (order.count > 1)
        WF_KEEP_IF(roots, order, roots->count);
    return order;
}

/* Returns the user's command again, with these packages named too. */
static const char *naming(wf_scope *s, const wf_job *job, const wf_strings *names)
{
    wf_options options = *job->given;
    options.for_packages = options.brief = false;
    wf_strings words = wf_options_typed_flags(s, &options, "switch");
    WF_ADD(s, &words, job->options.for_packages ? "--for" : NULL);
    wf_strings_extend(s, &words, job->arguments.items);
    wf_strings_extend(s, &words, names->items);
    return wf_format(s, "wheelfit switch %s", wf_command_text(s, &words));
}

static void advise(wf_scope *s, const wf_planner *planner, const wf_dists *followers,
                   const wf_strings *stuck)
{
    const wf_job *job = planner->job;
    wf_strings holders = {0};
    WF_EACH (edge,
             wf_graph_of(s, &job->environment, &job->policy, &job->before_switch->dists).edges)
        if (wf_strings_have(stuck, edge->requirement.name) && wf_is_bounded(&edge->requirement) &&
            !wf_dists_find(followers, edge->from->name) && wf_dist_is_from_index(s, edge->from) &&
            !wf_strings_have(&job->arguments, edge->from->name))
            wf_strings_add_once(s, &holders, edge->from->name);
    if (holders.count)
        wf_add_hint(s, "let what requires it change too: %s", naming(s, job, &holders));
    else if (job->options.for_packages && !wf_strings_have(&job->arguments, stuck->items[0]))
        wf_add_hint(s, "look for a torch that has wheels of all: %s", naming(s, job, stuck));
    wf_options place = {
        .python = job->given->python, .system = job->given->system, .user = job->given->user};
    wf_strings words = wf_options_typed_flags(s, &place, "uninstall");
    wf_strings_extend(s, &words, stuck->items);
    wf_add_hint(s, "to switch without %s, first run: wheelfit uninstall %s",
                stuck->count > 1 ? "them" : "it", wf_command_text(s, &words));
}

int wf_explain_followers(wf_scope *s, int status, const wf_planner *planner,
                         const wf_dists *followers)
{
    const wf_error *error = wf_error_save(s);
    wf_strings stuck = {0};
    if (status == WHEELFIT_OK || !wf_dists_find(followers, error->subject))
        return status;
    WF_ADD(s, &stuck, error->subject);
    WF_EACH (choice, planner->reported)
        if ((*choice)->action == WF_REFUSE && wf_dists_find(followers, (*choice)->package->name))
            wf_strings_add_once(s, &stuck, (*choice)->package->name);
    wf_set_message(s, "%s cannot be installed for torch %s, so nothing has changed\n%s",
                   wf_join(s, &stuck, ", "), planner->torch->torch.version->text, error->message);
    advise(s, planner, followers, &stuck);
    return status;
}
