/*
 * A build must see the packages that it will run with. So a change may be staged in several rounds,
 * each of them planned in a preview of what the earlier ones have staged.
 */
#include "artifact/artifact.h"
#include "commit/preview.h"
#include "driver/install.h"
#include "driver/planning.h"

int wf_rounds_enter(wf_scope *s, wf_rounds *self)
{
    const char *python;
    wf_job *job;
    WF_TRY(wf_preview_environment(s, &python, self->change, self->environment));
    WF_TRY(wf_job_in_preview(&job, self->next.job, self->environment, python));
    self->next = wf_draft_from(job, self->next.request);
    return WHEELFIT_OK;
}

/* A package that an earlier round has staged is "kept" by the later ones, which says less. */
static wf_choices merged(wf_scope *s, const wf_choices *earlier, const wf_choices *later)
{
    wf_choices all = {0};
    WF_EACH (choice, *earlier) {
        const wf_choice *again = wf_choices_find(later, (*choice)->package->name);
        WF_PUSH(s, &all, again && again->action != WF_KEEP ? again : *choice);
    }
    WF_EACH (choice, *later)
        if (!wf_choices_find(earlier, (*choice)->package->name))
            WF_PUSH(s, &all, *choice);
    return all;
}

static int plan_in_preview(wf_scope *s, wf_rounds *self, wf_roots roots)
{
    WF_SCOPE(linked, s);
    wf_planner *planner = &self->planner;
    const wf_choices earlier = planner->reported;
    WF_TRY(wf_rounds_enter(linked, self));
    self->next.request->roots = roots;
    self->next.request->policy.reinstall = WF_TEXTS(s, root, roots, root->requirement.name);
    int status = wf_make_plan(s, planner, &self->next);
    planner->reported = merged(s, &earlier, &planner->reported);
    return status;
}

static wf_roots stale_roots(wf_scope *s, const wf_planner *planner)
{
    wf_roots roots = {0};
    WF_EACH (item, planner->plan.choices) {
        const wf_choice *choice = *item;
        size_t count = roots.count;
        if (choice->action != WF_BUILD || !wf_artifact_of(choice)->is_stale)
            continue;
        WF_EACH (root, planner->request->roots)
            if (wf_equal(wf_root_name(s, &planner->facts, root), choice->package->name)) {
                WF_PUSH(s, &roots, *root);
                roots.items[roots.count - 1].requirement.name = choice->package->name;
            }
        if (roots.count == count)
            WF_PUSH(s, &roots,
                    (wf_root){choice->requirement, choice->direct,
                              .without = planner->request->without, .is_dependency = true});
    }
    return roots;
}

/* The lines' packages have been staged. The bounds that they set are among the constraints. */
static wf_draft without_lines(const wf_planner *planner)
{
    wf_draft next = wf_draft_from(planner->job, planner->request);
    next.request->lines = (wf_lines){0};
    next.request->unchecked = (wf_strings){0};
    next.request->torch = WF_TORCH_NEVER;
    return next;
}

int wf_rounds_stage(wf_scope *s, wf_rounds *self, wf_roots roots)
{
    enum { MOST_ROUNDS = 4 };
    wf_planner *planner = &self->planner;
    for (int count = 0; count < MOST_ROUNDS; count++) {
        int status = plan_in_preview(s, self, roots);
        if (status != WHEELFIT_OK)
            wf_planner_unstage(planner);
        WF_TRY(status);
        if (planner->staged)
            WF_TRY(wf_change_absorb(self->change, planner->staged));
        /* Its scope stays open, since the change now points into it. */
        planner->staged = NULL;
        self->next = without_lines(planner);
        if (!(roots = stale_roots(s, planner)).count)
            return WHEELFIT_OK;
    }
    wf_set_error(s, "each build of %s changes a package that it builds against",
                 roots.items->requirement.name);
    return wf_hint(s, WHEELFIT_MISFIT, "install its dependencies first");
}

int wf_rebuild_stale(wf_scope *s, wf_planner *planner)
{
    wf_roots roots = stale_roots(s, planner);
    if (!roots.count)
        return WHEELFIT_OK;
    wf_rounds rounds = {{.reported = planner->reported, .examined = planner->examined},
                        without_lines(planner),
                        planner->staged,
                        &planner->job->environment};
    int status = wf_rounds_stage(s, &rounds, roots);
    planner->reported = rounds.planner.reported;
    return status;
}
