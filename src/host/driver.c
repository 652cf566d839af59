#include "host/driver.h"

#include "host/profile.h"

int wf_driver_start(wf_scope *s, wf_process **child, const wf_driver_query *query)
{
    wf_command command = {
        .argv =
            (const char *[]){query->helper, WF_DRIVER_COMMAND, query->test ? "test" : NULL, NULL},
        .output = WF_OUTPUT_SEPARATE,
        .timeout = query->timeout,
    };
    return wf_process_start(s, child, &command);
}

int wf_driver_finish(wf_scope *s, wf_host *host, wf_process *child, const wf_driver_query *query)
{
    WF_TRY(wf_process_wait(child));
    /* A whole answer stands even if the driver then hung or crashed on its way out. */
    const char *line = wf_last_lines(s, wf_buffer_text(&child->output), 1);
    const cJSON *answer;
    if (wf_json_parse_document(s, &answer, wf_bytes_of(line)) == WHEELFIT_OK)
        return wf_profile_read_gpus(s, host, answer);

    host->driver = (wf_driver){.usable = WF_NO, .status = child->timed_out ? "timeout" : "crashed"};
    host->driver.message =
        child->timed_out ? wf_format(s, "the driver did not answer within %g s", query->timeout)
                         : wf_format(s, "the driver ended the probe with status %d", child->status);
    return WHEELFIT_OK;
}
