#include "api/context.h"
#include "artifact/gate.h"
#include "base/file.h"
#include "base/hash.h"
#include "catalog/json_index.h"
#include "fit/judge.h"
#include "net/url.h"
#include "os/system.h"
#include "wheel/cache.h"

/* A listed file, read with no host in mind. */
typedef struct {
    const char *sha256;
    uint64_t size;
    wf_needs needs;            /* all that is known; empty for an sdist */
    wf_strings contradictions; /* between its binaries and its name or listing */
} file_survey;

#define CONTRADICT(...) WF_PUSHF(s, found, __VA_ARGS__)

static void compare_tags(wf_scope *s, wf_strings *found, const wf_tags *tags,
                         const wf_libraries *libraries)
{
    bool has_own_python = false;
    const wf_library *foreign = NULL;
    WF_EACH (library, *libraries) {
        wf_verdict verdict = {0};
        wf_judge_tags(s, &verdict, tags,
                      &(wf_host){.os = library->os, .arch = library->needs.arch});
        if (!wf_fits(&verdict) || wf_tags_are_pure(tags)) {
            CONTRADICT("its name says %s, and %s is for %s on %s",
                       wf_join(s, &tags->platforms, " or "), library->name,
                       wf_equal(library->os, "windows") ? "Windows" : "Linux", library->needs.arch);
            return;
        }
        bool is_named = wf_strings_have(&tags->abis, library->python_abi);
        has_own_python |= is_named;
        foreign = library->python_abi && !is_named ? library : foreign;
    }
    if (foreign && !has_own_python)
        CONTRADICT("its name says %s, and %s is for %s", wf_join(s, &tags->abis, " or "),
                   foreign->name, foreign->python_abi);
}

/* sm_90 is a fair name for sm_90a. */
static bool has_code_for(const wf_targets *present, const wf_target *claimed)
{
    return WF_ANY(code, *present,
                  code->kind == WF_GFX ? wf_target_runs_on(code, claimed, NULL)
                                       : code->kind == claimed->kind && code->sm == claimed->sm);
}

static void compare_needs(wf_scope *s, wf_strings *found, const char *source,
                          const wf_needs *claimed, const wf_needs *read)
{
    static const char *const abis[] = {[WF_NO] = "the old C++ ABI", [WF_YES] = "the C++11 ABI"};
    if (claimed->cxx11_abi && read->cxx11_abi && claimed->cxx11_abi != read->cxx11_abi)
        CONTRADICT("%s says %s, and its binary uses %s", source, abis[claimed->cxx11_abi],
                   abis[read->cxx11_abi]);
    if (claimed->glibc && read->glibc && wf_version_compare(read->glibc, claimed->glibc) > 0)
        CONTRADICT("%s says glibc %s, and its binary needs %s", source, claimed->glibc->text,
                   read->glibc->text);

    wf_verdict stack = {0};
    if (read->stack.kind != WF_STACK_UNKNOWN)
        wf_judge_stack(s, &stack, &read->stack, &(wf_host){.torch.stack = claimed->stack});
    if (!wf_fits(&stack))
        CONTRADICT("%s says %s, and its binary is for %s", source,
                   wf_stack_text(s, &claimed->stack), wf_stack_text(s, &read->stack));

    wf_targets promised = wf_needs_targets(s, claimed), present = wf_needs_targets(s, read);
    WF_EACH (target, promised)
        if (read->gpu_code_known && !has_code_for(&present, target))
            CONTRADICT("%s says %s, and its binary has code for %s", source, target->name,
                       present.count ? wf_targets_text(s, &present) : "no GPU");
}

static int survey_wheel(wf_scope *s, file_survey *survey, const wf_job *job, const wf_store *store,
                        const wf_candidate *listed)
{
    wf_candidate *file = wf_catalog_adopt(s, job->catalog, listed->url);
    wf_needs named = file->needs;
    file->sha256 = listed->sha256;
    file->size = listed->size;
    wf_needs_overlay(&file->needs, &listed->needs);

    wf_wheel wheel;
    wf_inspection inspection;
    WF_TRY(wf_fetch_wheel(s, &wheel, job->net, store, file));
    WF_TRY(wf_gate_wheel(s, &inspection, &job->environment, &(wf_criteria){.allowed = job->allowed},
                         file, &wheel));
    survey->sha256 = wheel.sha256;
    survey->needs = inspection.needs;
    wf_needs read = wf_libraries_needs(s, &inspection.libraries);
    compare_tags(s, &survey->contradictions, file->file.tags, &inspection.libraries);
    compare_needs(s, &survey->contradictions, "its name", &named, &read);
    compare_needs(s, &survey->contradictions, "the index", &listed->needs, &read);
    return WHEELFIT_OK;
}

/* A listing can be far larger than a disk, so the file stays out of the cache. */
static int survey_file(wf_scope *s, file_survey *survey, const wf_job *job,
                       const wf_candidate *listed)
{
    wf_store apart = {0};
    wf_archive archive;
    *survey = (file_survey){0};
    WF_TRY(wf_store_workspace(s, &apart.root, &job->store));
    if (listed->file.is_wheel) {
        WF_TRY(survey_wheel(s, survey, job, &apart, listed));
    } else {
        WF_TRY(wf_fetch_archive(s, &archive, job->net, &apart, listed));
        survey->sha256 = archive.sha256;
    }
    survey->size = wf_file_size(wf_store_path(s, &apart, "archives", survey->sha256));
    return WHEELFIT_OK;
}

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
    file_survey survey;
    bool known;
    WF_TRY(is_known(scratch, &known, self, file));
    self->reused += known;
    if (known)
        return WHEELFIT_OK;
    WF_TRY(survey_file(scratch, &survey, self->job, file));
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
    wf_json_add_count(self.draft.document, "generated", wf_os_time() / WF_SECOND);
    /* The index is saved even after a failure, so that hours of reading are not lost. */
    const wf_error *error = wf_error_save(s);
    if (status == WHEELFIT_OK || self.read)
        WF_TRY(wf_json_save(self.draft.document, path));
    wf_json_add_text(call->document, "index", path);
    wf_json_add_count(call->document, "read", self.read);
    wf_json_add_count(call->document, "reused", self.reused);
    return status ? wf_fail_with(s, status, error) : WHEELFIT_OK;
}

static int check_files(wf_scope *s, wf_strings *faults, const wf_job *job,
                       const wf_candidates *files)
{
    int worst = WHEELFIT_OK;
    WF_EACH (file, *files) {
        WF_SCOPE(scratch, s);
        file_survey survey;
        int status = survey_file(scratch, &survey, job, *file);
        WF_TRY(wf_check_cancel(s));
        if (status != WHEELFIT_OK)
            WF_PUSH(s, faults, wf_copy(s, wf_error_message(s)));
        WF_EACH (message, survey.contradictions)
            WF_PUSHF(s, faults, "%s: %s", (*file)->filename, *message);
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
    if (!faults.count)
        return status;
    wf_set_error(s, "the index has %s", wf_counted(s, faults.count, "fault", "faults"));
    if (status == WHEELFIT_INVALID)
        wf_add_hint(s, "restore those files or, if they were changed on purpose, write a new index "
                       "with `wheelfit index build`");
    return status;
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
