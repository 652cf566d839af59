/* One shared object or DLL of a package, and what it says of its own needs. */
#ifndef WF_BINARY_LIBRARY_H
#define WF_BINARY_LIBRARY_H

#include "binary/elf.h"
#include "binary/pe.h"
#include "fit/needs.h"

typedef struct {
    const char *path; /* where it is, or would be, installed */
    const char *file; /* where to read it */
    const char *name; /* within the package */

    const char *os; /* "linux", and then `elf` is filled in, or "windows" and `pe` */
    wf_elf elf;
    wf_pe pe;
    wf_strings needed;
    const char *python_abi; /* that its name or its imports claim, as in cp312; or NULL */
    bool links_torch;
    wf_needs needs;
    /* wf_audit sets these. */
    bool is_optional;
    wf_strings varying; /* those of `needed` of which an alternative needs another version */
    wf_maybe loads;
} wf_library;

typedef WF_LIST(wf_library) wf_libraries;

/* Whether a library would load: its libraries, their versions and its symbols. */
typedef struct {
    wf_verdict verdict;
    bool loads;         /* by itself, with every symbol bound at once */
    wf_strings brought; /* the paths of the package's other libraries that it needs */
    wf_strings lacked;  /* the varying libraries that are absent, which `verdict` leaves out */
} wf_link_result;

/* Whether an alternative to `root` may do without a library that `asker` needs on its behalf. */
bool wf_library_may_lack(const wf_library *root, const wf_library *asker, const char *name);

typedef bool wf_name_test(const char *path);

/* Returns the test of a library's name for that system. A wheel may carry those of others too. */
wf_name_test *wf_library_names_of(const char *os);
/* Applies that test for the system that we run on. */
bool wf_is_library_name(const char *path);

/* Returns "cp312" for "_C.cpython-312-x86_64-linux-gnu.so" or "_C.cp312-win_amd64.pyd"; or NULL. */
const char *wf_python_abi_of(wf_scope *s, const char *path);
/* Whether a mangled or C name is one of torch's. */
bool wf_is_torch_symbol(const char *name);

/* Tells whether a mangled name uses the C++11 std::string, the old one, or neither. */
wf_maybe wf_symbol_cxx11_abi(const char *name);

bool wf_is_torch_dll(wf_scope *s, const char *name);
/* Reads no more of the file than that takes. The answer is unknown if it is damaged. */
wf_maybe wf_file_links_torch(wf_scope *s, const char *path);
bool wf_library_defines(const wf_library *library, const char *symbol);
/* Whether Python could import it. */
bool wf_library_is_module(wf_scope *s, const wf_library *library);

/* Fills in what the file itself says. */
int wf_library_read(wf_scope *s, wf_library *library, wf_bytes content);

/* Reads each from its file, and drops those that are only text, such as linker scripts. */
int wf_libraries_read(wf_scope *s, wf_libraries *libraries);

/* Returns what the libraries need together. */
wf_needs wf_libraries_needs(wf_scope *s, const wf_libraries *libraries);

void wf_libraries_write(wf_json object, const wf_libraries *libraries);

/* A section of GPU code. Its scattered headers are read by `fd`, which costs less than mapping. */
typedef struct {
    wf_bytes bytes;
    int fd; /* -1 if the bytes are all there is */
    uint64_t offset;
} wf_section;

/* Reads the targets in a .nv_fatbin section. Damage is WHEELFIT_INVALID. */
int wf_fatbin_read(wf_scope *s, wf_needs *needs, wf_section section);

/* Reads a .hip_fatbin section. A compressed one hides its targets, and clears `gpu_code_known`. */
int wf_bundle_read(wf_scope *s, wf_needs *needs, wf_section section);

#endif
