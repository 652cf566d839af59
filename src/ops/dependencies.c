#include "ops/dependencies.h"

#include "ops/demands.h"
#include "ops/request.h"

int wf_dependencies_read(wf_scope *s, wf_dependencies *dependencies, const wf_job *job,
                         const wf_choice *choice, const char *metadata)
{
    wf_requirements all = {0};
    *dependencies = (wf_dependencies){0};
    if (job->options.no_deps)
        return WHEELFIT_OK;
    WF_TRY(wf_metadata_requirements(s, &all, metadata, &job->host.python,
                                    &choice->requirement.extras));
    WF_EACH (requirement, all) {
        const char *name = requirement->name;
        bool is_torchs =
            wf_environment_holds(&job->environment, name) || wf_comes_with_torch(s, name);
        /* A fetch is for machines that can reach no index, so it brings the rest too. */
        if (!is_torchs &&
            (job->purpose == WF_TO_FETCH || wf_strings_have(wf_catalog_names(job->catalog), name)))
            WF_PUSH(s, &dependencies->ours, *requirement);
        /* The requirement on torch is part of the verdict. */
        else if (job->purpose == WF_TO_INSTALL && !wf_equal(name, "torch"))
            WF_PUSH(s, &dependencies->installers, *requirement);
    }
    return WHEELFIT_OK;
}

static wf_requirements gathered(wf_scope *s, const wf_choices *choices, const wf_requirements *more)
{
    wf_requirements all = {0};
    WF_EACH (choice, *choices)
        if ((*choice)->is_prepared)
            WF_EACH (requirement, (*choice)->for_installer)
                WF_PUSH(s, &all, *requirement);
    WF_EACH (requirement, *more)
        if (!wf_choices_find(choices, requirement->name))
            WF_PUSH(s, &all, *requirement);
    return all;
}

int wf_dependencies_check(wf_scope *s, const wf_dependencies *dependencies, const wf_job *job,
                          const wf_choices *choices)
{
    wf_requirements all = gathered(s, choices, &dependencies->installers);
    if (!dependencies->installers.count || wf_requirements_met(s, &job->environment, &all))
        return WHEELFIT_OK;
    return wf_installer_check(s, &job->installer, &all);
}

int wf_dependencies_adopt(wf_scope *s, wf_choice *choice, wf_choices *choices, const wf_job *job,
                          const wf_dependencies *dependencies)
{
    wf_requirements ours = dependencies->ours;
    ours.capacity = 0;
    /* Those of a file that has since been passed over, or else these same ones. */
    wf_choices earlier = choice->dependencies;
    wf_demands_retract(choice);
    choice->for_installer = (wf_requirements){0};
    choice->dependencies = (wf_choices){0};
    WF_EACH (requirement, dependencies->installers) {
        wf_requirements *list =
            wf_choices_find(choices, requirement->name) ? &ours : &choice->for_installer;
        WF_PUSH(s, list, *requirement);
    }
    WF_EACH (requirement, ours) {
        wf_choice *needed;
        if (job->options.locked && job->purpose == WF_TO_INSTALL &&
            !wf_choices_find(choices, requirement->name) &&
            wf_catalog_recipe(job->catalog, requirement->name))
            return wf_fail(
                s, WHEELFIT_MISFIT,
                "%s requires %s, which is not in the lock\nhint: name it too when making the lock",
                choice->requirement.name, requirement->name);
        WF_TRY(wf_requests_add(s, &needed, choices, job, requirement, choice));
        WF_PUSH(s, &choice->dependencies, needed);
    }
    WF_TRY(wf_demands_review(s, choices, job, &choice->dependencies));
    return wf_demands_review(s, choices, job, &earlier);
}

int wf_dependencies_install(wf_scope *s, wf_strings *added, const wf_job *job,
                            const wf_choices *choices)
{
    wf_requirements all = gathered(s, choices, &(wf_requirements){0});
    if (wf_requirements_met(s, &job->environment, &all))
        return WHEELFIT_OK;
    wf_note(s, "Installing dependencies, with torch held fixed");
    return wf_installer_install(s, added, &job->installer, &all);
}
