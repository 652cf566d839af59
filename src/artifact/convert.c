#include "artifact/convert.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "binary/library.h"
#include "binary/repair.h"
#include "catalog/conda.h"
#include "pep/metadata.h"
#include "wheel/stream.h"

enum { MOST_LINK_STEPS = 16, INFO_LIMIT = 32 << 20 };

/* A member of the package. Its path comes first, so that wf_by_string can sort them. */
typedef struct {
    const char *name;
    const char *target; /* of a link, from the top; else NULL */
    const char *file;   /* its content, under a number, so that no name in the archive is opened */
    bool holds_prefix;  /* text into which conda would write the environment's path */
} member;

typedef struct {
    const char *scratch;
    WF_LIST(member) members;
    const char *site; /* "lib/python3.11/site-packages/" */
    wf_wheel *wheel;
    wf_json changes;
} converter;

static int check_room(wf_scope *s, const char *folder, uint64_t size)
{
    if (size <= wf_os_disk(folder).free)
        return WHEELFIT_OK;
    wf_set_error(s, "not enough disk to unpack it in the cache");
    return wf_hint(s, WHEELFIT_RESOURCES,
                   "run `wheelfit cache prune`, or choose another cache with --cache-dir");
}

static int save_content(wf_scope *s, const char *path, const wf_tar_member *entry,
                        wf_stream *stream)
{
    WF_SCOPE(scratch, s);
    int fd;
    wf_bytes block;
    WF_TRY(check_room(s, wf_path_parent(scratch, path), entry->size));
    WF_TRY(wf_file_create(scratch, &fd, path, entry->executable ? 0777 : 0666));
    do {
        WF_TRY(wf_stream_read(s, &block, stream));
        if (!wf_write_all(fd, block.data, block.size))
            return wf_fail_errno(s, "cannot write %s", path);
    } while (block.size);
    return wf_flush(fd) ? WHEELFIT_OK : wf_fail_errno(s, "cannot write %s", path);
}

/* Returns the member that a link points to, or "" if it points out of the package. */
static const char *link_target(wf_scope *s, const wf_tar_member *link)
{
    if (link->kind == WF_TAR_HARD_LINK)
        return link->target;
    wf_strings path = wf_split(s, link->name, "/"), steps = wf_split(s, link->target, "/");
    path.count--;
    WF_EACH (step, steps)
        if (wf_equal(*step, "..") && !path.count--)
            return "";
        else if (!wf_equal(*step, "..") && !wf_equal(*step, "."))
            WF_PUSH(s, &path, *step);
    return *link->target == '/' ? "" : wf_join(s, &path, "/");
}

static int add_member(wf_scope *s, converter *c, const wf_tar_member *entry, wf_stream *stream)
{
    member added = {.name = entry->name};
    if (!wf_is_utf8(wf_bytes_of(entry->name)) || wf_has_control_character(entry->name))
        return wf_fail(s, WHEELFIT_INVALID, "a member's name is not plain text");
    if (!wf_path_is_confined(entry->name))
        return wf_fail(s, WHEELFIT_INVALID, "`%s` is not a path inside the package", entry->name);
    if (entry->kind == WF_TAR_OTHER)
        return wf_fail(s, WHEELFIT_INVALID, "`%s` is neither a file nor a link", entry->name);
    if (entry->kind == WF_TAR_FILE) {
        added.file = wf_format(s, "%s/%zu", c->scratch, c->members.count);
        WF_TRY(save_content(s, added.file, entry, stream));
    } else {
        added.target = link_target(s, entry);
    }
    WF_PUSH(s, &c->members, added);
    return WHEELFIT_OK;
}

/* The zip holds info-NAME.tar.zst and pkg-NAME.tar.zst, which unpack into one tree. */
static int read_part(wf_scope *s, converter *c, const wf_zip *zip, const char *prefix)
{
    WF_SCOPE(scratch, s);
    const wf_zip_member *part = NULL;
    size_t count = 0;
    WF_EACH (each, zip->members)
        if (wf_starts_with(each->name, prefix) && wf_ends_with(each->name, ".tar.zst") && !count++)
            part = each;
    if (count != 1)
        return wf_fail(s, WHEELFIT_INVALID, "it must hold one %s*.tar.zst, and has %zu", prefix,
                       count);
    const char *path = wf_path_join(scratch, c->scratch, prefix);
    wf_stream *stream;
    wf_remove_with(scratch, path);
    WF_TRY(wf_zip_extract_file(scratch, zip, part, path));
    WF_TRY(wf_stream_open_tar(scratch, &stream, path));
    for (;;) {
        wf_tar_member entry;
        WF_TRY(wf_stream_next(s, &entry, stream));
        if (!entry.name)
            return WHEELFIT_OK;
        if (entry.kind != WF_TAR_FOLDER)
            WF_TRY(add_member(s, c, &entry, stream));
    }
}

static member *find(const converter *c, const char *name)
{
    return WF_FIND(c->members, &name, wf_by_string);
}

