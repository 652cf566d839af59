/* One compiler command line, taken apart. */
#ifndef WF_TOOLCHAIN_INVOCATION_H
#define WF_TOOLCHAIN_INVOCATION_H

#include "base/text.h"

typedef enum { WF_NVCC, WF_HIPCC, WF_HOST_COMPILER } wf_dialect;

typedef enum {
    WF_QUERY,  /* --version, -E, CMake's probes: to be left exactly as it is */
    WF_LINK,   /* no source file */
    WF_OPAQUE, /* compiles, but we cannot account for all that it reads or writes */
    WF_OBJECT, /* one source file to one object */
} wf_work;

typedef struct {
    wf_dialect dialect;
    wf_work work;
    wf_strings arguments; /* with option files expanded; for WF_OBJECT, without the ones below */
    const char *source;   /* the first, if there are several */
    bool is_gpu_code;

    const char *output;
    const char *depfile; /* or NULL */
    wf_strings depfile_targets;
    bool phony_headers;
} wf_invocation;

/* `arguments` follow the compiler's name, and end with NULL. */
wf_invocation wf_invocation_parse(wf_scope *s, wf_dialect dialect, const char *const *arguments);

/* The variables that add to a compiler's search for headers. Ends with NULL. */
extern const char *const wf_search_variables[];
/* Returns the folders that a compile searches for headers, other than the compiler's own. */
wf_strings wf_invocation_search_path(wf_scope *s, const wf_invocation *call);

/* Whether it compiles for this machine's own CPU, as with -march=native. */
bool wf_invocation_is_native(const wf_invocation *call);

/*
 * If the argument at the cursor is one of the space-separated `flags`, as "FLAG VALUE",
 * "FLAG=VALUE" or, for flags in capitals such as -I and -MF, "FLAGVALUE": moves past it and returns
 * the value.
 */
const char *wf_take_flag(const char *const **cursor, const char *flags);
/* The same for a flag such as -Xcompiler, whose value could be taken for a flag or a source. */
const char *wf_take_passed_value(const char *const **cursor);

/* Splits as a shell would, minding quotes and backslashes only. */
wf_strings wf_split_words(wf_scope *s, const char *text);

#endif
