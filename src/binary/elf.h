/* What the dynamic loader reads of an ELF file. Every access is bounded; nothing is loaded. */
#ifndef WF_BINARY_ELF_H
#define WF_BINARY_ELF_H

#include "base/text.h"

typedef struct {
    const char *name;    /* GLIBC_2.32 */
    const char *library; /* that is to define it; NULL for one that this file defines */
    unsigned index;
    bool weak;
    wf_bytes entry; /* from a needed one's Elf64_Vernaux on */
} wf_elf_version;

typedef struct {
    const char *name;
    const wf_elf_version *version; /* or NULL */
    bool defined, weak;
} wf_elf_symbol;

typedef struct {
    const char *arch; /* as uname spells it */

    /* The rest is read only for 64-bit little-endian files, since torch runs on no other kind. */
    const char *soname, *rpath, *runpath;
    wf_strings needed;
    WF_LIST(wf_elf_version) versions;
    size_t symbol_count;
    wf_bytes file, segments, sections, dynamic, strings, symbols, symbol_versions, gnu_hash;
} wf_elf;

bool wf_is_elf(wf_bytes file);

/* A damaged file is WHEELFIT_INVALID. The result points into `file`. */
int wf_elf_parse(wf_scope *s, wf_elf *elf, wf_bytes file);
int wf_elf_open(wf_scope *s, wf_elf *elf, const char *path);

wf_elf_symbol wf_elf_symbol_at(const wf_elf *elf, size_t index);

/* Whether a reference to the symbol would bind to this file. `version` may be NULL. */
bool wf_elf_defines(const wf_elf *elf, const char *name, const char *version);

/* Returns false if there is no such section. One that takes no room in the file is empty. */
bool wf_elf_section(const wf_elf *elf, wf_bytes *content, const char *name);

#endif
