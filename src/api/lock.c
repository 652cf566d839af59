#include "lock/lock.h"
#include "api/context.h"
#include "api/plan_document.h"
#include "base/file.h"
#include "base/path.h"
#include "execute/learn.h"
#include "net/git.h"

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

/* The plan's document shows the pinned file too. */
static int pin(wf_scope *s, wf_choice *choice, wf_lock_writer *write)
{
    wf_candidate *file = memcpy(WF_NEW(s, wf_candidate), choice->file, sizeof *file);
    const wf_source *source = &wf_artifact_of(choice)->source;
    choice->file = file;
    if (choice->action == WF_WHEEL) {
        file->sha256 = choice->evidence->sha256;
    } else if (write != wf_lock_text) {
        wf_set_error(s,
                     "%s has no wheel that fits, and pip or uv would compile it without a throttle",
                     choice->package->name);
        return wf_hint(
            s, WHEELFIT_MISFIT,
            "compile it with `wheelfit build -o DIR`, then lock with --index DIR/index.json");
    } else if (source->kind == WF_FOLDER) {
        return wf_fail(s, WHEELFIT_USAGE, "%s is a folder, which a lock cannot pin",
                       file->filename);
    } else if (source->kind == WF_SDIST) {
        file->sha256 = source->identity;
    } else {
        file->url = wf_git_location_text(
            s, &(wf_git_location){source->url, source->commit, source->subdirectory});
    }
    return WHEELFIT_OK;
}

static int save_lock(wf_scope *s, wf_planner *planner, wf_lock_writer *write, const char *path)
{
    wf_lock lock = {.host = planner->job->host};
    WF_TRY(wf_planner_run(s, planner));
    WF_EACH (item, planner->plan.choices) {
        wf_choice *choice = *item;
        WF_TRY(pin(s, choice, write));
        WF_PUSH(s, &lock.packages,
                (wf_locked){
                    .requirement = {choice->package->name, choice->requirement.extras,
                                    .url = choice->file->url},
                    .version = choice->version,
                    .sha256 = choice->file->sha256,
                    .is_requested = choice->package->is_requested,
                    .is_source = choice->action == WF_BUILD,
                    .needs = choice->evidence->reading.needs,
                    .variant = choice->variant ? choice->variant->name : NULL,
                    .without = choice->without,
                });
    }
    return wf_file_write_text(s, path, write(s, &lock, path));
}

static int lock(wf_scope *s, const wf_call *call)
{
    const char *path = call->options->output;
    wf_lock_writer *write;
    wf_planner planner;
    WF_TRY(find_writer(s, &write, call->options->format));
    if (!path)
        return wf_fail(s, WHEELFIT_USAGE, "name the lock to write with -o FILE");
    if (wf_equal(wf_path_name(path), "pyproject.toml")) {
        wf_set_error(s, "that would replace pyproject.toml");
        return wf_hint(s, WHEELFIT_USAGE,
                       "write another file, and add its table to pyproject.toml");
    }
    WF_TRY(wf_planner_open(s, &planner, call, (wf_probe_settings){.profile_is_whole = true}));
    planner.request.others = WF_OTHERS_IGNORED;
    planner.request.only_pins = true;
    planner.left_open = WF_TOPIC(WF_ASK_CONFIGURE);
    int status = save_lock(s, &planner, write, path);
    wf_plan_write(call->document, &planner);
    if (status == WHEELFIT_OK)
        wf_json_add_text(call->document, "lock", path);
    return status;
}

int wheelfit_lock(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "lock", lock, requirements);
}
