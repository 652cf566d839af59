/* The lines of a requirements file, as pip's documentation describes them. */
#ifndef WF_PEP_REQUIREMENTS_FILE_H
#define WF_PEP_REQUIREMENTS_FILE_H

#include "base/text.h"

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

/* Blank lines are dropped. An error names its line. */
int wf_requirement_lines_parse(wf_scope *s, wf_requirement_lines *lines, const char *text);

#endif
