/*
 * What passes between the head of a Slurm build and its workers: one JSON object a line, over the
 * standard streams that srun forwards. Private to slurm/ and helper/.
 *
 *   to a worker     paths to check, then units: {"id", "folder", "argv", "environment"}
 *   from a worker   {"unseen": path} or {"ready": true}; results: {"id", "status", "output",
 *                   "errors"}, with "elsewhere" if it cannot see the unit's files; {} as a
 * heartbeat on its stderr   {"report": a wf_build_report}, {"warning": text} or {"error": text}
 */
#ifndef WF_SLURM_DISPATCH_H
#define WF_SLURM_DISPATCH_H

#include "throttle/shim.h"

/* The helper's hidden commands. A worker is a node's supervisor, and its runner is the build. */
#define WF_WORKER_COMMAND "__worker"
#define WF_RUNNER_COMMAND "__runner"
/* Holds the name of the socket at which the head takes units from shims. */
#define WF_CLUSTER_VARIABLE "_WHEELFIT_CLUSTER"

/* Takes the first whole line out of the buffer, or returns NULL if there is none. */
const char *wf_take_line(wf_scope *s, wf_buffer *buffer);
/* Returns NULL unless the line is a JSON object. */
const cJSON *wf_line_parse(wf_scope *s, const char *line);

/* Waits for a file that another node wrote. It lists the folders, which refreshes NFS's cache. */
bool wf_await_file(wf_scope *s, const char *path, double seconds);

/*
 * Has a worker run this very shim command again. `is_done` stays false if there is no cluster, or
 * if the node cannot see the unit's files; the unit is then ours to run.
 */
wf_unit_delegate wf_slurm_delegate;

#endif
