/* A toolkit made of links, whose compilers are shims; and the variables that lead a build to it. */
#ifndef WF_TOOLCHAIN_OVERLAY_H
#define WF_TOOLCHAIN_OVERLAY_H

#include "net/shared_cache.h"
#include "toolchain/toolchain.h"

/* The helper's hidden command: __shim CONFIG KIND PROGRAM ARGUMENT... */
#define WF_SHIM_COMMAND "__shim"

/* Set for a compiler's own children, so that a unit is admitted once. */
#define WF_NESTED_VARIABLE "_WHEELFIT_IN_UNIT"

/* Set if the sources are a copy that goes after the build. */
#define WF_COPY_VARIABLE "_WHEELFIT_IN_COPY"

/* Set if threads leave the machine code the same in all of nvcc's steps. */
#define WF_SPLIT_WHOLE_VARIABLE "_WHEELFIT_SPLIT_WHOLE"

/* Set if every unit is to be compiled just as its build asks. */
#define WF_NO_SHORTCUTS_VARIABLE "_WHEELFIT_NO_SHORTCUTS"

/* The kind of shim that throttle/pruned.h describes, and its script for nvcc in the overlay. */
#define WF_PRUNING_KIND "pruning"
#define WF_PRUNING_COMPILER "pruning/g++"

/* What a shim needs to know: the file that its script names. */
typedef struct {
    const char *helper;
    const char *toolchain, *digest; /* its identity and its digest */
    const char *host_compiler;
    bool has_gcc;
    const wf_version *toolkit;    /* or NULL */
    const char *toolkit_compiler; /* or NULL */
    wf_targets gpus;              /* none: leave the targets alone */
    wf_strings defines;
    wf_strings includes; /* searched last */
    const char *objects; /* the object cache's folder */
    const char *repairs; /* the folder of the stand-ins; NULL if nothing is to be repaired */
    const char *path;    /* of the file itself */
    wf_strings command;  /* of the running shim, for a Slurm node to repeat; not in the file */
} wf_shim_config;

int wf_shim_config_load(wf_scope *s, wf_shim_config *config, const char *path);

/* Returns the start of a shell command, which runs the program that follows through the shim. */
const char *wf_shim_prefix(wf_scope *s, const char *helper, const char *config_path,
                           const char *kind);

/* Gives a link's arguments the real toolkit's paths, since one of them may become its RUNPATH. */
int wf_overlay_bypass(wf_scope *s, wf_strings *arguments, const char *config_path);

typedef struct {
    const char *helper;
    const wf_toolchain *toolchain;
    wf_targets gpus;
    bool are_visible; /* the GPUs are in this machine, so torch can query them itself */
    bool is_copy, splits_whole, repairs, no_shortcuts;
    wf_shared_cache *shared; /* or NULL */
    wf_strings defines;
    const char *library_path;  /* the build's LIBRARY_PATH; NULL for ours */
    wf_strings tool_folders;   /* searched for ninja and the like, before PATH */
    wf_strings python_folders; /* searched for modules, before PYTHONPATH */
} wf_overlay_settings;

/* The same settings give the same paths, which CMake remembers. */
int wf_overlay_make(wf_scope *s, wf_strings *environment, const wf_store *store,
                    const wf_overlay_settings *settings);

#endif
