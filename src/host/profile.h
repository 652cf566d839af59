/* A host as JSON: what `probe --json` prints and --host reads. */
#ifndef WF_HOST_PROFILE_H
#define WF_HOST_PROFILE_H

#include "base/json.h"
#include "fit/host.h"

int wf_profile_load(wf_scope *s, wf_host *host, const char *path);

int wf_profile_read(wf_scope *s, wf_host *host, const cJSON *profile);
/* Reads only the members "driver" and "gpus". */
int wf_profile_read_gpus(wf_scope *s, wf_host *host, const cJSON *profile);

void wf_profile_write(wf_json document, const wf_host *host);
/* Writes only what decides whether a wheel fits, and no path. */
void wf_profile_write_portable(wf_json object, const wf_host *host);
void wf_profile_write_gpus(wf_json document, const wf_host *host);

#endif
