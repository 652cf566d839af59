/* The file names of wheels (PEP 427) and source distributions. */
#ifndef WF_PEP_FILENAME_H
#define WF_PEP_FILENAME_H

#include "base/table.h"
#include "pep/version.h"

/* A wheel suits every combination of these. */
typedef struct {
    wf_strings pythons, abis, platforms;
} wf_tags;

typedef struct {
    const char *name; /* normalised */
    const wf_version *version;
    bool is_wheel;
    const char *build;   /* the build tag, or NULL */
    const wf_tags *tags; /* NULL for an sdist */
} wf_filename;

/* The parts of the names read so far. Names that are read with it share their parts. */
typedef struct {
    wf_table names, versions, tags;
} wf_filename_parts;

/* A wheel or an sdist. */
bool wf_filename_parse(wf_scope *s, wf_filename *file, const char *text);
bool wf_filename_parse_next(wf_scope *s, wf_filename *file, wf_filename_parts *parts,
                            const char *text);

/* Orders build tags, of which either may be NULL. */
int wf_build_tag_compare(const char *a, const char *b);

#endif
