/* pip's own settings, from its files and PIP_* variables, in pip's order of precedence. */
#ifndef WF_HOST_PIP_CONFIG_H
#define WF_HOST_PIP_CONFIG_H

#include "base/text.h"

/* Where packages come from. URLs may hold credentials. */
typedef struct {
    const char *index_url; /* NULL: PyPI */
    wf_strings extra_index_urls, find_links;
    bool no_index;
} wf_pip_sources;

typedef struct {
    wf_pip_sources sources;
    const char *cert, *proxy;
    bool break_system_packages;
} wf_pip_config;

/* `prefix` is the environment's, or NULL. */
wf_pip_config wf_pip_config_read(wf_scope *s, const char *prefix);

/* How pip, and wheelfit's own variables, spell a switch. False if the text is neither. */
bool wf_switch_parse(bool *on, const char *text);

#endif
