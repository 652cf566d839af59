/* Build tools that the environment lacks, supplied from folders in the cache. */
#ifndef WF_BUILDER_TOOLS_H
#define WF_BUILDER_TOOLS_H

#include "installer/pip.h"
#include "store/store.h"

/* The upper bounds that a source puts on its tools. */
typedef struct wf_tool_pins {
    wf_scope *scope;        /* for the two lists, which outlast a step of the build */
    wf_strings ignored;     /* the packages whose bounds the user has lifted */
    wf_strings lifted;      /* the bounds that were lifted */
    wf_requirements wanted; /* the bounds on tools that could not be fetched */
} wf_tool_pins;

typedef struct {
    const wf_pip *pip;
    const wf_store *store;
    wf_tool_pins *pins; /* or NULL */
    wf_strings folders; /* for PYTHONPATH; their programs are in bin/ */
    wf_dists dists;     /* in those folders */
    wf_strings waived;  /* requirements that could not be had */
} wf_build_tools;

/*
 * The build always uses the installed torch. It also uses an installed tool whose required version
 * cannot be fetched.
 */
int wf_build_tools_supply(wf_scope *s, wf_build_tools *tools, const wf_strings *requirements);

/* Returns the folders whose programs come before those on PATH. */
wf_strings wf_build_tools_path(wf_scope *s, const wf_build_tools *tools);

#endif
