#include "wheel/wheel.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "pep/metadata.h"
#include "pep/name.h"
#include "wheel/record.h"

#include <inttypes.h>

int wf_wheel_find_dist_info(wf_scope *s, const char **dist_info, const wf_zip *zip)
{
    *dist_info = NULL;
    WF_EACH (member, zip->members) {
        const char *top = wf_copy_until(s, member->name, "/");
        if (!wf_ends_with(top, ".dist-info"))
            continue;
        if (*dist_info && !wf_equal(*dist_info, top))
            return wf_fail(s, WHEELFIT_INVALID, "it has both %s and %s", *dist_info, top);
        *dist_info = top;
    }
    return *dist_info ? WHEELFIT_OK : wf_fail(s, WHEELFIT_INVALID, "it has no .dist-info folder");
}

struct output {
    const char *path;
    int fd;
    wf_hash *hash;
};

static int write_output(wf_scope *s, void *context, const void *bytes, size_t size)
{
    const struct output *output = context;
    if (output->hash)
        wf_hash_add(output->hash, bytes, size);
    if (!wf_write_all(output->fd, bytes, size))
        return wf_fail_errno(s, "cannot write %s", output->path);
    return WHEELFIT_OK;
}

static int unpack_member(wf_scope *s, const wf_zip *zip, const wf_zip_member *member,
                         const wf_record_row *row, const char *folder, bool rehash)
{
    WF_SCOPE(scratch, s);
    if (*row->size && !wf_equal(row->size, wf_format(scratch, "%" PRIu64, member->size)))
        return wf_fail(s, WHEELFIT_INVALID, "`%s` has %" PRIu64 " bytes, and RECORD says %s",
                       member->name, member->size, row->size);
    const char *expected = wf_after(row->hash, "=");
    wf_hash *hash = wf_hash_start(scratch, wf_copy_until(scratch, row->hash, "="));
    if (!expected || !hash || !wf_made_of(expected, WF_LETTERS WF_DIGITS "-_="))
        return wf_fail(s, WHEELFIT_INVALID, "RECORD has no usable hash for `%s`", member->name);

    struct output output = {wf_path_join(scratch, folder, member->name), -1, rehash ? hash : NULL};
    WF_TRY(wf_open(scratch, &output.fd, output.path, O_WRONLY | O_CREAT | O_EXCL,
                   member->executable ? 0777 : 0666));
    WF_TRY(wf_zip_extract(scratch, zip, member, write_output, &output));
    if (rehash && !wf_equal(wf_hash_base64(scratch, hash), wf_copy_until(scratch, expected, "=")))
        return wf_fail(s, WHEELFIT_INVALID, "`%s` does not have the hash that RECORD gives",
                       member->name);
    return WHEELFIT_OK;
}

static bool is_listed_in_record(const char *name, const char *record_name)
{
    if (wf_ends_with(name, "/"))
        return false;
    return !wf_skip(&name, record_name) ||
           (*name && !wf_equal(name, ".jws") && !wf_equal(name, ".p7s"));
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

int wf_wheel_unpack(wf_scope *s, wf_wheel *wheel, const char *archive, const char *folder,
                    bool rehash)
{
    wf_zip zip;
    wf_record record;
    const char *text;
    *wheel = (wf_wheel){.folder = folder};
    WF_TRY(wf_zip_open_file(s, &zip, archive));
    WF_TRY(wf_wheel_find_dist_info(s, &wheel->dist_info, &zip));
    const char *record_name = wf_path_join(s, wheel->dist_info, "RECORD");
    WF_TRY(wf_zip_read_text(s, &text, &zip, record_name));
    WF_TRY(wf_record_parse(s, &record, text));

    WF_EACH (row, record)
        if (is_listed_in_record(row->path, record_name) && !wf_zip_find(&zip, row->path))
            return wf_fail(s, WHEELFIT_INVALID, "RECORD lists `%s`, which is not there", row->path);
    WF_EACH (member, zip.members) {
        if (!is_listed_in_record(member->name, record_name))
            continue;
        const wf_record_row *row = WF_FIND(record, &member->name, wf_by_string);
        if (!row)
            return wf_fail(s, WHEELFIT_INVALID, "`%s` is not listed in RECORD", member->name);
        WF_TRY(unpack_member(s, &zip, member, row, folder, rehash));
        WF_PUSH(s, &wheel->files, (wf_wheel_file){member->name, row->hash, member->size});
    }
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
