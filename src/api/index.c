#include <time.h>

#include "api/context.h"
#include "api/survey.h"
#include "base/hash.h"
#include "catalog/index_draft.h"
#include "catalog/listing.h"
#include "net/url.h"

static const wf_probe_settings no_host = {.is_skipped = true};

typedef struct {
    wf_job *job;
    wf_index_draft draft;
    size_t read, reused;
} indexer;

/* A remote file with no published hash is taken to be the same while its URL and size are. */
static int is_known(wf_scope *s, bool *known, const indexer *self, const wf_candidate *file)
{
    const cJSON *entry =
        wf_index_draft_find(&self->draft, wf_index_draft_link(s, &self->draft, file->url));
    const char *path = wf_url_local_path(s, file->url), *sha256 = file->sha256;
    const char *recorded = wf_sha256_parse(s, wf_json_text(entry, "sha256"));
    *known = recorded && wf_json_count(entry, "size") &&
             (!file->file.is_wheel || wf_json_get(entry, "needs"));
    if (*known && path)
        WF_TRY(wf_sha256_file(s, &sha256, path));
    *known &= sha256 ? wf_equal(sha256, recorded)
                     : !file->size || file->size == wf_json_count(entry, "size");
    return WHEELFIT_OK;
}

static int add_file(wf_scope *s, indexer *self, const wf_candidate *file)
{
    WF_SCOPE(scratch, s);
    wf_survey survey;
    bool known;
    WF_TRY(is_known(scratch, &known, self, file));
    self->reused += known;
    if (known)
        return WHEELFIT_OK;
    WF_TRY(wf_survey_file(scratch, &survey, self->job, file));
    WF_EACH (message, survey.contradictions)
        wf_warn(s, "%s: %s", file->filename, *message);
    wf_index_draft_put(&self->draft, &(wf_index_entry){file->url, survey.sha256, survey.size,
                                                       file->file.is_wheel ? &survey.needs : NULL});
    self->read++;
    return WHEELFIT_OK;
}

static int add_files(wf_scope *s, indexer *self, const wf_candidates *files)
{
    wf_strings links = {0};
    WF_EACH (file, *files) {
        if ((*file)->yanked)
            continue;
        WF_TRY(add_file(s, self, *file));
        WF_PUSH(s, &links, wf_index_draft_link(s, &self->draft, (*file)->url));
    }
    WF_SORT(links, wf_by_string);
    wf_index_draft_keep_only(&self->draft, &links);
    return WHEELFIT_OK;
}

static int build(wf_scope *s, const wf_call *call)
{
    const char *path = call->options->output;
    indexer self = {0};
    wf_candidates files = {0};
    if (!path || !call->arguments.count)
        return wf_fail(s, WHEELFIT_USAGE,
                       "name folders or listings, and the index to write with -o FILE");
    WF_TRY(wf_job_open(s, &self.job, call, no_host));
    WF_TRY(wf_index_draft_open(s, &self.draft, path));
    WF_EACH (location, call->arguments)
        WF_TRY(wf_catalog_list(s, &files, self.job->catalog, *location));
    if (!files.count)
        return wf_fail(s, WHEELFIT_USAGE, "found no wheel or sdist, so %s was not written", path);

    int status = add_files(s, &self, &files);
    cJSON_DeleteItemFromObjectCaseSensitive(self.draft.document.node, "generated");
    wf_json_add_count(self.draft.document, "generated", (uint64_t)time(NULL));
    /* Also after a failure, so that hours of reading are not lost. */
    const wf_error *error = wf_error_save(s);
    if (status == WHEELFIT_OK || self.read)
        WF_TRY(wf_json_save(self.draft.document, path));
    wf_json_add_text(call->document, "index", path);
    wf_json_add_count(call->document, "read", self.read);
    wf_json_add_count(call->document, "reused", self.reused);
    return status ? wf_fail_with(s, status, error) : WHEELFIT_OK;
}

static int check_files(wf_scope *s, wf_strings *faults, wf_job *job, const wf_candidates *files)
{
    int worst = WHEELFIT_OK;
    WF_EACH (file, *files) {
        WF_SCOPE(scratch, s);
        wf_survey survey;
        int status = wf_survey_file(scratch, &survey, job, *file);
        WF_TRY(wf_check_cancel(s));
        if (status != WHEELFIT_OK)
            WF_PUSH(s, faults, wf_copy(s, wf_error_message(s)));
        WF_EACH (message, survey.contradictions)
            WF_PUSH(s, faults, wf_format(s, "%s: %s", (*file)->filename, *message));
        worst = WF_MAX(worst, survey.contradictions.count ? WHEELFIT_MISFIT : status);
    }
    return worst;
}

static int find_faults(wf_scope *s, wf_strings *faults, const wf_call *call, const char *location)
{
    wf_job *job;
    wf_response page;
    const cJSON *index;
    wf_candidates files = {0};
    WF_TRY(wf_job_open(s, &job, call, no_host));
    const char *url = wf_net_adopt(job->net, wf_url_from_location(s, location));
    WF_TRY(wf_net_get(s, &page, job->net, &(wf_request){.url = url, .limit = WF_JSON_LIMIT}));
    WF_TRY(wf_about(s, url,
                    wf_response_blame(s, &page, wf_json_parse_document(s, &index, page.body))));
    wf_json_index_check(s, faults, job->net, page.url, index);
    if (faults->count)
        return WHEELFIT_USAGE;
    WF_TRY(wf_catalog_list_index(s, &files, job->catalog, url));
    wf_json_add_count(call->document, "files", files.count);
    return check_files(s, faults, job, &files);
}

static int check(wf_scope *s, const wf_call *call)
{
    wf_strings faults = {0};
    if (!call->arguments.count)
        return wf_fail(s, WHEELFIT_USAGE, "name the index to check");
    int status = find_faults(s, &faults, call, call->arguments.items[0]);
    wf_json_add_texts(call->document, "faults", &faults);
    return faults.count ? wf_fail(s, status, "the index has %zu %s", faults.count,
                                  faults.count > 1 ? "faults" : "fault")
                        : status;
}

static int list(wf_scope *s, const wf_call *call)
{
    wf_job *job;
    WF_TRY(wf_job_open(s, &job, call, no_host));
    wf_catalog_describe(call->document, job->catalog);
    return WHEELFIT_OK;
}

int wheelfit_index_build(wheelfit *wf, const char *const *locations)
{
    return wf_operate(wf, "index build", build, locations);
}

int wheelfit_index_check(wheelfit *wf, const char *file)
{
    return wf_operate(wf, "index check", check, (const char *[]){file, NULL});
}

int wheelfit_index_list(wheelfit *wf)
{
    return wf_operate(wf, "index list", list, NULL);
}
