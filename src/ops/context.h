/* The frame around every public operation: its scope, its document and running out of memory. */
#ifndef WF_OPS_CONTEXT_H
#define WF_OPS_CONTEXT_H

#include "base/json.h"
#include "ops/options.h"

typedef struct {
    wheelfit_question_fn *ask; /* NULL if nobody is there */
    void *user;
} wf_questioner;

typedef struct {
    const char *name; /* of the program's command */
    const wf_options *options;
    wf_questioner questioner;
    const char *helper; /* or NULL */
    wf_strings arguments;
    wf_json document; /* if the operation fails, "error" is added */
} wf_call;

typedef int wf_operation(wf_scope *s, const wf_call *call);

int wf_operate(wheelfit *wf, const char *name, wf_operation *operation,
               const char *const *arguments);

#endif
