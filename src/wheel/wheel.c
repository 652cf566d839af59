#include "wheel/wheel.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/thread.h"
#include "base/units.h"

#include <inttypes.h>

/* Writing a zip's members to files, on several threads. */

typedef struct {
    const wf_zip_member *member;
    const char *hash; /* to check, as RECORD spells it; or NULL */
} unpack_task;

typedef WF_LIST(unpack_task) unpack_tasks;

enum { BLOCKS = 8, BLOCK_SIZE = 512 * 1024, WRITE_BEHIND = 16 /* blocks */ };

/* Writes a large file from a second thread, so that the one that inflates it never waits. */
typedef struct {
    int fd;
    const char *path;
    wf_hash *hash;
    wf_threads writer;
    char *blocks;
    size_t sizes[BLOCKS], pending; /* the second is in the block being filled */

    wf_monitor monitor;
    uint64_t filled, written; /* blocks */
    bool is_finished, has_failed;
} file_spool;

static int write_blocks(wf_scope *s, void *context)
{
    file_spool *spool = context;
    for (;;) {
        wf_monitor_enter(&spool->monitor);
        while (spool->written == spool->filled && !spool->is_finished &&
               wf_monitor_wait(s, &spool->monitor))
            continue;
        bool is_empty = spool->written == spool->filled;
        wf_monitor_leave(&spool->monitor, false);
        if (is_empty)
            return wf_check_cancel(s);

        size_t place = spool->written % BLOCKS;
        const char *block = spool->blocks + place * BLOCK_SIZE;
        if (spool->hash)
            wf_hash_add(spool->hash, block, spool->sizes[place]);
        int status = wf_write_all(spool->fd, block, spool->sizes[place])
                         ? WHEELFIT_OK
                         : wf_fail_errno(s, "cannot write %s", spool->path);
        /*
         * This starts writing to the disk, and lets go of the pages that are there already. So
         * little is left for the sync, and the same few pages are used again: on a virtual machine,
         * the first touch of a page costs more than inflating what goes into it.
         */
        if (spool->written % WRITE_BEHIND == WRITE_BEHIND - 1)
            wf_os_drop_cached(spool->fd);
        wf_monitor_enter(&spool->monitor);
        spool->written++;
        spool->has_failed = status != WHEELFIT_OK;
        wf_monitor_leave(&spool->monitor, true);
        WF_TRY(status);
    }
}

/* `hash`, which may be NULL, is fed from that thread too. `path` is for messages. */
static int spool_open(wf_scope *s, file_spool **spool, int fd, const char *path, wf_hash *hash)
{
    file_spool *self = *spool = WF_MAKE(s, file_spool, .fd = fd, .path = path, .hash = hash,
                                        .blocks = wf_alloc(s, (size_t)BLOCKS * BLOCK_SIZE));
    wf_monitor_open(s, &self->monitor);
    return wf_thread_start(s, &self->writer, write_blocks, self);
}

static int hand_over(wf_scope *s, file_spool *spool, bool is_last)
{
    spool->sizes[spool->filled % BLOCKS] = spool->pending;
    spool->pending = 0;
    wf_monitor_enter(&spool->monitor);
    spool->filled++;
    spool->is_finished = is_last;
    wf_monitor_wake(&spool->monitor);
    while (spool->filled - spool->written == BLOCKS && !spool->has_failed &&
           wf_monitor_wait(s, &spool->monitor))
        continue;
    bool has_failed = spool->has_failed;
    wf_monitor_leave(&spool->monitor, false);
    return has_failed || is_last ? wf_threads_wait(s, &spool->writer) : wf_check_cancel(s);
}

static int spool_write(wf_scope *s, file_spool *spool, const void *bytes, size_t size)
{
    for (const char *at = bytes, *end = at + size; at < end;) {
        size_t part = WF_MIN((size_t)(end - at), BLOCK_SIZE - spool->pending);
        memcpy(spool->blocks + spool->filled % BLOCKS * BLOCK_SIZE + spool->pending, at, part);
        at += part;
        if ((spool->pending += part) == BLOCK_SIZE)
            WF_TRY(hand_over(s, spool, false));
    }
    return WHEELFIT_OK;
}

