/* Locks: our own, which `--locked` reads, and the forms that pip and uv read. */
#ifndef WF_LOCK_LOCK_H
#define WF_LOCK_LOCK_H

#include "fit/needs.h"

typedef struct {
    wf_requirement requirement; /* its name, extras and URL */
    const wf_version *version;  /* NULL for a source that has yet to say */
    const char *sha256;         /* NULL for a commit */
    const char *filename;       /* of a wheel or an sdist, whose URL may end otherwise; or NULL */
    const char *subdirectory;   /* of an archive; or NULL */
    bool is_requested, is_source;
    wf_needs needs;      /* of a wheel */
    const char *variant; /* of a source, as is `without`; or NULL */
    wf_strings without;
} wf_locked;

typedef struct {
    wf_host host;
    WF_LIST(wf_locked) packages;
} wf_lock;

/* `path` is where the text will be saved. Only our own form can hold a source. */
typedef const char *wf_lock_writer(wf_scope *s, const wf_lock *lock, const char *path);

wf_lock_writer wf_lock_text, wf_lock_requirements_text, wf_lock_pylock_text, wf_lock_uv_text;

int wf_lock_read(wf_scope *s, wf_lock *lock, const char *path);
/* Fails if the host is not the kind that the lock is for. */
int wf_lock_check_host(wf_scope *s, const wf_lock *lock, const wf_host *host, wf_code_set allowed);

#endif
