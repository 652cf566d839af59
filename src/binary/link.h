/* Whether a library would load: its libraries, their versions and its symbols. */
#ifndef WF_BINARY_LINK_H
#define WF_BINARY_LINK_H

#include "binary/loader.h"

typedef struct {
    wf_verdict verdict;
    bool loads;         /* by itself, as dlopen with RTLD_NOW */
    wf_strings brought; /* the paths of the package's other libraries that it needs */
} wf_link_result;

wf_link_result wf_link(wf_scope *s, const wf_loader *process, const wf_library *library,
                       const wf_torch *torch);

#endif
