/* A wheel that someone has built. */
#include "artifact/artifact.h"
#include "base/file.h"
#include "base/units.h"
#include "net/url.h"
#include "wheel/archive.h"
#include "wheel/cache.h"

/* Up to this size, a download costs little more than reading a part of it. */
static const uint64_t SMALL = 64 * WF_MIB;
/* A plan reads this much of a wheel's libraries to confirm it. */
static const uint64_t MOST_FOR_PLAN = 32 * WF_MIB;

int wf_find_metadata(wf_scope *s, const char **metadata, wf_net *net, const wf_store *store,
                     const wf_candidate *file)
{
    WF_SCOPE(scratch, s);
    /* A file on this machine is read as quickly as a note about it would be. */
    const char *subject = wf_starts_with(file->url, "file:") ? NULL : file->sha256;
    const cJSON *note = subject ? wf_store_recall(scratch, store, "metadata", subject) : NULL;
    if (wf_json_text(note, "text")) {
        *metadata = wf_copy(s, wf_json_text(note, "text"));
        return WHEELFIT_OK;
    }
    *metadata = NULL;
    WF_TRY(wf_wheel_fetch_metadata(s, metadata, net, file));
    if (subject && *metadata) {
        wf_json fresh = wf_json_new_document(scratch);
        wf_json_add_text(fresh, "text", *metadata);
        wf_store_remember(fresh, store, "metadata", subject);
    }
    return WHEELFIT_OK;
}

static int has_listed_hash(wf_scope *s, bool *has, wf_net *net, const wf_store *store,
                           const wf_question *question, const char *sha256)
{
    const wf_strings *hashes = &question->choice->package->hashes;
    wf_candidate fetched = *question->file;
    fetched.sha256 = sha256;
    *has = !hashes->count || wf_strings_have(hashes, sha256);
    WF_EACH (hash, *hashes)
        if (!*has && strchr(*hash, ':'))
            WF_TRY(wf_archive_has_digest(s, has, net, store, &fetched, *hash));
    return WHEELFIT_OK;
}

int wf_check_listed_hash(wf_scope *s, wf_net *net, const wf_store *store,
                         const wf_question *question, const char *sha256)
{
    bool is_listed;
    WF_TRY(has_listed_hash(s, &is_listed, net, store, question, sha256));
    if (is_listed)
        return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_INVALID,
                   "%s has the wrong hash: the requirements file does not list SHA-256 %s",
                   question->file->url, sha256);
}

static int gate(wf_scope *s, wf_artifact *artifact, const wf_job *job, const wf_criteria *criteria)
{
    wf_evidence *evidence = &artifact->evidence;
    evidence->is_gated = true;
    evidence->sha256 = artifact->wheel.sha256;
    /* A wheel that we compiled is one of a kind, and its failure is explained from all of it. */
    return (artifact->wheel_file == artifact->file ? wf_gate_candidate : wf_gate_wheel)(
        s, &evidence->inspection, &job->environment, criteria, artifact->wheel_file,
        &artifact->wheel);
}

int wf_artifact_gate(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                     const wf_criteria *criteria)
{
    WF_TRY(wf_fetch_wheel(s, &artifact->wheel, job->net, &job->store, artifact->wheel_file));
    artifact->evidence.next = WF_ASK_NOTHING;
    return gate(s, artifact, job, criteria);
}

/* Whether another of the package's files may be the one that the requirements file means. */
static bool may_mean_another(const wf_choice *choice, const wf_candidate *file)
{
    const wf_strings *hashes = &choice->package->hashes;
    bool has_other_kind = WF_ANY(hash, *hashes, strchr(*hash, ':'));
    return choice->lookup &&
           WF_ANY(other, choice->lookup->files,
                  *other != file &&
                      (wf_strings_have(hashes, (*other)->sha256) ||
                       (has_other_kind && wf_candidate_is_of(*other, file->file.version))));
}

static int judge_listed_hash(wf_scope *s, wf_evidence *evidence, const wf_job *job,
                             const wf_question *question)
{
    int status = wf_check_listed_hash(s, job->net, &job->store, question, evidence->sha256);
    if (status != WHEELFIT_INVALID || !may_mean_another(question->choice, question->file))
        return status;
    wf_refuse(s, &evidence->inspection.verdict, WF_CODE_NO_HASH, WF_HASH_UNLISTED);
    return WHEELFIT_OK;
}

/* Gates the wheel's libraries alone, which come by ranges. False if they cannot be had so. */
static bool gate_part(wf_scope *s, wf_inspection *inspection, const wf_job *job,
                      const wf_question *question)
{
    /* Where a download may follow, the ranges must save most of it. */
    uint64_t most = wf_downloads(question->request) ? 0 : MOST_FOR_PLAN;
    const char *folder, *os = wf_wheel_system(question->file->file.tags, &job->host);
    wf_wheel part;
    return wf_store_workspace(s, &folder, &job->store) == WHEELFIT_OK &&
           wf_wheel_fetch_part(s, &part, job->net, question->file, folder, wf_library_names_of(os),
                               most) == WHEELFIT_OK &&
           part.folder &&
           wf_gate_candidate(s, inspection, &job->environment, &question->choice->package->criteria,
                             question->file, &part) == WHEELFIT_OK;
}

/* No hash vouches for a part of a wheel, so it can only refuse. A failure is the download's to
 * meet. */
