/* For the libraries that are loaded when they are first needed. */
#ifndef WF_BASE_DYNAMIC_H
#define WF_BASE_DYNAMIC_H

enum { WF_LOAD_FAILURE_SIZE = 256 };

/* `library` is what dlopen gave, or NULL. The first cause of a NULL stays in `failure`. */
void *wf_dynamic_find(char failure[WF_LOAD_FAILURE_SIZE], void *library, const char *name);

#endif
