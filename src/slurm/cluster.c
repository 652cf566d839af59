#include "slurm/cluster.h"

#include "base/file.h"
#include "base/units.h"
#include "os/process.h"
#include "slurm/dispatch.h"
#include "throttle/channel.h"

#include <inttypes.h>
#include <stdio.h>

/* What Slurm has allotted to the job on one node. */

typedef struct {
    const char *name;
    uint64_t cpus;
    uint64_t memory; /* 0 if Slurm does not say */
} wf_allotment;

typedef WF_LIST(wf_allotment) wf_allocation;

typedef struct {
    const char *helper;
    uint64_t memory, jobs; /* 0: what it was allotted */
} wf_node_settings;

typedef struct {
    wf_allotment allotment;
    uint64_t slots;
    wf_process *srun;
    wf_buffer unsent;
    double heard;
    wf_build_report report;
    size_t busy, finished; /* its units */
    bool is_lost;
    char error[512];
} wf_node;

static uint64_t number_in(const char *variable)
{
    return wf_number_after(wf_getenv(variable), "");
}

/* Reads one node's count from a list such as "16(x2),8". */
static uint64_t cpus_of(const char *list, size_t index)
{
    for (uint64_t cpus, repeats; list && wf_skip_number(&list, &cpus); list = wf_after(list, ",")) {
        if (!wf_skip(&list, "(x") || !wf_skip_number(&list, &repeats))
            repeats = 1;
        if (index < repeats)
            return WF_MAX(cpus, 1);
        index -= repeats;
    }
    return 1;
}

static int read_allocation(wf_scope *s, wf_allocation *allocation)
{
    const char *list = wf_getenv("SLURM_JOB_NODELIST");
    const char *const argv[] = {"scontrol", "show", "hostnames", list, NULL};
    *allocation = (wf_allocation){0};
    WF_EACH (name, wf_split(s, list ? wf_process_ask(s, argv) : NULL, WF_SPACES)) {
        uint64_t cpus = cpus_of(wf_getenv("SLURM_JOB_CPUS_PER_NODE"), allocation->count);
        uint64_t memory = number_in("SLURM_MEM_PER_NODE");
        WF_PUSH(s, allocation,
                (wf_allotment){*name, cpus,
                               (memory ? memory : cpus * number_in("SLURM_MEM_PER_CPU")) * WF_MIB});
    }
    if (!allocation->count)
        return wf_fail(s, WHEELFIT_FAILED,
                       "cannot list the allocation's nodes with `scontrol show hostnames "
                       "$SLURM_JOB_NODELIST`");
    return WHEELFIT_OK;
}

/* Starts a command that runs one task on the node, with all that the job has there. */
static wf_strings srun_command(wf_scope *s, const wf_allotment *node)
{
    wf_strings argv =
        WF_STRINGS(s, "srun", "--job-name=wheelfit", "--nodes=1", "--ntasks=1",
                   "--ntasks-per-node=1", wf_format(s, "--nodelist=%s", node->name),
                   wf_format(s, "--cpus-per-task=%" PRIu64, node->cpus), "--overlap",
                   "--cpu-bind=none", "--mpi=none", "--gres=none", "--export=ALL", "--chdir=/");
    return argv;
}

/* A worker sends a heartbeat every second. Slurm may take five minutes to give a node up. */
static const double SILENT_SECONDS = 120;

static void send_some(wf_node *node)
{
    wf_buffer *unsent = &node->unsent;
    ptrdiff_t sent =
        unsent->size ? wf_os_send(node->srun->input, unsent->data, unsent->size, false) : 0;
    if (sent > 0)
        memmove(unsent->data, unsent->data + sent, unsent->size -= (size_t)sent);
}

static void send_line(wf_node *node, const char *line)
{
    wf_append(node->srun->scope, &node->unsent, line);
    wf_append(node->srun->scope, &node->unsent, "\n");
    send_some(node);
}

/* A killed srun would leave its step running. The end of its input ends the worker. */
static void stop_worker(void *resource)
{
    enum { GRACE_MS = 1500 };
    wf_node *node = resource;
    wf_process_end_input(node->srun);
    if (wf_process_await_end(node->srun, GRACE_MS))
        return;
    wf_os_kill(node->srun->pid, WF_SIGTERM);
    wf_process_await_end(node->srun, GRACE_MS);
}

