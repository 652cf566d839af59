#include "binary/demangle.h"

#include <dlfcn.h>

/* The demangler's time and stack grow steeply with the length of a crafted name. */
enum { LONGEST_SYMBOL = 512 };

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

const char *wf_demangle(wf_scope *s, const char *symbol)
{
    if (!wf_starts_with(symbol, "_Z") || strlen(symbol) > LONGEST_SYMBOL)
        return symbol;
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NODELETE);
    demangler *demangle = NULL;
    if (library) {
        *(void **)&demangle = dlsym(library, "__cxa_demangle");
        dlclose(library);
    }
    char *text = demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
    if (!text)
        return symbol;
    wf_defer(s, free, text);
    return wf_replace(s, text, "basic_string<char, std::char_traits<char>, std::allocator<char> >",
                      "string");
}