static int read_members(wf_scope *s, converter *c, const char *path)
{
    wf_zip zip;
    WF_TRY(wf_zip_open_file(s, &zip, path));
    WF_TRY(read_part(s, c, &zip, "info-"));
    WF_TRY(read_part(s, c, &zip, "pkg-"));
    WF_SORT(c->members, wf_by_string);
    for (size_t i = 1; i < c->members.count; i++) {
        const char *name = c->members.items[i].name;
        if (wf_equal(name, c->members.items[i - 1].name) && !wf_starts_with(name, "info/"))
            return wf_fail(s, WHEELFIT_INVALID, "it has `%s` twice", name);
    }
    return WHEELFIT_OK;
}

static int read_info(wf_scope *s, const cJSON **value, const converter *c, const char *name)
{
    const member *found = find(c, name);
    wf_bytes content;
    if (!found || !found->file)
        return wf_fail(s, WHEELFIT_INVALID, "it has no %s", name);
    WF_TRY(wf_file_read(s, &content, found->file, INFO_LIMIT));
    return wf_json_parse(s, value, content) ? wf_about(s, name, WHEELFIT_INVALID) : WHEELFIT_OK;
}

/* In a binary, the build's path is left, as it is in any wheel: it names headers in messages. */
static int mark_prefixes(wf_scope *s, const converter *c)
{
    const cJSON *paths;
    WF_TRY(read_info(s, &paths, c, "info/paths.json"));
    WF_JSON_EACH (item, wf_json_get(paths, "paths")) {
        const char *name = wf_json_text(item, "_path");
        member *found = name ? find(c, name) : NULL;
        if (found && wf_json_text(item, "prefix_placeholder"))
            found->holds_prefix = !wf_equal(wf_json_text(item, "file_mode"), "binary");
    }
    return WHEELFIT_OK;
}

static int find_project(wf_scope *s, converter *c, const wf_filename *claimed)
{
    const member *metadata = NULL;
    WF_EACH (each, c->members) {
        wf_strings path = wf_split(s, each->name, "/");
        if (path.count != 5 || !each->file ||
            !wf_matches_any(
                each->name,
                (const char *[]){"lib/python3*/site-packages/*.dist-info/METADATA", NULL}))
            continue;
        if (metadata)
            return wf_fail(s, WHEELFIT_MISFIT, "holds more than one Python project");
        metadata = each;
        c->site = wf_format(s, "lib/%s/site-packages/", path.items[1]);
        c->wheel->dist_info = path.items[3];
    }
    if (!metadata)
        return wf_fail(s, WHEELFIT_MISFIT, "has no .dist-info folder to make a wheel from");
    const char *text = wf_file_peek(s, metadata->file), *name = wf_metadata_get(s, text, "Name");
    const wf_version *version = wf_version_parse(s, wf_metadata_get(s, text, "Version"));
    /* conda names its packages in its own way, so another name is a misfit and no forgery. */
    if (!name || !version || !wf_equal(wf_name_normalize(s, name), claimed->name) ||
        wf_version_compare_public(version, claimed->version) != 0)
        return wf_fail(s, WHEELFIT_MISFIT, "holds %s, and not %s %s", c->wheel->dist_info,
                       claimed->name, claimed->version->text);
    return WHEELFIT_OK;
}

/* NULL for what is conda's own, or an installer's. The rest keeps its place in the environment. */
static const char *place_of(wf_scope *s, const converter *c, const char *name)
{
    static const char *const installers[] = {
        "INSTALLER", "RECORD*", "REQUESTED", "WHEEL", "direct_url.json", "wheelfit*.json", NULL};
    const char *info = c->wheel->dist_info;
    if (wf_starts_with(name, "info/") || strstr(name, "/__pycache__/"))
        return NULL;
    if (wf_skip(&name, c->site))
        return wf_path_is_inside(name, info) && wf_matches_any(name + strlen(info) + 1, installers)
                   ? NULL
                   : name;
    const char *area = wf_skip(&name, "bin/") ? "scripts" : "data";
    return wf_format(s, "%.*s.data/%s/%s", (int)(strlen(info) - strlen(".dist-info")), info, area,
                     name);
}

static void note_change(const converter *c, const char *name, const char *change)
{
    wf_json item = wf_json_add_object(c->changes, NULL);
    wf_json_add_text(item, "file", name);
    wf_json_add_text(item, "change", change);
    wf_detail(item.scope, "%s: %s", name, change);
}

static int list_file(wf_scope *s, const converter *c, const char *place)
{
    WF_SCOPE(scratch, s);
    const char *path = wf_path_join(scratch, c->wheel->folder, place);
    wf_hash *hash = wf_sha256_start(scratch);
    WF_TRY(wf_hash_add_file(scratch, hash, path));
    WF_PUSH(s, &c->wheel->files,
            (wf_wheel_file){place, wf_format(s, "sha256=%s", wf_hash_base64(scratch, hash)),
                            .size = wf_file_size(path)});
    return WHEELFIT_OK;
}