/* `path_checks` is the first line that its runner reads. */
static int start_node(wf_scope *s, wf_node *node, const wf_node_settings *settings,
                      const wf_stats *stats, const char *path_checks)
{
    const wf_allotment *allotment = &node->allotment;
    uint64_t memory = allotment->memory;
    if (settings->memory && (!memory || settings->memory < memory))
        memory = settings->memory;
    node->slots = settings->jobs ? settings->jobs : allotment->cpus;
    wf_json terms = wf_json_new(s);
    wf_json_add_count(terms, "memory", memory);
    wf_json_add_count(terms, "jobs", node->slots);
    wf_json_add_count(terms, "unit_memory", stats->variant ? stats->variant->unit_memory : 0);
    wf_json_add_path(terms, "store", stats->store->root);
    wf_json_add_path(terms, "subject", stats->subject);

    wf_strings argv = srun_command(s, allotment);
    WF_ADD(s, &argv, settings->helper, WF_WORKER_COMMAND, settings->helper,
           wf_json_print_line(terms));
    wf_command command = {.argv = argv.items, .output = WF_OUTPUT_SEPARATE, .has_input = true};
    /* Inherited from an outer step, these would bind ours or label its lines. */
    WF_ADD(s, &command.environment, "SLURM_LABELIO", "SLURM_CPU_BIND", "SLURM_CPU_BIND_LIST",
           "SLURM_CPU_BIND_TYPE", "SLURM_TRES_PER_TASK");
    /* The step must ask for no GPU, since the job's may all be on other nodes. */
    WF_ADD(s, &command.environment, "SLURM_GPUS", "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_SOCKET",
           "SLURM_GPUS_PER_TASK", "SLURM_CPUS_PER_GPU", "SLURM_MEM_PER_GPU", "SLURM_NTASKS_PER_GPU",
           "SLURM_GPU_BIND", "SLURM_GPU_FREQ", "SLURM_GRES", "SLURM_GRES_FLAGS");
    WF_TRY(wf_process_start(s, &node->srun, &command));
    wf_defer(s, stop_worker, node);
    node->heard = wf_now();
    send_line(node, path_checks);
    return WHEELFIT_OK;
}

static void take_report(wf_scope *s, wf_node *node, const char *line)
{
    const cJSON *news = wf_line_parse(s, line);
    if (wf_json_get(news, "report"))
        node->report = wf_build_report_read(wf_json_get(news, "report"));
    else if (wf_json_text(news, "warning"))
        wf_warn(s, "%s: %s", node->allotment.name, wf_json_text(news, "warning"));
    /* The worker's own error is preferred, and else the first line. srun only adds a status. */
    else if (wf_json_text(news, "error") || !*node->error)
        snprintf(node->error, sizeof node->error, "%s",
                 wf_json_text(news, "error") ? wf_json_text(news, "error") : line);
}

/* Moves bytes both ways, and takes in its reports. Returns whether it still answers. */
static bool poll_node(wf_scope *s, wf_node *node)
{
    WF_SCOPE(scratch, s);
    send_some(node);
    wf_process_glance(node->srun);
    for (const char *line; (line = wf_take_line(scratch, &node->srun->errors));)
        take_report(scratch, node, line);
    if (node->srun->output.size)
        node->heard = wf_now();
    return !node->srun->ended && wf_now() < node->heard + SILENT_SECONDS;
}

/* Returns the worker's next answer, or NULL. */
static const cJSON *next_answer(wf_scope *s, wf_node *node)
{
    const cJSON *answer = NULL;
    /* Lines that are not JSON are skipped, since a cluster's own start-up scripts may print too. */
    for (const char *line; !answer && (line = wf_take_line(s, &node->srun->output));)
        answer = wf_line_parse(s, line);
    return answer;
}

/* Says why the node no longer answers. */
static const char *failure_of(wf_scope *s, const wf_node *node)
{
    if (!node->srun->ended)
        return wf_format(s, "it has been silent for %s", wf_duration_text(s, SILENT_SECONDS));
    if (!*node->error)
        return wf_format(s, "its step ended with status %d", node->srun->status);
    return node->error;
}

/* A shim that waits for its unit to be run elsewhere. */
typedef struct {
    int channel;      /* -1 once it has been answered, or has gone */
    const char *path; /* of its order, and later its result; NULL until it has spoken */
    wf_stats_entry *entry;
    uint64_t id;
    wf_node *node; /* NULL while it waits for one */
    double started;
} client;

typedef struct {
    wf_cluster interface; /* first, so that a pointer to it is one to the whole */
    wf_node_settings settings;
    wf_scope *scope;
    wf_stats *stats;
    WF_LIST(wf_node *) nodes;
    int listener;
    WF_LIST(client) clients; /* in the order of asking */
    uint64_t last_id;
    size_t requeued;
} slurm_cluster;

static void close_cluster(void *resource)
{
    slurm_cluster *cluster = resource;
    WF_EACH (c, cluster->clients)
        wf_os_close(&c->channel);
    /* All inputs end first, so that the workers wind down side by side. */
    WF_EACH (node, cluster->nodes)
        wf_process_end_input((*node)->srun);
}

