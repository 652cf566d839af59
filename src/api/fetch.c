/* `fetch`, and `build`, which is a fetch that always compiles. */
#include "api/context.h"
#include "artifact/artifact.h"
#include "base/file.h"
#include "base/hash.h"
#include "catalog/json_index.h"
#include "driver/planning.h"
#include "net/url.h"
#include "request/request.h"
#include "wheel/rewrite.h"

/* What follows the version: the build tag, if there is one, and the other tags. */
static const char *tags_of(const wf_candidate *file, bool with_build)
{
    const char *tags = wf_after(wf_after(file->filename, "-"), "-");
    return file->file.build && !with_build ? wf_after(tags, "-") : tags;
}

/* What a wheel that wheelfit compiled was compiled for; NULL for any other. */
static const char *purpose_of(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    const char *text;
    wf_build_record record;
    wf_zip zip;
    if (wf_zip_open_file(scratch, &zip, path) != WHEELFIT_OK ||
        wf_wheel_read_info(scratch, &text, &zip, WF_BUILD_RECORD) != WHEELFIT_OK ||
        wf_build_record_parse(scratch, &record, text) != WHEELFIT_OK)
        return NULL;
    wf_json document = wf_json_new(scratch);
    record.gpu_units = 0;
    wf_build_record_write(document, &record);
    return wf_key_of(s, wf_json_print_line(document));
}

/* A new build takes the place of one for the same torch, GPUs and features, and of no other. */
static const char *identity_of(wf_scope *s, const char *path, bool is_build)
{
    const char *identity = is_build ? purpose_of(s, path) : NULL;
    if (!identity && wf_sha256_file(s, &identity, path) != WHEELFIT_OK)
        return NULL;
    return identity;
}

/*
 * From a folder, pip takes only a file that is named after the version inside it. That drops many
 * labels, so a build tag keeps the wheels for two hosts apart.
 */
static const char *path_for(wf_scope *s, const wf_choice *choice, const char *version,
                            const wf_archive *archive, const char *folder)
{
    const wf_candidate *file = wf_artifact_of(choice)->wheel_file;
    const char *name = wf_copy_until(s, file->filename, "-"),
               *stem = wf_path_join(s, folder, wf_format(s, "%s-%s", name, version));
    const char *path = wf_format(s, "%s-%s", stem, tags_of(file, true));
    bool is_build = choice->action == WF_BUILD;
    /* A plain project's wheel is the same for every host. */
    if (!wf_is_file(path) || (is_build && choice->file->is_plain))
        return path;
    const char *own = is_build ? purpose_of(s, archive->path) : NULL;
    own = own ? own : archive->sha256;
    if (wf_equal(identity_of(s, path, is_build), own))
        return path;
    return wf_format(s, "%s-0_%.8s-%s", stem, own, tags_of(file, false));
}

static int give_version(wf_scope *s, wf_archive *archive, const wf_version **version,
                        const wf_job *job)
{
    const wf_version *wanted = wf_version_parse(s, job->options.as_version);
    const char *copy;
    if (!wanted || wf_version_compare_public(wanted, *version) != 0)
        return wf_fail(s, WHEELFIT_USAGE,
                       "--as-version: the wheel is version %s, and only the part after the + can "
                       "change to give %s",
                       (*version)->text, job->options.as_version);
    if (wf_equal(wanted->text, (*version)->text))
        return WHEELFIT_OK;
    WF_TRY(wf_store_draft(s, &copy, &job->store, "wheel"));
    WF_TRY(wf_wheel_rewrite(s, copy, archive->path, &(wf_wheel_changes){.version = wanted}));
    *version = wanted;
    archive->path = copy;
    return wf_sha256_file(s, &archive->sha256, copy);
}

/* The very bytes that passed the gate. A converted package is zipped only now, which is slow. */
static int archive_of(wf_scope *s, wf_archive *archive, const wf_artifact *artifact,
                      const wf_job *job)
{
    wf_candidate file = *artifact->wheel_file;
    file.sha256 = artifact->evidence.sha256;
    if (!file.is_conda)
        return wf_fetch_archive(s, archive, job->net, &job->store, &file);
    wf_note(s, "Packing %s", file.filename);
    WF_TRY(wf_store_draft(s, &archive->path, &job->store, "wheel"));
    WF_TRY(wf_wheel_pack(s, archive->path, &artifact->wheel));
    return wf_sha256_file(s, &archive->sha256, archive->path);
}

static int export_wheel(wf_scope *s, wf_strings *paths, wf_index_draft *index,
                        const wf_choice *choice, const wf_job *job)
{
    const wf_version *version =
        wf_version_parse(s, wf_metadata_get(s, choice->evidence->inspection.metadata, "Version"));
    wf_archive archive;
    WF_TRY(archive_of(s, &archive, wf_artifact_of(choice), job));
    if (job->options.as_version && choice->package->is_requested)
        WF_TRY(give_version(s, &archive, &version, job));
    const char *path = path_for(s, choice, version->text, &archive, job->options.output);
    WF_TRY(wf_file_copy(s, path, archive.path));
    WF_PUSH(s, paths, path);
    wf_index_draft_put(index,
                       &(wf_index_entry){wf_url_from_location(s, path), archive.sha256,
                                         wf_file_size(path), &choice->evidence->inspection.needs});
    return WHEELFIT_OK;
}

static int export_all(wf_scope *s, wf_strings *paths, wf_planner *planner, wf_draft *draft)
{
    const char *folder = planner->job->options.output,
               *index_path = wf_path_join(s, folder, "index.json");
    wf_index_draft index;
    WF_TRY(wf_folder_make(s, folder));
    WF_TRY(wf_index_draft_open(s, &index, index_path));
    WF_TRY(wf_discover_reachable(s, planner, draft));
    WF_TRY(wf_make_plan(s, planner, draft));
    /* Another fetch may have added to it meanwhile. */
    WF_TRY(wf_file_lock(s, folder, folder));
    WF_TRY(wf_index_draft_open(s, &index, index_path));
    WF_EACH (choice, planner->plan.choices)
        WF_TRY(export_wheel(s, paths, &index, *choice, planner->job));
    return wf_json_save(index.document, index_path);
}

static int fetch_with(wf_scope *s, wf_call call, const wf_options *options)
{
    wf_draft draft;
    wf_strings paths = {0};
    if (!options->output)
        return wf_fail(s, WHEELFIT_USAGE, "name the folder for the wheels with -o DIR");
    call.options = options;
    bool is_elsewhere = options->build == WF_BUILD_NEVER && !options->local_torch;
    WF_TRY(wf_open_request(s, &draft, &call, (wf_probe_settings){.profile_is_whole = is_elsewhere},
                           (wf_goal){.others = WF_OTHERS_PLANNED}));
    wf_planner planner = {draft.job, .request = draft.request};
    int status = export_all(s, &paths, &planner, &draft);
    wf_plan_write(call.document, &planner);
    wf_json_add_texts(call.document, "wheels", &paths);
    return status;
}

static int fetch(wf_scope *s, const wf_call *call)
{
    wf_options options = *call->options;
    if (options.build == WF_BUILD_UNSTATED)
        options.build = WF_BUILD_NEVER;
    return fetch_with(s, *call, &options);
}

static int build(wf_scope *s, const wf_call *call)
{
    wf_options options = *call->options;
    options.build = WF_BUILD_ALWAYS;
    options.no_deps = true;
    return fetch_with(s, *call, &options);
}

int wheelfit_fetch(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "fetch", fetch, requirements);
}

int wheelfit_build(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "build", build, requirements);
}
