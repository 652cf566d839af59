/* Finding, by evidence, the torch extensions among the packages that pip or uv would install. */
#include "artifact/artifact.h"
#include "artifact/source.h"
#include "driver/answers.h"
#include "request/draft.h"

static int examine(wf_scope *s, bool *is_extension, wf_planner *planner,
                   const wf_requirement *requirement)
{
    const wf_job *job = planner->job;
    const wf_candidate *file;
    wf_unpacked_source *unpacked;
    WF_TRY(wf_find_likeliest(s, &file, &(wf_lookup){0}, job, planner->request, requirement));
    if (!file)
        return WHEELFIT_OK;
    if (file->file.is_wheel)
        return wf_file_is_extension(s, is_extension, job, planner->request, file);
    WF_TRY(wf_unpack_source(&unpacked, job, file));
    /* A package that uses our backend is left to that, which knows of its publisher's wheels. */
    *is_extension = unpacked->project.is_extension && !unpacked->project.has_our_backend;
    return WHEELFIT_OK;
}

/* Each is examined once. What cannot be is left to pip or uv, which will say what is wrong. */
static bool is_new_extension(wf_scope *s, wf_planner *planner, const wf_requirement *requirement)
{
    const char *name = requirement->name;
    bool is_extension = wf_catalog_knows(planner->job->catalog, name);
    if (requirement->url || wf_strings_have(&planner->examined, name) ||
        wf_strings_match(&planner->facts.torch_parts, name))
        return false;
    wf_requirement own = *requirement;
    own.name = wf_copy(s, name);
    WF_PUSH(s, &planner->examined, own.name);
    if (!is_extension && examine(s, &is_extension, planner, &own) != WHEELFIT_OK)
        wf_detail(s, "Not examined: %s", wf_error_message(s));
    return is_extension;
}

static bool is_missing(const wf_planner *planner, wf_requirement *requirement)
{
    const wf_dist *dist = wf_dists_find(&planner->job->environment.dists, requirement->name);
    return !dist || !wf_specifier_allows(requirement->specifier, dist->version) ||
           planner->request->upgrade;
}

void wf_widen_request(wf_scope *s, wf_planner *planner, const char *name, const char *bound,
                      const wf_requirements *planned_for)
{
    wf_draft wider = wf_draft_from(planner->job, planner->request);
    wf_take_over_dependency(s, &wider, name, bound, planned_for);
    planner->request = wider.request;
}

void wf_discover_named(wf_scope *s, wf_planner *planner, const wf_requirements *requirements)
{
    wf_requirements named = *requirements;
    WF_EACH (line, planner->request->lines)
        if (line->root.requirement.name && !line->root.file)
            WF_PUSH(s, &named, line->root.requirement);
    WF_EACH (requirement, named)
        /* A known extension is here only if the solver has left it to pip on purpose. */
        if (is_missing(planner, requirement) &&
            !wf_catalog_knows(planner->job->catalog, requirement->name) &&
            is_new_extension(s, planner, requirement))
            wf_widen_request(s, planner, requirement->name, NULL, requirements);
}

void wf_discover_in_dry_run(wf_scope *s, wf_planner *planner, const wf_dry_run *dry_run,
                            const wf_question *question)
{
    /* What they list is all that may be installed, and they have been examined. */
    if (planner->request->is_hashed || planner->request->is_locked)
        return;
    WF_EACH (name, dry_run->needs_torch)
        if (!wf_choices_find(&question->planned, *name) &&
            !wf_strings_have(&planner->request->extensions, *name))
            wf_widen_request(s, planner, *name, NULL, &question->requirements);
    WF_EACH (pin, dry_run->pins) {
        wf_requirement exact;
        if (wf_requirement_parse(s, &exact, *pin) != WHEELFIT_OK || !wf_after(*pin, "==") ||
            (wf_strings_have(&dry_run->pure, exact.name) &&
             !wf_catalog_recipe(planner->job->catalog, exact.name)) ||
            !is_new_extension(s, planner, &exact))
            continue;
        /* pip has taken the newest version that the dependents allow, so that is tried first. */
        const char *version = wf_copy_until(s, wf_after(*pin, "=="), "+");
        wf_widen_request(s, planner, exact.name, wf_format(s, "<=%s", version),
                         &question->requirements);
    }
}