/* Neighbours share a folder, which the kernel locks for each new file; so each takes a run. */
enum { MOST_WORKERS = 4, RUN_FILES = 64 };
#define LARGE_FILE (16 * WF_MIB)

typedef struct {
    const wf_zip *zip;
    const char *folder;
    unpack_tasks tasks;
    WF_LIST(size_t) runs; /* where each starts, and where the last ends */
} unpacking;

typedef struct {
    const char *path;
    int fd;
    wf_hash *hash;
    file_spool *spool; /* for a large file */
} output;

static int write_output(wf_scope *s, void *context, const void *bytes, size_t size)
{
    const output *out = context;
    if (out->spool)
        return spool_write(s, out->spool, bytes, size);
    if (out->hash)
        wf_hash_add(out->hash, bytes, size);
    return wf_write_all(out->fd, bytes, size) ? WHEELFIT_OK
                                              : wf_fail_errno(s, "cannot write %s", out->path);
}

static int unpack_member(wf_scope *parent, const unpacking *job, const unpack_task *task)
{
    WF_SCOPE(s, parent);
    const wf_zip_member *member = task->member;
    output out = {.path = wf_path_join(s, job->folder, member->name)};
    if (task->hash)
        out.hash = wf_hash_start(s, wf_copy_until(s, task->hash, "="));
    WF_TRY(wf_file_create(s, &out.fd, out.path, member->executable ? 0777 : 0666));
    if (member->size >= LARGE_FILE)
        WF_TRY(spool_open(s, &out.spool, out.fd, out.path, out.hash));
    WF_TRY(wf_zip_extract(s, job->zip, member, write_output, &out));
    if (out.spool)
        WF_TRY(hand_over(s, out.spool, true));
    /* A large file's parts reach the disk in any order, so after a power cut its size may lie. */
    if ((out.spool && !wf_os_sync(out.fd, false)) || !wf_flush(out.fd))
        return wf_fail_errno(s, "cannot write %s", out.path);
    if (out.hash &&
        !wf_equal(wf_hash_base64(s, out.hash), wf_copy_until(s, wf_after(task->hash, "="), "=")))
        return wf_fail(s, WHEELFIT_INVALID, "`%s` does not have the hash that RECORD gives",
                       member->name);
    return WHEELFIT_OK;
}

static int unpack_run(wf_scope *s, void *context, size_t run)
{
    const unpacking *job = context;
    for (size_t i = job->runs.items[run]; i < job->runs.items[run + 1]; i++)
        WF_TRY(unpack_member(s, job, &job->tasks.items[i]));
    return WHEELFIT_OK;
}

static int check_room(wf_scope *s, const unpack_tasks *tasks, const char *folder)
{
    uint64_t needed = 0;
    WF_EACH (task, *tasks)
        needed += task->member->size;
    WF_TRY(wf_folder_make(s, folder));
    uint64_t room = wf_os_disk(folder).free;
    if (needed <= room)
        return WHEELFIT_OK;
    wf_set_error(s, "not enough disk: it unpacks to %s, and the cache has %s free",
                 wf_size_text(s, needed), wf_size_text(s, room));
    return wf_hint(s, WHEELFIT_RESOURCES,
                   "run `wheelfit cache prune`, or choose another cache with --cache-dir");
}

/* Sorts members into the order in which they are downloaded. */
static int by_offset(const void *a, const void *b)
{
    return WF_ORDER(((const unpack_task *)a)->member->offset,
                    ((const unpack_task *)b)->member->offset);
}

