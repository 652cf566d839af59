/* What pip or uv has installed under a prefix, as packages of a change. */
#include "base/file.h"
#include "commit/change.h"

typedef struct {
    wf_change *change;
    const char *folder;
    const char *root; /* the same, or the folder in it that has lib/ and bin/ */
    const wf_strings *unwanted;
    wf_strings sites;
} prefix;

/* Debian's Python puts all but headers one folder further down. */
static const char *root_of(wf_scope *s, const char *folder)
{
    const char *local = wf_path_join(s, folder, "local");
    return wf_exists(wf_path_join(s, folder, "lib")) || !wf_exists(local) ? folder : local;
}

static wf_strings sites_of(wf_scope *s, const char *root)
{
    if (WF_ON_WINDOWS)
        return WF_STRINGS(s, wf_path_join(s, root, "Lib/site-packages"));
    wf_strings sites = {0};
    WF_EACH (lib, WF_STRINGS(s, "lib", "lib64"))
        WF_EACH (python, wf_folder_list(s, wf_path_join(s, root, *lib)))
            WF_EACH (kind, WF_STRINGS(s, "site", "dist")) {
                const char *site = wf_format(s, "%s/%s/%s/%s-packages", root, *lib, *python, *kind);
                WF_ADD(s, &sites, wf_is_folder(site) ? site : NULL);
            }
    return sites;
}

/* Maps a file of the prefix to the destination, whose layout may differ, as a --target's does. */
static wf_placement placement_of(wf_scope *s, const prefix *self, const char *path)
{
    const wf_scheme *scheme = &self->change->host->python.scheme;
    const char *root = wf_path_is_inside(path, self->root) ? self->root : self->folder;
    const char *name = wf_path_relative(s, path, root), *rest = name;
    const char *const *site = WF_FIRST(each, self->sites, wf_path_is_inside(path, *each));
    if (site)
        return wf_place(s, wf_starts_with(name, "lib64/") ? scheme->platlib : scheme->purelib,
                        "site", wf_path_relative(s, path, *site));
    if (wf_skip(&rest, WF_PYTHON_SCRIPTS "/"))
        return wf_place(s, scheme->scripts, "scripts", rest);
    if (WF_ON_WINDOWS && wf_skip(&rest, "Include/") && !self->change->host->python.is_virtual)
        return wf_place(s, scheme->headers, "headers", rest);
    rest = name;
    bool is_header = wf_skip(&rest, "include/site/python3.") ||
                     (!self->change->host->python.is_virtual && wf_skip(&rest, "include/python3."));
    if (is_header && strchr(rest, '/'))
        return wf_place(s, scheme->headers, "headers", wf_after(rest, "/"));
    return wf_place(s, scheme->data, "data", name);
}

static int stage(wf_scope *s, const prefix *self, const wf_placement *file, const char *path)
{
    WF_SCOPE(scratch, s);
    return wf_file_move(scratch, wf_path_join(scratch, self->change->folder, file->staged), path);
}

static bool discard_if_unwanted(wf_scope *s, const prefix *self, const wf_dist *dist,
                                const char *path)
{
    return wf_path_is_inside(path, dist->info) &&
           wf_strings_have(self->unwanted, wf_path_join(s, dist->name, wf_path_name(path))) &&
           wf_remove(path);
}

/* In a relocatable environment, uv's scripts find Python by a path from their own folder. */
static int mend_script(wf_scope *s, const prefix *self, wf_record_row *row)
{
    const char *scripts = wf_path_join(s, self->root, "bin");
    const char *text = wf_path_is_inside(row->path, scripts) ? wf_file_peek(s, row->path) : NULL;
    const char *start = wf_after(text, "\"$(dirname -- \"$(realpath -- \"$0\")\")\"/'");
    if (!text || !start || !wf_starts_with(text, "#!/bin/sh"))
        return WHEELFIT_OK;
    const char *old = wf_copy_until(s, start, "'"),
               *python = wf_path_absolute(s, wf_path_join(s, scripts, old));
    wf_bytes mended = wf_bytes_of(
        wf_format(s, "%.*s%s%s", (int)(start - text), text,
                  wf_path_relative(s, python, self->change->host->python.scheme.scripts),
                  start + strlen(old)));
    *row = wf_record_row_for(s, row->path, mended);
    return wf_file_write(s, row->path, mended, 0777);
}

static int adopt_dist(wf_scope *s, const prefix *self, const wf_dist *dist)
{
    wf_replacement package = {.name = dist->name, .version = dist->version};
    wf_record listed = {0}, record = {0};
    const char *site = wf_path_parent(s, placement_of(s, self, dist->info).path);
    if (!wf_dist_is_egg(dist))
        WF_TRY(wf_dist_files(s, &listed, dist));
    WF_KEEP_IF(row, listed,
               wf_path_is_inside(row->path, self->folder) &&
                   !discard_if_unwanted(s, self, dist, row->path));
    WF_EACH (row, listed) {
        WF_TRY(mend_script(s, self, row));
        const char *path = wf_path_relative(s, placement_of(s, self, row->path).path, site);
        WF_PUSH(s, &record, (wf_record_row){path, row->hash, row->size});
    }
    if (record.count)
        WF_TRY(wf_file_write_text(s, wf_path_join(s, dist->info, "RECORD"),
                                  wf_record_text(s, &record)));

    for (size_t i = 0; i < listed.count; i++) {
        const char *path = listed.items[i].path;
        wf_placement file = placement_of(s, self, path);
        file.row = record.items[i];
        /* A file that two packages list has been staged with the first. */
        if (wf_exists(path))
            WF_TRY(stage(s, self, &file, path));
        if (wf_exists(wf_path_join(s, self->change->folder, file.staged)))
            WF_PUSH(s, &package.files, file);
    }
    WF_PUSH(s, &self->change->packages, package);
    return wf_check_cancel(s);
}

int wf_change_adopt(wf_change *change, const char *folder, const wf_strings *unwanted)
{
    wf_scope *s = change->scope;
    prefix self = {change, folder, root_of(s, folder), .unwanted = unwanted};
    wf_replacement unlisted = {0};
    self.sites = sites_of(s, self.root);
    /* uv leaves its lock file in the prefix. */
    wf_remove(wf_path_join(s, folder, ".lock"));
    WF_EACH (dist, wf_dists_list(s, &(wf_python){.path = self.sites}))
        WF_TRY(adopt_dist(s, &self, dist));
    /* No RECORD lists uv's bytecode, nor what a `setup.py install` under pip has written. */
    WF_EACH (path, wf_tree_list(s, folder)) {
        wf_placement file = placement_of(s, &self, *path);
        WF_TRY(stage(s, &self, &file, *path));
        WF_PUSH(s, &unlisted.files, file);
    }
    if (unlisted.files.count)
        WF_PUSH(s, &change->packages, unlisted);
    return WHEELFIT_OK;
}
