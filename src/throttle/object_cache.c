/*
 * COMMAND.inputs has the latest lists of inputs, each followed by a blank line. OBJECT.o is the
 * object and then its SHA-256 in hex. The shared cache has the same files by the same names.
 */
#include "throttle/object_cache.h"

#include "base/file.h"
#include "base/hash.h"
#include "binary/elf.h"
#include "os/system.h"

enum { MOST_LISTS = 6, CHECKSUM_SIZE = 64 };

wf_object_entry wf_object_entry_open(wf_scope *s, const wf_shim_config *config,
                                     const char *compiler, const wf_invocation *call)
{
    wf_object_entry entry = {config->objects, wf_shared_cache_inherit(s),
                             .opened = wf_os_file_time()};
    entry.command = wf_command_key_of(s, config, compiler, call);
    return entry;
}

static const char *lists_path(wf_scope *s, const wf_object_entry *entry)
{
    return wf_format(s, "%s/%s.inputs", entry->folder, entry->command.key);
}

static const char *object_path(wf_scope *s, const wf_object_entry *entry, const char *list)
{
    wf_strings names = wf_split(s, list, "\n");
    const char *key = names.count ? wf_object_key(s, &entry->command, &names) : NULL;
    return key ? wf_format(s, "%s/%s.o", entry->folder, key) : NULL;
}

static wf_strings read_lists(wf_scope *s, const char *path)
{
    wf_bytes content = {"", 0};
    wf_file_read(s, &content, path, WF_JSON_LIMIT);
    return wf_split(s, wf_replace(s, content.data, "\n\n", "\f"), "\f");
}

/* Of two writers at once, one's list is lost. That costs a compile, and nothing else. */
static int write_lists(wf_scope *s, const char *path, const char *latest, wf_strings others)
{
    wf_buffer text = {0};
    WF_KEEP_IF(list, others, !wf_equal(*list, latest));
    wf_appendf(s, &text, "%s\n\n", latest);
    for (size_t i = 0; i < WF_MIN(others.count, MOST_LISTS - 1); i++)
        wf_appendf(s, &text, "%s\n\n", others.items[i]);
    return wf_file_write_text(s, path, wf_buffer_text(&text));
}

static const char *checksum_of(wf_scope *s, wf_bytes object)
{
    wf_hash *hash = wf_sha256_start(s);
    wf_hash_add(hash, object.data, object.size);
    return wf_hash_hex(s, hash);
}

static bool read_checked(wf_scope *s, wf_bytes *object, const char *path)
{
    if (wf_file_read(s, object, path, SIZE_MAX / 2) != WHEELFIT_OK || object->size < CHECKSUM_SIZE)
        return false;
    object->size -= CHECKSUM_SIZE;
    return wf_equal(object->data + object->size, checksum_of(s, *object));
}

static bool fetch(wf_scope *s, wf_shared_cache *shared, const char *path)
{
    wf_shared_entry found;
    return wf_shared_cache_look(s, &found, shared, wf_path_name(path)) &&
           wf_shared_cache_get(s, shared, &found, path);
}

/* Fetches the shared cache's lists of inputs. `copy` is their local path, or NULL. */
static wf_strings fetch_lists(wf_scope *s, const char **copy, const wf_object_entry *entry)
{
    const char *folder;
    *copy = NULL;
    if (!entry->shared || wf_folder_temporary(s, &folder, NULL) != WHEELFIT_OK)
        return (wf_strings){0};
    *copy = wf_path_join(s, folder, wf_path_name(lists_path(s, entry)));
    return fetch(s, entry->shared, *copy) ? read_lists(s, *copy) : (wf_strings){0};
}

static void share(wf_scope *s, const wf_object_entry *entry, const char *path, const char *list)
{
    const char *copy;
    if (!wf_shared_cache_put(s, entry->shared, wf_path_name(path), path))
        return;
    wf_strings lists = fetch_lists(s, &copy, entry);
    if (copy && !wf_strings_have(&lists, list) && write_lists(s, copy, list, lists) == WHEELFIT_OK)
        wf_shared_cache_put(s, entry->shared, wf_path_name(copy), copy);
}

/* These two return the list of inputs by which they found the object, or NULL. */

static const char *find_own(wf_scope *s, wf_bytes *object, const wf_object_entry *entry)
{
    const char *own = lists_path(s, entry);
    WF_EACH (list, read_lists(s, own)) {
        const char *path = object_path(s, entry, *list);
        if (!path || !read_checked(s, object, path))
            continue;
        wf_store_touch(path);
        wf_store_touch(own);
        if (wf_shared_cache_is_written(entry->shared) &&
            !wf_shared_cache_look(s, &(wf_shared_entry){0}, entry->shared, wf_path_name(path)))
            share(s, entry, path, *list);
        return *list;
    }
    return NULL;
}

static const char *find_shared(wf_scope *s, wf_bytes *object, const wf_object_entry *entry)
{
    const char *copy;
    WF_EACH (list, fetch_lists(s, &copy, entry)) {
        const char *path = object_path(s, entry, *list);
        /* It is kept out of our own cache, whose objects are trusted and may later be signed. */
        path = path ? wf_path_join(s, wf_path_parent(s, copy), wf_path_name(path)) : NULL;
        if (path && fetch(s, entry->shared, path) && read_checked(s, object, path))
            return *list;
    }
    return NULL;
}

bool wf_object_find(wf_scope *s, wf_bytes *object, wf_strings *inputs, const wf_object_entry *entry)
{
    const char *list = find_own(s, object, entry);
    list = list ? list : find_shared(s, object, entry);
    wf_strings names = wf_split(s, list, "\n");
    *inputs = wf_strings_distinct(
        s, WF_TEXTS(s, name, names, wf_place_path(s, &entry->command.places, *name)));
    return list;
}

void wf_object_share(wf_scope *s, const wf_object_entry *entry)
{
    if (wf_shared_cache_is_written(entry->shared))
        find_own(s, &(wf_bytes){0}, entry);
}

static bool has_changed_since(const char *path, uint64_t moment)
{
    wf_file_info file = wf_stat(path);
    return file.kind == WF_NO_FILE || file.changed > moment;
}

void wf_object_keep(wf_scope *s, const wf_object_entry *entry, const char *object,
                    const wf_strings *inputs)
{
    wf_strings names = wf_strings_distinct(
        s, WF_TEXTS(s, input, *inputs, wf_place_name(s, &entry->command.places, *input)));
    const char *list = wf_join(s, &names, "\n"), *own = lists_path(s, entry),
               *path = object_path(s, entry, list);
    wf_bytes content;
    wf_buffer stored = {0};
    if (!path || WF_ANY(input, *inputs, has_changed_since(*input, entry->opened)) ||
        wf_file_map(s, &content, object) != WHEELFIT_OK)
        return;
    wf_append_bytes(s, &stored, content.data, content.size);
    wf_append(s, &stored, checksum_of(s, content));
    if (wf_file_write(s, path, (wf_bytes){stored.data, stored.size}, 0666) == WHEELFIT_OK &&
        write_lists(s, own, list, read_lists(s, own)) == WHEELFIT_OK)
        share(s, entry, path, list);
}

bool wf_object_is_complete(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_bytes content;
    wf_elf elf;
    if (wf_file_map(scratch, &content, path) != WHEELFIT_OK)
        return false;
    /* LLVM bitcode and offload bundles do not say how long they should be. */
    if (wf_bytes_start_with(content, "BC\xc0\xde") ||
        wf_bytes_start_with(content, "__CLANG_OFFLOAD"))
        return true;
    return wf_elf_parse(scratch, &elf, content) == WHEELFIT_OK;
}
