/* Checking an index against index/schema.json. It knows only the keywords that this schema uses. */
#ifndef WF_CATALOG_SCHEMA_H
#define WF_CATALOG_SCHEMA_H

#include "base/json.h"

/* Adds a message for each place that breaks the schema. */
int wf_schema_check(wf_scope *s, wf_strings *faults, const cJSON *index);

#endif
