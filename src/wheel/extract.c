/* Unpacking a source archive, which may be a hostile one. */
#include "base/file.h"
#include "base/units.h"
#include "wheel/stream.h"

typedef struct {
    const char *folder;
    wf_stream *stream;
    uint64_t room; /* how many more bytes it may unpack to */
} extraction;

/* As under tar, a leading slash counts for nothing. */
static int locate(wf_scope *s, const char **path, const extraction *self, const char *name)
{
    wf_strings parts = wf_split(s, name, WF_PATH_SEPARATORS);
    if (wf_strings_have(&parts, ".."))
        return wf_fail(s, WHEELFIT_INVALID, "`%s` leads out of the archive", name);
    WF_KEEP_IF(part, parts, !wf_equal(*part, "."));
    const char *inner = wf_join(s, &parts, "/");
    const char *fault = WF_ON_WINDOWS ? wf_path_fault_on_windows(inner) : NULL;
    if (fault)
        return wf_fail(s, WHEELFIT_INVALID, "`%s` cannot be a file on Windows: %s", name, fault);
    *path = wf_path_absolute(s, wf_path_join(s, self->folder, inner));
    return WHEELFIT_OK;
}

static int write_file(wf_scope *s, extraction *self, const char *path, const wf_tar_member *member)
{
    int fd;
    wf_bytes block;
    wf_os_remove_file(path);
    WF_TRY(wf_file_create(s, &fd, path, member->executable ? 0777 : 0666));
    do {
        WF_TRY(wf_stream_read(s, &block, self->stream));
        if (block.size > self->room)
            return wf_fail(s, WHEELFIT_INVALID, "it unpacks to over a thousand times its size");
        self->room -= block.size;
        if (!wf_write_all(fd, block.data, block.size) || (!block.size && !wf_flush(fd)))
            return wf_fail_errno(s, "cannot write %s", path);
    } while (block.size);
    wf_os_touch(path, member->modified);
    return WHEELFIT_OK;
}

static int place(wf_scope *s, extraction *self, const char *path, const wf_tar_member *member)
{
    WF_SCOPE(scratch, s);
    const char *original;
    if (member->kind == WF_TAR_FILE)
        return write_file(scratch, self, path, member);
    if (member->kind == WF_TAR_FOLDER)
        return wf_folder_make(scratch, path);
    if (member->kind != WF_TAR_HARD_LINK)
        return wf_folder_make(scratch, wf_path_parent(scratch, path));
    WF_TRY(locate(scratch, &original, self, member->target));
    return wf_file_copy(scratch, path, original);
}

static int extract(wf_scope *s, const char *folder, const char *archive)
{
    /* Deflate packs at most 1032 to 1. A zip gets further only with members that overlap. */
    extraction self = {folder, .room = 1100 * wf_file_size(archive) + 64 * WF_MIB};
    WF_LIST(wf_tar_member) links = {0};
    WF_TRY(wf_stream_open_source(s, &self.stream, archive));
    for (wf_tar_member member;;) {
        WF_TRY(wf_stream_next(s, &member, self.stream));
        if (!member.name)
            break;
        WF_TRY(locate(s, &member.name, &self, member.name));
        WF_TRY(place(s, &self, member.name, &member));
        if (member.kind == WF_TAR_SYMLINK)
            WF_PUSH(s, &links, member);
    }
    /* Links come after all files and folders, so that nothing is ever written through one. */
    WF_EACH (link, links) {
        wf_os_remove_file(link->name);
        /* Where there are no links nothing is compiled, and a source is only read. */
        if (WF_MAKES_SYMLINKS && !wf_os_symlink(link->name, link->target))
            return wf_fail_errno(s, "cannot make the link %s", link->name);
    }
    return WHEELFIT_OK;
}

int wf_extract(wf_scope *s, const char *folder, const char *archive)
{
    WF_SCOPE(scratch, s);
    int status = extract(scratch, folder, archive);
    WF_TRY(wf_check_cancel(s));
    /* The folder was empty, so a name that cannot be made is the archive's fault. */
    return status == WHEELFIT_FAILED ? WHEELFIT_INVALID : status;
}
