/* The allocation's nodes, and the head's end of the worker on each. Private to slurm/. */
#ifndef WF_SLURM_NODE_H
#define WF_SLURM_NODE_H

#include "base/process.h"
#include "base/text.h"
#include "throttle/stats.h"

typedef struct {
    const char *name;
    uint64_t cpus;
    uint64_t memory; /* 0 if Slurm does not say */
} wf_allotment;

typedef WF_LIST(wf_allotment) wf_allocation;

int wf_allocation_read(wf_scope *s, wf_allocation *allocation);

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

/* `briefing` is the first line that its runner reads. */
int wf_node_start(wf_scope *s, wf_node *node, const wf_node_settings *settings,
                  const wf_stats *stats, const char *briefing);
void wf_node_send(wf_node *node, const char *line);
/* Moves bytes both ways, and takes in its reports. Returns whether it still answers. */
bool wf_node_poll(wf_scope *s, wf_node *node);
/* Its next answer, or NULL. */
const cJSON *wf_node_answer(wf_scope *s, wf_node *node);
/* Why it no longer answers. */
const char *wf_node_failure(wf_scope *s, const wf_node *node);

#endif
