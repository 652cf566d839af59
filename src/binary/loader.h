/* Finds libraries as glibc's dynamic loader would, without loading any. */
#ifndef WF_BINARY_LOADER_H
#define WF_BINARY_LOADER_H

#include "binary/library.h"

typedef struct wf_object wf_object;
typedef WF_LIST(wf_object *) wf_objects;

struct wf_object {
    const char *path;
    const char *asked_as; /* the name in the DT_NEEDED that brought it in, or NULL */
    wf_elf elf;
    const wf_library *library; /* NULL unless it is the package's own */
    const wf_object *parent;
    bool is_off_path; /* only a spare folder has it, so something must load it first */
    wf_objects needs;
    wf_strings missing;
};

/* A process. Copy it to try a library out and leave the original as it was. */
typedef struct {
    const char *arch;
    wf_bytes cache;
    wf_strings library_path, spare_folders;
    const wf_libraries *package; /* sorted; they hide whatever the disk has at their paths */
    wf_objects loaded, global;   /* the first loaded one is the program */
} wf_loader;

wf_loader *wf_loader_start(wf_scope *s, const char *arch);

/* Returns the object and all that it needs in lookup order, or nothing if it is unreadable. */
wf_objects wf_loader_open(wf_scope *s, wf_loader *loader, const char *path, bool is_global);

/* Returns the loaded object that a DT_NEEDED of this name would bind to, or NULL. */
wf_object *wf_loader_find(const wf_loader *loader, const char *name);

/* Returns the paths that /etc/ld.so.cache lists for a soname, for any CPU. */
wf_strings wf_ld_cache_find(wf_scope *s, wf_bytes cache, const char *name);

wf_link_result wf_link_objects(wf_scope *s, const wf_loader *process, const wf_library *library,
                               const wf_torch *torch);

#endif