/* A folder of the same name may be another one on each node, so each gets a mark to find. */
static int write_path_checks(wf_scope *s, const char **text, const wf_cluster *shared)
{
    wf_json path_checks = wf_json_new(s), marks = wf_json_add_array(path_checks, "marks"),
            files = wf_json_add_object(path_checks, "files");
    WF_EACH (folder, shared->folders) {
        const char *mark;
        WF_TRY(wf_folder_temporary(s, &mark, *folder));
        wf_json_add_path(marks, NULL, mark);
    }
    WF_EACH (file, shared->files)
        if (wf_is_file(*file))
            wf_json_add_count(files, *file, wf_file_size(*file));
    *text = wf_json_print_line(path_checks);
    return WHEELFIT_OK;
}

static int await_node(wf_scope *s, wf_node *node)
{
    for (;;) {
        WF_SCOPE(scratch, s);
        bool answers = poll_node(scratch, node);
        const cJSON *answer = next_answer(scratch, node);
        if (wf_json_text(answer, "unseen")) {
            wf_set_error(s, "the node %s cannot see %s, or has a different file at that path",
                         node->allotment.name, wf_json_text(answer, "unseen"));
            return wf_hint(s, WHEELFIT_USAGE,
                           "the cache, the build folder, the toolkit and torch must be on a shared "
                           "file system; see --cache-dir and --build-dir");
        }
        if (wf_json_get(answer, "ready"))
            return WHEELFIT_OK;
        if (!answers && !answer)
            return wf_fail(s, WHEELFIT_FAILED, "cannot start wheelfit on the node %s: %s",
                           node->allotment.name, failure_of(s, node));
        WF_TRY(wf_sleep(scratch, 0.01));
    }
}

static int start(wf_scope *s, uint64_t *slots, wf_strings *environment, wf_cluster *interface,
                 wf_stats *stats)
{
    WF_SCOPE(marks, s);
    slurm_cluster *self = (slurm_cluster *)interface;
    wf_allocation allocation;
    const char *path_checks, *socket;
    *self = (slurm_cluster){*interface, self->settings, .scope = s, .stats = stats};
    *slots = 0;
    WF_TRY(read_allocation(s, &allocation));
    WF_TRY(write_path_checks(marks, &path_checks, interface));
    WF_EACH (allotment, allocation) {
        wf_node *node = WF_NEW(s, wf_node);
        node->allotment = *allotment;
        WF_TRY(start_node(s, node, &self->settings, stats, path_checks));
        *slots += node->slots;
        WF_PUSH(s, &self->nodes, node);
    }
    wf_defer(s, close_cluster, self);
    WF_EACH (node, self->nodes)
        WF_TRY(await_node(s, *node));
    /* Time spent waiting for the other nodes must not count as silence. */
    WF_EACH (node, self->nodes)
        (*node)->heard = wf_now();
    wf_note(s, "Running up to %s on %s", wf_counted(s, *slots, "compiler", "compilers"),
            wf_counted(s, allocation.count, "node", "nodes"));
    WF_TRY(wf_channel_listen(s, &self->listener, &socket));
    WF_PUSHF(s, environment, WF_CLUSTER_VARIABLE "=%s", socket);
    return WHEELFIT_OK;
}

static void poll_clients(wf_scope *s, slurm_cluster *cluster)
{
    WF_KEEP_IF(c, cluster->clients, c->channel >= 0 || c->node);
    for (int channel; (channel = wf_os_accept(cluster->listener)) >= 0;)
        WF_PUSH(cluster->scope, &cluster->clients,
                (client){.channel = channel, .id = ++cluster->last_id});

    WF_EACH (c, cluster->clients) {
        wf_message message;
        if (c->channel < 0 || !wf_channel_has_news(c->channel))
            continue;
        const char *name = NULL;
        if (!c->path && wf_channel_receive(c->channel, &message))
            name = wf_json_text(wf_json_peek(s, message.text), "name");
        if (!name) {
            wf_os_close(&c->channel);
            continue;
        }
        c->path = wf_copy(cluster->scope, message.text);
        c->entry = wf_stats_find(cluster->stats, name);
    }
}

/* A node whose units wait for memory takes no more, although it has cores to spare. */
static wf_node *least_busy(const slurm_cluster *cluster)
{
    wf_node *best = NULL;
    WF_EACH (item, cluster->nodes) {
        wf_node *node = *item;
        bool has_room =
            !node->is_lost && node->busy < node->slots && (!node->busy || !node->report.waiting);
        if (has_room && (!best || node->busy * best->slots < best->busy * node->slots))
            best = node;
    }
    return best;
}

