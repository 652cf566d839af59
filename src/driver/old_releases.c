/* The old releases that a source pins, which may have no wheel and may no longer build. */
#include "artifact/artifact.h"
#include "driver/answers.h"
#include "fit/judge.h"
#include "pep/pin.h"

const wf_candidate *wf_likeliest_beside_torch(wf_scope *s, const wf_planner *planner,
                                              wf_requirement requirement)
{
    const wf_candidate *file;
    requirement.specifier =
        wf_specifier_within(s, &requirement, &planner->job->environment.torch_requires);
    return wf_find_likeliest(s, &file, &(wf_lookup){0}, planner->job, planner->request,
                             &requirement)
               ? NULL
               : file;
}

bool wf_must_be_compiled(const wf_candidate *pinned, const wf_candidate *newer)
{
    return pinned && !pinned->file.is_wheel && newer && newer->file.is_wheel &&
           !wf_tags_are_pure(newer->file.tags);
}

static int try_pin(wf_scope *s, wf_planner *planner, const wf_requirement *pin)
{
    WF_SCOPE(scratch, s);
    const wf_job *job = planner->job;
    const char *start = wf_format(s, "%s==", pin->name), *folder;
    const char *const *planned =
        WF_FIRST(each, planner->plan.dry_run->pins, wf_starts_with(*each, start));
    wf_requirement exact;
    if (!planned || wf_strings_have(&planner->tried_pins, *planned) ||
        wf_requirement_parse(s, &exact, *planned) != WHEELFIT_OK)
        return WHEELFIT_OK;
    WF_PUSH(s, &planner->tried_pins, *planned);
    if (!wf_must_be_compiled(wf_likeliest_beside_torch(s, planner, exact),
                             wf_likeliest_beside_torch(s, planner, wf_unpinned(s, pin))))
        return wf_check_cancel(s);
    wf_note(s, "%s has no wheel for this Python, so pip or uv builds it first", *planned);
    WF_TRY(wf_store_workspace(scratch, &folder, &job->store));
    int status = wf_pip_install_apart(s, &job->pip, WF_ONLY(wf_requirements, exact), folder);
    /* Only its own build counts, since any other failure may come of installing it alone. */
    return status == WHEELFIT_FAILED && wf_equal(wf_error_save(s)->subject, pin->name)
               ? status
               : wf_check_cancel(s);
}

int wf_build_old_releases(wf_scope *s, wf_planner *planner)
{
    if (!planner->plan.dry_run || planner->request->is_hashed ||
        planner->job->options.no_build_isolation)
        return WHEELFIT_OK;
    WF_EACH (choice, planner->plan.choices)
        WF_EACH (requirement, (*choice)->for_pip)
            if ((*choice)->action == WF_BUILD && wf_is_pin(requirement))
                WF_TRY(try_pin(s, planner, requirement));
    return WHEELFIT_OK;
}
