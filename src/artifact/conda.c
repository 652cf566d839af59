/* A conda package, which is made into a wheel. */
#include "catalog/conda.h"
#include "artifact/artifact.h"
#include "artifact/convert.h"
#include "base/hash.h"
#include "base/path.h"
#include "pep/metadata.h"
#include "wheel/cache.h"

static const char *key_for(wf_scope *s, const char *sha256)
{
    return wf_key_of(s, wf_format(s, "%s %s", WF_CONVERSION_RULES, sha256));
}

static bool recall(wf_scope *s, wf_artifact *artifact, const wf_store *store, const char *sha256)
{
    wf_candidate converted = {.sha256 = sha256 ? key_for(s, sha256) : NULL};
    if (!sha256 || !wf_recall_wheel(s, &artifact->wheel, store, &converted))
        return false;
    artifact->evidence.sha256 = sha256;
    return true;
}

static int convert(wf_scope *s, wf_artifact *artifact, wf_net *net, const wf_store *store)
{
    WF_SCOPE(claimed, s);
    wf_candidate file = *artifact->file;
    wf_archive archive;
    WF_TRY(wf_archive_claim(claimed, store, &file));
    WF_TRY(wf_archive_fetch_claimed(s, &archive, NULL, net, store, &file));
    /* The process that we waited for may have converted the package meanwhile. */
    if (recall(s, artifact, store, archive.sha256))
        return WHEELFIT_OK;
    artifact->evidence.sha256 = file.sha256 = archive.sha256;
    wf_note(s, "Making a wheel of %s", file.filename);
    wf_wheel draft = {.sha256 = key_for(s, file.sha256)};
    WF_TRY(wf_store_draft(claimed, &draft.folder, store, "files"));
    int status = wf_convert_conda(claimed, &draft, &file, archive.path);
    WF_TRY(status == WHEELFIT_MISFIT ? status : wf_about(s, file.filename, status));
    return wf_admit_wheel(s, &artifact->wheel, store, &draft);
}

/* A channel corrects its records after the build, so its listing overrules the package's own. */
static int name_wheel(wf_scope *s, wf_artifact *artifact)
{
    const wf_candidate *file = artifact->file;
    const wf_wheel *wheel = &artifact->wheel;
    const cJSON *record = wf_json_peek_text(s, wf_wheel_info(s, wheel, WF_CONVERSION_RECORD));
    wf_candidate *made = WF_CLONE(s, wf_candidate, file);
    WF_TRY(wf_about(s, file->filename, wf_wheel_check_identity(s, wheel, &file->file)));
    made->needs = wf_conda_needs(s, wf_json_get(record, "record"));
    made->file.tags = made->needs.tags;
    wf_needs_overlay(&made->needs, &file->needs);
    made->file.build = NULL;
    made->filename = wf_format(s, "%s-%s-%s.whl", wf_replace(s, file->file.name, "-", "_"),
                               file->file.version->text,
                               wf_metadata_get(s, wf_wheel_info(s, wheel, "WHEEL"), "Tag"));
    artifact->wheel_file = made;
    return WHEELFIT_OK;
}

int wf_bring_conda(wf_scope *s, wf_artifact *artifact, wf_net *net, const wf_store *store)
{
    if (!recall(s, artifact, store, artifact->file->sha256))
        WF_TRY(convert(s, artifact, net, store));
    return name_wheel(s, artifact);
}

static int download(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                    const wf_question *question)
{
    wf_evidence *evidence = &artifact->evidence;
    int status = wf_bring_conda(s, artifact, job->net, &job->store);
    evidence->next = WF_ASK_NOTHING;
    if (status == WHEELFIT_MISFIT) {
        wf_refuse(s, &evidence->inspection.verdict, WF_CODE_DAMAGED, "%s", wf_error_message(s));
        return WHEELFIT_OK;
    }
    WF_TRY(status);
    WF_TRY(wf_check_listed_hash(s, job->net, &job->store, question, evidence->sha256));
    evidence->is_gated = true;
    return wf_gate_candidate(s, &evidence->inspection, &job->environment,
                             &question->choice->package->criteria, artifact->wheel_file,
                             &artifact->wheel);
}

/* Its record gives its dependencies only by conda's names, so they are known once it is here. */
static int describe(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                    const wf_question *question)
{
    const wf_candidate *file = artifact->file;
    bool is_at_hand =
        wf_starts_with(file->url, "file:") || recall(s, artifact, &job->store, file->sha256);
    return is_at_hand ? download(s, artifact, job, question) : WHEELFIT_OK;
}

static bool includes(const wf_candidate *file)
{
    return file->is_conda;
}

static int list(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog, const wf_choice *choice)
{
    return wf_catalog_find_conda(s, lookup, catalog, choice->package->name);
}

const wf_artifact_kind wf_conda_kind = {list, includes, describe, .download = download};
