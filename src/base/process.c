#include "base/process.h"

#include "base/file.h"

enum { POLL_MS = 50, QUERY_TIMEOUT = 30 };

wf_strings wf_variables(void)
{
    wf_strings variables = {.items = (const char **)wf_os_environment()};
    while (variables.items[variables.count])
        variables.count++;
    return variables;
}

const char *wf_getenv(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *wf_search_ahead_of(wf_scope *s, const char *variable, wf_strings folders)
{
    WF_ADD(s, &folders, wf_getenv(variable));
    return wf_format(s, "%s=%s", variable, wf_join(s, &folders, WF_SEARCH_SEPARATOR));
}

static bool is_same_variable(const char *a, const char *b)
{
    size_t length = strcspn(a, "=");
    if (strcspn(b, "=") != length)
        return false;
    return WF_NAMES_IGNORE_CASE ? wf_start_equal_any_case(a, b, length) : !strncmp(a, b, length);
}

static const char *const *changed_environment(wf_scope *s, const wf_strings *changes)
{
    wf_strings all = WF_TEXTS(s, variable, wf_variables(), *variable);
    WF_EACH (change, *changes) {
        WF_KEEP_IF(variable, all, !is_same_variable(*variable, *change));
        if (strchr(*change, '='))
            WF_PUSH(s, &all, *change);
    }
    WF_PUSH(s, &all, NULL);
    return all.items;
}

bool wf_process_has_ended(wf_process *process)
{
    if (process->ended)
        return true;
    if (process->is_relayed)
        wf_relay_deliver(process->pid);
    return process->ended = wf_os_reap(process->pid, &process->status, &process->signal);
}

bool wf_process_await_end(wf_process *process, int milliseconds)
{
    for (int waited = 0; waited < milliseconds && !wf_process_has_ended(process); waited++)
        wf_os_sleep(1);
    return process->ended;
}

static void kill_group(wf_process *process)
{
    if (process->ended || process->pid <= 0)
        return;
    if (process->is_foreground)
        wf_os_kill(process->pid, WF_SIGTERM);
    else
        wf_os_kill(-process->pid, WF_SIGKILL);
    /* A process stuck in a driver cannot die, and we must not wait with it. */
    wf_process_await_end(process, 1000);
    process->ended = true;
    process->status = 128 + WF_SIGKILL;
}

void wf_process_end_input(wf_process *process)
{
    wf_os_close(&process->input);
}

static void release(void *resource)
{
    wf_process *process = resource;
    kill_group(process);
    wf_process_end_input(process);
    for (size_t i = 0; i < WF_COUNT(process->pipes); i++)
        wf_os_close(&process->pipes[i]);
}

/* Chooses the child's streams. Its ends of the pipes close with `s`. */
static int connect_streams(wf_scope *s, wf_spawn *spawn, wf_process *process,
                           const wf_command *command)
{
    int *theirs[] = {&spawn->output, &spawn->errors};
    int count = command->output == WF_OUTPUT_SEPARATE ? 2 : command->output == WF_OUTPUT_MERGED;
    for (int i = 0; i < count; i++) {
        if (!wf_os_output_pipe(&process->pipes[i], theirs[i]))
            return wf_fail_errno(s, "cannot make a pipe");
        wf_close_with(s, *theirs[i]);
    }
    if (command->output == WF_OUTPUT_LOG)
        spawn->output = command->log;
    if (command->output != WF_OUTPUT_SEPARATE)
        spawn->errors = spawn->output;
    if (command->has_input && !wf_os_input_pipe(&process->input, &spawn->input))
        return wf_fail_errno(s, "cannot make a pipe");
    wf_close_with(s, spawn->input);
    return WHEELFIT_OK;
}

int wf_process_start(wf_scope *s, wf_process **process, const wf_command *command)
{
    WF_SCOPE(scratch, s);
    wf_process *child = *process =
        WF_MAKE(s, wf_process, .status = 1, .pipes = {-1, -1}, .input = -1, .scope = s,
                .is_foreground = command->is_foreground, .is_relayed = command->is_relayed);
    child->deadline = command->timeout > 0 ? wf_now() + command->timeout : 0;
    wf_defer(s, release, child);

    const char *program = command->argv[0];
    wf_spawn spawn = {.argv = command->argv,
                      .variables = changed_environment(scratch, &command->environment),
                      .folder = command->folder,
                      .input = -1,
                      .output = -1,
                      .errors = -1,
                      .is_foreground = command->is_foreground,
                      .new_session = command->new_session};
    if (command->is_relayed) {
        wf_defer(s, wf_relay_stop, NULL);
        child->pid = wf_relay_start(&spawn);
    } else if (command->folder && !wf_path_has_folder(program) &&
               !wf_path_find_program(scratch, program)) {
        return wf_fail(s, WHEELFIT_FAILED, "cannot run %s: it is not on PATH", program);
    } else {
        WF_TRY(connect_streams(scratch, &spawn, child, command));
        child->pid = wf_os_spawn(&spawn);
    }
    return child->pid > 0 ? WHEELFIT_OK : wf_fail_errno(s, "cannot run %s", program);
}

/* Programs on Windows end each line with "\r\n". Returns how many bytes are left. */
static size_t drop_returns(char *bytes, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != '\r')
            bytes[kept++] = bytes[i];
    return kept;
}

