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

/* Returns NULL if the text is NULL or not a version. */
const wf_version *wf_version_parse(wf_scope *s, const char *text);

/* Parses the digits and dots at the start of the text, such as the "12.8" of "12.8, V12.8.61". */
const wf_version *wf_version_parse_start(wf_scope *s, const char *text);
const wf_version *wf_version_of(wf_scope *s, uint64_t major, uint64_t minor);

int wf_version_compare(const wf_version *a, const wf_version *b);
int wf_version_compare_public(const wf_version *a, const wf_version *b);

/* Whether the epoch and the first `parts` release numbers agree. */
bool wf_version_shares(const wf_version *a, const wf_version *b, size_t parts);

/* Returns one of the release numbers. Those past the end are 0. */
uint64_t wf_version_part(const wf_version *version, size_t index);
bool wf_version_is_prerelease(const wf_version *version);

/* Returns the newer of the two, either of which may be NULL. */
const wf_version *wf_version_newer(const wf_version *a, const wf_version *b);
const char *wf_version_text(const wf_version *version);

const char *wf_version_public_text(wf_scope *s, const wf_version *version);
const char *wf_version_minor_text(wf_scope *s, const wf_version *version);

/* The operators of a specifier such as ">=2.7,!=2.8.*". Longer ones come before their prefixes. */
typedef enum {
    WF_IDENTICAL,
    WF_EQUAL,
    WF_NOT_EQUAL,
    WF_COMPATIBLE,
    WF_AT_MOST,
    WF_AT_LEAST,
    WF_BELOW,
    WF_ABOVE,
} wf_operator;

typedef struct {
    wf_operator op;
    const char *operand;
    const wf_version *version; /* may be NULL after === */
    bool wildcard;
} wf_clause;

typedef struct {
    const char *text;
    WF_LIST(wf_clause) clauses;
} wf_specifier;

bool wf_operator_skip(const char **cursor, wf_operator *op);
bool wf_clause_parse(wf_scope *s, wf_clause *clause, wf_operator op, const char *operand);

/* Returns NULL if the text is NULL or malformed. The empty specifier allows everything. */
const wf_specifier *wf_specifier_parse(wf_scope *s, const char *text);

/* Makes a specifier of an operator and the version without its label. */
const wf_specifier *wf_specifier_of(wf_scope *s, const char *op, const wf_version *version);
/* Pre-releases are not treated apart. A NULL specifier allows everything. */
bool wf_specifier_allows(const wf_specifier *specifier, const wf_version *version);

/* Does the same for text that may not be a version, which only === can match. */
bool wf_specifier_allows_text(wf_scope *s, const wf_specifier *specifier, const char *text);

/* Returns a specifier that allows only what both do. Either may be NULL. */
const wf_specifier *wf_specifier_both(wf_scope *s, const wf_specifier *a, const wf_specifier *b);

bool wf_specifier_names_prerelease(const wf_specifier *specifier);

/*
 * Returns the == or === clause, with or without a wildcard; NULL if there is none, or no specifier.
 */
const wf_clause *wf_specifier_pin(const wf_specifier *specifier);

#endif
