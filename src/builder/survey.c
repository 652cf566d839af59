/* The projects that lie below a folder, found without running any of them. */
#include "base/file.h"
#include "builder/project.h"
#include "builder/source.h"

enum { DEEPEST_FOLDER = 8, MOST_ENTRIES = 1000 };

static bool is_ignored(wf_scope *s, const char *path)
{
    static const char *const names[] = {".*",    "__pycache__",   "node_modules",  "*.egg-info",
                                        "*.egg", "site-packages", "dist-packages", NULL};
    return wf_matches_any(wf_path_name(path), names) || wf_is_leftover(s, path);
}

static bool is_example(wf_scope *s, const char *path)
{
    static const char *const names[] = {"test",    "tests",      "testing",   "example", "examples",
                                        "samples", "tutorial*",  "demo",      "demos",   "doc",
                                        "docs",    "benchmarks", "template*", NULL};
    wf_strings steps = wf_split(s, wf_lower(s, path), "/");
    return WF_ANY(step, steps, wf_matches_any(*step, names));
}

/* Reading TOML takes a run of Python, which is not spent on a project that compiles nothing. */
static int classify(wf_scope *s, bool *is_extension, wf_survey *survey, const char *top,
                    const char *path, const char *python)
{
    const char *folder = wf_path_join(s, top, path);
    wf_project project;
    *is_extension = false;
    if (!wf_has_build_file(s, folder) || !wf_may_compile(s, folder))
        return WHEELFIT_OK;
    if (wf_project_read(s, &project, folder, python) != WHEELFIT_OK) {
        /* A project that cannot be read is kept, since its own build will say what is wrong. */
        WF_TRY(wf_check_cancel(s));
        project = (wf_project){.is_extension = true};
    }
    if (project.is_only_settings)
        return WHEELFIT_OK;
    *is_extension = project.is_extension;
    if (*is_extension && !is_example(s, path))
        WF_PUSH(s, &survey->extensions, (wf_inner_project){path, project.name});
    else if (*is_extension)
        WF_PUSH(s, &survey->examples, path);
    else if (project.compiles && !is_example(s, path))
        WF_PUSH(s, &survey->others, path);
    return WHEELFIT_OK;
}

int wf_survey_folder(wf_scope *s, wf_survey *survey, const char *folder, size_t most_folders,
                     const char *python)
{
    wf_strings queue = wf_subfolder_list(s, folder, SIZE_MAX);
    *survey = (wf_survey){0};
    for (size_t next = 0; next < queue.count; next++) {
        const char *path = queue.items[next], *whole = wf_path_join(s, folder, path);
        bool is_extension;
        if ((survey->is_partial = next == most_folders))
            break;
        if (is_ignored(s, whole))
            continue;
        WF_TRY(wf_check_cancel(s));
        WF_TRY(classify(s, &is_extension, survey, folder, path, python));
        if (is_extension || wf_split(s, path, "/").count == DEEPEST_FOLDER)
            continue;
        /* A data set may have millions of files, so its list is not even read to the end. */
        WF_EACH (name, wf_subfolder_list(s, whole, MOST_ENTRIES))
            if (**name != '.' && queue.count <= most_folders)
                WF_PUSH(s, &queue, wf_path_join(s, path, *name));
    }
    return WHEELFIT_OK;
}

wf_strings wf_empty_submodules(wf_scope *s, const char *folder)
{
    wf_strings empty = {0};
    WF_EACH (path, wf_submodule_paths(s, folder)) {
        const char *inner = wf_path_join(s, folder, *path);
        if (!wf_is_real_folder(inner))
            continue;
        if (!wf_folder_list(s, inner).count)
            WF_PUSH(s, &empty, *path);
        WF_EACH (deeper, wf_empty_submodules(s, inner))
            WF_PUSH(s, &empty, wf_path_join(s, *path, *deeper));
    }
    return empty;
}

static wf_strings own_entries(wf_scope *s, const char *folder)
{
    wf_strings names = wf_folder_list(s, folder);
    WF_KEEP_IF(name, names,
               !is_ignored(s, wf_path_join(s, folder, *name)) && !wf_ends_with(*name, ".so") &&
                   !wf_equal(*name, "dist"));
    return names;
}

static bool files_are_alike(wf_scope *s, const char *one, const char *other)
{
    wf_bytes a, b;
    if (!wf_is_file(one) || !wf_is_file(other))
        return wf_equal(wf_path_real(s, one), wf_path_real(s, other));
    return wf_file_map(s, &a, one) == WHEELFIT_OK && wf_file_map(s, &b, other) == WHEELFIT_OK &&
           a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

bool wf_projects_are_alike(wf_scope *s, const char *one, const char *other)
{
    WF_SCOPE(scratch, s);
    if (!wf_is_real_folder(one) || !wf_is_real_folder(other))
        return files_are_alike(scratch, one, other);
    wf_strings names = own_entries(scratch, one), others = own_entries(scratch, other);
    return wf_equal(wf_join(scratch, &names, "/"), wf_join(scratch, &others, "/")) &&
           WF_ALL(name, names,
                  wf_projects_are_alike(scratch, wf_path_join(scratch, one, *name),
                                        wf_path_join(scratch, other, *name)));
}
