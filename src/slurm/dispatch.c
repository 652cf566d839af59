#include "slurm/dispatch.h"

#include "base/file.h"
#include "base/process.h"
#include "base/units.h"
#include "repair/stand_ins.h"
#include "throttle/channel.h"

const char *wf_take_line(wf_scope *s, wf_buffer *buffer)
{
    char *end = buffer->size ? memchr(buffer->data, '\n', buffer->size) : NULL;
    if (!end)
        return NULL;
    size_t length = (size_t)(end - buffer->data);
    const char *line = wf_copy_bytes(s, buffer->data, length);
    buffer->size -= length + 1;
    memmove(buffer->data, end + 1, buffer->size + 1);
    return line;
}

const cJSON *wf_line_parse(wf_scope *s, const char *line)
{
    return *line == '{' ? wf_json_peek_text(s, line) : NULL;
}

bool wf_await_file(wf_scope *s, const char *path, double seconds)
{
    for (double deadline = wf_now() + seconds; !wf_exists(path);) {
        WF_SCOPE(scratch, s);
        if (wf_now() > deadline || wf_sleep(scratch, 0.1) != WHEELFIT_OK)
            return false;
        for (const char *folder = path; strlen(folder) > 1 && !wf_exists(folder);)
            wf_folder_list(scratch, folder = wf_path_parent(scratch, folder));
    }
    return true;
}

/* NFS may remember for a minute that a file was not there. */
static const double VISIBLE_SECONDS = 90;

/* These variables describe this node or its supervisor, and so are not sent to a worker. */
static const char *const local_variables[] = {"SLURM*", "_WHEELFIT_*", "TMPDIR=*", "HOSTNAME=*",
                                              NULL};
/* These are sent all the same, since they decide a unit's code or its key in the cache. */
static const char *const unit_variables[] = {WF_SPLIT_WHOLE_VARIABLE "=*", WF_COPY_VARIABLE "=*",
                                             WF_BUILD_REPAIRS_VARIABLE "=*",
                                             WF_NO_SHORTCUTS_VARIABLE "=*", NULL};

static void write_order(wf_json order, const wf_invocation *call, const wf_strings *shim_command)
{
    wf_scope *s = order.scope;
    wf_strings variables = WF_TEXTS(s, each, wf_variables(), *each);
    WF_KEEP_IF(each, variables,
               !wf_matches_any(*each, local_variables) || wf_matches_any(*each, unit_variables));
    wf_json_add_path(order, "name", wf_path_name(call->source));
    wf_json_add_path(order, "folder", wf_path_absolute(s, "."));
    wf_json_add_path(order, "source", wf_path_absolute(s, call->source));
    wf_json_add_paths(order, "argv", shim_command);
    wf_json_add_paths(order, "environment", &variables);
}

static int take_result(wf_scope *s, wf_unit_result *result, const wf_invocation *call,
                       const cJSON *answer)
{
    const char *output, *errors;
    WF_TRY(wf_json_need_text(s, &output, answer, "output"));
    WF_TRY(wf_json_need_text(s, &errors, answer, "errors"));
    wf_append(s, &result->output, output);
    wf_append(s, &result->errors, errors);
    result->status = (int)wf_json_count(answer, "status");
    const char *const made[] = {call->output, call->depfile};
    for (size_t i = 0; result->status == 0 && i < WF_COUNT(made); i++)
        if (made[i] && !wf_await_file(s, wf_path_absolute(s, made[i]), VISIBLE_SECONDS))
            return wf_fail(s, WHEELFIT_FAILED, "another node wrote %s, and this one cannot see it",
                           made[i]);
    return WHEELFIT_OK;
}

int wf_slurm_delegate(wf_scope *s, bool *is_done, wf_unit_result *result, const wf_invocation *call,
                      const wf_strings *shim_command)
{
    WF_SCOPE(scratch, s);
    wf_json order = wf_json_new_document(scratch);
    int head = wf_channel_connect(scratch, WF_CLUSTER_VARIABLE);
    const char *path;
    wf_message message;
    *is_done = head >= 0;
    if (!*is_done)
        return WHEELFIT_OK;
    write_order(order, call, shim_command);
    WF_TRY(wf_folder_temporary(scratch, &path, "/tmp"));
    WF_TRY(wf_json_save(order, path = wf_path_join(scratch, path, "unit.json")));
    /* An old object must go, or it would pass for the new one while that is on its way. */
    wf_os_remove_file(call->output);
    if (!wf_channel_send(head, WF_MSG_ASK, 0, path) || !wf_channel_receive(head, &message))
        return WHEELFIT_OK;
    const cJSON *answer = wf_json_peek(scratch, path);
    *is_done = !wf_json_get(answer, "elsewhere");
    return *is_done ? take_result(s, result, call, answer) : WHEELFIT_OK;
}
