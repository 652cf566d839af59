/* The INI files of Python tools: pip.conf, entry_points.txt, EXTERNALLY-MANAGED. */
#ifndef WF_BASE_INI_H
#define WF_BASE_INI_H

#include "base/text.h"

typedef struct {
    const char *section, *key, *value;
} wf_ini_entry;

typedef WF_LIST(wf_ini_entry) wf_ini;

/* `delimiters` may end a key. Lines indented further continue a value. Other lines are ignored. */
wf_ini wf_ini_parse(wf_scope *s, const char *text, const char *delimiters);

#endif
