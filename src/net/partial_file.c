#include "net/partial_file.h"

#include <errno.h>

#include "base/file.h"

enum { CHUNKS = WF_LARGEST_DOWNLOAD / WF_CHUNK };

int wf_partial_file_open(wf_scope *s, wf_partial_file **partial, const char *path)
{
    wf_partial_file *self = *partial = WF_MAKE(s, wf_partial_file, .path = path);
    self->filled = wf_alloc(s, (CHUNKS + 1) * sizeof *self->filled);
    wf_monitor_open(s, &self->monitor);
    return wf_file_open(s, &self->fd, path, WF_OPEN_KEEP);
}

void wf_partial_file_mark_written(wf_partial_file *partial, uint64_t offset, uint64_t size)
{
    wf_monitor_enter(&partial->monitor);
    for (uint64_t chunk = offset / WF_CHUNK, end = offset + size; chunk * WF_CHUNK < end; chunk++)
        partial->filled[chunk] = (uint32_t)WF_MIN(end - chunk * WF_CHUNK, WF_CHUNK);
    wf_monitor_leave(&partial->monitor, true);
}

bool wf_partial_file_write(wf_partial_file *partial, uint64_t offset, const char *bytes,
                           size_t size)
{
    if (offset + size > WF_LARGEST_DOWNLOAD) {
        errno = EFBIG;
        return false;
    }
    if (!wf_os_write_at(partial->fd, bytes, size, offset))
        return false;
    wf_partial_file_mark_written(partial, offset, size);
    return true;
}

void wf_partial_file_set_size(wf_partial_file *partial, uint64_t size)
{
    wf_monitor_enter(&partial->monitor);
    partial->size = size;
    wf_monitor_leave(&partial->monitor, true);
}

void wf_partial_file_end(wf_partial_file *partial)
{
    wf_monitor_enter(&partial->monitor);
    partial->has_ended = true;
    wf_monitor_leave(&partial->monitor, true);
}

uint64_t wf_partial_file_first_missing(const wf_partial_file *partial, uint64_t offset)
{
    uint64_t chunk = WF_MIN(offset / WF_CHUNK, (uint64_t)CHUNKS);
    while (partial->filled[chunk] == WF_CHUNK)
        chunk++;
    return WF_MAX(offset, chunk * WF_CHUNK + partial->filled[chunk]);
}

int wf_partial_file_size(wf_scope *s, uint64_t *size, wf_partial_file *partial)
{
    wf_monitor_enter(&partial->monitor);
    while (!partial->size && !partial->has_ended && wf_monitor_wait(s, &partial->monitor))
        continue;
    *size = partial->size;
    wf_monitor_leave(&partial->monitor, false);
    return wf_check_cancel(s);
}

int wf_partial_file_read(wf_scope *s, void *bytes, void *context, uint64_t offset, size_t size)
{
    wf_partial_file *partial = context;
    uint64_t missing;
    wf_monitor_enter(&partial->monitor);
    while ((missing = wf_partial_file_first_missing(partial, offset)) < offset + size &&
           !partial->has_ended) {
        if (missing > wf_partial_file_first_missing(partial, 0))
            partial->wanted_offset = missing;
        if (!wf_monitor_wait(s, &partial->monitor))
            break;
    }
    wf_monitor_leave(&partial->monitor, false);
    WF_TRY(wf_check_cancel(s));
    if (missing < offset + size)
        return wf_fail(s, WHEELFIT_NETWORK, "the download stopped short");
    return wf_os_read_at(partial->fd, bytes, size, offset)
               ? WHEELFIT_OK
               : wf_fail_errno(s, "cannot read %s", partial->path);
}
