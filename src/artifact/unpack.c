/* A source that has been fetched and read, and not run. */
#include "artifact/source.h"
#include "fit/kernels.h"

static int refuse_bare(wf_scope *s, const wf_source *source)
{
    const char *subdirectory = source->subdirectory;
    if (source->kind == WF_FOLDER)
        return wf_fail(s, WHEELFIT_USAGE, "%s has neither pyproject.toml nor setup.py",
                       source->path);
    return wf_fail(s, WHEELFIT_USAGE, "it has neither pyproject.toml nor setup.py %s",
                   *subdirectory ? wf_format(s, "in %s", subdirectory)
                                 : "at its top; #subdirectory=FOLDER names another place");
}

static int unpack_source(wf_scope *s, wf_unpacked_source *unpacked, const wf_job *job,
                         const wf_candidate *file)
{
    WF_SCOPE(scratch, s);
    const char *folder;
    WF_TRY(wf_source_fetch(s, &unpacked->source, job->net, &job->store, file));
    WF_TRY(wf_source_open(scratch, &folder, &unpacked->source, &job->store));
    unpacked->lacks_build_file = !wf_has_build_file(scratch, folder);
    /* A release that lacks one is a damaged file, which unpacking it will say. */
    if (unpacked->lacks_build_file && (unpacked->source.kind != WF_SDIST || !file->file.version))
        return refuse_bare(s, &unpacked->source);
    wf_strings units = wf_find_gpu_sources(scratch, folder);
    unpacked->kernels = wf_kernels_of_units(s, &units);
    return wf_project_read(s, &unpacked->project, folder, job->host.python.executable);
}

int wf_unpack_source(wf_unpacked_source **unpacked, const wf_job *job, const wf_candidate *file)
{
    wf_scope *s = job->scope;
    bool is_new;
    wf_unpacked_source *self = *unpacked =
        wf_table_at(s, &is_new, job->sources, WF_BYTES_OF(file), sizeof *self);
    if (is_new && (self->status = unpack_source(s, self, job, file)))
        self->error = wf_error_save(s);
    return self->status ? wf_fail_with(s, self->status, self->error) : WHEELFIT_OK;
}
