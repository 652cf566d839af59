/* pip's own settings, from its files and PIP_* variables, in pip's order of precedence. */
#ifndef WF_HOST_PIP_CONFIG_H
#define WF_HOST_PIP_CONFIG_H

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
    bool is_pips;    /* an extra one that uv borrows, and that may say 403 for what it lacks */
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

typedef struct {
    wf_pip_sources sources;
    const char *cert, *client_cert, *proxy, *keyring_provider, *index_strategy;
    wf_strings trusted_hosts;
    bool break_system_packages, no_input;
} wf_pip_config;

/* `prefix` is the environment's, or NULL. */
wf_pip_config wf_pip_config_read(wf_scope *s, const char *prefix);

/* How pip, and wheelfit's own variables, spell a switch. False if the text is neither. */
bool wf_switch_parse(bool *on, const char *text);

#endif
