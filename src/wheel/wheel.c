#include "wheel/wheel.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "pep/metadata.h"
#include "pep/name.h"
#include "wheel/unpack.h"

#include <inttypes.h>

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

static bool is_listed_in_record(const char *name, const char *record_name)
{
    if (wf_ends_with(name, "/"))
        return false;
    return !wf_skip(&name, record_name) ||
           (*name && !wf_equal(name, ".jws") && !wf_equal(name, ".p7s"));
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
    wf_unpack_tasks tasks = {0};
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
        WF_PUSH(s, &tasks, (wf_unpack_task){member, rehash ? row->hash : NULL});
        WF_PUSH(s, &wheel->files, (wf_wheel_file){member->name, row->hash, member->size});
    }
    WF_TRY(wf_unpack_members(s, zip, tasks, folder));
    return check_wheel_version(s, wheel);
}

const char *wf_wheel_info(wf_scope *s, const wf_wheel *wheel, const char *name)
{
    return wf_file_peek(s, wf_format(s, "%s/%s/%s", wheel->folder, wheel->dist_info, name));
}

int wf_wheel_check_identity(wf_scope *s, const wf_wheel *wheel, const wf_filename *claimed)
{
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
