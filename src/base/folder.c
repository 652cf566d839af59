#include "base/folder.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

int wf_folder_make(wf_scope *s, const char *path)
{
    if (wf_is_folder(path))
        return WHEELFIT_OK;
    const char *parent = wf_path_parent(s, path);
    if (!wf_equal(parent, path))
        WF_TRY(wf_folder_make(s, parent));
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && wf_is_folder(path)))
        return wf_fail_errno(s, "cannot make the folder %s", path);
    return WHEELFIT_OK;
}

int wf_folder_temporary(wf_scope *s, const char **path, const char *parent)
{
    if (!parent)
        parent = wf_getenv("TMPDIR") ? wf_path_absolute(s, wf_getenv("TMPDIR")) : "/tmp";
    WF_TRY(wf_folder_make(s, parent));
    char *name = wf_format(s, "%s/wheelfit-XXXXXX", parent);
    if (!mkdtemp(name))
        return wf_fail_errno(s, "cannot make a folder in %s", parent);
    wf_remove_with(s, name);
    *path = name;
    return WHEELFIT_OK;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

wf_strings wf_folder_list(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_strings names = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return names;
    wf_defer(scratch, close_folder, folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!wf_equal(entry->d_name, ".") && !wf_equal(entry->d_name, ".."))
            WF_PUSH(s, &names, wf_copy(s, entry->d_name));
    WF_SORT(names, wf_by_string);
    return names;
}

static void free_glob(void *matches)
{
    globfree(matches);
}

wf_strings wf_glob(wf_scope *s, const char *pattern)
{
    wf_strings paths = {0};
    glob_t *matches = WF_NEW(s, glob_t);
    wf_defer(s, free_glob, matches);
    if (glob(pattern, 0, NULL, matches) == 0)
        for (size_t i = 0; i < matches->gl_pathc; i++)
            WF_PUSH(s, &paths, matches->gl_pathv[i]);
    return paths;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

bool wf_remove(const char *path)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return !wf_exists(path);
}

static void remove_path(void *path)
{
    wf_remove(path);
}

void wf_remove_with(wf_scope *s, const char *path)
{
    wf_defer(s, remove_path, wf_copy(s, path));
}