static void hand_out(wf_scope *s, slurm_cluster *cluster)
{
    WF_EACH (c, cluster->clients) {
        const cJSON *order = NULL;
        if (c->channel < 0 || !c->path || c->node)
            continue;
        wf_node *node = least_busy(cluster);
        if (!node)
            return;
        if (!(order = wf_json_peek(s, c->path)))
            continue;
        wf_json numbered = {s, (cJSON *)order};
        wf_json_add_count(numbered, "id", c->id);
        send_line(node, wf_json_print_line(numbered));
        wf_detail(s, "Sending %s to %s", c->entry->name, node->allotment.name);
        node->busy++;
        c->node = node;
        c->started = wf_now();
    }
}

static int take_result(wf_scope *s, slurm_cluster *cluster, client *c, const cJSON *result)
{
    bool has_run = !wf_json_get(result, "elsewhere"), has_failed = wf_json_count(result, "status");
    c->node->busy--;
    c->node->finished += has_run;
    c->node = NULL;
    cluster->stats->failed += has_failed && c->entry->pending;
    if (has_run && !has_failed)
        wf_stats_note_compiled(cluster->stats, c->entry, c->entry->shape, wf_now() - c->started);
    if (c->channel < 0)
        return WHEELFIT_OK;
    WF_TRY(wf_json_save((wf_json){s, (cJSON *)result}, c->path));
    wf_channel_send(c->channel, WF_MSG_GO, 0, NULL);
    wf_os_close(&c->channel);
    /* After a failure the other units are given up, so that the error shows at once. */
    if (has_failed && c->entry->pending)
        WF_EACH (other, cluster->clients)
            wf_os_close(&other->channel);
    return WHEELFIT_OK;
}

static int lose_node(wf_scope *s, slurm_cluster *cluster, wf_node *node)
{
    node->is_lost = true;
    if (!node->srun->ended)
        wf_os_kill(node->srun->pid, WF_SIGTERM);
    if (WF_ALL(other, cluster->nodes, (*other)->is_lost))
        return wf_fail(
            s, node->srun->status == WHEELFIT_RESOURCES ? WHEELFIT_RESOURCES : WHEELFIT_FAILED,
            "no node is left, and finished units are kept. The last was %s: %s",
            node->allotment.name, failure_of(s, node));
    WF_EACH (c, cluster->clients)
        if (c->node == node)
            c->node = NULL;
    cluster->requeued += node->busy;
    wf_warn(s, "lost the node %s, whose %s elsewhere: %s", node->allotment.name,
            wf_counted(s, node->busy, "unit runs", "units run"), failure_of(s, node));
    node->busy = 0;
    return WHEELFIT_OK;
}

static int take_answers(wf_scope *s, slurm_cluster *cluster, wf_node *node)
{
    bool answers = poll_node(s, node);
    for (const cJSON *answer; (answer = next_answer(s, node));)
        WF_EACH (c, cluster->clients)
            if (c->node == node && c->id == wf_json_count(answer, "id"))
                WF_TRY(take_result(s, cluster, c, answer));
    return answers ? WHEELFIT_OK : lose_node(s, cluster, node);
}

/* Fails if no node is left. */
static int step(wf_scope *s, wf_cluster *interface)
{
    WF_SCOPE(scratch, s);
    slurm_cluster *cluster = (slurm_cluster *)interface;
    WF_EACH (node, cluster->nodes)
        if (!(*node)->is_lost)
            WF_TRY(take_answers(scratch, cluster, *node));
    poll_clients(scratch, cluster);
    hand_out(scratch, cluster);
    return WHEELFIT_OK;
}

static wf_build_report report(wf_scope *s, const wf_cluster *interface)
{
    const slurm_cluster *cluster = (const slurm_cluster *)interface;
    wf_build_report all = {.retried = cluster->requeued};
    wf_strings parts = {0};
    WF_EACH (c, cluster->clients) {
        all.unannounced += c->channel >= 0 && c->entry && !c->entry->pending;
        if (c->node)
            WF_PUSH(s, &all.started, (wf_started_unit){c->entry, wf_now() - c->started});
    }
    WF_EACH (item, cluster->nodes) {
        const wf_node *node = *item;
        const wf_build_report *own = &node->report;
        all.retried += own->retried;
        all.peak = WF_MAX(all.peak, own->peak);
        if (node->is_lost) {
            WF_PUSHF(s, &parts, "%s lost", node->allotment.name);
            continue;
        }
        all.running += own->running;
        all.paused += own->paused;
        all.used += own->used;
        all.limit += own->limit;
        WF_PUSHF(s, &parts, "%s %zu done, %zu running", node->allotment.name, node->finished,
                 own->running);
    }
    all.detail = wf_join(s, &parts, "; ");
    return all;
}

wf_cluster *wf_slurm_cluster(wf_scope *s, const char *helper, uint64_t memory, uint64_t jobs)
{
    slurm_cluster *cluster = WF_NEW(s, slurm_cluster);
    cluster->interface = (wf_cluster){.start = start, .step = step, .report = report};
    cluster->settings = (wf_node_settings){helper, memory, jobs};
    return &cluster->interface;
}
