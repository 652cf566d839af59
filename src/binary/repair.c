#include "binary/repair.h"

#include "base/file.h"
#include "binary/library.h"

#include <elf.h>

/*
 * Where an exception meets noexcept, GCC 14 calls the first and older ones call the second. Both
 * end the process through the terminate handler; only the first shows it the exception.
 */
static const char new_symbol[] = "__cxa_call_terminate", new_version[] = "CXXABI_1.3.15";
static const char old_symbol[] = "_ZSt9terminatev", old_version[] = "GLIBCXX_3.4";
enum { OLD_VERSION_HASH = 0x08922974 };

typedef struct {
    wf_elf elf;
    const char *path;
    int fd;
} open_library;

/* `at` points into the file's mapping. */
static int overwrite(wf_scope *s, const open_library *library, const char *at, const void *bytes,
                     size_t size)
{
    if (!wf_os_write_at(library->fd, bytes, size, (uint64_t)(at - library->elf.file.data)))
        return wf_fail_errno(s, "cannot write %s", library->path);
    return WHEELFIT_OK;
}

/* Every use of the dynamic string table. A linker stores a name that ends another only once. */
static wf_strings names_in(wf_scope *s, const wf_elf *elf)
{
    wf_strings names = elf->needed;
    WF_ADD(s, &names, elf->soname, elf->rpath, elf->runpath);
    for (size_t i = 0; i < elf->symbol_count; i++)
        WF_ADD(s, &names, wf_elf_symbol_at(elf, i).name);
    WF_EACH (version, elf->versions)
        WF_ADD(s, &names, version->name, version->library);
    return names;
}

static bool is_unshared(wf_scope *s, const wf_elf *elf, const char *text)
{
    size_t users = 0;
    WF_EACH (name, names_in(s, elf))
        users += (uintptr_t)*name - (uintptr_t)text <= strlen(text);
    return users == 1 && text != elf->strings.data && !text[-1];
}

/* Whether that symbol is the only one to need the new version. Otherwise rebinding is no use. */
static bool find_sole_need(wf_elf_symbol *found, const wf_elf *elf)
{
    size_t count = 0;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        wf_elf_symbol symbol = wf_elf_symbol_at(elf, i);
        if (symbol.version && wf_equal(symbol.version->name, new_version)) {
            *found = symbol;
            count++;
        }
    }
    return count == 1 && !found->defined && wf_equal(found->name, new_symbol) &&
           wf_equal(found->version->library, "libstdc++.so.6");
}

static int rebind_terminate(wf_scope *s, wf_strings *changes, const open_library *library)
{
    static const unsigned char hash[] = {OLD_VERSION_HASH & 0xff, OLD_VERSION_HASH >> 8 & 0xff,
                                         OLD_VERSION_HASH >> 16 & 0xff, OLD_VERSION_HASH >> 24};
    wf_elf_symbol symbol = {0};
    if (!find_sole_need(&symbol, &library->elf) ||
        symbol.version->entry.size < sizeof(Elf64_Vernaux) ||
        !is_unshared(s, &library->elf, symbol.name) ||
        !is_unshared(s, &library->elf, symbol.version->name))
        return WHEELFIT_OK;
    /* No lookup finds an undefined symbol, so the hash tables need no change. */
    WF_TRY(overwrite(s, library, symbol.name, old_symbol, sizeof old_symbol));
    WF_TRY(overwrite(s, library, symbol.version->name, old_version, sizeof old_version));
    WF_PUSHF(s, changes, "%s@%s is bound to std::terminate", new_symbol, new_version);
    return overwrite(s, library, symbol.version->entry.data + offsetof(Elf64_Vernaux, vna_hash),
                     hash, sizeof hash);
}

/* The interpreter already has libpython's symbols, and a second copy of them would be a fault. */
static bool is_libpython(const wf_elf *elf, const char *name)
{
    return name && wf_starts_with(name, "libpython3.") &&
           !WF_ANY(version, elf->versions, wf_equal(version->library, name));
}

static int drop_libpython(wf_scope *s, wf_strings *changes, const open_library *library)
{
    wf_bytes table = library->elf.dynamic;
    char *kept = wf_alloc(s, table.size + 1);
    size_t size = 0, before = changes->count;
    for (size_t at = 0; wf_u64_at(table, at) != DT_NULL; at += sizeof(Elf64_Dyn)) {
        wf_bytes entry = wf_bytes_slice(table, at, sizeof(Elf64_Dyn));
        const char *name =
            wf_string_at(library->elf.strings, wf_u64_at(entry, sizeof(Elf64_Sxword)));
        if (wf_u64_at(entry, 0) == DT_NEEDED && is_libpython(&library->elf, name)) {
            WF_PUSHF(s, changes, "%s is no longer named", name);
        } else {
            memcpy(kept + size, entry.data, entry.size);
            size += entry.size;
        }
    }
    if (changes->count == before)
        return WHEELFIT_OK;
    return overwrite(s, library, table.data, kept, table.size);
}

int wf_repair_library(wf_scope *s, wf_strings *changes, const char *path)
{
    WF_SCOPE(scratch, s);
    open_library library = {.path = path};
    wf_bytes file;
    /* Programs are left alone, since they do need their libpython. */
    if (!wf_is_library_name(path))
        return WHEELFIT_OK;
    WF_TRY(wf_file_map(scratch, &file, path));
    /* The gate will say what is wrong with a damaged one. */
    if (wf_elf_parse(scratch, &library.elf, file) != WHEELFIT_OK)
        return WHEELFIT_OK;
    WF_TRY(wf_file_open(scratch, &library.fd, path, WF_OPEN_UPDATE));
    WF_TRY(drop_libpython(s, changes, &library));
    WF_TRY(rebind_terminate(s, changes, &library));
    return wf_flush(library.fd) ? WHEELFIT_OK : wf_fail_errno(s, "cannot write %s", path);
}

/* Returns the bytes of the string that come before another string which shares its end. */
static size_t room_in(wf_scope *s, const wf_elf *elf, const char *text)
{
    size_t room = strlen(text) + 1;
    WF_EACH (other, names_in(s, elf))
        if ((uintptr_t)*other > (uintptr_t)text)
            room = WF_MIN(room, (size_t)((uintptr_t)*other - (uintptr_t)text));
    return room;
}

int wf_replace_dynamic_string(wf_scope *s, const char *path, const wf_elf *elf, const char *old,
                              const char *text)
{
    WF_SCOPE(scratch, s);
    open_library library = {*elf, .path = path};
    size_t room = room_in(scratch, elf, old);
    if (strlen(text) >= room)
        return wf_fail(s, WHEELFIT_COMPILE, "%s names %s, and has no room for %s in its place",
                       wf_path_name(path), old, text);
    char *padded = memcpy(wf_alloc(scratch, room), text, strlen(text) + 1);
    WF_TRY(wf_file_open(scratch, &library.fd, path, WF_OPEN_UPDATE));
    WF_TRY(overwrite(s, &library, old, padded, room));
    return wf_flush(library.fd) ? WHEELFIT_OK : wf_fail_errno(s, "cannot write %s", path);
}
