#include "binary/loader.h"

#include "base/file.h"
#include "base/path.h"

static const char magic[] = "glibc-ld.so.cache1.1";

enum { COUNT_AT = 20, HEADER_SIZE = 48, ENTRY_SIZE = 24, NAME_AT = 4, PATH_AT = 8 };

wf_strings wf_ld_cache_find(wf_scope *s, wf_bytes cache, const char *name)
{
    wf_strings paths = {0};
    /* Before glibc 2.32, a table in an older format comes first. */
    const char *start = memmem(cache.data, cache.size, magic, sizeof magic - 1);
    if (!start)
        return paths;
    cache = wf_bytes_from(cache, (uint64_t)(start - cache.data));
    wf_bytes entries =
        wf_bytes_slice(cache, HEADER_SIZE, (uint64_t)wf_u32_at(cache, COUNT_AT) * ENTRY_SIZE);
    for (uint64_t at = 0; at < entries.size; at += ENTRY_SIZE) {
        const char *path = wf_string_at(cache, wf_u32_at(entries, at + PATH_AT));
        if (path && wf_equal(wf_string_at(cache, wf_u32_at(entries, at + NAME_AT)), name))
            WF_PUSH(s, &paths, path);
    }
    return paths;
}

wf_loader wf_loader_start(wf_scope *s, const char *arch)
{
    wf_loader loader = {.arch = arch, .library_path = wf_split(s, getenv("LD_LIBRARY_PATH"), ":;")};
    if (wf_file_map(s, &loader.cache, "/etc/ld.so.cache") != WHEELFIT_OK)
        loader.cache = (wf_bytes){"", 0};
    return loader;
}

wf_object *wf_loader_find(const wf_loader *loader, const char *name)
{
    WF_EACH (object, loader->loaded)
        if (wf_equal((*object)->elf.soname, name) || wf_equal((*object)->asked_as, name))
            return *object;
    return NULL;
}

/* Like the real loader, it passes over a library for another CPU. */
static wf_object *try_path(wf_scope *s, const wf_loader *loader, const char *path)
{
    const char *folded = wf_path_absolute(s, path);
    wf_object found = {.path = folded};
    found.library = loader->package ? WF_FIND(*loader->package, &folded, wf_by_string) : NULL;
    if (found.library) {
        found.elf = found.library->elf;
    } else {
        /* ".." after a link, as in /lib/../lib64, is the disk's to resolve. */
        found.path = wf_is_file(path) ? path : folded;
        if (!wf_is_file(found.path) || wf_elf_open(s, &found.elf, found.path) != WHEELFIT_OK)
            return NULL;
    }
    if (!wf_equal(found.elf.arch, loader->arch))
        return NULL;
    /* Its names are compared again and again, and must not keep its pages in. */
    if (!found.library) {
        found.elf.soname = found.elf.soname ? wf_copy(s, found.elf.soname) : NULL;
        WF_EACH (name, found.elf.needed)
            *name = wf_copy(s, *name);
        found.elf.rpath = found.elf.rpath ? wf_copy(s, found.elf.rpath) : NULL;
        found.elf.runpath = found.elf.runpath ? wf_copy(s, found.elf.runpath) : NULL;
        wf_file_unpin(found.elf.file);
    }
    return memcpy(WF_NEW(s, wf_object), &found, sizeof found);
}

static wf_object *try_folders(wf_scope *s, const wf_loader *loader, const wf_strings *folders,
                              const char *name)
{
    wf_object *found = NULL;
    WF_EACH (folder, *folders)
        if ((found = try_path(s, loader, wf_path_join(s, *folder, name))))
            break;
    return found;
}

static const char *with_origin(wf_scope *s, const char *text, const wf_object *object)
{
    const char *origin = wf_path_parent(s, object->path);
    return wf_replace(s, wf_replace(s, text, "${ORIGIN}", origin), "$ORIGIN", origin);
}

