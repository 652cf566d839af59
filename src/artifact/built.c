/* What a build of a source is asked for, and taking in the wheel that comes of it. */
#include "artifact/source.h"
#include "base/path.h"
#include "pep/pin.h"
#include "wheel/cache.h"
#include "wheel/rewrite.h"

/* A package that is made again gets what its record says, and not what today's settings do. */
wf_build_additions wf_additions_to(wf_scope *s, const wf_job *job, const wf_package *package)
{
    const wf_repeat *repeat = package->repeat;
    if (repeat && repeat->was_built)
        return (wf_build_additions){.variables = repeat->variables, .requirements = repeat->tools};
    return wf_build_additions_for(s, &job->settings, package->name);
}

/* These are the ways to have a build see what its trace cannot show, such as a new program. */
static bool is_forced(const wf_candidate *file, const wf_job *job, const wf_package *package)
{
    return job->options.reinstall && package->is_requested && !package->repeat &&
           (file->is_folder || job->options.build == WF_BUILD_ALWAYS);
}

wf_build_request wf_build_request_for(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                                      const wf_choice *choice)
{
    wf_build_request request = {
        .name = choice->package->name,
        .source = &artifact->build->source,
        .variant = choice->variant,
        .gpus = choice->package->criteria.gpus,
        .allowed = job->allowed,
        .pip = &job->pip,
        .destination = &wf_job_destination(job)->host->python,
        .store = &job->store,
        .shared = job->shared,
        .helper = job->helper,
        .build_dir = job->options.build_dir,
        .settings = choice->package->settings,
        .stamp = artifact->file->is_plain ? NULL : artifact->build->stamp,
        .is_editable = artifact->file->editable,
        .no_repair = job->options.no_repair,
        .no_shortcuts = job->options.no_shortcuts,
        .is_forced = is_forced(artifact->file, job, choice->package),
    };
    wf_build_additions additions = wf_additions_to(s, job, choice->package);
    wf_strings_extend(s, &request.settings, additions.settings.items);
    request.variables = additions.variables;
    request.tools = additions.requirements;
    wf_strings_extend(s, &request.without, choice->without.items);
    if (WF_ANY(kernel, choice->kernels, wf_strings_have(&choice->without, *kernel)))
        wf_strings_extend(s, &request.kernels, choice->kernels.items);
    return request;
}

/*
 * Points `path` at a copy of a compiled wheel that lacks the pins on these packages, if it has any.
 * So neither `check` nor a later pip holds the environment to them. `lifted` gains their texts.
 */
static int unpin(wf_scope *s, const char **path, wf_strings *lifted, const wf_strings *names,
                 const wf_store *store)
{
    WF_SCOPE(scratch, s);
    const char *own, *original = *path;
    wf_zip zip;
    if (!names->count)
        return WHEELFIT_OK;
    WF_TRY(wf_zip_open_file(scratch, &zip, original));
    WF_TRY(wf_wheel_read_info(scratch, &own, &zip, "METADATA"));
    const char *metadata = wf_metadata_unpinned(s, lifted, own, names);
    if (metadata == own)
        return WHEELFIT_OK;
    WF_TRY(wf_store_draft(s, path, store, wf_path_name(original)));
    return wf_wheel_rewrite(s, *path, original, &(wf_wheel_changes){.metadata = metadata});
}

int wf_admit_built(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                   const wf_criteria *criteria, const char *path)
{
    WF_TRY(unpin(s, &path, &artifact->build->lifted_pins, &criteria->ignored_pins, &job->store));
    wf_candidate *built = wf_catalog_adopt(s, job->catalog, path);
    if (!built || !built->file.is_wheel)
        return wf_fail(s, WHEELFIT_COMPILE,
                       "the build made %s, which is not a valid file name for a wheel", path);
    built->editable = artifact->file->editable;
    built->is_plain = artifact->file->is_plain;
    artifact->wheel_file = built;
    return wf_admit_archive(s, built, &job->store);
}

int wf_artifact_gate_built(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                           const wf_criteria *criteria, const char *path)
{
    WF_TRY(wf_admit_built(s, artifact, job, criteria, path));
    return wf_artifact_gate(s, artifact, job, criteria);
}
