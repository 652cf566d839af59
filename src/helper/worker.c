/* One node's part of a Slurm build; slurm/dispatch.h describes what it reads and writes. */

#include "base/file.h"
#include "helper/helper.h"
#include "os/process.h"
#include "slurm/dispatch.h"
#include "store/store.h"
#include "throttle/supervisor.h"

enum { TICK_MS = 10 };
static const double HEARTBEAT_SECONDS = 1, VISIBLE_SECONDS = 3;

static void send_json(int fd, wf_json object)
{
    const char *line = wf_format(object.scope, "%s\n", wf_json_print_line(object));
    wf_write_all(fd, line, strlen(line));
}

static void send_text(wf_scope *s, int fd, const char *key, const char *text)
{
    WF_SCOPE(scratch, s);
    wf_json object = wf_json_new(scratch);
    wf_json_add_path(object, key, text);
    send_json(fd, object);
}

static void pass_warning_on(const wheelfit_event *event, void *s)
{
    if (event->kind == WHEELFIT_EVENT_WARNING)
        send_text(s, WF_STDERR, "warning", event->message);
}

static void pass_report_on(wf_scope *s, const wf_build_report *report)
{
    wf_json object = wf_json_new(s);
    wf_build_report_write(wf_json_add_object(object, "report"), report);
    send_json(WF_STDERR, object);
}

/* Arguments: HELPER TERMS. */
int wf_worker_main(wf_scope *s, int *status, const char *const *arguments)
{
    const cJSON *terms = arguments[0] && arguments[1] ? wf_line_parse(s, arguments[1]) : NULL;
    wf_store store = {.root = wf_json_text(terms, "store")};
    if (!store.root || !wf_json_text(terms, "subject"))
        return wf_fail(s, WHEELFIT_USAGE, "this command is for wheelfit's own use");
    wf_scope_caller(s)->on_event = pass_warning_on;
    wf_scope_caller(s)->user = s;
    /* The units name the cache by the first node's link, so this node needs it too. */
    wf_store_by_plain_path(s, &store);

    wf_variant hints = {.unit_memory = wf_json_count(terms, "unit_memory")};
    wf_stats stats = wf_stats_open(s, &store, wf_json_text(terms, "subject"), &hints);
    wf_limits limits = {wf_json_count(terms, "memory"), wf_json_count(terms, "jobs"),
                        .on_report = pass_report_on};
    wf_command runner = {.argv = (const char *[]){arguments[0], WF_RUNNER_COMMAND, NULL},
                         .output = WF_OUTPUT_INHERIT};
    wf_build_summary summary;
    *status = wf_supervise(s, &summary, &runner, &limits, &stats);
    if (*status != WHEELFIT_OK)
        send_text(s, WF_STDERR, "error",
                  wf_error_format((char[WF_ERROR_TEXT_SIZE]){0}, wf_error_save(s)));
    else
        *status = summary.status;
    return WHEELFIT_OK;
}

typedef struct {
    wf_scope *scope;
    wf_process *shim;
    uint64_t id;
} task;

typedef WF_LIST(task) tasks;

/* Returns the first path that is not the same here as on the head node, or NULL. */
static const char *first_unseen(wf_scope *s, const cJSON *path_checks)
{
    WF_JSON_EACH (mark, wf_json_get(path_checks, "marks"))
        if (!wf_await_file(s, mark->valuestring, VISIBLE_SECONDS))
            return wf_path_parent(s, mark->valuestring);
    WF_JSON_EACH (file, wf_json_get(path_checks, "files"))
        if (!wf_await_file(s, file->string, VISIBLE_SECONDS) ||
            (double)wf_file_size(file->string) != file->valuedouble)
            return file->string;
    return NULL;
}

static int start_task(wf_scope *s, tasks *running, const cJSON *request)
{
    task next = {.scope = wf_scope_open(s), .id = wf_json_count(request, "id")};
    wf_command command = {.output = WF_OUTPUT_SEPARATE};
    wf_strings argv = {0};
    const char *source;
    WF_TRY(wf_json_need_text(s, &command.folder, request, "folder"));
    WF_TRY(wf_json_need_text(s, &source, request, "source"));
    WF_TRY(wf_json_read_texts(next.scope, &argv, request, "argv"));
    WF_TRY(wf_json_read_texts(next.scope, &command.environment, request, "environment"));
    command.argv = argv.items;
    if (wf_await_file(s, command.folder, VISIBLE_SECONDS) &&
        wf_await_file(s, source, VISIBLE_SECONDS))
        WF_TRY(wf_process_start(next.scope, &next.shim, &command));
    WF_PUSH(s, running, next);
    return WHEELFIT_OK;
}

/* A unit that this node has given up is not a failed one: the head must run it elsewhere. */
static bool was_abandoned(const wf_process *shim)
{
    return shim->status == WF_UNIT_ABANDONED || shim->status == 128 + WF_SIGKILL ||
           shim->status == 128 + WF_SIGTERM;
}

static bool report_ended(tasks *running)
{
    size_t kept = 0;
    WF_EACH (each, *running) {
        if (each->shim)
            wf_process_glance(each->shim);
        if (each->shim && !each->shim->ended) {
            running->items[kept++] = *each;
            continue;
        }
        if (each->shim && was_abandoned(each->shim))
            return false;
        wf_json result = wf_json_new_document(each->scope);
        wf_json_add_count(result, "id", each->id);
        if (each->shim) {
            wf_json_add_count(result, "status", (uint64_t)each->shim->status);
            wf_json_add_path(result, "output", wf_buffer_text(&each->shim->output));
            wf_json_add_path(result, "errors", wf_buffer_text(&each->shim->errors));
        } else {
            wf_json_add_bool(result, "elsewhere", true);
        }
        send_json(WF_STDOUT, result);
        wf_scope_close(each->scope);
    }
    running->count = kept;
    return true;
}

static int take_requests(wf_scope *s, tasks *running, wf_buffer *input)
{
    WF_SCOPE(scratch, s);
    for (const char *line; (line = wf_take_line(scratch, input));) {
        const cJSON *request = wf_line_parse(scratch, line);
        if (wf_json_get(request, "id")) {
            WF_TRY(start_task(s, running, request));
            continue;
        }
        const char *unseen = first_unseen(scratch, request);
        send_text(scratch, WF_STDOUT, unseen ? "unseen" : "ready", unseen);
    }
    return WHEELFIT_OK;
}

int wf_runner_main(wf_scope *s, int *status, const char *const *arguments)
{
    (void)arguments;
    tasks running = {0};
    wf_buffer input = {0};
    *status = 0;
    for (double heartbeat = 0;;) {
        char chunk[65536];
        if (wf_os_wait_readable(&(wf_watch){.fd = WF_STDIN}, 1, TICK_MS)) {
            ptrdiff_t size = wf_os_read(WF_STDIN, chunk, sizeof chunk);
            if (size <= 0)
                return WHEELFIT_OK;
            wf_append_bytes(s, &input, chunk, (size_t)size);
            WF_TRY(take_requests(s, &running, &input));
        }
        if (!report_ended(&running))
            return wf_fail(s, WHEELFIT_FAILED, "a unit was ended from outside");
        if (wf_now() > heartbeat + HEARTBEAT_SECONDS) {
            heartbeat = wf_now();
            wf_write_all(WF_STDOUT, "{}\n", strlen("{}\n"));
        }
    }
}
