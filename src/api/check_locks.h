/* The lock files that killed builds of torch's `load` have left, for which an import may wait. */
#ifndef WF_API_CHECK_LOCKS_H
#define WF_API_CHECK_LOCKS_H

#include "fit/host.h"

/* Those that no process of this machine has open. One on another machine may still be building. */
wf_strings wf_find_stale_build_locks(wf_scope *s, const wf_host *host);

#endif
