#include "net/download.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/json.h"
#include "base/units.h"
#include "net/transfer.h"

enum { LANES = 8, BUFFER_SIZE = 256 * 1024 };
static const double NOTE_SECONDS = 0.5, PROGRESS_SECONDS = 0.1;
#define NO_END UINT64_MAX

typedef struct download download;

/* One connection, and the range that it is working on. */
typedef struct {
    download *owner;
    uint64_t next, end; /* equal while it has none */
    wf_scope *scope;
    wf_transfer *transfer; /* NULL between tries */
    bool is_answered, has_gained, is_shortcut;
    unsigned attempts; /* since it last gained anything */
    double not_before;
    char *buffer;
    size_t buffered;
} lane;

struct download {
    const wf_download_order *order;
    wf_download_result *result;
    wf_partial_file *partial;
    const wf_net *net;
    wf_pool *pool;
    lane lanes[LANES];
    size_t width;      /* how many lanes may have a range */
    double not_before; /* for any lane */
    size_t successes;  /* since the width last changed */
    bool stays_narrow;

    bool is_known, has_ranges; /* from the first answer, or from the note of an earlier run */
    wf_head head;
    const char *place; /* where redirects led; NULL until that is known, or if it expired */

    int write_error;
    bool is_too_long;
    uint64_t resumed, received;
    double started, noted, shown;
};

static const char *note_path(wf_scope *s, const char *path)
{
    return wf_format(s, "%s.json", path);
}

void wf_download_discard(wf_scope *s, const char *path)
{
    wf_remove(note_path(s, path));
    wf_remove(path);
}

/* A weak ETag promises the same meaning, not the same bytes. */
static const char *validator_of(const wf_head *head)
{
    if (*head->etag == '"')
        return head->etag;
    return *head->modified ? head->modified : NULL;
}

/* Pieces may be joined only if something would show that the file has changed between them. */
static bool may_piece(const download *d)
{
    return d->has_ranges && (validator_of(&d->head) || d->order->sha256);
}

static void save_note(wf_scope *s, download *d)
{
    WF_SCOPE(scratch, s);
    d->noted = wf_now();
    if (!may_piece(d) || !d->head.total_size)
        return;
    wf_json note = wf_json_new_document(scratch);
    wf_json_add_path(note, "etag", d->head.etag);
    wf_json_add_text(note, "modified", d->head.modified);
    wf_json_add_text(note, "sha256", d->order->sha256);
    wf_json_add_count(note, "size", d->head.total_size);
    wf_json_add_count(note, "arrived", wf_partial_file_first_missing(d->partial, 0));
    const wf_error *error = wf_error_save(scratch);
    if (wf_json_save(note, note_path(scratch, d->partial->path)) != WHEELFIT_OK)
        wf_fail_with(s, WHEELFIT_FAILED, error);
}

static void resume_from_note(wf_scope *s, download *d)
{
    const cJSON *note = d->order->is_plain ? NULL : wf_json_peek(s, note_path(s, d->partial->path));
    const char *etag = wf_json_text(note, "etag"), *modified = wf_json_text(note, "modified");
    uint64_t size = wf_json_count(note, "size"), arrived = wf_json_count(note, "arrived");
    if (!etag || !modified || !arrived || arrived > WF_MIN(size, wf_file_size(d->partial->path)) ||
        size > WF_LARGEST_DOWNLOAD || !wf_equal(wf_json_text(note, "sha256"), d->order->sha256))
        return;
    d->head.total_size = size;
    snprintf(d->head.etag, sizeof d->head.etag, "%s", etag);
    snprintf(d->head.modified, sizeof d->head.modified, "%s", modified);
    d->is_known = d->has_ranges = d->result->is_pieced = true;
    /* The last byte is asked for again, so that the server has a say. */
    d->resumed = WF_MIN(arrived, size - 1);
    wf_partial_file_mark_written(d->partial, 0, d->resumed);
    wf_partial_file_set_size(d->partial, size);
    wf_note(s, "Resuming %s at %s", d->order->label, wf_size_text(s, d->resumed));
}

