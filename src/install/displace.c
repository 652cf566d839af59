#include "install/displace.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"

struct search {
    const wf_environment *environment;
    wf_strings *paths;
    wf_record held_files; /* read only once an existing file is in question */
    bool held_files_read;
    const char *folder, *respelt; /* the last one looked up */
};

static bool is_in_torch(const wf_host *host, const char *path)
{
    /* A second torch/ folder in the environment would hide one that lives elsewhere. */
    const char *const sites[] = {host->python.scheme.purelib, host->python.scheme.platlib};
    for (size_t i = 0; i < WF_COUNT(sites); i++) {
        const char *rest = path;
        if (wf_skip(&rest, sites[i]) && wf_starts_with(rest, "/torch/"))
            return true;
    }
    return host->torch.folder && wf_path_is_inside(path, host->torch.folder);
}

static bool is_held(wf_scope *s, struct search *search, const char *path)
{
    if (is_in_torch(search->environment->host, path))
        return true;
    if (!wf_exists(path))
        return false;
    if (!search->held_files_read) {
        WF_EACH (dist, search->environment->held) {
            wf_record files;
            if (wf_dist_files(s, &files, dist) == WHEELFIT_OK)
                WF_EACH (row, files)
                    WF_PUSH(s, &search->held_files, *row);
        }
        WF_SORT(search->held_files, wf_by_string);
        search->held_files_read = true;
    }
    return WF_FIND(search->held_files, &path, wf_by_string);
}

static bool is_in_scheme(const wf_scheme *scheme, const char *path)
{
    return wf_path_is_inside(path, scheme->purelib) || wf_path_is_inside(path, scheme->platlib) ||
           wf_path_is_inside(path, scheme->scripts) || wf_path_is_inside(path, scheme->headers) ||
           wf_path_is_inside(path, scheme->data);
}

static const char *real_as_far_as_it_exists(wf_scope *s, const char *path)
{
    const char *real = wf_equal(path, "/") ? path : wf_path_real(s, path);
    return real ? real
                : wf_path_join(s, real_as_far_as_it_exists(s, wf_path_parent(s, path)),
                               wf_path_name(path));
}

static const char *respell(wf_scope *s, const wf_host *host, const char *folder)
{
    const wf_scheme *scheme = &host->python.scheme;
    const char *const roots[] = {host->torch.folder, scheme->purelib, scheme->platlib,
                                 scheme->scripts,    scheme->headers, scheme->data};
    const char *real = real_as_far_as_it_exists(s, folder);
    for (size_t i = 0; i < WF_COUNT(roots); i++) {
        const char *root = roots[i] ? wf_path_real(s, roots[i]) : NULL;
        if (root && (wf_equal(real, root) || wf_path_is_inside(real, root)))
            return wf_format(s, "%s%s", roots[i], real + strlen(root));
    }
    return real;
}

/* Where a path leads through any links, such as a venv's lib64, as the environment spells it. */
static const char *destination_of(wf_scope *s, struct search *search, const char *path)
{
    const char *folder = wf_path_parent(s, path);
    if (!wf_equal(folder, search->folder)) {
        search->folder = folder;
        search->respelt = respell(s, search->environment->host, folder);
    }
    return wf_path_join(s, search->respelt, wf_path_name(path));
}

static void add_file(wf_scope *s, const struct search *search, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return;
    WF_PUSH(s, search->paths, path);
    if (!wf_ends_with(path, ".py"))
        return;
    const char *name = wf_path_name(path),
               *stem = wf_copy_bytes(s, name, strlen(name) - strlen("py"));
    const char *cache = wf_path_join(s, wf_path_parent(s, path), "__pycache__");
    wf_strings compiled = wf_folder_list(s, cache);
    WF_EACH (entry, compiled)
        if (wf_starts_with(*entry, stem))
            WF_PUSH(s, search->paths, wf_path_join(s, cache, *entry));
}

static void add_tree(wf_scope *s, const struct search *search, const char *path)
{
    struct stat status;
    add_file(s, search, path);
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    wf_strings entries = wf_folder_list(s, path);
    WF_EACH (entry, entries)
        add_tree(s, search, wf_path_join(s, path, *entry));
}

static int add_old_version(wf_scope *s, struct search *search, const wf_dist *old)
{
    wf_record files;
    if (wf_dist_files(s, &files, old) != WHEELFIT_OK) {
        wf_set_error(s, "cannot replace %s %s: %s", old->name, old->version->text,
                     wf_error_message(s));
        return wf_hint(s, WHEELFIT_FAILED, "remove it with the tool that installed it");
    }
    /* First, so that it is no longer listed once it is no longer whole. */
    add_tree(s, search, old->info);
    const wf_scheme *scheme = &search->environment->host->python.scheme;
    WF_EACH (row, files) {
        const char *destination = destination_of(s, search, row->path);
        if (!is_in_scheme(scheme, row->path))
            wf_warn(s, "leaving %s, which the old RECORD lists: it is outside the environment",
                    row->path);
        else if (is_held(s, search, row->path) || is_held(s, search, destination))
            continue;
        else if (is_in_scheme(scheme, destination))
            add_file(s, search, row->path);
        else if (wf_exists(destination)) {
            wf_set_error(s,
                         "cannot replace %s %s: a link leads from %s out of the environment, to %s",
                         old->name, old->version->text, row->path, destination);
            return wf_hint(s, WHEELFIT_FAILED, "remove the link, or uninstall it with pip");
        }
    }
    return WHEELFIT_OK;
}

int wf_find_displaced(wf_scope *s, wf_strings *paths, const wf_environment *environment,
                      const char *name, const wf_layout *layout)
{
    *paths = (wf_strings){0};
    struct search search = {.environment = environment, .paths = paths};
    WF_EACH (dist, environment->dists)
        if (wf_equal(dist->name, name) && wf_is_destination(&environment->host->python, dist->site))
            WF_TRY(add_old_version(s, &search, dist));
    const char *absent = NULL; /* a folder that is not there, and so holds nothing */
    WF_EACH (file, *layout) {
        if (absent && wf_path_is_inside(file->path, absent) &&
            !is_in_torch(environment->host, file->path))
            continue;
        const char *folder = wf_path_parent(s, file->path);
        absent = wf_exists(folder) ? NULL : folder;
        if (is_held(s, &search, file->path) ||
            is_held(s, &search, destination_of(s, &search, file->path)))
            return wf_fail(s, WHEELFIT_INVALID, "it would change %s, which belongs to torch",
                           file->path);
        add_file(s, &search, file->path);
    }
    return WHEELFIT_OK;
}