static wf_object *try_run_path(wf_scope *s, const wf_loader *loader, const wf_object *owner,
                               const char *run_path, const char *name)
{
    wf_strings folders = wf_split(s, run_path ? with_origin(s, run_path, owner) : NULL, ":");
    return try_folders(s, loader, &folders, name);
}

/* RPATH is inherited from every object up to the program. RUNPATH is not, and switches it off. */
static wf_object *try_rpaths(wf_scope *s, const wf_loader *loader, const wf_object *asker,
                             const char *name)
{
    if (asker->elf.runpath)
        return NULL;
    wf_object *found = NULL;
    for (const wf_object *owner = asker; owner && !found; owner = owner->parent)
        if (!owner->elf.runpath)
            found = try_run_path(s, loader, owner, owner->elf.rpath, name);
    return found;
}

static wf_object *try_system(wf_scope *s, const wf_loader *loader, const char *name)
{
    wf_strings paths = wf_ld_cache_find(s, loader->cache, name), folders = {0};
    wf_object *found = NULL;
    WF_EACH (path, paths)
        if ((found = try_path(s, loader, *path)))
            return found;
    WF_ADD(s, &folders, wf_format(s, "/lib/%s-linux-gnu", loader->arch),
           wf_format(s, "/usr/lib/%s-linux-gnu", loader->arch), "/lib64", "/usr/lib64", "/lib",
           "/usr/lib");
    return try_folders(s, loader, &folders, name);
}

static wf_object *try_spares(wf_scope *s, const wf_loader *loader, const char *name)
{
    wf_object *found = NULL;
    if (loader->package)
        WF_EACH (library, *loader->package)
            if (!found && (wf_equal(library->elf.soname, name) ||
                           wf_equal(wf_path_name(library->path), name)))
                found = try_path(s, loader, library->path);
    if (!found)
        found = try_folders(s, loader, &loader->spare_folders, name);
    if (found)
        found->is_off_path = true;
    return found;
}

static wf_object *search(wf_scope *s, const wf_loader *loader, const wf_object *asker,
                         const char *name)
{
    if (wf_after(name, "/"))
        return try_path(s, loader, with_origin(s, name, asker));
    wf_object *found = try_rpaths(s, loader, asker, name);
    if (!found)
        found = try_folders(s, loader, &loader->library_path, name);
    if (!found)
        found = try_run_path(s, loader, asker, asker->elf.runpath, name);
    if (!found)
        found = try_system(s, loader, name);
    return found ? found : try_spares(s, loader, name);
}

static void add_once(wf_scope *s, wf_objects *objects, wf_object *object)
{
    WF_EACH (known, *objects)
        if (*known == object)
            return;
    WF_PUSH(s, objects, object);
}

static void load_needs(wf_scope *s, wf_loader *loader, wf_object *object)
{
    WF_EACH (name, object->elf.needed) {
        wf_object *need = wf_loader_find(loader, *name);
        if (!need && (need = search(s, loader, object, *name))) {
            need->asked_as = *name;
            need->parent = object;
            WF_PUSH(s, &loader->loaded, need);
        }
        if (need)
            WF_PUSH(s, &object->needs, need);
        else
            WF_PUSH(s, &object->missing, *name);
    }
}

wf_objects wf_loader_open(wf_scope *s, wf_loader *loader, const char *path, bool is_global)
{
    wf_objects closure = {0};
    wf_object *root = try_path(s, loader, path);
    if (!root)
        return closure;
    root->parent = loader->loaded.count ? loader->loaded.items[0] : NULL;
    WF_PUSH(s, &loader->loaded, root);
    for (size_t i = loader->loaded.count - 1; i < loader->loaded.count; i++)
        load_needs(s, loader, loader->loaded.items[i]);

    WF_PUSH(s, &closure, root);
    for (size_t i = 0; i < closure.count; i++)
        WF_EACH (need, closure.items[i]->needs)
            add_once(s, &closure, *need);
    if (is_global)
        WF_EACH (object, closure)
            add_once(s, &loader->global, *object);
    return closure;
}
