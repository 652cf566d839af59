/* Compiled wheels to and from the shared cache. Its objects are the shims' business. */
#include "base/file.h"
#include "base/hash.h"
#include "execute/learn.h"

static const char *entry_name(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                              const wf_choice *choice)
{
    wf_build_request request = wf_build_request_for(s, artifact, job, choice);
    return wf_format(s, "wheel-%s", wf_build_key(s, &request));
}

/* The wheel in a folder of our own cache, or NULL. One built on a newer system may well misfit. */
static const char *usable_wheel(wf_scope *s, const wf_candidate *source, wf_job *job,
                                const wf_choice *choice, const char *folder)
{
    wf_artifact trial = {.file = source};
    const wf_reading *reading = &trial.evidence.reading;
    wf_strings names = wf_folder_list(s, folder);
    if (names.count != 1)
        return NULL;
    const char *path = wf_path_join(s, folder, *names.items);
    int status = wf_artifact_gate_built(s, &trial, job, &choice->package->role, path);
    if (status == WHEELFIT_OK && wf_fits(&reading->verdict))
        return path;
    wf_note(s, "Passing over the shared cache's %s: %s", *names.items,
            status ? wf_error_message(s) : reading->verdict.problems.items->message);
    return NULL;
}

/* What was taken with no key must not pass for signed. */
static const char *own_copy(wf_scope *s, const wf_job *job, const char *name)
{
    return wf_store_path(s, &job->store, "built",
                         wf_format(s, "%s-%s", name, wf_key(s, &job->options.key)));
}

static const char *bring(wf_scope *s, const wf_candidate *source, wf_job *job,
                         const wf_choice *choice, const char *name)
{
    const char *own = own_copy(s, job, name), *prepared;
    const char *path = usable_wheel(s, source, job, choice, own);
    wf_shared_entry entry;
    wf_store_touch(own);
    if (path || !wf_shared_cache_look(s, &entry, job->shared, name) ||
        wf_store_workspace(s, &prepared, &job->store) != WHEELFIT_OK ||
        !wf_shared_cache_get(s, job->shared, &entry, wf_path_join(s, prepared, entry.file)) ||
        !usable_wheel(s, source, job, choice, prepared))
        return path;
    wf_remove(own);
    return wf_store_publish(s, own, prepared) ? NULL : wf_path_join(s, own, entry.file);
}

int wf_learn_shared(wf_scope *s, const void **answer, wf_planner *planner,
                    const wf_question *question)
{
    const wf_candidate *file = question->file;
    wf_shared_wheel *wheel = WF_NEW(s, wf_shared_wheel);
    wf_artifact artifact = {.file = file};
    wf_outline *outline;
    *answer = wheel;
    if (question->choice->package->build == WF_BUILD_ALWAYS)
        return WHEELFIT_OK;
    /* If the source cannot be had, its own download will say so. */
    if (file->is_folder || wf_outline_of(s, &outline, planner, file) != WHEELFIT_OK)
        return wf_check_cancel(s);
    artifact.source = outline->source;
    const char *name = entry_name(s, &artifact, planner->job, question->choice);
    if (wf_planner_downloads(planner)) {
        wheel->path = bring(s, file, planner->job, question->choice, name);
        wheel->exists = wheel->path;
    } else {
        wheel->exists = wf_exists(own_copy(s, planner->job, name)) ||
                        wf_shared_cache_look(s, &(wf_shared_entry){0}, planner->job->shared, name);
    }
    return wf_check_cancel(s);
}

void wf_share_wheel(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                    const wf_choice *choice)
{
    const wf_reading *reading = &artifact->evidence.reading;
    if (!wf_shared_cache_is_written(job->shared) || choice->shared || !artifact->source.identity ||
        artifact->file->is_plain || job->allowed || !wf_fits(&reading->verdict))
        return;
    if (reading->build.is_native)
        wf_note(s, "%s is compiled for this very CPU, so its wheel is not shared",
                choice->package->name);
    else if (wf_shared_cache_put(s, job->shared, entry_name(s, artifact, job, choice),
                                 artifact->build.wheel))
        wf_note(s, "Put the wheel of %s in the shared cache", choice->package->name);
}