static bool accept_answer(download *d, lane *l, const wf_head *head)
{
    if (d->is_known) {
        bool is_same = head->total_size == d->head.total_size &&
                       wf_equal(validator_of(head), validator_of(&d->head));
        d->result->is_pieced = true;
        d->result->must_restart |= !is_same || !head->is_part || head->first != l->next;
        return !d->result->must_restart;
    }
    /* A part of a file of unknown size is no use. */
    d->result->must_restart = head->is_part && (head->first != 0 || !head->total_size);
    d->is_too_long =
        head->total_size >
        (d->order->size ? WF_MIN(d->order->size, WF_LARGEST_DOWNLOAD) : WF_LARGEST_DOWNLOAD);
    if (d->result->must_restart || d->is_too_long)
        return false;
    d->head = *head;
    d->is_known = true;
    /* A server that was not asked for a range may still support them. */
    d->has_ranges = head->is_part || (l->end == NO_END && head->total_size);
    if (head->is_part && head->total_size > l->end && !may_piece(d))
        return !(d->result->must_restart = true);
    if (head->is_part)
        l->end = WF_MIN(l->end, head->total_size);
    else
        l->end = head->total_size ? head->total_size : NO_END;
    wf_partial_file_set_size(d->partial, head->total_size);
    return true;
}

static bool flush(lane *l)
{
    download *d = l->owner;
    if (l->buffered && !wf_partial_file_write(d->partial, l->next, l->buffer, l->buffered))
        d->write_error = errno;
    l->next += l->buffered;
    l->buffered = 0;
    return !d->write_error;
}

static bool receive(void *context, const wf_head *head, const char *bytes, size_t size)
{
    lane *l = context;
    download *d = l->owner;
    if (!l->is_answered && !(l->is_answered = accept_answer(d, l, head)))
        return false;
    uint64_t reach = l->next + l->buffered + size;
    d->is_too_long |= d->order->size && reach > d->order->size;
    d->result->must_restart |= reach > l->end;
    if (d->is_too_long || d->result->must_restart)
        return false;
    l->has_gained = true;
    d->received += size;
    for (const char *end = bytes + size; bytes < end;) {
        size_t part = WF_MIN((size_t)(end - bytes), BUFFER_SIZE - l->buffered);
        memcpy(l->buffer + l->buffered, bytes, part);
        bytes += part;
        if ((l->buffered += part) == BUFFER_SIZE && !flush(l))
            return false;
    }
    return true;
}

static bool is_taken(const download *d, uint64_t offset)
{
    for (const lane *l = d->lanes; l < d->lanes + LANES; l++)
        if (l->next <= offset && offset < l->end)
            return true;
    return false;
}

static uint64_t chunk_end(uint64_t offset)
{
    return (offset / WF_CHUNK + 1) * WF_CHUNK;
}

/* In order, so that readers can follow; but first what one is waiting for, such as the end. */
static void assign_range(download *d, lane *l)
{
    uint64_t size = d->head.total_size, wanted = d->partial->wanted_offset;
    uint64_t next = wf_partial_file_first_missing(d->partial, wanted / WF_CHUNK * WF_CHUNK);
    if (!wanted || next > wanted || is_taken(d, next))
        for (next = wf_partial_file_first_missing(d->partial, 0); next < size && is_taken(d, next);)
            next = wf_partial_file_first_missing(d->partial, chunk_end(next));
    l->next = l->end = 0;
    if (next < size) {
        l->next = next;
        l->end = WF_MIN(chunk_end(next), size);
    }
}

static void start_try(wf_scope *s, download *d, lane *l)
{
    l->scope = wf_scope_open(s);
    l->is_shortcut = d->place && !wf_equal(d->place, d->order->url);
    wf_request request = {.url = d->place ? d->place : d->order->url,
                          .etag = d->is_known ? NULL : d->order->etag,
                          .if_range = validator_of(&d->head)};
    if (l->end != NO_END)
        request.range = wf_format(l->scope, "%" PRIu64 "-%" PRIu64, l->next, l->end - 1);
    if (!l->buffer)
        l->buffer = wf_alloc(s, BUFFER_SIZE);
    l->is_answered = l->has_gained = false;
    l->transfer = wf_transfer_start(l->scope, d->pool, d->net, &request, receive, l);
}

