/* What Windows' loader reads of a .dll or a .pyd. Every access is bounded; nothing is loaded. */
#ifndef WF_BINARY_PE_H
#define WF_BINARY_PE_H

#include "base/text.h"

/* What a file takes from one DLL. An import by ordinal has a name such as "#12". */
typedef struct {
    const char *library;
    wf_strings symbols;
} wf_pe_import;

/*
 * None of it points into the file, because Windows will neither delete a file that is mapped nor
 * move its folder. Imports that are delayed until their first call are left out, since the file
 * loads without them.
 */
typedef struct {
    const char *arch; /* as a wheel's tag implies it */
    WF_LIST(wf_pe_import) imports;
    wf_strings exports; /* sorted */
    uint32_t first_ordinal, ordinal_count;
} wf_pe;

bool wf_is_pe(wf_bytes file);

/* A damaged file is WHEELFIT_INVALID. */
int wf_pe_parse(wf_scope *s, wf_pe *pe, wf_bytes file);
int wf_pe_open(wf_scope *s, wf_pe *pe, const char *path);

bool wf_pe_exports(const wf_pe *pe, const char *symbol);

/* Returns false if there is no such section. Only the first eight bytes of a name count. */
bool wf_pe_section(wf_bytes *content, wf_bytes file, const char *name);

#endif
