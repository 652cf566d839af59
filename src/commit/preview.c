#include "commit/preview.h"

#include "base/file.h"
#include "base/process.h"

typedef struct {
    wf_table leaving; /* files, and folders of metadata */
    wf_table entered; /* folders that cannot be linked as a whole */
    bool is_overlay;  /* what the change does not touch is left out, for a later site to supply */
} removals;

static removals removals_of(wf_scope *s, const wf_change *change, const wf_environment *environment)
{
    removals self = {0};
    wf_table_add(s, &self.leaving, wf_journal_folder(s, &change->host->python));
    /* We have this one open, and so on Windows a hard link to it could not be removed. */
    wf_table_add(s, &self.leaving, wf_lock_path(s, &change->host->python));
    WF_EACH (dist, environment->dists) {
        wf_record files = {0};
        if (!wf_change_find(change, dist->name))
            continue;
        wf_table_add(s, &self.leaving, dist->info);
        wf_dist_files(s, &files, dist);
        WF_EACH (file, files) {
            wf_table_add(s, &self.leaving, file->path);
            for (const char *folder = wf_path_parent(s, file->path);
                 wf_table_add(s, &self.entered, folder);)
                folder = wf_path_parent(s, folder);
        }
    }
    return self;
}

static int fill(wf_scope *s, const removals *self, const char *staged, const char *installed)
{
    removals inner = *self;
    inner.is_overlay = false;
    WF_EACH (name, wf_folder_list(s, installed)) {
        const char *source = wf_path_join(s, installed, *name),
                   *link = wf_path_join(s, staged, *name);
        wf_file_kind taken = wf_lstat(link).kind;
        bool is_taken = taken != WF_NO_FILE;
        if (wf_table_has(&self->leaving, source) || wf_equal(*name, "__pycache__") ||
            (self->is_overlay && !is_taken))
            continue;
        if (is_taken ? taken == WF_DIRECTORY : wf_table_has(&self->entered, source)) {
            WF_TRY(fill(s, &inner, link, source));
        } else if (!is_taken) {
            WF_TRY(wf_file_mirror(s, staged, *name, source));
            wf_remove_with(s, link);
        }
    }
    return WHEELFIT_OK;
}

static int fill_site(wf_scope *s, const char *site, const removals *self, const wf_scheme *scheme)
{
    WF_TRY(wf_folder_make(s, site));
    WF_TRY(fill(s, self, site, scheme->platlib));
    if (!wf_equal(scheme->purelib, scheme->platlib))
        WF_TRY(fill(s, self, site, scheme->purelib));
    return WHEELFIT_OK;
}

/* Before 3.13, Python on Windows reads a .pth file in the local code page, so this is ASCII. */
static const char *path_line(wf_scope *s, const char *folder)
{
    if (!WF_ON_WINDOWS)
        return folder;
    wf_buffer digits = {0};
    for (const char *at = folder; *at; at++)
        wf_appendf(s, &digits, "%02x", (unsigned char)*at);
    return wf_format(
        s, "import os, sys; sys.path.append(os.path.normpath(bytes.fromhex('%s').decode()))",
        wf_buffer_text(&digits));
}

static int list_sites(wf_scope *s, const char *site, const wf_strings *others)
{
    const char *listing = wf_path_join(s, site, "zz-wheelfit-preview.pth");
    wf_remove_with(s, listing);
    return wf_file_write_text(s, listing, WF_JOIN(s, folder, *others, path_line(s, *folder), "\n"));
}

int wf_preview_site(wf_scope *s, wf_host *preview, const wf_change *change,
                    const wf_environment *environment)
{
    const wf_python *python = &environment->host->python;
    removals self = removals_of(s, change, environment);
    const char *site = wf_path_join(s, change->folder, "site");
    /* Without symbolic links, showing every package would take a hard link for each file. */
    self.is_overlay = !WF_MAKES_SYMLINKS;
    WF_TRY(fill_site(s, site, &self, &python->scheme));
    *preview = *environment->host;
    preview->python.scheme.purelib = preview->python.scheme.platlib = site;
    preview->python.path =
        WF_TEXTS(s, folder, python->path, wf_is_destination(python, *folder) ? site : *folder);
    if (!self.is_overlay)
        return WHEELFIT_OK;
    wf_strings own = WF_STRINGS(s, python->scheme.platlib, python->scheme.purelib);
    WF_EXTEND(s, &preview->python.path, own);
    WF_EACH (dist, environment->dists)
        if (wf_change_find(change, dist->name) && wf_is_destination(python, dist->site))
            WF_PUSH(s, &preview->python.hidden, dist->info);
    return list_sites(s, site, &own);
}

