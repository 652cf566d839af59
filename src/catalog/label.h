/* What a file's name and URL claim about it. */
#ifndef WF_CATALOG_LABEL_H
#define WF_CATALOG_LABEL_H

#include "fit/needs.h"

/* Whether a publisher's "torch210" is 2.10 or 2.1.0. */
typedef enum { WF_UNDOTTED_UNKNOWN, WF_UNDOTTED_MINOR, WF_UNDOTTED_PATCH } wf_undotted;

/* From a local version such as "cu12torch2.8cxx11abitrue", which may be NULL. */
wf_needs wf_label_read(wf_scope *s, const char *local, wf_undotted undotted);
/* From a folder in the URL's path, such as /cu128/. */
wf_stack wf_label_read_channel(wf_scope *s, const char *url);
/* What has been read so far. Files that are read with it share what they need. */
typedef struct {
    wf_table labels[WF_UNDOTTED_PATCH + 1], channels, glibcs;
} wf_label_memory;

/* From the tags, the local version and the channel. */
wf_needs wf_label_read_file(wf_scope *s, wf_label_memory *memory, const wf_filename *file,
                            const char *url, wf_undotted undotted);

#endif