/* Reorders the tasks. */
static int unpack_members(wf_scope *s, const wf_zip *zip, unpack_tasks tasks, const char *folder)
{
    unpacking job = {zip, folder, .tasks = tasks};
    uint64_t size = 0;
    WF_TRY(check_room(s, &tasks, folder));
    WF_SORT(tasks, by_offset);
    WF_PUSH(s, &job.runs, 0);
    for (size_t i = 1; i <= tasks.count; i++) {
        size += tasks.items[i - 1].member->size;
        if (i == tasks.count || size >= LARGE_FILE ||
            i - job.runs.items[job.runs.count - 1] == RUN_FILES) {
            WF_PUSH(s, &job.runs, i);
            size = 0;
        }
    }
    size_t workers = WF_MIN(wf_os_cpu_count(), (size_t)MOST_WORKERS);
    return wf_work_side_by_side(s, workers, job.runs.count - 1, unpack_run, &job);
}

static const char *skip_field(wf_scope *s, const char **cursor)
{
    if (!wf_skip(cursor, "\"")) {
        const char *field = wf_copy_until(s, *cursor, ",\r\n");
        *cursor += strlen(field);
        return field;
    }
    wf_buffer field = {0};
    for (const char *quote; (quote = strchr(*cursor, '"'));) {
        bool doubled = quote[1] == '"';
        wf_append_bytes(s, &field, *cursor, (size_t)(quote - *cursor) + doubled);
        *cursor = quote + 1 + doubled;
        if (!doubled)
            return field.data;
    }
    return NULL;
}

int wf_record_parse(wf_scope *s, wf_record *record, const char *text)
{
    *record = (wf_record){0};
    while (*(text += strspn(text, "\r\n"))) {
        wf_record_row row = {.path = skip_field(s, &text)};
        row.hash = wf_skip(&text, ",") ? skip_field(s, &text) : "";
        row.size = wf_skip(&text, ",") ? skip_field(s, &text) : "";
        if (!row.path || !*row.path || !row.hash || !row.size ||
            (*text && !wf_is_one_of(*text, "\r\n")))
            return wf_fail(s, WHEELFIT_INVALID, "row %zu of RECORD is malformed",
                           record->count + 1);
        WF_PUSH(s, record, row);
    }
    WF_SORT(*record, wf_by_string);
    return WHEELFIT_OK;
}

const char *wf_record_text(wf_scope *s, const wf_record *record)
{
    wf_buffer text = {0};
    WF_EACH (row, *record) {
        const char *path = row->path;
        if (strpbrk(path, ",\"\r\n"))
            path = wf_format(s, "\"%s\"", wf_replace(s, path, "\"", "\"\""));
        wf_appendf(s, &text, "%s,%s,%s\n", path, row->hash, row->size);
    }
    return wf_buffer_text(&text);
}

bool wf_record_row_holds(wf_scope *s, const wf_record_row *row)
{
    WF_SCOPE(scratch, s);
    wf_hash *hash = wf_hash_start(scratch, wf_copy_until(scratch, row->hash, "="));
    return !hash || wf_ends_with(row->path, ".pyc") ||
           (wf_hash_add_file(scratch, hash, row->path) == WHEELFIT_OK &&
            wf_equal(wf_hash_base64(scratch, hash), wf_after(row->hash, "=")));
}

wf_record_row wf_record_row_for(wf_scope *s, const char *path, wf_bytes content)
{
    wf_hash *hash = wf_sha256_start(s);
    wf_hash_add(hash, content.data, content.size);
    return (wf_record_row){path, wf_format(s, "sha256=%s", wf_hash_base64(s, hash)),
                           wf_format(s, "%zu", content.size)};
}

int wf_wheel_find_dist_info(wf_scope *s, const char **dist_info, const wf_zip *zip)
{
    *dist_info = NULL;
    WF_EACH (member, zip->members) {
        if (!strstr(member->name, ".dist-info"))
            continue;
        const char *top = wf_copy_until(s, member->name, "/");
        if (!wf_ends_with(top, ".dist-info"))
            continue;
        if (*dist_info && !wf_equal(*dist_info, top))
            return wf_fail(s, WHEELFIT_INVALID, "it has both %s and %s", *dist_info, top);
        *dist_info = top;
    }
    return *dist_info ? WHEELFIT_OK : wf_fail(s, WHEELFIT_INVALID, "it has no .dist-info folder");
}

