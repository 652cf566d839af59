#include "slurm/allocation.h"

#include <inttypes.h>

#include "base/process.h"
#include "base/units.h"

static uint64_t number_in(const char *variable)
{
    const char *text = wf_getenv(variable);
    uint64_t number = 0;
    if (text)
        wf_skip_number(&text, &number);
    return number;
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

wf_strings wf_allotment_srun(wf_scope *s, const wf_allotment *node)
{
    wf_strings argv = {0};
    WF_ADD(s, &argv, "srun", "--job-name=wheelfit", "--nodes=1", "--ntasks=1",
           "--ntasks-per-node=1", wf_format(s, "--nodelist=%s", node->name),
           wf_format(s, "--cpus-per-task=%" PRIu64, node->cpus), "--overlap", "--cpu-bind=none",
           "--mpi=none", "--export=ALL", "--chdir=/");
    return argv;
}