static int give_up(wf_scope *s, const download *d, int status)
{
    uint64_t arrived = d->resumed + d->received;
    if (status != WHEELFIT_NETWORK || !arrived || !d->head.total_size)
        return status;
    return wf_reword(s, status, "%s\nThe download is truncated at %s of %s%s", wf_error_message(s),
                     wf_size_text(s, WF_MIN(arrived, d->head.total_size)),
                     wf_size_text(s, d->head.total_size),
                     may_piece(d) ? "; the next run resumes it" : "");
}

static int check_receipt(wf_scope *s, const download *d)
{
    errno = d->write_error;
    if (d->write_error)
        return wf_fail_errno(s, "cannot write %s", d->partial->path);
    if (d->is_too_long)
        return wf_fail(s, WHEELFIT_INVALID,
                       "%s is too long: it has more than the %" PRIu64 " bytes that %s",
                       d->order->url, d->order->size ? d->order->size : WF_LARGEST_DOWNLOAD,
                       d->order->size ? "its index says" : "are the limit");
    if (d->result->must_restart)
        return wf_fail(s, WHEELFIT_NETWORK,
                       "%s changed during the download, or its server cannot resume one",
                       d->order->url);
    return WHEELFIT_OK;
}

static void take_success(download *d, lane *l, const wf_response *response)
{
    d->result->is_unchanged = response->outcome == WF_UNCHANGED && d->order->etag && !d->is_known;
    if (response->outcome == WF_WHOLE && (l->end == NO_END || !d->is_known)) {
        d->is_known = d->result->is_unsized = true;
        d->head.total_size = l->end = l->next;
        wf_partial_file_set_size(d->partial, l->next);
    } else if (!l->has_gained && !d->result->is_unchanged) {
        d->result->must_restart = true;
    }
}

static size_t lanes_at_work(const download *d)
{
    size_t count = 0;
    for (const lane *l = d->lanes; l < d->lanes + LANES; l++)
        count += l->next < l->end;
    return count;
}

/* A server that turns a connection away may not want so many. The others take over its range. */
static void give_way(wf_scope *s, download *d, lane *l, double pause)
{
    l->next = l->end = l->attempts = 0;
    d->width = lanes_at_work(d);
    d->successes = 0;
    /* Trying another connection is not worth a long wait each time. */
    d->stays_narrow |= pause >= 1;
    d->not_before = WF_MAX(d->not_before, wf_now() + pause);
    wf_detail(s, "%s: a connection was turned away; connections to use: %zu", d->order->label,
              d->width);
}

static void widen(download *d)
{
    if (!d->order->is_plain && !d->stays_narrow && d->width < LANES && ++d->successes > d->width) {
        d->width++;
        d->successes = 0;
    }
}

static int end_try(wf_scope *s, download *d, lane *l)
{
    WF_SCOPE(scratch, s);
    wf_response response;
    double pause;
    flush(l);
    l->attempts = l->has_gained ? 1 : l->attempts + 1;
    int status = wf_transfer_finish(scratch, &response, &pause, l->transfer, l->attempts);
    wf_scope_close(l->scope);
    l->transfer = NULL;
    if (status == WHEELFIT_OK) {
        l->attempts = 0;
        take_success(d, l, &response);
        widen(d);
        return check_receipt(s, d);
    }
    WF_TRY(check_receipt(s, d));

    if (!l->has_gained && pause >= 0 && lanes_at_work(d) > 1) {
        give_way(s, d, l, pause);
        return WHEELFIT_OK;
    }
    /* A signed URL expires, and must not be shown in messages. */
    if (l->is_shortcut) {
        d->place = NULL;
        l->attempts--;
        pause = WF_MAX(pause, 0);
    } else if (pause < 0) {
        return give_up(s, d, status);
    } else {
        wf_detail(s, "%s; trying again", wf_error_message(s));
    }
    l->not_before = wf_now() + pause;
    d->result->must_restart = d->is_known && (!may_piece(d) || l->end == NO_END);
    return d->result->must_restart ? give_up(s, d, status) : WHEELFIT_OK;
}

static void show_progress(wf_scope *s, download *d, double now)
{
    WF_SCOPE(scratch, s);
    uint64_t done = d->resumed + d->received, total = d->head.total_size;
    double rate = (double)d->received / (now - d->started);
    d->shown = now;
    if (!d->received)
        return;
    const char *rest =
        total >= done ? wf_format(scratch, " of %s, %s/s, %s left", wf_size_text(scratch, total),
                                  wf_size_text(scratch, (uint64_t)rate),
                                  wf_duration_text(scratch, (double)(total - done) / rate))
                      : wf_format(scratch, ", %s/s", wf_size_text(scratch, (uint64_t)rate));
    wf_progress(s, done, total,
                wf_format(scratch, "%s: %s%s", d->order->label, wf_size_text(scratch, done), rest));
}