static bool misfits_in_part(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                            const wf_question *question)
{
    wf_scope *held = wf_scope_open(s);
    wf_inspection inspection;
    if (!gate_part(held, &inspection, job, question) || wf_fits(&inspection.verdict)) {
        wf_scope_close(held);
        return false;
    }
    artifact->evidence =
        (wf_evidence){.next = WF_ASK_NOTHING, .inspection = inspection, .is_gated = true};
    return true;
}

static int download(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                    const wf_question *question)
{
    const wf_candidate *file = artifact->file;
    wf_evidence *evidence = &artifact->evidence;
    /* Without a published hash, the server must be asked whether it is still the same. */
    if (evidence->is_gated && file->sha256) {
        evidence->next = WF_ASK_NOTHING;
        WF_TRY(
            wf_about(s, file->filename, wf_wheel_check_identity(s, &artifact->wheel, &file->file)));
        return judge_listed_hash(s, evidence, job, question);
    }
    const wf_criteria *criteria = &question->choice->package->criteria;
    /* The first choice mostly fits, so a part is read ahead of the download only after a misfit. */
    if (question->choice->follows_misfit && !evidence->is_gated &&
        misfits_in_part(s, artifact, job, question))
        return WHEELFIT_OK;
    WF_TRY(wf_artifact_gate(s, artifact, job, criteria));
    return judge_listed_hash(s, evidence, job, question);
}

static bool is_local(wf_scope *s, const wf_job *job, const wf_candidate *file)
{
    const char *path = wf_net_local_path(s, job->net, file->url);
    return path && wf_is_file(path);
}

int wf_read_binaries(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                     const wf_question *question)
{
    wf_evidence *evidence = &artifact->evidence;
    wf_inspection inspection;
    if (is_local(s, job, artifact->file))
        return download(s, artifact, job, question);
    evidence->is_gated = gate_part(s, &inspection, job, question);
    evidence->is_out_of_reach = !evidence->is_gated;
    if (evidence->is_gated)
        evidence->inspection = inspection;
    return wf_check_cancel(s);
}

/* For its dependencies. A wheel that is about to be downloaded will tell them anyway. */
static bool is_worth_reading(const wf_question *question)
{
    const wf_candidate *file = question->file;
    const wf_choice *choice = question->choice;
    if (question->request->no_deps || !wf_may_open(question->request, file) ||
        question->is_for_advice || file->is_untrusted)
        return false;
    return !wf_downloads(question->request) ||
           (!choice->direct &&
            (file->has_metadata_file || file->size > SMALL || question->follows_conflict));
}

static int describe(wf_scope *s, wf_artifact *artifact, const wf_job *job,
                    const wf_question *question)
{
    const wf_candidate *file = artifact->wheel_file = artifact->file;
    const wf_criteria *criteria = &question->choice->package->criteria;
    wf_inspection *inspection = &artifact->evidence.inspection;
    wf_scope *recalled = wf_scope_open(s);
    if (wf_recall_wheel(recalled, &artifact->wheel, &job->store, file))
        return gate(s, artifact, job, criteria);
    wf_scope_close(recalled);
    artifact->wheel = (wf_wheel){0};
    /* Advice should not name a wheel that would be refused, and a local one is cheap to read. */
    if (question->is_for_advice && job->host.torch.folder && !file->is_untrusted &&
        wf_may_open(question->request, file) && is_local(s, job, file)) {
        artifact->evidence.is_unreadable = download(s, artifact, job, question) != WHEELFIT_OK;
        return wf_check_cancel(s);
    }

    bool decides_fit = !file->needs.torch && !file->needs.ngc && !criteria->is_incidental;
    bool shows_dependencies = is_worth_reading(question);
    if (!decides_fit && !shows_dependencies)
        return WHEELFIT_OK;
    int status = wf_find_metadata(s, &inspection->metadata, job->net, &job->store, file);
    /* Metadata that cannot be read is mostly no error yet, since the download will meet it too. */
    artifact->evidence.is_unreadable =
        status != WHEELFIT_OK && !job->options.offline && !file->is_untrusted;
    if (status != WHEELFIT_OK)
        return decides_fit && !question->is_for_advice &&
                       (status != WHEELFIT_NETWORK || artifact->evidence.is_unreadable)
                   ? status
                   : wf_check_cancel(s);
    if (!inspection->metadata && shows_dependencies && !wf_downloads(question->request) &&
        file->size <= SMALL)
        return download(s, artifact, job, question);
    status = wf_needs_add_metadata(s, &inspection->needs, inspection->metadata, &job->host);
    /* A search that has gone back this far should not end at one old wheel's slip. */
    if (status == WHEELFIT_OK || !question->follows_conflict)
        return wf_about(s, file->filename, status);
    wf_refuse(s, &inspection->verdict, WF_CODE_DAMAGED, "has a Requires-Dist that is not valid");
    return WHEELFIT_OK;
}

static bool includes(const wf_candidate *file)
{
    return file->file.is_wheel && !file->is_conda;
}

/* Lists a package's wheels, and with them its sdists, which are on the same pages. */
static int list(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog, const wf_choice *choice)
{
    const char *name = choice->package->name;
    const wf_specifier *wanted = choice->requirement.specifier;
    const wf_repeat *repeat = choice->package->repeat;
    if (lookup->has_untrusted)
        return wf_catalog_find_untrusted(s, lookup, catalog, name);
    if (repeat)
        return wf_catalog_find_again(s, lookup, catalog, name, wanted, &repeat->origin);
    return wf_catalog_find(s, lookup, catalog, name, wanted);
}

const wf_artifact_kind wf_wheel_kind = {list, includes, describe, .download = download};