int wf_wheel_read_info(wf_scope *s, const char **text, const wf_zip *zip, const char *name)
{
    const char *dist_info;
    WF_TRY(wf_wheel_find_dist_info(s, &dist_info, zip));
    return wf_zip_read_text(s, text, zip, wf_path_join(s, dist_info, name));
}

static bool is_listed_in_record(const char *name, const char *record_name)
{
    return !wf_ends_with(name, "/") &&
           !(wf_skip(&name, record_name) && WF_IS_AMONG(name, "", ".jws", ".p7s"));
}

static int check_row(wf_scope *s, const wf_record_row *row, const wf_zip_member *member)
{
    if (!row)
        return wf_fail(s, WHEELFIT_INVALID, "`%s` is not listed in RECORD", member->name);
    const char *text = row->size, *digest = row->hash;
    uint64_t size;
    if (*text && (!wf_skip_number(&text, &size) || *text || size != member->size))
        return wf_fail(s, WHEELFIT_INVALID, "`%s` has %" PRIu64 " bytes, and RECORD says %s",
                       member->name, member->size, row->size);
    bool is_strong =
        wf_skip(&digest, "sha256=") || wf_skip(&digest, "sha384=") || wf_skip(&digest, "sha512=");
    if (!is_strong || !wf_made_of(digest, WF_LETTERS WF_DIGITS "-_="))
        return wf_fail(s, WHEELFIT_INVALID, "RECORD has no usable hash for `%s`", member->name);
    return WHEELFIT_OK;
}

/* An oversized file is refused here, since wf_wheel_info would take it for absent. */
static int check_info_sizes(wf_scope *s, const wf_wheel *wheel)
{
    WF_EACH (file, wheel->files)
        if (file->size > WF_PEEK_LIMIT && wf_path_is_inside(file->path, wheel->dist_info) &&
            WF_IS_AMONG(wf_after(file->path, "/"), "METADATA", "WHEEL", "entry_points.txt",
                        WF_BUILD_RECORD))
            return wf_fail(s, WHEELFIT_INVALID, "`%s` is larger than the limit of %s", file->path,
                           wf_size_text(s, WF_PEEK_LIMIT));
    return WHEELFIT_OK;
}

static int check_wheel_version(wf_scope *s, const wf_wheel *wheel)
{
    const char *text = wf_metadata_get(s, wf_wheel_info(s, wheel, "WHEEL"), "Wheel-Version");
    const wf_version *version = wf_version_parse(s, text);
    if (!version)
        return wf_fail(s, WHEELFIT_INVALID, "it has no WHEEL file with a Wheel-Version");
    if (wf_version_part(version, 0) > 1)
        return wf_fail(s, WHEELFIT_INVALID, "it has Wheel-Version %s, and wheelfit reads 1.x",
                       text);
    return WHEELFIT_OK;
}

int wf_wheel_unpack(wf_scope *s, wf_wheel *wheel, const wf_zip *zip, const char *folder,
                    bool rehash)
{
    wf_record record;
    unpack_tasks tasks = {0};
    const char *text;
    *wheel = (wf_wheel){.folder = folder};
    WF_TRY(wf_wheel_find_dist_info(s, &wheel->dist_info, zip));
    const char *record_name = wf_path_join(s, wheel->dist_info, "RECORD");
    WF_TRY(wf_zip_read_text(s, &text, zip, record_name));
    WF_TRY(wf_record_parse(s, &record, text));

    WF_EACH (row, record)
        if (is_listed_in_record(row->path, record_name) && !wf_zip_find(zip, row->path))
            return wf_fail(s, WHEELFIT_INVALID, "RECORD lists `%s`, which is not there", row->path);
    WF_EACH (member, zip->members) {
        if (!is_listed_in_record(member->name, record_name))
            continue;
        const wf_record_row *row = WF_FIND(record, &member->name, wf_by_string);
        WF_TRY(check_row(s, row, member));
        WF_PUSH(s, &tasks, (unpack_task){member, rehash ? row->hash : NULL});
        WF_PUSH(s, &wheel->files, (wf_wheel_file){member->name, row->hash, .size = member->size});
    }
    WF_TRY(check_info_sizes(s, wheel));
    WF_TRY(unpack_members(s, zip, tasks, folder));
    return check_wheel_version(s, wheel);
}

