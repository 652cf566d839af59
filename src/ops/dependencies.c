#include "ops/dependencies.h"

#include "ops/choose.h"
#include "ops/demands.h"
#include "ops/request.h"

/* Whether a lock may do without it: pip or uv would compile nothing for it. */
static bool is_safe_with_installer(const wf_recipe *recipe)
{
    return recipe && (recipe->placeholders || !recipe->variants.items->compiles);
}

int wf_dependencies_read(wf_scope *s, wf_dependencies *dependencies, const wf_job *job,
                         const wf_choice *choice, const char *metadata)
{
    wf_requirements all = {0};
    *dependencies = (wf_dependencies){0};
    if (job->options.no_deps)
        return WHEELFIT_OK;
    WF_TRY(wf_metadata_requirements(s, &all, metadata, &job->host.python,
                                    &choice->requirement.extras));
    const wf_variant *variant = choice->action == WF_REFUSE ? NULL : choice->reading.variant;
    bool is_closed = job->options.locked || job->installer.adds_nothing;
    if (variant)
        WF_TRY(wf_requirements_select(s, is_closed ? &dependencies->if_planned : &all,
                                      &variant->depends, &job->host.python.markers, NULL));
    WF_EACH (requirement, all) {
        const char *name = requirement->name;
        bool is_torchs =
            wf_environment_holds(&job->environment, name) || wf_comes_with_torch(s, name);
        bool is_ours =
            wf_strings_have(wf_catalog_names(job->catalog), name) &&
            !(is_closed && is_safe_with_installer(wf_catalog_recipe(job->catalog, name)));
        /* A fetch is for machines that can reach no index, so it brings the rest too. */
        if (!is_torchs && (job->purpose == WF_TO_FETCH || is_ours))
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

/* The other wheels of a version require the same, and its source does too. */
static void pass_over_version(wf_scope *s, wf_choice *choice, const wf_choice *needed)
{
    wf_findings problems = {0};
    wf_findings_add(s, &problems, WF_CODE_DEPENDENCY,
                    wf_format(s, "requires %s, and the only one that fits " WF_IS_PLACEHOLDER,
                              needed->requirement.name));
    wf_choice_reject(s, choice, choice->file, problems);
    WF_EACH (file, choice->offer->files)
        if (!(*file)->is_rejected &&
            wf_version_compare_public((*file)->file.version, choice->version) == 0)
            wf_choice_reject(s, choice, *file, problems);
    choice->lacked = needed;
    choice->is_chosen = choice->is_prepared = false;
}

/* The one case in which planning goes back: an older version may well not need the package. */
static int avoid_placeholders(wf_scope *s, wf_choice *choice, wf_job *job)
{
    if (choice->action != WF_WHEEL || choice->direct)
        return WHEELFIT_OK;
    WF_EACH (item, choice->dependencies) {
        wf_choice *needed = *item;
        if (!needed->role.recipe || !needed->role.recipe->placeholders || needed->is_requested)
            continue;
        if (!needed->is_chosen) {
            WF_TRY(wf_choose(s, needed, job));
            /* Planning has yet to read its own dependencies. */
            needed->is_chosen = false;
        }
        if (needed->action == WF_REFUSE && wf_choice_met_placeholder(needed)) {
            pass_over_version(s, choice, needed);
            break;
        }
    }
    return WHEELFIT_OK;
}

int wf_dependencies_adopt(wf_scope *s, wf_choice *choice, wf_choices *choices, wf_job *job,
                          const wf_dependencies *dependencies)
{
    wf_requirements ours = dependencies->ours;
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
    WF_EACH (requirement, dependencies->if_planned)
        if (wf_choices_find(choices, requirement->name))
            WF_PUSH(s, &ours, *requirement);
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
    WF_TRY(wf_demands_review(s, choices, job, &earlier));
    return avoid_placeholders(s, choice, job);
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
