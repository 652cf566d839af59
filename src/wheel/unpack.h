/* Writing a zip's members to files, on several threads. Private to wheel/. */
#ifndef WF_WHEEL_UNPACK_H
#define WF_WHEEL_UNPACK_H

#include "wheel/zip.h"

typedef struct {
    const wf_zip_member *member;
    const char *hash; /* to check, as RECORD spells it; or NULL */
} wf_unpack_task;

typedef WF_LIST(wf_unpack_task) wf_unpack_tasks;

/* Reorders the tasks. */
int wf_unpack_members(wf_scope *s, const wf_zip *zip, wf_unpack_tasks tasks, const char *folder);

#endif
