#include "base/dynamic.h"

#include <dlfcn.h>
#include <stdio.h>

void *wf_dynamic_find(char failure[WF_LOAD_FAILURE_SIZE], void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (!function && !*failure)
        snprintf(failure, WF_LOAD_FAILURE_SIZE, "%s", dlerror());
    return function;
}
