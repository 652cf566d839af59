/* Searches for requests that nobody has made, whose questions go out with the real one's. */
#include "plan/solver.h"

typedef struct {
    wf_solver solver;
    wf_plan_request request;
    wf_facts facts; /* its own, since its host may be another */
    wf_plan plan;
} what_if;

int wf_what_if(const wf_plan **plan, wf_solver *solver, const char *key, wf_plan_request request,
               size_t most_facts)
{
    wf_scope *s = solver->scope;
    const wf_facts *known = solver->facts;
    bool is_new;
    what_if *self = wf_table_at(s, &is_new, &solver->what_ifs, wf_bytes_of(key), sizeof *self);
    *plan = &self->plan;
    if (is_new) {
        request.lines = (wf_lines){0};
        request.build = WF_BUILD_NEVER;
        request.left_open = WF_FROM_LISTINGS;
        request.installs = false;
        request.is_hypothetical = true;
        self->request = request;
        self->facts =
            (wf_facts){known->recipes, known->extensions, .torch_parts = known->torch_parts};
        self->solver = (wf_solver){&self->request, &self->facts, &self->plan, s, .plans = s};
    }
    if (self->facts.status)
        return wf_fail_with(s, self->facts.status, self->facts.error);
    if (self->facts.answers.count > most_facts)
        return wf_fail(s, WHEELFIT_MISFIT, "the search reached its limit");
    int status = self->plan.scope ? WHEELFIT_OK : wf_search_run(&self->solver);
    if (status == WF_UNANSWERED)
        *solver->plan = self->plan;
    return status;
}
