#include "net/arrival.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

enum { CHUNKS = WF_LARGEST_DOWNLOAD / WF_CHUNK };

int wf_arrival_open(wf_scope *s, wf_arrival **arrival, const char *path)
{
    wf_arrival *self = *arrival = WF_NEW(s, wf_arrival);
    self->path = path;
    self->filled = wf_alloc(s, (CHUNKS + 1) * sizeof *self->filled);
    wf_monitor_open(s, &self->monitor);
    return wf_open(s, &self->fd, path, O_RDWR | O_CREAT, 0666);
}

void wf_arrival_mark(wf_arrival *arrival, uint64_t offset, uint64_t size)
{
    wf_monitor_enter(&arrival->monitor);
    for (uint64_t chunk = offset / WF_CHUNK, end = offset + size; chunk * WF_CHUNK < end; chunk++)
        arrival->filled[chunk] = (uint32_t)WF_MIN(end - chunk * WF_CHUNK, WF_CHUNK);
    wf_monitor_leave(&arrival->monitor, true);
}

bool wf_arrival_write(wf_arrival *arrival, uint64_t offset, const char *bytes, size_t size)
{
    if (offset + size > WF_LARGEST_DOWNLOAD) {
        errno = EFBIG;
        return false;
    }
    if (lseek(arrival->fd, (off_t)offset, SEEK_SET) < 0 || !wf_write_all(arrival->fd, bytes, size))
        return false;
    wf_arrival_mark(arrival, offset, size);
    return true;
}

void wf_arrival_set_size(wf_arrival *arrival, uint64_t size)
{
    wf_monitor_enter(&arrival->monitor);
    arrival->size = size;
    wf_monitor_leave(&arrival->monitor, true);
}

void wf_arrival_end(wf_arrival *arrival)
{
    wf_monitor_enter(&arrival->monitor);
    arrival->has_ended = true;
    wf_monitor_leave(&arrival->monitor, true);
}

uint64_t wf_arrival_gap(const wf_arrival *arrival, uint64_t offset)
{
    uint64_t chunk = WF_MIN(offset / WF_CHUNK, (uint64_t)CHUNKS);
    while (arrival->filled[chunk] == WF_CHUNK)
        chunk++;
    return WF_MAX(offset, chunk * WF_CHUNK + arrival->filled[chunk]);
}

int wf_arrival_size(wf_scope *s, uint64_t *size, wf_arrival *arrival)
{
    wf_monitor_enter(&arrival->monitor);
    while (!arrival->size && !arrival->has_ended && wf_monitor_wait(s, &arrival->monitor))
        continue;
    *size = arrival->size;
    wf_monitor_leave(&arrival->monitor, false);
    return wf_check_cancel(s);
}

int wf_arrival_read(wf_scope *s, void *bytes, void *context, uint64_t offset, size_t size)
{
    wf_arrival *arrival = context;
    uint64_t gap;
    wf_monitor_enter(&arrival->monitor);
    while ((gap = wf_arrival_gap(arrival, offset)) < offset + size && !arrival->has_ended) {
        if (gap > wf_arrival_gap(arrival, 0))
            arrival->wanted = gap;
        if (!wf_monitor_wait(s, &arrival->monitor))
            break;
    }
    wf_monitor_leave(&arrival->monitor, false);
    WF_TRY(wf_check_cancel(s));
    if (gap < offset + size)
        return wf_fail(s, WHEELFIT_NETWORK, "the download stopped short");
    return pread(arrival->fd, bytes, size, (off_t)offset) == (ssize_t)size
               ? WHEELFIT_OK
               : wf_fail_errno(s, "cannot read %s", arrival->path);
}
