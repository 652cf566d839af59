/* Finds DLLs as Windows would for Python's `import`, without loading any. */
#ifndef WF_BINARY_DLL_LOADER_H
#define WF_BINARY_DLL_LOADER_H

#include "base/table.h"
#include "binary/library.h"

/* A Python process that has imported torch. */
typedef struct {
    wf_scope *scope;
    const char *arch;
    wf_strings loaded_folders; /* whose DLLs are in the process already, and so come first */
    wf_strings folders;        /* that are searched after a DLL's own */
    const char *system_folder; /* that is searched last; or NULL */
    wf_strings spare_folders;  /* that Python does not search, such as those on PATH */
    wf_table read;             /* each file's wf_pe, by its path */
} wf_dll_loader;

/* `package` has the library itself, and hides whatever the disk has at its paths. */
wf_link_result wf_link_dlls(wf_scope *s, wf_dll_loader *process, const wf_libraries *package,
                            const wf_library *library, const wf_torch *torch);

/* Shortens "?empty@at@@YA..." to "at::empty". Any name that is less simple is returned whole. */
const char *wf_msvc_name(wf_scope *s, const char *symbol);

#endif
