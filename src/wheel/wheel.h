/* A wheel, checked and unpacked into a folder; and RECORD, the CSV list of its files. */
#ifndef WF_WHEEL_WHEEL_H
#define WF_WHEEL_WHEEL_H

#include "fit/needs.h"
#include "wheel/zip.h"

typedef struct {
    const char *path;
    const char *hash; /* "sha256=...", or empty */
    const char *size; /* decimal, or empty */
} wf_record_row;

typedef WF_LIST(wf_record_row) wf_record;

/* Parses a RECORD, and sorts its rows by path. */
int wf_record_parse(wf_scope *s, wf_record *record, const char *text);
const char *wf_record_text(wf_scope *s, const wf_record *record);

/* Whether the file at the row's path has its hash. True if it has none to go by. */
bool wf_record_row_holds(wf_scope *s, const wf_record_row *row);

/* The row for a file that we wrote ourselves. */
wf_record_row wf_record_row_for(wf_scope *s, const char *path, wf_bytes content);

typedef struct {
    const char *path; /* in the archive */
    const char *hash; /* as RECORD spells it */
    uint64_t size;
    bool executable; /* known once the wheel is in the cache */
} wf_wheel_file;

typedef struct {
    const char *sha256; /* of the archive */
    const char *folder;
    const char *dist_info;        /* its name */
    WF_LIST(wf_wheel_file) files; /* all but RECORD and its signatures */
} wf_wheel;

/* The name of the one .dist-info folder. */
int wf_wheel_find_dist_info(wf_scope *s, const char **dist_info, const wf_zip *zip);
/* Reads one of the files in that folder. */
int wf_wheel_read_info(wf_scope *s, const char **text, const wf_zip *zip, const char *name);

/* Checks names, sizes and CRCs against RECORD, and its hashes too if `rehash`. */
int wf_wheel_unpack(wf_scope *s, wf_wheel *wheel, const wf_zip *zip, const char *folder,
                    bool rehash);

/* A file of the .dist-info folder, or NULL. */
const char *wf_wheel_info(wf_scope *s, const wf_wheel *wheel, const char *name);

/* Fails unless it is the project and version that its file name claims. */
int wf_wheel_check_identity(wf_scope *s, const wf_wheel *wheel, const wf_filename *claimed);

/* What a wheel that wheelfit compiled says of its build, in its .dist-info. */

#define WF_BUILD_RECORD "wheelfit-build.json"

typedef struct {
    bool exists;
    wf_needs needs;
    wf_strings gpus, without;
    wf_strings kernels;  /* all that its source has, if it was trimmed by its units' names */
    wf_strings repairs;  /* the names of their rules */
    const char *variant; /* or NULL */
    uint64_t gpu_units;  /* 0 too if it is not known */
    bool is_native;      /* for the CPU that compiled it */
} wf_build_record;

void wf_build_record_write(wf_json document, const wf_build_record *record);

/* `text` is NULL for a wheel from elsewhere. */
int wf_build_record_parse(wf_scope *s, wf_build_record *record, const char *text);

#endif