/* Sets `site` to the new environment's site-packages. */
static int make_venv(wf_scope *s, const char **site, const char *prefix, const wf_python *python)
{
    wf_process *process;
    const char *argv[] = {python->executable, "-IB", "-m", "venv", "--without-pip", prefix, NULL};
    WF_TRY(wf_process_run(s, &process, &(wf_command){.argv = argv}));
    const char *lib = wf_path_join(s, prefix, WF_ON_WINDOWS ? "Lib" : "lib");
    wf_strings names = wf_folder_list(s, lib);
    if (process->status != 0 || !names.count)
        return wf_fail(s, WHEELFIT_FAILED, "cannot make an environment to try the change in: %s",
                       wf_last_lines(s, wf_buffer_text(&process->output), 1));
    /* Except on Windows, there is a folder for Python's version in between. */
    const char *parent = WF_ON_WINDOWS ? lib : wf_path_join(s, lib, names.items[0]);
    *site = wf_path_join(s, parent, "site-packages");
    return WHEELFIT_OK;
}

/* An embedded Python has no venv module, but its paths are relative, so a copy stands alone. */
static int copy_embedded(wf_scope *s, const char **site, const char *prefix,
                         const wf_python *python)
{
    WF_EACH (name, wf_folder_list(s, python->prefix))
        if (wf_is_file(wf_path_join(s, python->prefix, *name)))
            WF_TRY(wf_file_copy(s, wf_path_join(s, prefix, *name),
                                wf_path_join(s, python->prefix, *name)));
    *site = wf_path_join(s, prefix, "Lib/site-packages");
    return WHEELFIT_OK;
}

/* The new environment's site is a link to the staged one, or else gets links of its own. */
static int furnish_site(wf_scope *s, const char *own_site, const removals *self,
                        const wf_change *change, const wf_scheme *scheme)
{
    const char *site = wf_path_join(s, change->folder, "site");
    WF_TRY(wf_folder_make(s, site));
    if (!wf_remove(own_site))
        return wf_fail_errno(s, "cannot remove %s", own_site);
    WF_TRY(wf_file_mirror(s, wf_path_parent(s, own_site), wf_path_name(own_site), site));
    return fill_site(s, WF_MAKES_SYMLINKS ? site : own_site, self, scheme);
}

int wf_preview_environment(wf_scope *s, const char **python, const wf_change *change,
                           const wf_environment *environment)
{
    const wf_python *real = &environment->host->python;
    const char *prefix = wf_path_join(s, change->folder, "env"), *site;
    removals self = removals_of(s, change, environment);
    /* uv ignores a .dist-info that is a link, so each becomes a real folder of links. */
    WF_EACH (dist, environment->dists)
        wf_table_add(s, &self.entered, dist->info);
    wf_remove_with(s, prefix);
    WF_TRY(real->is_embedded ? copy_embedded(s, &site, prefix, real)
                             : make_venv(s, &site, prefix, real));
    WF_TRY(furnish_site(s, site, &self, change, &real->scheme));

    /* A build may want the environment's programs, and pip has a file of settings there. */
    const char *scripts = wf_path_join(s, prefix, WF_PYTHON_SCRIPTS);
    WF_TRY(fill(s, &(removals){0}, scripts, wf_path_join(s, change->folder, "scripts")));
    WF_TRY(fill(s, &self, scripts, real->scheme.scripts));
    WF_TRY(wf_file_mirror(s, prefix, WF_PIP_CONFIG, wf_path_join(s, real->prefix, WF_PIP_CONFIG)));
    *python = wf_path_join(s, real->is_embedded ? prefix : scripts, "python" WF_PROGRAM_SUFFIX);

    /* The environment may see more sites than its own, such as the system's. */
    wf_strings others = WF_FILTER(s, folder, real->path, !wf_is_destination(real, *folder));
    return list_sites(s, site, &others);
}
