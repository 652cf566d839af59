/* Versions (PEP 440). The versions of CUDA, glibc and compilers are read the same way. */
#ifndef WF_PEP_VERSION_H
#define WF_PEP_VERSION_H

#include "base/text.h"

typedef enum { WF_ALPHA, WF_BETA, WF_RELEASE_CANDIDATE, WF_FINAL } wf_phase;

typedef struct {
    const char *text; /* normalised */
    uint64_t epoch;
    WF_LIST(uint64_t) release;
    wf_phase phase;
    bool is_post, is_dev;
    uint64_t pre, post, dev;
    const char *local; /* normalised, or NULL */
} wf_version;

/* NULL if the text is NULL or not a version. */
const wf_version *wf_version_parse(wf_scope *s, const char *text);

/* The digits and dots at the start of the text, such as the "12.8" of "12.8, V12.8.61". */
const wf_version *wf_version_parse_start(wf_scope *s, const char *text);
const wf_version *wf_version_of(wf_scope *s, uint64_t major, uint64_t minor);

int wf_version_compare(const wf_version *a, const wf_version *b);
int wf_version_compare_public(const wf_version *a, const wf_version *b);

/* Whether the epoch and the first `parts` release numbers agree. */
bool wf_version_shares(const wf_version *a, const wf_version *b, size_t parts);

/* A release number; those past the end are 0. */
uint64_t wf_version_part(const wf_version *version, size_t index);
bool wf_version_is_prerelease(const wf_version *version);

/* Either may be NULL. */
const wf_version *wf_version_newer(const wf_version *a, const wf_version *b);
const char *wf_version_text(const wf_version *version);

const char *wf_version_public_text(wf_scope *s, const wf_version *version);
const char *wf_version_minor_text(wf_scope *s, const wf_version *version);

#endif
