#include "helper/helper.h"

#include "host/driver.h"
#include "slurm/dispatch.h"
#include "toolchain/shim_config.h"

#include <stdio.h>
#include <unistd.h>

typedef int helper_main(wf_scope *s, int *status, const char *const *arguments);

static wf_caller caller;

static int run(wf_scope *s, helper_main *entry, const char *const *arguments)
{
    if (setjmp(caller.exhausted))
        return WHEELFIT_RESOURCES;
    int status = 0, failure = entry(s, &status, arguments);
    if (failure != WHEELFIT_OK)
        fprintf(stderr, "wheelfit: error: %s\n",
                wf_error_format((char[WF_ERROR_TEXT_SIZE]){0}, &caller.error));
    return failure != WHEELFIT_OK ? failure : status;
}

void wf_helper_dispatch(char **argv)
{
    static const struct {
        const char *name;
        helper_main *entry;
    } helpers[] = {{WF_DRIVER_COMMAND, wf_driver_main},
                   {WF_SHIM_COMMAND, wf_shim_main},
                   {WF_WORKER_COMMAND, wf_worker_main},
                   {WF_RUNNER_COMMAND, wf_runner_main}};
    helper_main *entry = NULL;
    for (size_t i = 0; i < WF_COUNT(helpers); i++)
        if (wf_equal(argv[1], helpers[i].name))
            entry = helpers[i].entry;
    if (!entry)
        return;
    wf_scope *s = wf_scope_root(&caller);
    int status = s ? run(s, entry, (const char *const *)argv + 2) : WHEELFIT_RESOURCES;
    if (s)
        wf_scope_close(s);
    fflush(NULL);
    /* The driver's exit handlers take a tenth of a second, or hang. */
    _exit(status);
}
