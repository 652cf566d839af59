/* Finding, by evidence, the torch extensions among the packages that pip or uv would install. */
#include "execute/learn.h"
#include "fit/judge.h"
#include "pep/metadata.h"
#include "wheel/cache.h"

static int links_torch(wf_scope *s, bool *links, const wf_job *job, const wf_candidate *file)
{
    WF_SCOPE(mapped, s);
    wf_wheel wheel;
    WF_TRY(wf_fetch_wheel(s, &wheel, job->net, &job->store, file));
    wf_libraries libraries = wf_wheel_libraries(mapped, &wheel, wheel.folder);
    WF_TRY(wf_libraries_read(mapped, &libraries));
    *links = WF_ANY(library, libraries, library->links_torch);
    return WHEELFIT_OK;
}

static int wheel_is_extension(wf_scope *s, bool *is_extension, const wf_planner *planner,
                              const wf_candidate *file)
{
    const wf_job *job = planner->job;
    const char *metadata;
    wf_requirements required = {0};
    *is_extension = file->needs.torch || file->needs.ngc;
    if (*is_extension || wf_tags_are_pure(file->file.tags))
        return WHEELFIT_OK;
    if (planner->request.others != WF_OTHERS_TO_PIP ||
        wf_recall_wheel(s, &(wf_wheel){0}, &job->store, file))
        return links_torch(s, is_extension, job, file);
    /* Only one that declares torch is worth a download. Any other is gated once it is installed. */
    WF_TRY(wf_find_metadata(s, &metadata, job, file));
    WF_TRY(wf_metadata_requirements(s, &required, metadata, &job->host.python.markers, NULL));
    return !metadata || wf_requirements_find(&required, "torch")
               ? links_torch(s, is_extension, job, file)
               : WHEELFIT_OK;
}

int wf_file_is_extension(wf_scope *s, bool *is_extension, wf_planner *planner,
                         const wf_candidate *file)
{
    wf_unpacked_source *unpacked;
    if (file->file.is_wheel)
        return wheel_is_extension(s, is_extension, planner, file);
    WF_TRY(wf_unpack_source(s, &unpacked, planner, file));
    *is_extension = unpacked->project.is_extension;
    return WHEELFIT_OK;
}

static bool suits(wf_scope *s, const wf_candidate *file, const wf_specifier *specifier,
                  const wf_host *host)
{
    wf_verdict verdict = {0};
    if (file->file.is_wheel)
        wf_judge_tags(s, &verdict, file->file.tags, host);
    return wf_fits(&verdict) && !file->yanked &&
           wf_specifier_allows(specifier, file->file.version) &&
           wf_specifier_allows(file->needs.python, host->python.version) &&
           (!wf_version_is_prerelease(file->file.version) ||
            (specifier && wf_specifier_names_prerelease(specifier)));
}

int wf_find_likeliest(wf_scope *s, const wf_candidate **found, wf_lookup *lookup,
                      wf_planner *planner, const wf_requirement *requirement)
{
    const wf_job *job = planner->job;
    const wf_specifier *specifier = requirement->specifier;
    WF_EACH (bound, planner->request.constraints)
        if (wf_equal(bound->name, requirement->name))
            specifier = wf_specifier_both(s, specifier, bound->specifier);
    *found = NULL;
    WF_TRY(wf_catalog_find(s, lookup, job->catalog, requirement->name, specifier));
    wf_candidates_sort(s, &lookup->files, &job->host);
    WF_EACH (item, lookup->files) {
        const wf_candidate *file = *item;
        bool is_permitted = suits(s, file, specifier, &job->host);
        if (*found &&
            ((*found)->file.is_wheel || !wf_candidate_is_of(file, (*found)->file.version)))
            break;
        /* In an install the dry run follows, and the installer need not be asked of each name. */
        if (is_permitted && planner->request.others != WF_OTHERS_TO_PIP)
            WF_TRY(wf_job_permits(s, &is_permitted, job, file));
        *found = is_permitted ? file : *found;
    }
    return WHEELFIT_OK;
}

static int examine(wf_scope *s, bool *is_extension, wf_planner *planner,
                   const wf_requirement *requirement)
{
    const wf_candidate *file;
    wf_unpacked_source *unpacked;
    WF_TRY(wf_find_likeliest(s, &file, &(wf_lookup){0}, planner, requirement));
    if (!file || file->file.is_wheel)
        return file ? wheel_is_extension(s, is_extension, planner, file) : WHEELFIT_OK;
    WF_TRY(wf_unpack_source(s, &unpacked, planner, file));
    /* Its backend knows of wheels that we do not. */
    *is_extension = unpacked->project.is_extension && !unpacked->project.has_our_backend;
    return WHEELFIT_OK;
}