/* Returns whether a pipe had anything to say. */
static bool collect(wf_process *process, int watched, int timeout_ms)
{
    wf_watch fds[] = {{.fd = process->pipes[0]}, {.fd = process->pipes[1]}, {.fd = watched}};
    if (!wf_os_wait_readable(fds, WF_COUNT(fds), timeout_ms))
        return false;
    for (size_t i = 0; i < WF_COUNT(process->pipes); i++) {
        if (!fds[i].is_ready)
            continue;
        char chunk[65536];
        ptrdiff_t size = wf_os_read(fds[i].fd, chunk, sizeof chunk);
        if (size > 0) {
            wf_buffer *buffer = i == 0 ? &process->output : &process->errors;
            wf_append_bytes(process->scope, buffer, chunk,
                            WF_ON_WINDOWS ? drop_returns(chunk, (size_t)size) : (size_t)size);
        } else {
            wf_os_close(&process->pipes[i]);
        }
    }
    return fds[0].is_ready || fds[1].is_ready;
}

void wf_process_poll(wf_process *process, int watched)
{
    /* Once its pipes have closed, the exit is a moment away. The user's command has none. */
    bool closed = !process->is_relayed && process->pipes[0] < 0 && process->pipes[1] < 0;
    collect(process, watched, closed ? 1 : POLL_MS);
    wf_process_glance(process);
}

void wf_process_glance(wf_process *process)
{
    collect(process, -1, 0);
    if (wf_process_has_ended(process)) {
        while (collect(process, -1, 0))
            continue;
    } else if (process->deadline > 0 && wf_now() > process->deadline) {
        process->timed_out = true;
        kill_group(process);
    }
}

int wf_process_wait(wf_process *process)
{
    while (!process->ended) {
        WF_TRY(wf_check_cancel(process->scope));
        wf_process_poll(process, -1);
    }
    return WHEELFIT_OK;
}

int wf_process_run(wf_scope *s, wf_process **process, const wf_command *command)
{
    WF_TRY(wf_process_start(s, process, command));
    return wf_process_wait(*process);
}

const char *wf_process_ask(wf_scope *s, const char *const *argv)
{
    wf_process *process;
    wf_command command = {argv, WF_STRINGS(s, "LC_ALL=C"), .timeout = QUERY_TIMEOUT};
    if (wf_process_run(s, &process, &command) != WHEELFIT_OK || process->status != 0)
        return NULL;
    return wf_buffer_text(&process->output);
}
