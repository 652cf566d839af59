#include "commit/displaced.h"

#include "base/file.h"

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

/* pip installs a --target in a temporary prefix, and its RECORD has that prefix's script paths. */
static int files_of(wf_scope *s, wf_record *files, const wf_python *python, const wf_dist *dist)
{
    WF_TRY(wf_dist_files(s, files, dist));
    if (python->destination != WF_TARGET_FOLDER || !wf_is_destination(python, dist->site))
        return WHEELFIT_OK;
    const char *home = wf_path_parent(s, wf_path_parent(s, dist->site));
    WF_EACH (row, *files) {
        if (wf_path_is_inside(row->path, dist->site))
            continue;
        const char *name = wf_path_relative(s, row->path, home);
        if (wf_path_is_confined(name))
            row->path = wf_path_join(s, dist->site, name);
    }
    return WHEELFIT_OK;
}

/* The result is sorted, for WF_FIND. */
static wf_record files_of_all(wf_scope *s, const wf_python *python, const wf_dists *dists)
{
    wf_record all = {0}, files;
    WF_EACH (dist, *dists)
        if (files_of(s, &files, python, dist) == WHEELFIT_OK)
            WF_EXTEND(s, &all, files);
    WF_SORT(all, wf_by_string);
    return all;
}

static bool is_held(wf_scope *s, wf_displacement *search, const char *path)
{
    const wf_environment *environment = search->environment;
    if (search->changes_torch)
        return false;
    if (is_in_torch(environment->host, path))
        return true;
    if (!wf_exists(path))
        return false;
    if (!search->has_held)
        search->held = files_of_all(s, &environment->host->python, &environment->held);
    search->has_held = true;
    return WF_FIND(search->held, &path, wf_by_string);
}

/* An unlisted file is the user's own in a --target, but only a leftover in an environment. */
static bool is_users_own_file(wf_scope *s, wf_displacement *search, const char *path)
{
    const wf_python *python = &search->environment->host->python;
    if (python->destination != WF_TARGET_FOLDER || !wf_exists(path) || strstr(path, ".dist-info/"))
        return false;
    if (!search->has_listed)
        search->listed = files_of_all(s, python, &search->environment->dists);
    search->has_listed = true;
    return !WF_FIND(search->listed, &path, wf_by_string);
}

static bool is_in_scheme(const wf_scheme *scheme, const char *path)
{
    return wf_path_is_inside(path, scheme->purelib) || wf_path_is_inside(path, scheme->platlib) ||
           wf_path_is_inside(path, scheme->scripts) || wf_path_is_inside(path, scheme->headers) ||
           wf_path_is_inside(path, scheme->data);
}

static const char *real_as_far_as_it_exists(wf_scope *s, const char *path)
{
    const char *real = wf_path_is_root(path) ? path : wf_path_real(s, path);
    if (real)
        return real;
    return wf_path_join(s, real_as_far_as_it_exists(s, wf_path_parent(s, path)),
                        wf_path_name(path));
}

static const char *resolve_folder(wf_scope *s, const wf_host *host, const char *folder)
{
    const wf_scheme *scheme = &host->python.scheme;
    const char *real = real_as_far_as_it_exists(s, folder);
    WF_EACH (spelt, WF_STRINGS(s, host->torch.folder, scheme->purelib, scheme->platlib,
                               scheme->scripts, scheme->headers, scheme->data)) {
        const char *root = wf_path_real(s, *spelt);
        if (root && (wf_equal(real, root) || wf_path_is_inside(real, root)))
            return wf_format(s, "%s%s", *spelt, real + strlen(root));
    }
    return real;
}

/* Resolves links such as a venv's lib64, and spells the result as the environment does. */
static const char *destination_of(wf_scope *s, wf_displacement *search, const char *path)
{
    const char *folder = wf_path_parent(s, path);
    if (!wf_equal(folder, search->folder)) {
        search->folder = folder;
        search->resolved = resolve_folder(s, search->environment->host, folder);
    }
    /* The path may spell the name of a file that is there in another case. */
    const char *real = WF_NAMES_IGNORE_CASE ? wf_path_real(s, path) : NULL;
    bool is_same = real && wf_equal_any_case(wf_path_name(real), wf_path_name(path));
    return wf_path_join(s, search->resolved, wf_path_name(is_same ? real : path));
}

