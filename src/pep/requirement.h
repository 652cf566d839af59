/* Requirements with their markers (PEP 508), and files of them. */
#ifndef WF_PEP_REQUIREMENT_H
#define WF_PEP_REQUIREMENT_H

#include "pep/version.h"

typedef enum {
    WF_PYTHON_VERSION,
    WF_PYTHON_FULL_VERSION,
    WF_IMPLEMENTATION_VERSION,
    WF_PLATFORM_RELEASE,
    WF_LAST_VERSION_VARIABLE = WF_PLATFORM_RELEASE,
    WF_IMPLEMENTATION_NAME,
    WF_OS_NAME,
    WF_PLATFORM_MACHINE,
    WF_PLATFORM_PYTHON_IMPLEMENTATION,
    WF_PLATFORM_SYSTEM,
    WF_PLATFORM_VERSION,
    WF_SYS_PLATFORM,
    WF_EXTRA,
    WF_MARKER_VARIABLES,
} wf_marker_variable;

extern const char *const wf_marker_names[WF_MARKER_VARIABLES];

/* A NULL value is the empty string. */
typedef struct {
    const char *values[WF_MARKER_VARIABLES];
    /* These are set only for a lock (PEP 751). Elsewhere a marker may not name them. */
    const wf_strings *extras, *dependency_groups;
} wf_marker_environment;

bool wf_marker_is_valid(wf_scope *s, const char *marker);

/* Fails on a malformed marker and on a comparison that has no meaning. */
int wf_marker_evaluate(wf_scope *s, bool *holds, const char *marker,
                       const wf_marker_environment *environment);

typedef struct {
    const char *name; /* normalised */
    wf_strings extras;
    const wf_specifier *specifier; /* NULL with a URL */
    const char *url, *marker;      /* or NULL */
} wf_requirement;

typedef WF_LIST(wf_requirement) wf_requirements;

int wf_requirement_parse(wf_scope *s, wf_requirement *requirement, const char *text);

/* Spells the requirement without its marker. */
const char *wf_requirement_text(wf_scope *s, const wf_requirement *requirement);
/* Returns the first requirement on that project, or NULL. */
const wf_requirement *wf_requirements_find(const wf_requirements *requirements, const char *name);

/* Returns the requirement's specifier, narrowed by each of the bounds on the same project. */
const wf_specifier *wf_specifier_within(wf_scope *s, const wf_requirement *requirement,
                                        const wf_requirements *bounds);

static inline bool wf_is_bounded(const wf_requirement *requirement)
{
    return requirement->specifier && requirement->specifier->clauses.count;
}

/* Returns the normalised name with which a requirement's text starts. */
#define wf_leading_name(s, text) wf_name_normalize(s, wf_copy_while(s, text, WF_NAME_CHARACTERS))

/* Parses `texts` and appends those whose markers hold, with no extra or with one of `extras`. */
int wf_requirements_select(wf_scope *s, wf_requirements *selected, const wf_strings *texts,
                           const wf_marker_environment *environment, const wf_strings *extras);

/* Does the same for the requirements in METADATA or PKG-INFO, which may be NULL. */
int wf_metadata_requirements(wf_scope *s, wf_requirements *requirements, const char *metadata,
                             const wf_marker_environment *environment, const wf_strings *extras);

typedef struct {
    const char *name;  /* the long one, without dashes */
    const char *value; /* NULL for a switch */
} wf_line_option;

typedef struct {
    size_t number;
    const char *text;    /* joined, without its comment, and with ${VARIABLES} replaced */
    const char *subject; /* the requirement, path or URL before the options; may be empty */
    WF_LIST(wf_line_option) options;
} wf_requirement_line;

typedef WF_LIST(wf_requirement_line) wf_requirement_lines;

/* Parses a requirements file as pip does. Blank lines are dropped, and an error names its line. */
int wf_requirement_lines_parse(wf_scope *s, wf_requirement_lines *lines, const char *text);
/* Returns a line of a requirements file without its --hash and other options. */
const char *wf_line_subject(wf_scope *s, const char *line);

#endif
