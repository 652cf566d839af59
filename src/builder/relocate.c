/*
 * A build finds its toolkit and its tools through the cache, and the linker writes those paths into
 * its libraries. They are taken out, so that pruning the cache cannot break an installed package.
 */
#include "base/file.h"
#include "binary/elf.h"
#include "binary/repair.h"
#include "builder/hooks.h"
#include "commit/guard.h"
#include "os/system.h"
#include "store/store.h"
#include "wheel/rewrite.h"

typedef struct {
    const char *from, *to;
} move;

typedef struct {
    wf_strings temporary; /* the folders that an installed package cannot count on */
    const wf_python *destination;
    WF_LIST(move) moves; /* the first that applies holds */
    bool names_environment;
} relocator;

static bool is_temporary(wf_scope *s, const relocator *self, const char *path)
{
    return *path == '/' &&
           WF_ANY(folder, self->temporary, wf_path_is_inside(wf_path_absolute(s, path), *folder));
}

/* Returns where a path in the cache really leads, or NULL if that is temporary too. */
static const char *permanent_path(wf_scope *s, const relocator *self, const char *path)
{
    const char *real = wf_path_real(s, path);
    return real && !is_temporary(s, self, real) ? real : NULL;
}

/* A library with no permanent place is dropped. The gate then refuses the wheel and names it. */
static void add_permanent_folders(wf_scope *s, wf_strings *folders, const relocator *self,
                                  const char *folder, const wf_elf *elf)
{
    const char *whole = permanent_path(s, self, folder);
    if (whole) {
        wf_strings_add_once(s, folders, whole);
        return;
    }
    WF_EACH (name, elf->needed) {
        const char *library = permanent_path(s, self, wf_path_join(s, folder, *name));
        if (library)
            wf_strings_add_once(s, folders, wf_path_parent(s, library));
    }
}

static void note_folder(relocator *self, const char *folder)
{
    const wf_python *python = self->destination;
    static const char *const of_torch[] = {"*/torch/lib*", "*/nvidia/*", NULL};
    bool is_inside =
        wf_path_is_inside(folder, python->scheme.platlib) ||
        ((python->is_virtual || python->is_conda) && wf_path_is_inside(folder, python->prefix));
    self->names_environment |= is_inside && !wf_matches_any(folder, of_torch);
}

/* During a switch the build runs in a preview of the environment, which goes afterwards. */
static void plan_moves(wf_scope *s, relocator *self, const wf_python *from)
{
    const wf_python *to = self->destination;
    const move moves[] = {{from->scheme.platlib, to->scheme.platlib},
                          {wf_path_real(s, from->scheme.platlib), to->scheme.platlib},
                          {from->prefix, to->prefix},
                          {wf_path_real(s, from->prefix), to->prefix}};
    for (size_t i = 0; i < WF_COUNT(moves) && !wf_equal(from->prefix, to->prefix); i++)
        if (moves[i].from)
            WF_PUSH(s, &self->moves, moves[i]);
}

static const char *in_destination(wf_scope *s, const relocator *self, const char *path)
{
    const move *found = WF_FIRST(each, self->moves, wf_path_is_inside(path, each->from));
    return found ? wf_format(s, "%s%s", found->to, path + strlen(found->from)) : path;
}

/* Returns the RPATH or RUNPATH to use, which is `old` itself if that can stay. */
static const char *search_path_for(wf_scope *s, relocator *self, const char *old, const wf_elf *elf)
{
    wf_strings folders = {0};
    bool has_changed = false;
    WF_EACH (folder, wf_split(s, old, ":"))
        if (is_temporary(s, self, *folder)) {
            add_permanent_folders(s, &folders, self, *folder, elf);
            has_changed = true;
        } else {
            WF_PUSH(s, &folders, *folder);
        }
    WF_EACH (folder, folders) {
        const char *moved = in_destination(s, self, *folder);
        has_changed |= moved != *folder;
        note_folder(self, *folder = moved);
    }
    return has_changed ? wf_join(s, &folders, ":") : old;
}

/* A library with no SONAME is needed by the path that it was linked by. */
static const char *library_path_for(wf_scope *s, relocator *self, const char *old)
{
    const char *path = is_temporary(s, self, old) ? permanent_path(s, self, old) : old;
    if (!path)
        return wf_copy(s, wf_path_name(old));
    path = in_destination(s, self, path);
    note_folder(self, path);
    return path;
}

