#include "slurm/node.h"

#include "base/process.h"
#include "base/units.h"
#include "slurm/dispatch.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

static uint64_t number_in(const char *variable)
{
    return wf_number_after(wf_getenv(variable), "");
}

/* From a list such as "16(x2),8". */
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

int wf_allocation_read(wf_scope *s, wf_allocation *allocation)
{
    const char *list = wf_getenv("SLURM_JOB_NODELIST");
    const char *expanded =
        list ? wf_process_ask(s, (const char *[]){"scontrol", "show", "hostnames", list, NULL})
             : NULL;
    wf_strings names = wf_split(s, expanded, WF_SPACES);
    *allocation = (wf_allocation){0};
    WF_EACH (name, names) {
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

/* The start of a command that runs one task on the node, with all that the job has there. */
static wf_strings srun_command(wf_scope *s, const wf_allotment *node)
{
    wf_strings argv = {0};
    WF_ADD(s, &argv, "srun", "--job-name=wheelfit", "--nodes=1", "--ntasks=1",
           "--ntasks-per-node=1", wf_format(s, "--nodelist=%s", node->name),
           wf_format(s, "--cpus-per-task=%" PRIu64, node->cpus), "--overlap", "--cpu-bind=none",
           "--mpi=none", "--export=ALL", "--chdir=/");
    return argv;
}

/* A worker has a pulse every second. Slurm itself may take five minutes to give a node up. */
static const double SILENT_SECONDS = 120;

/* A killed srun would leave its step running. The end of its input ends the worker. */
static void dismiss(void *resource)
{
    enum { GRACE_MS = 3000 };
    wf_node *node = resource;
    wf_process_end_input(node->srun);
    for (int waited = 0; waited < GRACE_MS && !wf_process_has_ended(node->srun); waited += 10) {
        if (waited == GRACE_MS / 2)
            kill(node->srun->pid, SIGTERM);
        poll(NULL, 0, 10);
    }
}

int wf_node_start(wf_scope *s, wf_node *node, const wf_node_settings *settings,
                  const wf_stats *stats, const char *briefing)
{
    const wf_allotment *allotment = &node->allotment;
    uint64_t memory =
        settings->memory && (!allotment->memory || settings->memory < allotment->memory)
            ? settings->memory
            : allotment->memory;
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
    WF_TRY(wf_process_start(s, &node->srun, &command));
    wf_defer(s, dismiss, node);
    node->heard = wf_now();
    wf_node_send(node, briefing);
    return WHEELFIT_OK;
}

static void send_some(wf_node *node)
{
    wf_buffer *unsent = &node->unsent;
    ssize_t sent = unsent->size ? send(node->srun->input, unsent->data, unsent->size,
                                       MSG_DONTWAIT | MSG_NOSIGNAL)
                                : 0;
    if (sent > 0)
        memmove(unsent->data, unsent->data + sent, unsent->size -= (size_t)sent);
}

void wf_node_send(wf_node *node, const char *line)
{
    wf_append(node->srun->scope, &node->unsent, line);
    wf_append(node->srun->scope, &node->unsent, "\n");
    send_some(node);
}

static void take_report(wf_scope *s, wf_node *node, const char *line)
{
    const cJSON *news = wf_line_parse(s, line);
    if (wf_json_get(news, "report"))
        node->report = wf_build_report_read(wf_json_get(news, "report"));
    else if (wf_json_text(news, "warning"))
        wf_warn(s, "%s: %s", node->allotment.name, wf_json_text(news, "warning"));
    /* The worker knows the cause best. Else the first line has it, and srun only adds the status.
     */
    else if (wf_json_text(news, "error") || !*node->error)
        snprintf(node->error, sizeof node->error, "%s",
                 wf_json_text(news, "error") ? wf_json_text(news, "error") : line);
}

bool wf_node_poll(wf_scope *s, wf_node *node)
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

const cJSON *wf_node_answer(wf_scope *s, wf_node *node)
{
    const cJSON *answer = NULL;
    /* A site's prolog may print too. */
    for (const char *line; !answer && (line = wf_take_line(s, &node->srun->output));)
        answer = wf_line_parse(s, line);
    return answer;
}

const char *wf_node_failure(wf_scope *s, const wf_node *node)
{
    if (!node->srun->ended)
        return wf_format(s, "it has been silent for %s", wf_duration_text(s, SILENT_SECONDS));
    return *node->error ? node->error
                        : wf_format(s, "its step ended with status %d", node->srun->status);
}
