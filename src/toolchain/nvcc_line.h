/* What an nvcc command says about its GPU targets. */
#ifndef WF_TOOLCHAIN_NVCC_LINE_H
#define WF_TOOLCHAIN_NVCC_LINE_H

#include "fit/target.h"

/* One -gencode. `arch` sets __CUDA_ARCH__, and so decides what the source means. */
typedef struct {
    wf_target arch, code;
} wf_gencode;

typedef WF_LIST(wf_gencode) wf_gencodes;

typedef struct {
    wf_strings rest;  /* the arguments that name no target */
    wf_gencodes code; /* cubins and PTX */
    wf_gencodes lto;  /* code for the linker to finish, held as PTX since it is as portable */
    const char *arch_keyword; /* "native", "all" or "all-major"; or NULL */
    bool compiles;            /* it has a CUDA source */
    bool links_objects;
    bool links_cubins;
    bool optimises_at_link; /* by -dlto */
    bool has_one_target;    /* it makes PTX, a cubin or the like */
} wf_nvcc_line;

/* Returns false if the command names a target in a form that we do not know. */
bool wf_nvcc_line_read(wf_scope *s, wf_nvcc_line *line, const wf_strings *arguments);

/* Returns the SM number by which this nvcc knows a target, or else the nearest that it has. */
unsigned wf_nvcc_nearest(const wf_version *nvcc, unsigned sm);

/* Each target that this nvcc has dropped or renamed gives way to its successor. */
wf_strings wf_nvcc_replace_dropped(wf_scope *s, const wf_strings *arguments,
                                   const wf_version *nvcc);

#endif
