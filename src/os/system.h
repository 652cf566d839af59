/* The machine, its clocks and libraries, and this process's user, environment and terminal. */
#ifndef WF_OS_SYSTEM_H
#define WF_OS_SYSTEM_H

#include "os/platform.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The program calls this first. It returns why the program cannot run on this system, or NULL. */
const char *wf_os_start(void);

/* What cannot be told is empty. */
typedef struct {
    const char *system; /* such as "linux" */
    char name[72], arch[72], kernel[144];
    char libc[64]; /* such as "glibc 2.36" */
} wf_machine;

wf_machine wf_os_machine(void);
/* Counts only the cores that this process may run on. */
size_t wf_os_cpu_count(void);
uint64_t wf_os_unused_memory(void);
/* Hands freed memory back to the system, which the allocator would otherwise keep. */
void wf_os_trim_memory(void);
bool wf_os_random(void *bytes, size_t size);

#define WF_SECOND ((uint64_t)1000000000)

/* Seconds on a clock that never jumps. */
double wf_now(void);
/* Nanoseconds since 1970. */
uint64_t wf_os_time(void);
/* The same by the coarser clock that dates files, so that no later change is dated before it. */
uint64_t wf_os_file_time(void);
/* A signal cuts it short. */
void wf_os_sleep(int milliseconds);

/* A library stays loaded. If it cannot be opened, the third function says why. */
void *wf_os_library_open(const char *name);
void *wf_os_library_find(void *library, const char *function);
const char *wf_os_library_error(bool *is_absent, const char *name);

/* It compares with a file's `owner`. */
unsigned wf_os_user(void);
/* A path that leads to the running program, through a link. */
const char *wf_os_own_program(void);
/* The program that starts a Python script, on a system that knows no "#!"; else NULL. */
const void *wf_os_launcher(size_t *size, bool has_console);

/* A file that reads as empty, and swallows what is written to it. */
const char *wf_os_null_device(void);
/* The file of the certificates that the system trusts, or NULL. */
const char *wf_os_ca_bundle(void);
/*
 * The folder for temporary files. What is in the lasting one is on a disk, and outlives a restart.
 */
const char *wf_os_temporary_folder(bool is_lasting);

typedef enum { WF_USER_CACHE, WF_USER_CONFIG, WF_USER_STATE, WF_USER_HOME } wf_user_folder_kind;

/* Where this user's programs keep such files: `below` is to be joined to the result, which may be
 * NULL. */
const char *wf_os_user_folder(const char **below, wf_user_folder_kind kind);
/* The folders with settings for all users, in a list such as PATH is. */
const char *wf_os_config_folders(void);

/* Each is "NAME=value", and NULL ends them. */
const char *const *wf_os_environment(void);
/* A NULL value clears the variable. */
void wf_os_set_variable(const char *name, const char *value);

bool wf_os_is_terminal(int fd);
/* Returns 0 if it cannot be told. */
size_t wf_os_terminal_columns(int fd);
/* Sends stdout to stderr, for children too. Returns what wf_os_restore_stdout needs. */
int wf_os_divert_stdout(void);
void wf_os_restore_stdout(int saved);

/* Makes UTF-8 this thread's charset, until the second function gets what the first returned. */
void *wf_os_utf8_begin(void);
void wf_os_utf8_end(void *previous);

/*
 * `text` needs room for three times `size`. Returns its length, or -1 if the charset is unknown or
 * the bytes are not valid in it.
 */
ptrdiff_t wf_os_to_utf8(char *text, const char *bytes, size_t size, const char *charset);

/* Whether a shell pattern matches the whole text. In a path, "*" stays within one name. */
bool wf_wildcard_match(const char *pattern, const char *text);
bool wf_wildcard_match_path(const char *pattern, const char *path);
/* Like strcmp, but a run of digits counts as a number. */
int wf_natural_compare(const char *a, const char *b);

#endif
