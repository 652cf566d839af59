#include "api/context.h"
#include "api/plan_document.h"
#include "base/file.h"
#include "base/path.h"
#include "net/git.h"
#include "ops/agenda.h"
#include "ops/lock_file.h"
#include "ops/prepare.h"

static const struct {
    const char *name;
    wf_lock_writer *write;
} formats[] = {{"wheelfit", wf_lock_text},
               {"requirements", wf_lock_requirements_text},
               {"pylock", wf_lock_pylock_text},
               {"uv", wf_lock_uv_text}};

static int find_writer(wf_scope *s, wf_lock_writer **write, const char *format)
{
    for (size_t i = 0; i < WF_COUNT(formats); i++)
        if (!format || wf_equal(format, formats[i].name)) {
            *write = formats[i].write;
            return WHEELFIT_OK;
        }
    return wf_fail(s, WHEELFIT_USAGE,
                   "--format: expected wheelfit, requirements, pylock or uv, not `%s`", format);
}

static int pin(wf_scope *s, wf_choice *choice, wf_lock_writer *write)
{
    wf_candidate *file = choice->file;
    const wf_source *source = &choice->source;
    if (choice->action == WF_WHEEL)
        file->sha256 = choice->wheel.sha256;
    else if (write != wf_lock_text)
        return wf_fail(
            s, WHEELFIT_MISFIT,
            "%s has no wheel that fits, and pip or uv would compile it without a throttle\nhint: "
            "compile it with `wheelfit build -o DIR`, then lock with --index DIR/index.json",
            choice->requirement.name);
    else if (source->kind == WF_FOLDER)
        return wf_fail(s, WHEELFIT_USAGE, "%s is a folder, which a lock cannot pin",
                       file->filename);
    else if (source->kind == WF_SDIST)
        file->sha256 = source->identity;
    else
        file->url = wf_git_location_text(
            s, &(wf_git_location){source->url, source->commit, source->subdirectory});
    return WHEELFIT_OK;
}

static int save_lock(wf_scope *s, wf_agenda *agenda, wf_lock_writer *write, const char *path)
{
    WF_TRY(wf_prepare_all(s, &agenda->choices, agenda->job));
    WF_EACH (choice, agenda->choices)
        WF_TRY(pin(s, *choice, write));
    return wf_file_write_text(s, path, write(s, &agenda->choices, &agenda->job->host, path));
}

static int lock(wf_scope *s, const wf_call *call)
{
    const char *path = call->options->output;
    wf_lock_writer *write;
    wf_agenda agenda;
    WF_TRY(find_writer(s, &write, call->options->format));
    if (!path)
        return wf_fail(s, WHEELFIT_USAGE, "name the lock to write with -o FILE");
    if (wf_equal(wf_path_name(path), "pyproject.toml"))
        return wf_fail(s, WHEELFIT_USAGE,
                       "that would replace pyproject.toml\nhint: write another file, and add its "
                       "table to pyproject.toml");
    WF_TRY(wf_agenda_open(s, &agenda, call, (wf_probe_settings){.profile_is_whole = true}));
    agenda.job->purpose = WF_TO_LOCK;
    int status = save_lock(s, &agenda, write, path);
    wf_choices_write(call->document, &agenda.choices, agenda.job);
    if (status == WHEELFIT_OK)
        wf_json_add_text(call->document, "lock", path);
    return status;
}

int wheelfit_lock(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "lock", lock, requirements);
}
