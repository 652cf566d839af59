/* What names a distribution: project names (PEP 503), METADATA's headers and file names. */
#ifndef WF_PEP_METADATA_H
#define WF_PEP_METADATA_H

#include "base/table.h"
#include "pep/version.h"

#define WF_NAME_CHARACTERS WF_LETTERS WF_DIGITS "-_."

bool wf_name_is_valid(const char *name);

/* "Flash_Attn" becomes "flash-attn". */
const char *wf_name_normalize(wf_scope *s, const char *name);

/* The length of the header that starts here, with its line breaks; 0 where the headers end. */
size_t wf_header_length(const char *start);
/* Returns every value of a header, unfolded. The text may be NULL. */
wf_strings wf_metadata_all(wf_scope *s, const char *text, const char *header);

/* Returns the first value, or NULL. */
const char *wf_metadata_get(wf_scope *s, const char *text, const char *header);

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

/* Parses the file name of a wheel (PEP 427) or of an sdist. */
bool wf_filename_parse(wf_scope *s, wf_filename *file, const char *text);
bool wf_filename_parse_next(wf_scope *s, wf_filename *file, wf_filename_parts *parts,
                            const char *text);

/* Orders build tags, of which either may be NULL. */
int wf_build_tag_compare(const char *a, const char *b);

#endif
