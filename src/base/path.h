/*
 * File names. Only wf_path_real and wf_path_find_program look at the disk. On Windows a path may
 * come with backslashes, but one that has been made absolute or real has slashes, as in C:/Users.
 */
#ifndef WF_BASE_PATH_H
#define WF_BASE_PATH_H

#include "base/text.h"
#include "os/system.h"

bool wf_path_is_absolute(const char *path);
/* Whether it is "/", or a drive or a share, and so has no parent. */
bool wf_path_is_root(const char *path);
/* Whether it is more than a bare name. */
bool wf_path_has_folder(const char *path);

/* An absolute `name` stands alone. */
const char *wf_path_join(wf_scope *s, const char *folder, const char *name);
const char *wf_path_parent(wf_scope *s, const char *path);
/* The parent of an absolute folder, or NULL at the root, which ends a walk upwards. */
const char *wf_path_above(wf_scope *s, const char *folder);
const char *wf_path_name(const char *path);

/* Makes a path absolute and folds away "." and "..". Links are not resolved. */
const char *wf_path_absolute(wf_scope *s, const char *path);

/* Returns the path with its links resolved, or NULL if it does not exist. */
const char *wf_path_real(wf_scope *s, const char *path);

/* Spells an absolute path so that Windows lets any program go more than 260 characters below it. */
const char *wf_path_unlimited(wf_scope *s, const char *path);

/* These two take absolute, folded paths. A folder is not inside itself. */
bool wf_path_is_inside(const char *path, const char *folder);
const char *wf_path_relative(wf_scope *s, const char *path, const char *folder);

/* Whether a name from an archive stays below the folder it is joined to, in its only spelling. */
bool wf_path_is_confined(const char *name);
/* Says why Windows could not give a file this name from an archive, or returns NULL if it could. */
const char *wf_path_fault_on_windows(const char *name);

/* Where this user keeps a cache, settings or state of that name; NULL for a user with no home. */
const char *wf_user_path(wf_scope *s, wf_user_folder_kind kind, const char *name);

/* Finds a program as a shell would, and returns its absolute path or NULL. */
const char *wf_path_find_program(wf_scope *s, const char *name);

bool wf_is_gpu_source(const char *path);
/* Whether the path is that of a source or a header in C, C++, CUDA or HIP. */
bool wf_is_native_source(const char *path);
/* Whether such a folder is hidden, or has a project's tests, docs or other people's code. */
bool wf_is_side_folder(wf_scope *s, const char *name);

#endif
