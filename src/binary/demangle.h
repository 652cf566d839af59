#ifndef WF_BINARY_DEMANGLE_H
#define WF_BINARY_DEMANGLE_H

#include "base/text.h"

/* A C++ symbol as its source spells it; unchanged if the machine has no libstdc++ to ask. */
const char *wf_demangle(wf_scope *s, const char *symbol);

#endif
