/* The shim's side of running a unit on another node. */
#ifndef WF_SLURM_DELEGATE_H
#define WF_SLURM_DELEGATE_H

#include "throttle/unit.h"

/*
 * Has a worker run this very shim command again. `is_done` stays false if there is no cluster, or
 * if the node cannot see the unit's files; the unit is then ours to run.
 */
wf_unit_delegate wf_slurm_delegate;

#endif
