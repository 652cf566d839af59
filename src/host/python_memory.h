/* An interpreter's last answer, which holds while nothing that shapes it has changed. */
#ifndef WF_HOST_PYTHON_MEMORY_H
#define WF_HOST_PYTHON_MEMORY_H

#include "store/store.h"

/* `argv` is the command that asks. NULL if it must be asked. */
const cJSON *wf_python_recall(wf_scope *s, const wf_store *store, const char *const *argv);
void wf_python_remember(wf_scope *s, const wf_store *store, const char *const *argv,
                        const cJSON *answer);

#endif
