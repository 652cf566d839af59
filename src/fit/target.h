/* GPUs, the code compiled for them, and which code runs where. */
#ifndef WF_FIT_TARGET_H
#define WF_FIT_TARGET_H

#include "pep/version.h"

typedef enum { WF_CUBIN, WF_PTX, WF_GFX } wf_target_kind;

/* A GPU is the target of its own plain machine code. */
typedef struct {
    const char *name; /* sm_90a, compute_80, gfx90a:xnack- */
    wf_target_kind kind;
    unsigned sm;
    char suffix;              /* 'a', 'f' or 0 */
    const wf_version *driver; /* the oldest driver, as a CUDA version, that can load it; or NULL */
    unsigned asked;           /* for a GPU: a bit for each wf_code_form; 0 for the plain cubin */
} wf_target;

typedef WF_LIST(wf_target) wf_targets;

wf_target wf_target_cuda(wf_scope *s, wf_target_kind kind, unsigned sm, char suffix);

/* Accepts the names above, and "9.0", "9.0a" and "90" for cubins. */
bool wf_target_parse(wf_scope *s, wf_target *target, const char *text);

/* Parses a list as --gpu and TORCH_CUDA_ARCH_LIST spell it: "8.0;8.6+PTX", "sm_90,gfx942". */
int wf_gpus_parse(wf_scope *s, wf_targets *gpus, const char *text);

/* One thing to compile for a GPU, such as "9.0a+PTX". */
typedef struct {
    char suffix;
    bool has_ptx;
} wf_code_form;

typedef WF_LIST(wf_code_form) wf_code_forms;

/* Returns the forms that the user asked for, or else the plain cubin. */
wf_code_forms wf_gpu_code_forms(wf_scope *s, const wf_target *gpu);
/* Spells the GPUs so that wf_gpus_parse reads them back: "sm_80", "sm_90a+PTX". */
wf_strings wf_gpus_spelled(wf_scope *s, const wf_targets *gpus);
const char *wf_gpus_text(wf_scope *s, const wf_targets *gpus);
/* Spells the GPUs for TORCH_CUDA_ARCH_LIST: "8.0;9.0a+PTX". */
const char *wf_gpus_for_torch(wf_scope *s, const wf_targets *gpus);
/* Returns the code that a compile for these GPUs holds: sm_80, sm_90a, compute_90a. */
wf_targets wf_gpus_code(wf_scope *s, const wf_targets *gpus);

/* Keeps the list sorted and without repeats. */
void wf_targets_add(wf_scope *s, wf_targets *targets, wf_target target);
wf_strings wf_targets_names(wf_scope *s, const wf_targets *targets);
const char *wf_targets_text(wf_scope *s, const wf_targets *targets);

/* Returns "9.0" for sm_90. */
const char *wf_target_dotted(wf_scope *s, const wf_target *target);

/* Returns the SM number to compare by, since CUDA 13 renamed Thor from 101 to 110. */
unsigned wf_target_level(const wf_target *target);

bool wf_target_is_tegra(const wf_target *gpu);

/* Ignores the driver's version. `cuda` is torch's CUDA version, or NULL. */
bool wf_target_runs_on(const wf_target *code, const wf_target *gpu, const wf_version *cuda);

#endif