/* A wheel's script starts with "#!python", which its installer completes. */
static int mend_script(wf_scope *s, member *script)
{
    wf_bytes text;
    WF_TRY(wf_file_read(s, &text, script->file, INFO_LIMIT));
    const char *first = wf_copy_until(s, text.data, "\n"), *rest = text.data + strlen(first);
    const char *program = wf_starts_with(first, "#!/") ? strstr(first, "/bin/python") : NULL;
    if (!program || strstr(rest, wf_copy_bytes(s, first + 2, (size_t)(program - first) - 2)))
        return WHEELFIT_OK;
    script->holds_prefix = false;
    return wf_file_write(s, script->file, wf_bytes_of(wf_format(s, "#!python%s", rest)), 0777);
}

static int place_member(wf_scope *s, converter *c, member *each, const char *place)
{
    const char *path = wf_path_join(s, c->wheel->folder, place);
    member *source = each;
    for (int step = 0; source && source->target; step++)
        source = step < MOST_LINK_STEPS ? find(c, source->target) : NULL;
    if (!source)
        return wf_fail(s, WHEELFIT_MISFIT, "has the link `%s`, which leads to no file of its own",
                       each->name);
    /* Some builds leave their extension there by mistake, and then import without it. */
    if (wf_is_library_name(each->name) && !wf_starts_with(each->name, "lib/"))
        return wf_fail(s, WHEELFIT_MISFIT, "has the library `%s` where Python would not find it",
                       each->name);
    if (source->holds_prefix && wf_starts_with(each->name, "bin/"))
        WF_TRY(mend_script(s, source));
    if (source->holds_prefix && wf_starts_with(each->name, c->site))
        return wf_fail(s, WHEELFIT_MISFIT, "needs conda to write the environment's path into `%s`",
                       each->name);
    if (source->holds_prefix) {
        note_change(c, each->name, "left out, since conda would write its own path into it");
        return WHEELFIT_OK;
    }
    for (const char *slash = each->name; (slash = strchr(slash + 1, '/'));)
        if (find(c, wf_copy_bytes(s, each->name, (size_t)(slash - each->name))))
            return wf_fail(s, WHEELFIT_INVALID, "`%s` lies inside a file or a link", each->name);
    if (wf_exists(path))
        return wf_fail(s, WHEELFIT_INVALID, "two of its files would be `%s`", place);
    if (each->target) {
        note_change(c, place, "a copy in place of a link");
        WF_TRY(wf_file_copy(s, path, source->file));
    } else {
        WF_TRY(wf_file_move(s, path, each->file));
        each->file = path;
    }
    wf_strings repairs = {0};
    WF_TRY(wf_repair_library(s, &repairs, path));
    WF_EACH (repair, repairs)
        note_change(c, place, *repair);
    return list_file(s, c, place);
}

static int add_info_file(wf_scope *s, const converter *c, const char *name, const char *text)
{
    const char *place = wf_path_join(s, c->wheel->dist_info, name);
    WF_TRY(wf_file_write_text(s, wf_path_join(s, c->wheel->folder, place), text));
    return list_file(s, c, place);
}

static int place_members(wf_scope *s, converter *c)
{
    /* Links first, so that each copy is of a file that has yet to be repaired. */
    for (int pass = 0; pass < 2; pass++)
        WF_EACH (each, c->members) {
            const char *place = pass == (each->target ? 0 : 1) ? place_of(s, c, each->name) : NULL;
            if (place)
                WF_TRY(place_member(s, c, each, place));
        }
    return WHEELFIT_OK;
}

int wf_convert_conda(wf_scope *s, wf_wheel *wheel, const wf_candidate *file, const char *path)
{
    converter c = {.wheel = wheel};
    const cJSON *index;
    WF_TRY(wf_folder_temporary(s, &c.scratch, wf_path_parent(s, wheel->folder)));
    WF_TRY(read_members(s, &c, path));
    WF_TRY(read_info(s, &index, &c, "info/index.json"));
    WF_TRY(mark_prefixes(s, &c));
    const wf_tags *tags = wf_conda_needs(s, index).tags;
    if (!tags)
        return wf_fail(s, WHEELFIT_MISFIT, "is not built for one CPython on Linux");
    WF_TRY(find_project(s, &c, &file->file));

    wf_json record = wf_json_new_document(s), source = wf_json_add_object(record, "source");
    wf_json_add_text(source, "file", file->filename);
    wf_json_add_text(source, "sha256", file->sha256);
    wf_json_add_printed(record, "record", wf_file_peek(s, find(&c, "info/index.json")->file));
    c.changes = wf_json_add_array(record, "changes");
    WF_TRY(place_members(s, &c));
    WF_TRY(
        add_info_file(s, &c, "WHEEL",
                      wf_format(s,
                                "Wheel-Version: 1.0\nGenerator: wheelfit\n"
                                "Root-Is-Purelib: false\nTag: %s-%s-%s\n",
                                *tags->pythons.items, *tags->abis.items, *tags->platforms.items)));
    WF_TRY(add_info_file(s, &c, WF_CONVERSION_RECORD, wf_json_print(record)));
    WF_SORT(wheel->files, wf_by_string);
    wf_remove(c.scratch);
    return WHEELFIT_OK;
}
