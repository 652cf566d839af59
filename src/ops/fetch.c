#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "ops/prepare.h"
#include "ops/request.h"
#include "wheel/cache.h"

static const wf_candidate *wheel_of(const wf_choice *choice)
{
    return choice->built ? choice->built : choice->file;
}

/* What the folder's index already says of other files stays. */
static int open_index(wf_scope *s, wf_json *index, const char *path)
{
    const cJSON *old;
    *index = wf_json_new_document(s);
    if (!wf_exists(path))
        return WHEELFIT_OK;
    WF_TRY(wf_json_load(s, &old, path));
    /* It was parsed for us alone. */
    index->node = (cJSON *)old;
    return wf_about(s, path, wf_json_read_objects(s, &old, old, "files"));
}

static int export_wheel(wf_scope *s, wf_json index, const wf_choice *choice, const wf_job *job)
{
    const wf_candidate *file = wheel_of(choice);
    const char *path = wf_path_join(s, job->options.output, file->filename);
    wf_archive archive;
    struct stat status;
    WF_TRY(wf_fetch_archive(s, &archive, job->net, &job->store, file));
    WF_TRY(wf_file_copy(s, path, archive.path));
    if (stat(path, &status) != 0)
        return wf_fail_errno(s, "cannot read %s", path);

    wf_json files = {s, cJSON_GetObjectItemCaseSensitive(index.node, "files")};
    if (!cJSON_IsArray(files.node)) {
        cJSON_DeleteItemFromObjectCaseSensitive(index.node, "files");
        files = wf_json_add_array(index, "files");
    }
    for (cJSON *item = files.node->child, *next; item; item = next) {
        next = item->next;
        if (wf_equal(wf_json_text(item, "url"), file->filename))
            cJSON_Delete(cJSON_DetachItemViaPointer(files.node, item));
    }
    wf_json entry = wf_json_add_object(files, NULL);
    wf_json_add_text(entry, "url", file->filename);
    wf_json_add_text(entry, "sha256", archive.sha256);
    wf_json_add_count(entry, "size", (uint64_t)status.st_size);
    wf_needs_write(wf_json_add_object(entry, "needs"), &choice->reading.needs);
    return WHEELFIT_OK;
}

static int build_all(wf_scope *s, wf_strings *paths, wf_choices *choices, wf_job *job)
{
    const char *folder = job->options.output, *index_path = wf_path_join(s, folder, "index.json");
    wf_json index;
    WF_TRY(wf_folder_make(s, folder));
    WF_TRY(open_index(s, &index, index_path));
    WF_TRY(wf_prepare_all(s, choices, job));
    /* Another build may have added to it meanwhile. */
    WF_TRY(open_index(s, &index, index_path));
    WF_EACH (choice, *choices) {
        WF_TRY(export_wheel(s, index, *choice, job));
        WF_PUSH(s, paths, wf_path_join(s, folder, wheel_of(*choice)->filename));
    }
    return wf_json_save(index, index_path);
}

static int build(wf_scope *s, const wf_call *call)
{
    wf_job *job;
    wf_choices choices = {0};
    wf_strings paths = {0};
    if (!call->options->output)
        return wf_fail(s, WHEELFIT_USAGE, "name the folder for the wheel with -o DIR");
    WF_TRY(wf_job_open(s, &job, call, (wf_probe_settings){0}));
    job->options.build = WF_BUILD_ALWAYS;
    job->options.no_deps = job->options.reinstall = true;
    WF_TRY(wf_requests_parse(s, &choices, job, &call->arguments));
    int status = build_all(s, &paths, &choices, job);
    wf_choices_write(call->document, &choices, &job->host);
    wf_json_add_texts(call->document, "wheels", &paths);
    return status;
}

int wheelfit_build(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, build, requirements);
}
