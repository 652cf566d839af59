/* The file names of wheels (PEP 427) and source distributions. */
#ifndef WF_PEP_FILENAME_H
#define WF_PEP_FILENAME_H

#include "pep/version.h"

/* A wheel suits every combination of these. */
typedef struct {
    wf_strings pythons, abis, platforms;
} wf_tags;

typedef struct {
    const char *name; /* normalised */
    const wf_version *version;
    bool is_wheel;
    const char *build; /* the build tag, or NULL */
    wf_tags tags;
} wf_filename;

bool wf_filename_parse_wheel(wf_scope *s, wf_filename *file, const char *text);

/* A wheel or an sdist. */
bool wf_filename_parse(wf_scope *s, wf_filename *file, const char *text);

/* Orders build tags, of which either may be NULL. */
int wf_build_tag_compare(const char *a, const char *b);

#endif
