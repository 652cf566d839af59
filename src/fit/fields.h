/* Checked JSON members of the types that indexes, recipes and profiles share; see base/json.h. */
#ifndef WF_FIT_FIELDS_H
#define WF_FIT_FIELDS_H

#include "base/json.h"
#include "fit/host.h"
#include "pep/specifier.h"

int wf_read_version(wf_scope *s, const wf_version **version, const cJSON *object, const char *key);
int wf_read_specifier(wf_scope *s, const wf_specifier **specifier, const cJSON *object,
                      const char *key);
int wf_read_maybe(wf_scope *s, wf_maybe *value, const cJSON *object, const char *key);
int wf_read_target(wf_scope *s, wf_target *target, const char *text);
/* Adds to the list. */
int wf_read_gpus(wf_scope *s, wf_targets *gpus, const cJSON *object, const char *key);

/* From the members "cuda" and "hip". "cuda": null with no "hip" version is the CPU. */
int wf_read_stack(wf_scope *s, wf_stack *stack, const cJSON *object);
void wf_write_stack(wf_json object, const wf_stack *stack);
void wf_write_maybe(wf_json object, const char *key, wf_maybe value);

#endif
