/* What a file's name and URL claim about it. */
#ifndef WF_CATALOG_LABEL_H
#define WF_CATALOG_LABEL_H

#include "fit/needs.h"

/* From a local version such as "cu12torch2.8cxx11abitrue", which may be NULL. */
wf_needs wf_label_read(wf_scope *s, const char *local);

/* From the tags, the local version and a channel in the URL's path, such as /cu128/. */
wf_needs wf_label_read_file(wf_scope *s, const wf_filename *file, const char *url);

#endif
