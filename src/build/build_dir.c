#include "build/build_dir.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/units.h"

#include <linux/magic.h>
#include <sys/vfs.h>

enum { WSL_1_DRIVE_MAGIC = 0x53464846 };

void wf_build_dir_inspect(wf_scope *s, const char *folder)
{
    struct statfs system;
    if (statfs(folder, &system) != 0)
        return;
    if (system.f_type == TMPFS_MAGIC)
        wf_warn(s, "%s is on tmpfs, so the build's files take memory from its compilers", folder);
    bool is_shared = system.f_type == V9FS_MAGIC || system.f_type == WSL_1_DRIVE_MAGIC;
    if (is_shared && wf_starts_with(folder, "/mnt/"))
        wf_warn(s, "%s is on a Windows drive, where a build is many times slower", folder);
}

int wf_build_dir_open(wf_scope *s, const char **claim, const char *folder, uint64_t disk)
{
    const char *parent = wf_path_parent(s, folder);
    WF_TRY(wf_folder_make(s, parent));
    WF_TRY(wf_file_lock(s, wf_format(s, "%s.lock", folder), folder));
    if (!wf_remove(folder))
        return wf_fail_errno(s, "cannot clear %s", folder);
    wf_remove_with(s, folder);
    wf_build_dir_inspect(s, parent);

    struct statfs system;
    uint64_t room =
        statfs(parent, &system) == 0 ? system.f_bavail * (uint64_t)system.f_bsize : disk;
    if (room >= disk)
        return wf_folder_temporary(s, claim, folder);
    wf_set_error(s, "not enough disk: the build needs about %s, and %s has %s free",
                 wf_size_text(s, disk), parent, wf_size_text(s, room));
    return wf_hint(s, WHEELFIT_RESOURCES, "choose another folder with --build-dir");
}

int wf_build_dir_check_claim(wf_scope *s, const char *claim)
{
    if (wf_is_folder(claim))
        return WHEELFIT_OK;
    wf_set_error(s,
                 "another build has used %s meanwhile, so this file system does not share locks "
                 "between machines",
                 wf_path_parent(s, claim));
    return wf_hint(s, WHEELFIT_FAILED,
                   "run it again, or give each its own --build-dir; finished units are kept");
}
