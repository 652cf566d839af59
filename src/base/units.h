/* Sizes and times, as people write them. */
#ifndef WF_BASE_UNITS_H
#define WF_BASE_UNITS_H

#include "base/scope.h"
#include "os/system.h"

#define WF_KIB ((uint64_t)1 << 10)
#define WF_MIB ((uint64_t)1 << 20)
#define WF_GIB ((uint64_t)1 << 30)

/* "16G", "1.5GiB", "1500m" or bytes. Units are binary. */
bool wf_size_parse(uint64_t *size, const char *text);
const char *wf_size_text(wf_scope *s, uint64_t size);
const char *wf_duration_text(wf_scope *s, double seconds);
/* "9 minutes", "45 minutes" or "3 hours". */
const char *wf_rough_duration_text(wf_scope *s, uint64_t seconds);

/* Fails if the caller cancels meanwhile. */
int wf_sleep(wf_scope *s, double seconds);

#endif
