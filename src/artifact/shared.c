/*
 * Compiled wheels to and from the shared cache. Its objects are the shims' business. "reads-KEY"
 * lists what the latest builds of a key have read, and each of those names its "wheel-" entry.
 */
#include "artifact/source.h"
#include "base/file.h"
#include "base/hash.h"
#include "builder/reads.h"

enum { MOST_BUILDS = 32 };

typedef WF_LIST(const wf_reads *) known_builds;

static const char *list_name(wf_scope *s, const char *key)
{
    return wf_format(s, "reads-%s", key);
}

static const char *wheel_name(wf_scope *s, const char *key, const wf_reads *reads)
{
    return wf_format(s, "wheel-%s-%s", key, wf_reads_key(s, reads));
}

static known_builds fetch_list(wf_scope *s, const wf_job *job, const char *key)
{
    known_builds list = {0};
    wf_shared_entry entry;
    const char *path;
    if (!wf_shared_cache_look(s, &entry, job->shared, list_name(s, key)) ||
        wf_store_draft(s, &path, &job->store, "list") != WHEELFIT_OK ||
        !wf_shared_cache_get(s, job->shared, &entry, path))
        return list;
    WF_JSON_EACH (item, wf_json_get(wf_json_peek(s, path), "builds")) {
        const wf_reads *reads = wf_reads_read(s, item);
        if (reads)
            WF_PUSH(s, &list, reads);
    }
    return list;
}

/*
 * Of two writers at once, one's build is lost from the list. That costs a link, and nothing else.
 */
static bool add_to_list(wf_scope *s, const wf_job *job, const char *key, const wf_reads *reads)
{
    known_builds others = fetch_list(s, job, key);
    wf_json document = wf_json_new_document(s), builds = wf_json_add_array(document, "builds");
    const char *own = wf_reads_key(s, reads), *path;
    WF_KEEP_IF(other, others, !wf_equal(wf_reads_key(s, *other), own));
    wf_reads_write(wf_json_add_object(builds, NULL), reads);
    for (size_t i = 0; i < WF_MIN(others.count, (size_t)MOST_BUILDS - 1); i++)
        wf_reads_write(wf_json_add_object(builds, NULL), others.items[i]);
    return wf_store_draft(s, &path, &job->store, "reads.json") == WHEELFIT_OK &&
           wf_json_save(document, path) == WHEELFIT_OK &&
           wf_shared_cache_put(s, job->shared, list_name(s, key), path);
}

/* A wheel from the shared cache may well misfit, if it was built on a newer system. */
static bool is_usable(wf_scope *s, const wf_job *job, const wf_question *question, const char *path)
{
    wf_artifact fetched = {.file = question->file, .build = WF_NEW(s, wf_compilation)};
    const wf_inspection *inspection = &fetched.evidence.inspection;
    int status =
        wf_artifact_gate_built(s, &fetched, job, &question->choice->package->criteria, path);
    if (status == WHEELFIT_OK && wf_fits(&inspection->verdict))
        return true;
    wf_note(s, "Passing over the shared cache's %s: %s", wf_path_name(path),
            status ? wf_error_message(s) : inspection->verdict.problems.items->message);
    return false;
}

static wf_shared_wheel find(wf_scope *s, const wf_job *job, const wf_question *question,
                            const wf_build_request *request)
{
    wf_build_context context = wf_build_context_of(request);
    const char *key = wf_build_key(s, request);
    /* What was taken with no --key must not pass for signed. */
    const char *own_key = wf_key_of(s, wf_format(s, "%s %s", key, wf_key(s, &job->options.key)));
    WF_EACH (copy, wf_built_find(s, own_key, NULL, &context)) {
        if (!wf_downloads(question->request))
            return (wf_shared_wheel){.exists = true};
        if (is_usable(s, job, question, copy->wheel))
            return (wf_shared_wheel){true, copy->wheel, copy->reads};
    }
    WF_EACH (reads, fetch_list(s, job, key)) {
        wf_shared_entry entry;
        if (!wf_reads_hold(s, *reads, &context) ||
            !wf_shared_cache_look(s, &entry, job->shared, wheel_name(s, key, *reads)))
            continue;
        if (!wf_downloads(question->request))
            return (wf_shared_wheel){.exists = true};
        wf_built built = {.reads = *reads};
        if (wf_store_draft(s, &built.wheel, &job->store, entry.file) != WHEELFIT_OK ||
            !wf_shared_cache_get(s, job->shared, &entry, built.wheel) ||
            !is_usable(s, job, question, built.wheel))
            continue;
        if (wf_built_keep(s, &built, own_key, &job->store) != WHEELFIT_OK)
            wf_detail(s, "Not cached: %s", wf_error_message(s));
        return (wf_shared_wheel){true, built.wheel, built.reads};
    }
    return (wf_shared_wheel){0};
}

int wf_find_shared_wheel(wf_scope *s, wf_shared_wheel *wheel, const wf_job *job,
                         const wf_question *question)
{
    const wf_candidate *file = question->file;
    wf_unpacked_source *unpacked;
    if (question->choice->package->build == WF_BUILD_ALWAYS)
        return WHEELFIT_OK;
    /* If the source cannot be had, its own download will say so. */
    if (file->is_folder || wf_unpack_source(&unpacked, job, file) != WHEELFIT_OK)
        return wf_check_cancel(s);
    wf_artifact artifact = {.file = file, .build = &(wf_compilation){.source = unpacked->source}};
    wf_build_request request = wf_build_request_for(s, &artifact, job, question->choice);
    *wheel = find(s, job, question, &request);
    return wf_check_cancel(s);
}

void wf_share_wheel(wf_scope *s, const wf_artifact *artifact, const wf_job *job,
                    const wf_choice *choice)
{
    const wf_inspection *inspection = &artifact->evidence.inspection;
    const wf_reads *reads = wf_reads_portable(s, artifact->build->result.reads);
    if (!wf_shared_cache_is_written(job->shared) || choice->shared ||
        !artifact->build->source.identity || !reads || artifact->file->is_plain || job->allowed ||
        !wf_fits(&inspection->verdict))
        return;
    const char *key = wf_build_key(s, &artifact->build->request);
    if (inspection->build.is_native)
        wf_note(s,
                "%s is compiled for this machine's CPU (-march=native), so its wheel is not shared",
                choice->package->name);
    else if (wf_shared_cache_put(s, job->shared, wheel_name(s, key, reads),
                                 artifact->build->result.wheel) &&
             add_to_list(s, job, key, reads))
        wf_note(s, "Put the wheel of %s in the shared cache", choice->package->name);
}