const char *wf_wheel_info(wf_scope *s, const wf_wheel *wheel, const char *name)
{
    return wf_file_peek(s, wf_format(s, "%s/%s/%s", wheel->folder, wheel->dist_info, name));
}

int wf_wheel_check_identity(wf_scope *s, const wf_wheel *wheel, const wf_filename *claimed)
{
    WF_TRY(check_info_sizes(s, wheel));
    const char *metadata = wf_wheel_info(s, wheel, "METADATA");
    const char *name = wf_metadata_get(s, metadata, "Name");
    const wf_version *version = wf_version_parse(s, wf_metadata_get(s, metadata, "Version"));
    if (!name || !version)
        return wf_fail(s, WHEELFIT_INVALID, "it has no METADATA with a name and a version");

    /* Publishers add a local version to the file name after the build, so that may differ. */
    const char *folder_name = wf_name_normalize(s, wf_copy_until(s, wheel->dist_info, "-"));
    if (!wf_equal(wf_name_normalize(s, name), claimed->name) ||
        !wf_equal(folder_name, claimed->name) ||
        wf_version_compare_public(version, claimed->version) != 0)
        return wf_fail(s, WHEELFIT_INVALID, "it is named %s %s, but holds %s %s in %s",
                       claimed->name, claimed->version->text, name, version->text,
                       wheel->dist_info);
    return WHEELFIT_OK;
}

void wf_build_record_write(wf_json document, const wf_build_record *record)
{
    wf_needs_write(wf_json_add_object(document, "needs"), &record->needs);
    wf_json_add_texts(document, "gpus", &record->gpus);
    wf_json_add_texts(document, "without", &record->without);
    wf_json_add_known(document, "variant", record->variant);
    if (record->kernels.count)
        wf_json_add_texts(document, "kernels", &record->kernels);
    if (record->repairs.count)
        wf_json_add_texts(document, "repairs", &record->repairs);
    if (record->gpu_units)
        wf_json_add_count(document, "gpu_units", record->gpu_units);
    if (record->is_native)
        wf_json_add_bool(document, "native", true);
}

static int parse(wf_scope *s, wf_build_record *record, const char *text)
{
    const cJSON *document, *needs;
    WF_TRY(wf_json_parse_document(s, &document, wf_bytes_of(text)));
    WF_TRY(wf_json_read_object(s, &needs, document, "needs"));
    WF_TRY(wf_needs_read(s, &record->needs, needs));
    WF_TRY(wf_json_read_texts(s, &record->gpus, document, "gpus"));
    WF_TRY(wf_json_read_bool(s, &record->is_native, document, "native"));
    WF_TRY(wf_json_read_texts(s, &record->without, document, "without"));
    WF_TRY(wf_json_read_texts(s, &record->kernels, document, "kernels"));
    WF_TRY(wf_json_read_texts(s, &record->repairs, document, "repairs"));
    WF_TRY(wf_json_read_count(s, &record->gpu_units, document, "gpu_units"));
    return wf_json_read_text(s, &record->variant, document, "variant");
}

int wf_build_record_parse(wf_scope *s, wf_build_record *record, const char *text)
{
    *record = (wf_build_record){.exists = text};
    if (text && parse(s, record, text) != WHEELFIT_OK)
        return wf_about(s, WF_BUILD_RECORD, WHEELFIT_INVALID);
    return WHEELFIT_OK;
}
