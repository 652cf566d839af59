/* Removing what `setup.py install` and `setup.py develop` have installed, which has no RECORD. */
#include "base/file.h"
#include "commit/displaced.h"
#include "install/launcher.h"

#define PATH_FILE "easy-install.pth"

static bool names_folder(wf_scope *s, const char *site, const char *line, const char *folder)
{
    return wf_equal(wf_path_real(s, wf_path_join(s, site, wf_trim(s, line))), folder);
}

/* Returns the egg's folder in the site, or the .egg-link to its project, or NULL. */
static const char *entry_of(wf_scope *s, const wf_python *python, const wf_dist *egg)
{
    const char *site = python->scheme.purelib;
    if (wf_ends_with(egg->site, ".egg") && wf_is_destination(python, wf_path_parent(s, egg->site)))
        return egg->site;
    WF_EACH (name, wf_folder_list(s, site)) {
        const char *link =
            wf_ends_with(*name, ".egg-link") ? wf_file_peek_in(s, site, *name) : NULL;
        if (link && names_folder(s, site, wf_copy_until(s, link, "\n"), egg->site) &&
            wf_equal(wf_name_normalize(s, wf_replace(s, *name, ".egg-link", "")), egg->name))
            return wf_path_join(s, site, *name);
    }
    return NULL;
}

bool wf_is_installed_here(wf_scope *s, const wf_python *python, const wf_dist *dist)
{
    return wf_is_destination(python, dist->site) ||
           (wf_dist_is_egg(dist) && entry_of(s, python, dist));
}

static wf_strings lines_of(wf_scope *s, const wf_dist *egg, const char *name)
{
    return wf_split(s, wf_dist_info(s, egg, name), "\r\n");
}

/* A namespace's folder has other packages' files in it too. */
static void add_top_level(wf_scope *s, wf_strings *paths, const wf_dist *egg)
{
    wf_strings modules = lines_of(s, egg, "top_level.txt"),
               namespaces = lines_of(s, egg, "namespace_packages.txt");
    WF_EACH (name, wf_folder_list(s, egg->site)) {
        const char *module = wf_copy_until(s, *name, ".");
        bool is_module = wf_equal(module, *name) || WF_MATCHES(*name, "*.py", "*.so", "*.pyd");
        if (is_module && wf_strings_have(&modules, module) && !wf_strings_have(&namespaces, module))
            WF_PUSH(s, paths, wf_path_join(s, egg->site, *name));
    }
}

int wf_egg_paths(wf_scope *s, wf_strings *paths, const wf_python *python, const wf_dist *egg)
{
    *paths = (wf_strings){0};
    WF_EACH (script, wf_entry_scripts(s, wf_dist_info(s, egg, "entry_points.txt")))
        if (wf_path_is_confined(script->key) && !strchr(script->key, '/'))
            WF_PUSH(s, paths, wf_path_join(s, python->scheme.scripts, script->key));
    if (!wf_is_destination(python, egg->site)) {
        WF_ADD(s, paths, entry_of(s, python, egg));
        return WHEELFIT_OK;
    }
    if (!wf_is_folder(egg->info))
        return wf_fail(s, WHEELFIT_FAILED, "distutils installed it, and kept no list of its files");
    WF_PUSH(s, paths, egg->info);
    wf_strings listed = lines_of(s, egg, "installed-files.txt");
    if (!listed.count)
        add_top_level(s, paths, egg);
    WF_EACH (name, listed) {
        const char *path = wf_path_absolute(s, wf_path_join(s, egg->info, *name));
        WF_ADD(s, paths, wf_is_folder(path) ? NULL : path);
    }
    return WHEELFIT_OK;
}

wf_layout wf_eggs_unlisted(wf_scope *s, const wf_python *python, const wf_dists *leaving)
{
    const char *site = python->scheme.purelib;
    wf_strings lines = wf_split(s, wf_file_peek_in(s, site, PATH_FILE), "\n");
    wf_layout files = {0};
    size_t count = lines.count;
    WF_EACH (dist, *leaving)
        if (!wf_is_destination(python, dist->site) && wf_is_installed_here(s, python, dist))
            WF_KEEP_IF(line, lines, !names_folder(s, site, *line, dist->site));
    wf_placement file = wf_place(s, site, "site", PATH_FILE);
    file.content = wf_bytes_of(wf_format(s, "%s\n", wf_join(s, &lines, "\n")));
    if (lines.count < count)
        WF_PUSH(s, &files, file);
    return files;
}
