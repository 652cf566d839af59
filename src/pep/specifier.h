/* Version specifiers (PEP 440), such as ">=2.7,!=2.8.*". */
#ifndef WF_PEP_SPECIFIER_H
#define WF_PEP_SPECIFIER_H

#include "pep/version.h"

/* Longer spellings come before their prefixes. */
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
bool wf_clause_allows(const wf_clause *clause, const wf_version *version);

/* NULL if the text is NULL or malformed. The empty specifier allows everything. */
const wf_specifier *wf_specifier_parse(wf_scope *s, const char *text);

/* Pre-releases are not treated apart. A NULL specifier allows everything. */
bool wf_specifier_allows(const wf_specifier *specifier, const wf_version *version);

/* The same for text that may not be a version, which only === can match. */
bool wf_specifier_allows_text(wf_scope *s, const wf_specifier *specifier, const char *text);

/* Both at once. Either may be NULL. */
const wf_specifier *wf_specifier_both(wf_scope *s, const wf_specifier *a, const wf_specifier *b);

bool wf_specifier_names_prerelease(const wf_specifier *specifier);

/* The == or === clause, with or without a wildcard; or NULL. */
const wf_clause *wf_specifier_pin(const wf_specifier *specifier);

#endif
