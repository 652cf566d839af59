/* Build tools that the environment lacks, supplied from folders in the cache. */
#ifndef WF_BUILDER_TOOLS_H
#define WF_BUILDER_TOOLS_H

#include "installer/pip.h"
#include "store/store.h"

/* The upper bounds that a source puts on its tools. */
typedef struct wf_tool_pins {
    wf_scope *scope;        /* for the two lists, which outlast a step of the build */
    wf_strings ignored;     /* the packages on which they do not count */
    wf_strings lifted;      /* those that have been ignored */
    wf_requirements wanted; /* the others, of the tools that could not be had */
} wf_tool_pins;

typedef struct {
    const wf_pip *pip;
    const wf_store *store;
    wf_tool_pins *pins; /* or NULL */
    wf_strings folders; /* for PYTHONPATH; their programs are in bin/ */
    wf_dists dists;     /* in those folders */
    wf_strings waived;  /* requirements that could not be had */
} wf_build_tools;

/* Whatever the requirements say of torch, the build uses the installed one; so too for a tool whose
 * pinned version cannot be had. */
int wf_build_tools_supply(wf_scope *s, wf_build_tools *tools, const wf_strings *requirements);

/* The folders whose programs come before PATH. */
wf_strings wf_build_tools_path(wf_scope *s, const wf_build_tools *tools);

#endif