static int relocate_library(wf_scope *s, bool *has_changed, relocator *self, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_elf elf;
    *has_changed = false;
    /* The gate will say what is wrong with a damaged library. */
    if (wf_elf_open(scratch, &elf, path) != WHEELFIT_OK)
        return WHEELFIT_OK;
    wf_strings strings = elf.needed;
    WF_ADD(scratch, &strings, elf.rpath, elf.runpath != elf.rpath ? elf.runpath : NULL);
    WF_EACH (old, strings) {
        bool is_library = old < strings.items + elf.needed.count;
        const char *text = is_library ? library_path_for(scratch, self, *old)
                                      : search_path_for(scratch, self, *old, &elf);
        if (text == *old)
            continue;
        WF_TRY(wf_replace_dynamic_string(scratch, path, &elf, *old, text));
        *has_changed = true;
    }
    return WHEELFIT_OK;
}

static bool names_destination(const relocator *self, const char *text)
{
    const wf_python *python = self->destination;
    return strstr(text, python->scheme.platlib) ||
           ((python->is_virtual || python->is_conda) && strstr(text, python->prefix));
}

/* Importing torch does not make up for a wrong path in a text, so torch's paths count here. */
static int relocate_text(wf_scope *s, bool *has_changed, relocator *self, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_bytes content;
    wf_file_info file = wf_stat(path);
    *has_changed = false;
    if (file.kind == WF_NO_FILE || file.size > WF_PEEK_LIMIT)
        return WHEELFIT_OK;
    WF_TRY(wf_file_read(scratch, &content, path, WF_PEEK_LIMIT));
    if (memchr(content.data, 0, content.size))
        return WHEELFIT_OK;
    const char *text = content.data;
    WF_EACH (each, self->moves)
        if (strstr(text, each->from))
            text = wf_replace(scratch, text, each->from, each->to);
    self->names_environment |= names_destination(self, text);
    *has_changed = text != content.data;
    return *has_changed ? wf_file_write(s, path, wf_bytes_of(text), file.mode & 0777) : WHEELFIT_OK;
}

static int relocate_in_place(wf_scope *s, relocator *self, const wf_wheel *wheel,
                             const wf_hooks *hooks)
{
    const char *project = hooks->project, *guard = hooks->request->guard;
    const char *builder = wf_hooks_host(hooks)->python.prefix;
    wf_dist dist = {.site = wheel->folder,
                    .info = wf_path_join(s, wheel->folder, wheel->dist_info)};
    WF_EACH (library, wf_editable_libraries(s, &dist, project))
        WF_TRY(relocate_library(s, &(bool){false}, self, library->file));
    if (!self->moves.count)
        return WHEELFIT_OK;
    /* A file that is older than the preview cannot name it. */
    uint64_t previewed = wf_stat(wf_path_join(s, builder, "pyvenv.cfg")).changed / WF_SECOND;
    WF_EACH (path, wf_editable_files(s, &dist, project)) {
        bool has_changed = false;
        if (wf_stat(*path).changed / WF_SECOND >= previewed && !wf_is_library_name(*path))
            WF_TRY(relocate_text(s, &has_changed, self, *path));
        if (has_changed && guard)
            WF_TRY(wf_guard_note(s, guard, *path));
    }
    return WHEELFIT_OK;
}

int wf_relocate_wheel(wf_scope *s, bool *names_environment, const char *path, const wf_hooks *hooks)
{
    WF_SCOPE(scratch, s);
    const wf_store *store = hooks->request->store;
    relocator self = {.destination = hooks->request->destination};
    const char *folder;
    bool has_changed = false;
    wf_zip zip;
    wf_wheel wheel;
    plan_moves(scratch, &self, &wf_hooks_host(hooks)->python);
    WF_ADD(scratch, &self.temporary, store->root, wf_path_real(scratch, store->root),
           wf_store_by_plain_path(scratch, store).root, hooks->folder,
           wf_path_real(scratch, hooks->folder));
    WF_TRY(wf_folder_temporary(scratch, &folder, hooks->folder));
    WF_TRY(wf_zip_open_file(scratch, &zip, path));
    WF_TRY(wf_wheel_unpack(scratch, &wheel, &zip, wf_path_join(scratch, folder, "files"), true));
    WF_EACH (file, wheel.files) {
        const char *unpacked = wf_path_join(scratch, wheel.folder, file->path);
        wf_bytes content;
        bool is_changed;
        WF_TRY(relocate_library(scratch, &is_changed, &self, unpacked));
        if (!is_changed && !wf_is_library_name(unpacked))
            WF_TRY(relocate_text(scratch, &is_changed, &self, unpacked));
        if (!is_changed)
            continue;
        WF_TRY(wf_file_map(scratch, &content, unpacked));
        file->hash = wf_record_row_for(scratch, file->path, content).hash;
        file->size = content.size;
        has_changed = true;
    }
    if (hooks->request->is_editable)
        WF_TRY(relocate_in_place(scratch, &self, &wheel, hooks));
    *names_environment = self.names_environment;
    return has_changed ? wf_wheel_pack(scratch, path, &wheel) : WHEELFIT_OK;
}
