#include "build/switches.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/process.h"

enum { DEEPEST_FOLDER = 8 };

#define VARIABLE_CHARACTERS WF_LETTERS WF_DIGITS "_"

static void search(wf_scope *s, wf_strings *found, const char *folder, const wf_strings *skipped,
                   int depth)
{
    wf_strings names = wf_folder_list(s, folder);
    WF_EACH (name, names) {
        if (wf_strings_match(skipped, wf_lower(s, *name)))
            continue;
        const char *path = wf_path_join(s, folder, *name);
        if (wf_ends_with(path, ".cu") || wf_ends_with(path, ".hip"))
            WF_PUSH(s, found, path);
        else if (depth < DEEPEST_FOLDER)
            search(s, found, path, skipped, depth + 1);
    }
}

wf_strings wf_find_gpu_sources(wf_scope *s, const char *project)
{
    wf_strings found = {0};
    wf_strings skipped = wf_split(
        s, ".* test tests bench* example* doc docs th*party 3rd*party extern* vendor*", " ");
    search(s, &found, project, &skipped, 0);
    WF_EACH (path, found)
        *path = wf_path_relative(s, *path, project);
    return found;
}

/* The quoted words of the project's top-level scripts that could name a variable. */
static wf_strings quoted_names(wf_scope *s, const char *project)
{
    wf_strings names = {0}, files = wf_folder_list(s, project);
    WF_EACH (file, files) {
        bool is_script = wf_ends_with(*file, ".py");
        wf_strings pieces =
            wf_split(s, is_script ? wf_file_peek_in(s, project, *file) : NULL, "'\"");
        WF_EACH (piece, pieces)
            if (wf_made_of(*piece, VARIABLE_CHARACTERS))
                wf_strings_add_once(s, &names, *piece);
    }
    return names;
}

static wf_strings settings_among(wf_scope *s, const wf_strings *names, const char *patterns,
                                 const char *value)
{
    wf_strings wanted = wf_split(s, patterns, " "), settings = {0};
    wf_strings negated = wf_split(s, "NO_* *_NO_* *SKIP_* *DISABLE_*", " ");
    WF_EACH (name, *names)
        if (wf_strings_match(&wanted, *name) && !wf_strings_match(&negated, *name) &&
            !wf_getenv(*name))
            WF_PUSHF(s, &settings, "%s=%s", *name, value);
    return settings;
}

wf_strings wf_switches_to_compile(wf_scope *s, const char *project)
{
    wf_strings names = quoted_names(s, project);
    return settings_among(s, &names, "*FORCE_BUILD", "TRUE");
}

wf_strings wf_switches_for_gpu_code(wf_scope *s, const char *project)
{
    wf_strings names = quoted_names(s, project);
    /* The commonest, which may be read in a file that is not at the top. */
    wf_strings_add_once(s, &names, "FORCE_CUDA");
    return settings_among(
        s, &names,
        "*FORCE_CUDA *FORCE_CUDA_EXT* *USE_CUDA *WITH_CUDA *BUILD_CUDA *ENABLE_CUDA *CUDA_EXT",
        "1");
}
