#include "commit/preview.h"

#include "base/file.h"
#include "base/process.h"

typedef struct {
    wf_table leaving; /* files, and folders of metadata */
    wf_table entered; /* folders that cannot be linked as a whole */
} removals;

static removals removals_of(wf_scope *s, const wf_change *change, const wf_environment *environment)
{
    removals self = {0};
    wf_table_add(s, &self.leaving, wf_journal_folder(s, &change->host->python));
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
    WF_EACH (name, wf_folder_list(s, installed)) {
        const char *source = wf_path_join(s, installed, *name),
                   *link = wf_path_join(s, staged, *name);
        wf_file_kind taken = wf_lstat(link).kind;
        bool is_taken = taken != WF_NO_FILE;
        if (wf_table_has(&self->leaving, source) || wf_equal(*name, "__pycache__"))
            continue;
        if (is_taken ? taken == WF_DIRECTORY : wf_table_has(&self->entered, source)) {
            WF_TRY(fill(s, self, link, source));
        } else if (!is_taken) {
            WF_TRY(wf_file_link(s, staged, *name, source));
            wf_remove_with(s, link);
        }
    }
    return WHEELFIT_OK;
}

static int fill_site(wf_scope *s, const char **site, const removals *self, const wf_change *change,
                     const wf_scheme *scheme)
{
    *site = wf_path_join(s, change->folder, "site");
    WF_TRY(wf_folder_make(s, *site));
    WF_TRY(fill(s, self, *site, scheme->platlib));
    if (!wf_equal(scheme->purelib, scheme->platlib))
        WF_TRY(fill(s, self, *site, scheme->purelib));
    return WHEELFIT_OK;
}

int wf_preview_site(wf_scope *s, wf_host *preview, const wf_change *change,
                    const wf_environment *environment)
{
    const wf_python *python = &environment->host->python;
    removals self = removals_of(s, change, environment);
    const char *site;
    WF_TRY(fill_site(s, &site, &self, change, &python->scheme));
    *preview = *environment->host;
    preview->python.scheme.purelib = preview->python.scheme.platlib = site;
    preview->python.path =
        WF_TEXTS(s, folder, python->path, wf_is_destination(python, *folder) ? site : *folder);
    return WHEELFIT_OK;
}

/* Sets `site` to the new environment's site-packages. */
static int make_venv(wf_scope *s, const char **site, const char *prefix, const wf_python *python)
{
    wf_process *process;
    const char *argv[] = {python->executable, "-IB", "-m", "venv", "--without-pip", prefix, NULL};
    WF_TRY(wf_process_run(s, &process, &(wf_command){.argv = argv}));
    const char *lib = wf_path_join(s, prefix, "lib");
    wf_strings versions = wf_folder_list(s, lib);
    if (process->status != 0 || !versions.count)
        return wf_fail(s, WHEELFIT_FAILED, "cannot make an environment to try the change in: %s",
                       wf_last_lines(s, wf_buffer_text(&process->output), 1));
    *site = wf_format(s, "%s/%s/site-packages", lib, versions.items[0]);
    return WHEELFIT_OK;
}

int wf_preview_environment(wf_scope *s, const char **python, const wf_change *change,
                           const wf_environment *environment)
{
    const wf_python *real = &environment->host->python;
    const char *prefix = wf_path_join(s, change->folder, "env"), *site, *own_site;
    removals self = removals_of(s, change, environment);
    /* uv ignores a .dist-info that is a link, so each becomes a real folder of links. */
    WF_EACH (dist, environment->dists)
        wf_table_add(s, &self.entered, dist->info);
    WF_TRY(fill_site(s, &site, &self, change, &real->scheme));
    wf_remove_with(s, prefix);
    WF_TRY(make_venv(s, &own_site, prefix, real));
    wf_remove(own_site);
    WF_TRY(wf_file_link(s, wf_path_parent(s, own_site), wf_path_name(own_site), site));

    /* A build may want the environment's programs, and pip has a file of settings there. */
    const char *scripts = wf_path_join(s, prefix, "bin");
    WF_TRY(fill(s, &(removals){0}, scripts, wf_path_join(s, change->folder, "scripts")));
    WF_TRY(fill(s, &self, scripts, real->scheme.scripts));
    WF_TRY(wf_file_link(s, prefix, "pip.conf", wf_path_join(s, real->prefix, "pip.conf")));

    /* The environment may see more sites than its own, such as the system's. */
    wf_strings others = WF_FILTER(s, folder, real->path, !wf_is_destination(real, *folder));
    const char *listing = wf_path_join(s, site, "zz-wheelfit-preview.pth");
    wf_remove_with(s, listing);
    *python = wf_path_join(s, scripts, "python");
    return wf_file_write_text(s, listing, wf_join(s, &others, "\n"));
}
