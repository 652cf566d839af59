/* The package indexes and pages of links that the user's installer takes files from. */
#ifndef WF_CATALOG_SOURCES_H
#define WF_CATALOG_SOURCES_H

#include "base/text.h"

/* uv's rules for a name that several indexes have. pip's is the first. */
typedef enum { WF_BEST_MATCH, WF_FIRST_MATCH, WF_FIRST_INDEX } wf_index_strategy;

/* What the settings say of an index or a page of links. Only uv's say much. */
typedef struct {
    const char *url;
    const char *name; /* or NULL */
    bool is_default, is_explicit, is_flat, needs_login;
    bool ignores_401, ignores_403;
    bool is_in_file; /* so uv finds it by itself */
    bool is_pips;    /* an extra index from pip's settings, whose 403 means "not here" */
    bool is_mirror;  /* taken to stand for PyPI */
} wf_index;

typedef WF_LIST(wf_index) wf_indexes;

typedef struct {
    const char *package;
    wf_index index;
} wf_index_pin;

/* Where packages come from. URLs may hold credentials. */
typedef struct {
    const char *index_url;       /* NULL: PyPI */
    wf_strings extra_index_urls; /* by priority; all come before the main one */
    wf_strings find_links;
    bool no_index;
    wf_indexes described;
    WF_LIST(wf_index_pin) pins;
} wf_pip_sources;

#endif
