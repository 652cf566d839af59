/* Temporary folders. Those in TMPDIR are locked, which tells them from a killed process's. */
#include "base/file.h"
#include "base/process.h"

#include <errno.h>

#define UNIQUE "XXXXXX"

static const char *system_folder(wf_scope *s)
{
    return wf_path_absolute(s, wf_either(wf_getenv("TMPDIR"), wf_os_temporary_folder(false)));
}

/* With the machine's name, since a folder's lock may not reach the others that share TMPDIR. */
static const char *locked_prefix(wf_scope *s)
{
    return wf_format(s, "wheelfit-tmp-%s-", wf_os_machine().name);
}

static int make(wf_scope *s, const char **path, const char *parent, const char *prefix)
{
    WF_TRY(wf_folder_make(s, parent));
    char *name = wf_format(s, "%s" UNIQUE, wf_path_join(s, parent, prefix));
    if (!wf_os_make_unique_folder(name))
        return wf_fail_errno(s, "cannot make a folder in %s", parent);
    wf_remove_with(s, name);
    *path = name;
    return WHEELFIT_OK;
}

static int make_locked(wf_scope *s, const char **path, const char *parent)
{
    /* Another process's sweep may remove the folder before we have locked it, so we try again. */
    do {
        int fd;
        WF_TRY(make(s, path, parent, locked_prefix(s)));
        if (wf_file_open(s, &fd, *path, WF_OPEN_READ) == WHEELFIT_OK)
            while (!wf_os_lock(fd, true) && errno == EAGAIN)
                wf_os_sleep(1);
    } while (!wf_exists(*path));
    return WHEELFIT_OK;
}

int wf_folder_temporary(wf_scope *s, const char **path, const char *parent)
{
    return parent ? make(s, path, parent, "wheelfit-") : make_locked(s, path, system_folder(s));
}

int wf_write_private(wf_scope *s, const char **path, const char *name, const char *text)
{
    const char *folder;
    WF_TRY(wf_folder_temporary(s, &folder, NULL));
    *path = wf_path_join(s, folder, name);
    return wf_file_write_text(s, *path, text);
}

static void remove_if_abandoned(wf_scope *s, const char *path)
{
    WF_SCOPE(locked, s);
    int fd;
    if (wf_file_open(locked, &fd, path, WF_OPEN_FOLDER) == WHEELFIT_OK &&
        wf_fstat(fd).owner == wf_os_user() && wf_os_lock(fd, false))
        wf_remove(path);
}

static void sweep(wf_scope *s, const char *parent)
{
    WF_SCOPE(scratch, s);
    const char *prefix = locked_prefix(scratch);
    WF_EACH (name, wf_folder_list(scratch, parent))
        if (wf_starts_with(*name, prefix) && strlen(*name) == strlen(prefix) + strlen(UNIQUE))
            remove_if_abandoned(scratch, wf_path_join(scratch, parent, *name));
}

void wf_sweep_temporary(wf_scope *s)
{
    sweep(s, system_folder(s));
}

int wf_folder_temporary_in_home(wf_scope *s, const char **path)
{
    const char *state = wf_user_path(s, WF_USER_STATE, "wheelfit");
    if (state) {
        const char *parent = wf_path_absolute(s, state);
        sweep(s, parent);
        if (make_locked(s, path, parent) == WHEELFIT_OK)
            return WHEELFIT_OK;
    }
    /* A container's user may have no home to write to. */
    return make_locked(s, path, system_folder(s));
}
