/* What an artifact requires. NULL and WF_UNKNOWN mean "not known", never "anything will do". */
#ifndef WF_FIT_NEEDS_H
#define WF_FIT_NEEDS_H

#include "fit/host.h"
#include "fit/verdict.h"
#include "pep/metadata.h"

/* Translation units that hold code for the same GPUs. */
typedef struct {
    wf_targets targets;
    size_t units;
} wf_gpu_code;

typedef struct {
    const wf_tags *tags;
    const wf_specifier *python;
    const char *arch; /* only a binary says this, and the next two */
    const wf_version *glibcxx, *cxxabi;
    const wf_version *glibc;
    const wf_specifier *torch;
    const wf_version *built_for_torch; /* when that says more than `torch` does */
    const wf_version *ngc;             /* the release of NVIDIA's container whose torch it is for */
    wf_maybe tegra;                    /* it is for Jetson's own CUDA, or for that of Arm servers */
    wf_stack stack;
    wf_maybe cxx11_abi;
    bool gpu_code_known;
    WF_LIST(wf_gpu_code) gpu_code;
} wf_needs;

/* Overrules `needs`, field by field, with whatever `better` knows. */
void wf_needs_overlay(wf_needs *needs, const wf_needs *better);

/* Counts the units in with any others for the same GPUs. Those with no targets are dropped. */
void wf_needs_add_code(wf_scope *s, wf_needs *needs, const wf_gpu_code *code);

/* Returns every target that some unit has code for. */
wf_targets wf_needs_targets(wf_scope *s, const wf_needs *needs);

/* Reads the "needs" object of an index, which may be NULL. */
int wf_needs_read(wf_scope *s, wf_needs *needs, const cJSON *object);
void wf_needs_write(wf_json object, const wf_needs *needs);

/* Checked JSON members of the types that indexes, recipes and profiles share; see base/json.h. */

int wf_read_version(wf_scope *s, const wf_version **version, const cJSON *object, const char *key);
int wf_read_specifier(wf_scope *s, const wf_specifier **specifier, const cJSON *object,
                      const char *key);
int wf_read_maybe(wf_scope *s, wf_maybe *value, const cJSON *object, const char *key);
int wf_read_target(wf_scope *s, wf_target *target, const char *text);
int wf_read_gpus(wf_scope *s, wf_targets *gpus, const cJSON *object, const char *key);

/* Reads the members "cuda" and "hip". A null "cuda" with no "hip" means the CPU. */
int wf_read_stack(wf_scope *s, wf_stack *stack, const cJSON *object);
void wf_write_stack(wf_json object, const wf_stack *stack);
void wf_write_maybe(wf_json object, const char *key, wf_maybe value);

#endif
