/* Writing a large file from a second thread, so that the one that makes the bytes never waits. */
#ifndef WF_BASE_SPOOL_H
#define WF_BASE_SPOOL_H

#include "base/hash.h"

typedef struct wf_spool wf_spool;

/* `hash`, which may be NULL, is fed from that thread too. `path` is for messages. */
int wf_spool_open(wf_scope *s, wf_spool **spool, int fd, const char *path, wf_hash *hash);
int wf_spool_write(wf_scope *s, wf_spool *spool, const void *bytes, size_t size);
int wf_spool_finish(wf_scope *s, wf_spool *spool);

#endif