/* Each is examined once. What cannot be is left to pip or uv, which will say what is wrong. */
static bool is_new_extension(wf_scope *s, wf_planner *planner, const wf_requirement *requirement)
{
    const char *name = requirement->name;
    bool is_extension = wf_strings_have(wf_catalog_names(planner->job->catalog), name);
    wf_strings parts = wf_torch_parts(s, &planner->job->environment);
    if (requirement->url || wf_strings_have(&planner->examined, name) ||
        wf_strings_match(&parts, name))
        return false;
    wf_requirement own = *requirement;
    own.name = wf_copy(s, name);
    WF_PUSH(s, &planner->examined, own.name);
    if (!is_extension && examine(s, &is_extension, planner, &own) != WHEELFIT_OK)
        wf_detail(s, "Not examined: %s", wf_error_message(s));
    return is_extension;
}

void wf_take_over(wf_scope *s, wf_planner *planner, const char *name)
{
    wf_plan_request *request = &planner->request;
    WF_PUSH(s, &planner->facts.extensions, name);
    WF_PUSH(s, &planner->discovered, name);
    WF_EACH (line, planner->pip_lines)
        if (wf_equal(line->root.requirement.name, name)) {
            WF_PUSH(s, &request->roots, line->root);
            WF_KEEP_IF(text, request->lines, *text != line->text);
        }
    WF_KEEP_IF(line, planner->pip_lines, !wf_equal(line->root.requirement.name, name));
}

void wf_take_over_dependency(wf_scope *s, wf_planner *planner, const char *name, const char *bound,
                             const wf_requirements *planned_for)
{
    wf_plan_request *request = &planner->request;
    wf_detail(s, "%s is a torch extension, so wheelfit sees to it", name);
    wf_take_over(s, planner, name = wf_copy(s, name));
    if (!wf_is_root(request, name) && !wf_requirements_find(planned_for, name))
        WF_PUSH(s, &request->roots,
                (wf_root){.requirement = {name, .specifier = wf_specifier_parse(s, bound)},
                          .is_dependency = true});
}

static bool is_missing(const wf_planner *planner, wf_requirement *requirement)
{
    const wf_dist *dist = wf_dists_find(&planner->job->environment.dists, requirement->name);
    return !dist || !wf_specifier_allows(requirement->specifier, dist->version) ||
           planner->request.upgrade;
}

bool wf_discover_named(wf_scope *s, wf_planner *planner, const wf_requirements *requirements)
{
    wf_requirements named = *requirements;
    size_t count = planner->discovered.count;
    WF_EACH (line, planner->pip_lines)
        if (line->root.requirement.name && !line->root.file)
            WF_PUSH(s, &named, line->root.requirement);
    WF_EACH (requirement, named)
        /* The solver has left a known one to pip on purpose. */
        if (is_missing(planner, requirement) &&
            !wf_strings_have(wf_catalog_names(planner->job->catalog), requirement->name) &&
            is_new_extension(s, planner, requirement))
            wf_take_over_dependency(s, planner, requirement->name, NULL, requirements);
    return planner->discovered.count > count;
}

bool wf_discover_in_dry_run(wf_scope *s, wf_planner *planner, const wf_dry_run *dry_run,
                            const wf_question *question)
{
    size_t count = planner->discovered.count;
    /* What they list is all that may be installed, and they have been examined. */
    if (planner->request.is_hashed || planner->request.is_locked)
        return false;
    WF_EACH (name, dry_run->needs_torch)
        if (!wf_choices_find(&question->planned, *name) &&
            !wf_strings_have(&planner->discovered, *name))
            wf_take_over_dependency(s, planner, *name, NULL, &question->requirements);
    WF_EACH (pin, dry_run->pins) {
        wf_requirement exact;
        if (wf_requirement_parse(s, &exact, *pin) != WHEELFIT_OK || !wf_after(*pin, "==") ||
            (wf_strings_have(&dry_run->pure, exact.name) &&
             !wf_catalog_recipe(planner->job->catalog, exact.name)) ||
            !is_new_extension(s, planner, &exact))
            continue;
        /* pip took the newest that its dependents allow. */
        const char *version = wf_copy_until(s, wf_after(*pin, "=="), "+");
        wf_take_over_dependency(s, planner, exact.name, wf_format(s, "<=%s", version),
                                &question->requirements);
    }
    return planner->discovered.count > count;
}