static void add_file(wf_scope *s, wf_strings *paths, const char *path)
{
    wf_file_kind kind = wf_lstat(path).kind;
    if (kind == WF_NO_FILE || kind == WF_DIRECTORY)
        return;
    WF_PUSH(s, paths, path);
    if (!wf_ends_with(path, ".py"))
        return;
    WF_SCOPE(scratch, s);
    const char *name = wf_path_name(path),
               *stem = wf_copy_bytes(scratch, name, strlen(name) - strlen("py"));
    const char *cache = wf_path_join(scratch, wf_path_parent(scratch, path), "__pycache__");
    WF_EACH (entry, wf_folder_list(scratch, cache))
        if (wf_starts_with(*entry, stem))
            WF_PUSH(s, paths, wf_path_join(s, cache, *entry));
}

static int list_installed(wf_scope *s, wf_strings *paths, const wf_python *python,
                          const wf_dist *dist)
{
    wf_record files;
    wf_strings trees;
    *paths = (wf_strings){0};
    if (wf_dist_is_egg(dist)) {
        WF_TRY(wf_egg_paths(s, &trees, python, dist));
        WF_EACH (tree, trees)
            wf_strings_extend(s, paths, wf_tree_list(s, *tree).items);
        return WHEELFIT_OK;
    }
    WF_TRY(files_of(s, &files, python, dist));
    /* The .dist-info is removed first, so that a half-removed package is no longer listed. */
    *paths = wf_tree_list(s, dist->info);
    WF_EACH (row, files)
        WF_PUSH(s, paths, row->path);
    return WHEELFIT_OK;
}

static int add_old_version(wf_scope *s, wf_strings *paths, wf_displacement *search,
                           const wf_dist *old, const char *verb)
{
    const wf_python *python = &search->environment->host->python;
    wf_strings files;
    if (list_installed(s, &files, python, old) != WHEELFIT_OK) {
        wf_set_error(s, "cannot %s %s %s: %s", verb, old->name, old->version->text,
                     wf_error_message(s));
        return wf_hint(s, WHEELFIT_FAILED, "remove it with the tool that installed it");
    }
    WF_EACH (path, files) {
        const char *destination = destination_of(s, search, *path);
        if (!is_in_scheme(&python->scheme, *path))
            wf_warn(s, "leaving %s, which the old RECORD lists: it is outside the environment",
                    *path);
        else if (is_held(s, search, *path) || is_held(s, search, destination))
            continue;
        else if (is_in_scheme(&python->scheme, destination))
            add_file(s, paths, *path);
        else if (wf_exists(destination)) {
            wf_set_error(s, "cannot %s %s %s: a link leads from %s out of the environment, to %s",
                         verb, old->name, old->version->text, *path, destination);
            return wf_hint(s, WHEELFIT_FAILED, "remove the link, or uninstall it with pip");
        }
    }
    return WHEELFIT_OK;
}

/* Nothing is lost with a file that is the same as the new one, or that Python can make again. */
static bool is_expendable(wf_scope *s, const wf_placement *file)
{
    const wf_record_row row = {file->path, file->row.hash, file->row.size};
    return wf_exists(file->path) &&
           (strstr(file->path, "/__pycache__/") || (*row.hash && wf_record_row_holds(s, &row)));
}

static int check_overwrite(wf_scope *s, wf_displacement *search, const wf_placement *file)
{
    const char *path = file->path;
    if ((is_held(s, search, path) || is_held(s, search, destination_of(s, search, path))) &&
        !is_expendable(s, file))
        return wf_fail(s, WHEELFIT_INVALID, "it would change %s, which belongs to torch", path);
    if (!is_users_own_file(s, search, path) || is_expendable(s, file))
        return WHEELFIT_OK;
    wf_set_error(s, "it would overwrite %s, which no package has installed", path);
    return wf_hint(s, WHEELFIT_FAILED, "move that file away, or name another --target");
}

int wf_find_displaced(wf_scope *s, wf_strings *paths, wf_displacement *search, const char *name,
                      const wf_layout *layout)
{
    const wf_environment *environment = search->environment;
    *paths = (wf_strings){0};
    WF_EACH (dist, environment->dists)
        if (wf_equal(dist->name, name) && wf_is_installed_here(s, &environment->host->python, dist))
            WF_TRY(add_old_version(s, paths, search, dist, layout->count ? "replace" : "remove"));
    const char *absent = NULL; /* a folder that is not there, and so holds nothing */
    WF_EACH (file, *layout) {
        if (absent && wf_path_is_inside(file->path, absent) &&
            !is_in_torch(environment->host, file->path))
            continue;
        const char *folder = wf_path_parent(s, file->path);
        absent = wf_exists(folder) ? NULL : folder;
        int status = check_overwrite(s, search, file);
        WF_TRY(name ? wf_about(s, name, status) : status);
        add_file(s, paths, file->path);
    }
    return WHEELFIT_OK;
}
