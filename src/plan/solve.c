/* The search gives a draft. It becomes the plan once it has its torch, or its last advice. */
#include "plan/solve.h"

#include "plan/torch.h"

wf_solver *wf_solver_new(wf_scope *s, wf_scope *plans, const wf_plan_request *request,
                         wf_facts *facts)
{
    return WF_MAKE(s, wf_solver, request, facts, .scope = s, .plans = plans);
}

bool wf_solver_survives(const wf_question *question)
{
    /* A source's build may withdraw what its metadata has said, but a wheel's download cannot. */
    if (question->topic == WF_ASK_DOWNLOAD)
        return question->file->file.is_wheel;
    return question->topic < WF_ASK_DOWNLOAD;
}

/* The request, with another specifier for the package. That may be NULL. */
static wf_plan_request asking_for(wf_scope *s, const wf_plan_request *own, const char *name,
                                  const wf_specifier *specifier, bool is_alone)
{
    wf_plan_request request = *own;
    request.roots = (wf_roots){0};
    request.constraints =
        WF_FILTER(s, bound, own->constraints,
                  !wf_equal(bound->name, name) || wf_is_users_constraint(own, bound));
    request.no_deps |= is_alone;
    WF_PUSH(s, &request.policy.reinstall, name);
    WF_PUSH(s, &request.roots, (wf_root){.requirement = {name, .specifier = specifier}});
    WF_EACH (root, own->roots)
        if (!is_alone && !wf_equal(root->requirement.name, name))
            WF_PUSH(s, &request.roots, *root);
    return request;
}

/* The version of a wheel that would do in the refused one's place, or NULL. */
static int find_other_version(const wf_version **version, wf_solver *self, const wf_choice *refused)
{
    /* Each fact may cost a request to a server, and this search is only for a hint. */
    enum { MOST_FACTS = 200 };
    wf_scope *s = self->scope;
    const char *name = refused->package->name;
    const wf_specifier *specifier = refused->requirement.specifier, *other = NULL;
    bool has_failed_import = refused->evidence && refused->evidence->may_be_replaced;
    bool is_too_narrow = refused->conflicts.count && wf_is_bounded(&refused->requirement) &&
                         refused->package->build != WF_BUILD_ALWAYS;
    const wf_plan *plan;
    *version = NULL;
    if (!refused->lookup || (!has_failed_import && !is_too_narrow))
        return WHEELFIT_OK;
    if (has_failed_import)
        other = wf_specifier_of(s, "!=", refused->version);
    int status =
        wf_what_if(&plan, self, wf_format(s, "%s %s", name, other ? other->text : ""),
                   asking_for(s, self->request, name, other, has_failed_import), MOST_FACTS);
    if (status != WHEELFIT_OK)
        return status == WF_UNANSWERED ? status : wf_check_cancel(s);
    if (plan->is_refused)
        return WHEELFIT_OK;
    /* That search has not asked pip or uv, so it may end at a version that they have ruled out. */
    const wf_version *found = plan->choices.items[0]->version;
    if (has_failed_import ||
        (!wf_specifier_allows(specifier, found) &&
         WF_ALL(each, plan->choices, (*each)->evidence->inspection.metadata != NULL)))
        *version = found;
    return WHEELFIT_OK;
}

/* Sets the plan's error from one of its refusals. */
static int refuse(wf_plan *plan, wf_solver *self, const wf_choice *refused)
{
    wf_scope *s = plan->scope;
    const char *name = refused->package->name;
    const wf_version *other = NULL;
    if (!wf_plan_next_question(plan, self->request->left_open))
        WF_TRY(find_other_version(&other, self, refused));
    if (!other)
        return wf_choice_refuse(s, refused);
    wf_choice *advised = wf_choices_renew(s, &plan->choices, name);
    advised->hints = (wf_strings){0};
    WF_PUSHF(s, &advised->hints, "%s %s==%s",
             refused->evidence ? "try another version: wheelfit install" : "a wheel would fit with",
             name, wf_version_public_text(s, other));
    wf_strings_extend(s, &advised->hints, refused->hints.items);
    return wf_choice_refuse(s, advised);
}

/* Where torch is asked for by name, nothing else can be planned before it is chosen. */
static int draft(wf_solver *self)
{
    const wf_plan_request *request = self->request;
    if (request->torch > WF_TORCH_IF_NEEDED || (request->torch && request->torch_lines.count)) {
        self->draft.scope = wf_scope_open(self->plans);
        return WHEELFIT_OK;
    }
    WF_TRY(wf_search_run(self));
    self->draft = *self->plan;
    return WHEELFIT_OK;
}

static int finish(wf_scope *s, wf_plan *plan, wf_solver *self)
{
    const wf_plan_request *request = self->request;
    const wf_choice *const *refused = WF_FIRST(each, plan->choices, (*each)->action == WF_REFUSE);
    int status = refused ? refuse(plan, self, *refused) : WHEELFIT_OK;
    if (status == WF_UNANSWERED || !request->torch || request->host->torch.installed != WF_NO ||
        wf_plan_next_question(plan, request->left_open | WF_TOPIC(WF_ASK_STAGING)))
        return status;
    status = wf_settle_torch(s, plan, self, status);
    if (plan->torch || status != WHEELFIT_OK)
        plan->questions.count = 0;
    return status;
}

int wf_solve(wf_plan *plan, wf_solver *self)
{
    *plan = (wf_plan){0};
    self->plan = plan;
    int status = self->draft.scope ? WHEELFIT_OK : draft(self);
    if (status != WHEELFIT_OK)
        return status == WF_UNANSWERED ? WHEELFIT_OK : status;
    wf_plan finished = self->draft;
    wf_scope_close(self->step_scope);
    self->step_scope = wf_scope_open(finished.scope);
    status = finish(self->step_scope, &finished, self);
    if (status == WF_UNANSWERED)
        return WHEELFIT_OK;
    *plan = finished;
    self->draft = (wf_plan){0};
    self->step_scope = NULL;
    return status;
}
