#include "slurm/node.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/units.h"
#include "slurm/dispatch.h"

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

    wf_strings argv = wf_allotment_srun(s, allotment);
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
    else if (wf_json_text(news, "error") || !*node->last_words)
        snprintf(node->last_words, sizeof node->last_words, "%s",
                 wf_json_text(news, "error") ? wf_json_text(news, "error") : line);
}

bool wf_node_tend(wf_scope *s, wf_node *node)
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

const char *wf_node_fate(wf_scope *s, const wf_node *node)
{
    if (!node->srun->ended)
        return wf_format(s, "it has been silent for %s", wf_duration_text(s, SILENT_SECONDS));
    return *node->last_words ? node->last_words
                             : wf_format(s, "its step ended with status %d", node->srun->status);
}