static int tend_lanes(wf_scope *s, bool *is_busy, download *d)
{
    *is_busy = false;
    for (lane *l = d->lanes; l < d->lanes + LANES; l++) {
        if (l->transfer && l->is_answered && !d->place && !l->is_shortcut)
            d->place = wf_transfer_place(s, l->transfer);
        if (l->transfer && l->transfer->has_ended)
            WF_TRY(end_try(s, d, l));
        if (d->result->is_unchanged)
            return WHEELFIT_OK;
        if (!l->transfer && l->next == l->end && lanes_at_work(d) < d->width && may_piece(d))
            assign_range(d, l);
        if (!l->transfer && l->next < l->end && wf_now() >= WF_MAX(l->not_before, d->not_before))
            start_try(s, d, l);
        *is_busy |= l->transfer || l->next < l->end;
    }
    return WHEELFIT_OK;
}

static int run(wf_scope *s, download *d)
{
    const wf_download_order *order = d->order;
    resume_from_note(s, d);
    if (!d->is_known) {
        bool is_small = order->size && order->size <= WF_CHUNK;
        d->lanes[0].end = order->is_plain || is_small ? NO_END : WF_CHUNK;
        wf_remove(note_path(s, d->partial->path));
        if (!wf_os_truncate(d->partial->fd))
            return wf_fail_errno(s, "cannot write %s", d->partial->path);
    }
    for (;;) {
        bool is_busy;
        WF_TRY(tend_lanes(s, &is_busy, d));
        if (!is_busy)
            return WHEELFIT_OK;
        wf_pool_step(d->pool, 0.01);
        WF_TRY(wf_check_cancel(s));
        double now = wf_now();
        if (now >= d->shown + PROGRESS_SECONDS)
            show_progress(s, d, now);
        if (now >= d->noted + NOTE_SECONDS)
            save_note(s, d);
    }
}

static int download_remote(wf_scope *s, wf_download_result *result, wf_partial_file *partial,
                           const wf_net *net, const wf_download_order *order)
{
    WF_SCOPE(work, s);
    download *d =
        WF_MAKE(work, download, order, result, partial, net, .width = order->is_plain ? 1 : LANES);
    WF_TRY(wf_pool_open(work, &d->pool, wf_net_settings_of(net)));
    d->started = d->shown = d->noted = wf_now();
    for (size_t i = 0; i < LANES; i++)
        d->lanes[i].owner = d;
    int status = run(work, d);
    if (status != WHEELFIT_OK) {
        flush(d->lanes);
        save_note(work, d);
    }
    result->etag = *d->head.etag ? wf_copy(s, d->head.etag) : order->etag;
    return status;
}

static int copy_local(wf_scope *s, wf_partial_file *partial, const char *path)
{
    uint64_t size = wf_file_size(path);
    if (!wf_is_file(path))
        return wf_fail(s, WHEELFIT_USAGE, "there is no file %s", path);
    if (size > WF_LARGEST_DOWNLOAD)
        return wf_fail(s, WHEELFIT_INVALID, "%s is larger than the limit of %s", path,
                       wf_size_text(s, WF_LARGEST_DOWNLOAD));
    if (!wf_os_truncate(partial->fd))
        return wf_fail_errno(s, "cannot write %s", partial->path);
    WF_TRY(wf_file_copy_into(s, partial->fd, partial->path, path));
    wf_partial_file_mark_written(partial, 0, size);
    wf_partial_file_set_size(partial, size);
    return WHEELFIT_OK;
}

int wf_download(wf_scope *s, wf_download_result *result, wf_partial_file *partial,
                const wf_net *net, const wf_download_order *order)
{
    const char *path;
    *result = (wf_download_result){0};
    int status = wf_net_locate(s, &path, net, order->url);
    if (status == WHEELFIT_OK)
        status =
            path ? copy_local(s, partial, path) : download_remote(s, result, partial, net, order);
    wf_partial_file_end(partial);
    return status;
}
