/* A toolkit made of links, whose compilers are shims; and the variables that lead a build to it. */
#ifndef WF_TOOLCHAIN_OVERLAY_H
#define WF_TOOLCHAIN_OVERLAY_H

#include "toolchain/toolchain.h"

typedef struct {
    const char *helper;
    const wf_toolchain *toolchain;
    wf_targets gpus;
    bool are_visible; /* so that torch needs no help to describe them */
    wf_strings defines;
    wf_strings tool_folders;   /* searched for ninja and the like, before PATH */
    wf_strings python_folders; /* searched for modules, before PYTHONPATH */
} wf_overlay_settings;

/* The same settings give the same paths, since those end up in the objects' keys. */
int wf_overlay_make(wf_scope *s, wf_strings *environment, const wf_store *store,
                    const wf_overlay_settings *settings);

#endif
