/* Whether the installer's settings let a file be taken, where only the installer can tell. */
#include "installer/ask.h"
#include "job/job.h"

static int permitted_files(wf_scope *s, const wf_strings **filenames, const wf_job *job,
                           const char *name, const wf_version *version)
{
    const char *key = wf_format(job->scope, "%s %s", name, job->pip.is_uv ? version->text : "");
    if ((*filenames = wf_table_find(job->permitted, wf_bytes_of(key))))
        return WHEELFIT_OK;
    wf_strings found;
    WF_TRY(wf_concerning(s, name, wf_ask_files(job->scope, &found, &job->pip, name, version)));
    wf_strings *place =
        wf_table_at(job->scope, &(bool){false}, job->permitted, wf_bytes_of(key), sizeof *place);
    *place = found;
    *filenames = place;
    return WHEELFIT_OK;
}

static bool is_of_release(wf_scope *s, const char *filename, const wf_version *release)
{
    wf_filename file;
    return wf_filename_parse(s, &file, filename) &&
           wf_version_compare_public(file.version, release) == 0;
}

int wf_job_permits(wf_scope *s, bool *is_permitted, const wf_job *job, const wf_candidate *file)
{
    const wf_version *version = file->file.version;
    const wf_strings *filenames;
    /* As with a folder of links, the installer's rules are not about the user's own JSON index. */
    *is_permitted = !job->policy.restriction || !version || file->is_locked ||
                    wf_equal(file->publisher, "--index");
    if (*is_permitted)
        return WHEELFIT_OK;
    if (wf_equal(file->publisher, "pypi")) {
        WF_TRY(permitted_files(s, &filenames, job, file->file.name, version));
        *is_permitted = wf_strings_have(filenames, file->filename);
        return WHEELFIT_OK;
    }
    /* The installer does not know a publisher's file, so the release decides. */
    const wf_version *release = wf_version_parse(s, wf_version_public_text(s, version));
    WF_TRY(permitted_files(s, &filenames, job, file->file.name, release));
    *is_permitted = WF_ANY(filename, *filenames, is_of_release(s, *filename, release));
    return WHEELFIT_OK;
}
