/* Which file of a package pip or uv would take, and whether that is a torch extension. */
#include "artifact/artifact.h"
#include "artifact/source.h"
#include "fit/judge.h"
#include "wheel/cache.h"

static int links_torch(wf_scope *s, bool *links, const wf_job *job, const wf_candidate *file)
{
    WF_SCOPE(mapped, s);
    wf_wheel wheel;
    WF_TRY(wf_fetch_wheel(s, &wheel, job->net, &job->store, file));
    wf_libraries libraries = wf_wheel_libraries(mapped, &wheel, wheel.folder,
                                                wf_wheel_system(file->file.tags, &job->host));
    WF_TRY(wf_libraries_read(mapped, &libraries));
    *links = WF_ANY(library, libraries, library->links_torch);
    return WHEELFIT_OK;
}

static int wheel_is_extension(wf_scope *s, bool *is_extension, const wf_job *job,
                              const wf_plan_request *request, const wf_candidate *file)
{
    const char *metadata;
    wf_requirements required = {0};
    *is_extension = file->needs.torch || file->needs.ngc;
    if (*is_extension || wf_tags_are_pure(file->file.tags))
        return WHEELFIT_OK;
    if (request->others != WF_OTHERS_TO_PIP ||
        wf_recall_wheel(s, &(wf_wheel){0}, &job->store, file))
        return links_torch(s, is_extension, job, file);
    /* Only one that declares torch is worth a download. Any other is gated once it is installed. */
    WF_TRY(wf_find_metadata(s, &metadata, job->net, &job->store, file));
    WF_TRY(wf_metadata_requirements(s, &required, metadata, &job->host.python.markers, NULL));
    return !metadata || wf_requirements_find(&required, "torch")
               ? links_torch(s, is_extension, job, file)
               : WHEELFIT_OK;
}

int wf_file_is_extension(wf_scope *s, bool *is_extension, const wf_job *job,
                         const wf_plan_request *request, const wf_candidate *file)
{
    wf_unpacked_source *unpacked;
    if (file->file.is_wheel)
        return wheel_is_extension(s, is_extension, job, request, file);
    WF_TRY(wf_unpack_source(&unpacked, job, file));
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

int wf_find_likeliest(wf_scope *s, const wf_candidate **found, wf_lookup *lookup, const wf_job *job,
                      const wf_plan_request *request, const wf_requirement *requirement)
{
    const wf_specifier *specifier = wf_specifier_within(s, requirement, &request->constraints);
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
        if (is_permitted && request->others != WF_OTHERS_TO_PIP)
            WF_TRY(wf_job_permits(s, &is_permitted, job, file));
        *found = is_permitted ? file : *found;
    }
    return WHEELFIT_OK;
}
