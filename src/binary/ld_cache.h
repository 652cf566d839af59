/* /etc/ld.so.cache, where glibc's loader finds the system's libraries. */
#ifndef WF_BINARY_LD_CACHE_H
#define WF_BINARY_LD_CACHE_H

#include "base/bytes.h"

/* The paths listed for a soname, of any CPU. A damaged cache lists none. */
wf_strings wf_ld_cache_find(wf_scope *s, wf_bytes cache, const char *name);

#endif
