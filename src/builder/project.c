#include "builder/project.h"

#include "base/file.h"
#include "base/path.h"
#include "host/toml.h"
#include "pep/metadata.h"

static int add_requirements(wf_scope *s, wf_buffer *text, const cJSON *table, const char *key,
                            const char *extra)
{
    wf_strings texts = {0};
    WF_TRY(wf_json_read_texts(s, &texts, table, key));
    WF_EACH (each, texts) {
        wf_requirement requirement;
        wf_strings markers = {0};
        WF_TRY(wf_about(s, key, wf_requirement_parse(s, &requirement, *each)));
        WF_ADD(s, &markers, requirement.marker ? wf_format(s, "(%s)", requirement.marker) : NULL,
               extra ? wf_format(s, "extra == '%s'", extra) : NULL);
        const char *line = wf_format(s, "%s%s%s", wf_requirement_text(s, &requirement),
                                     markers.count ? " ; " : "", wf_join(s, &markers, " and "));
        wf_appendf(s, text, "Requires-Dist: %s\n", wf_replace(s, line, "\n", " "));
    }
    return WHEELFIT_OK;
}

int wf_pyproject_metadata(wf_scope *s, const char **metadata, const cJSON *pyproject)
{
    const cJSON *table = wf_json_get(pyproject, "project"),
                *extras = wf_json_get(table, "optional-dependencies");
    wf_strings dynamic = {0};
    wf_buffer text = {0};
    *metadata = NULL;
    WF_TRY(wf_json_read_texts(s, &dynamic, table, "dynamic"));
    if (!table || wf_strings_have(&dynamic, "dependencies") ||
        wf_strings_have(&dynamic, "optional-dependencies"))
        return WHEELFIT_OK;
    wf_append(s, &text, "Metadata-Version: 2.2\n");
    WF_TRY(add_requirements(s, &text, table, "dependencies", NULL));
    WF_JSON_EACH (extra, cJSON_IsObject(extras) ? extras : NULL) {
        if (!wf_name_is_valid(extra->string))
            return wf_fail(s, WHEELFIT_USAGE, "`%s` is not a valid name for an extra",
                           extra->string);
        const char *name = wf_name_normalize(s, extra->string);
        wf_appendf(s, &text, "Provides-Extra: %s\n", name);
        WF_TRY(add_requirements(s, &text, extras, extra->string, name));
    }
    *metadata = wf_buffer_text(&text);
    return WHEELFIT_OK;
}

/* Before Metadata 2.2, a PKG-INFO that has no requirements may just have left them out. */
static bool lists_requirements(wf_scope *s, const char *metadata)
{
    const wf_version *format =
        wf_version_parse(s, wf_metadata_get(s, metadata, "Metadata-Version"));
    wf_strings dynamic = wf_metadata_all(s, metadata, "Dynamic");
    return wf_metadata_get(s, metadata, "Requires-Dist") ||
           (format && wf_version_compare(format, wf_version_of(s, 2, 2)) >= 0 &&
            !strstr(wf_lower(s, wf_join(s, &dynamic, " ")), "requires-dist"));
}

static const char *text_of(wf_scope *s, const char *folder, const char *name)
{
    const char *text = wf_file_peek_in(s, folder, name);
    return text ? text : "";
}

bool wf_has_build_file(wf_scope *s, const char *folder)
{
    return wf_is_file(wf_path_join(s, folder, "pyproject.toml")) ||
           wf_is_file(wf_path_join(s, folder, "setup.py"));
}

static bool has(wf_scope *s, const char *folder, const char *name)
{
    return wf_exists(wf_path_join(s, folder, name));
}

bool wf_is_leftover(wf_scope *s, const char *path)
{
    if (has(s, path, "pyvenv.cfg") || has(s, path, "conda-meta"))
        return true;
    return wf_equal(wf_path_name(path), "build") && !has(s, path, "__init__.py") &&
           wf_has_build_file(s, wf_path_parent(s, path));
}

const char *wf_repository_around(wf_scope *s, const char *folder, size_t most_levels)
{
    const char *top = folder;
    for (size_t level = 0; level <= most_levels; level++, top = wf_path_parent(s, top))
        if (wf_exists(wf_path_join(s, top, ".git")))
            return top;
    return folder;
}

static void add_gpu_sources(wf_scope *s, wf_strings *found, const char *folder, int depth)
{
    enum { DEEPEST_FOLDER = 8 };
    WF_EACH (name, wf_folder_list(s, folder)) {
        if (wf_is_side_folder(s, *name))
            continue;
        const char *path = wf_path_join(s, folder, *name);
        if (wf_is_gpu_source(path))
            WF_PUSH(s, found, path);
        else if (depth < DEEPEST_FOLDER)
            add_gpu_sources(s, found, path, depth + 1);
    }
}

wf_strings wf_find_gpu_sources(wf_scope *s, const char *project)
{
    wf_strings found = {0};
    add_gpu_sources(s, &found, project, 0);
    WF_EACH (path, found)
        *path = wf_path_relative(s, *path, project);
    return found;
}

/* Skips the Python string or comment that starts here, or else one character. */
static const char *past_token(const char *at)
{
    if (*at == '#')
        return at + strcspn(at, "\n");
    if (!wf_is_one_of(*at, "'\""))
        return at + 1;
    const char *end = at + 1;
    while (*end && *end != *at)
        end += *end == '\\' && end[1] ? 2 : 1;
    return *end ? end + 1 : end;
}

/* `at` is the start of a call's arguments, in a script that has no spaces. */
static const char *name_in_call(wf_scope *s, const char *at)
{
    int depth = 0;
    for (char last = ','; *at && depth >= 0; at = past_token(at)) {
        if (depth == 0 && last == ',' && wf_skip(&at, "name=")) {
            if (!wf_is_one_of(*at, "'\""))
                return NULL;
            const char *name = wf_copy_while(s, at + 1, WF_NAME_CHARACTERS),
                       *end = at + 1 + strlen(name);
            bool is_whole = *end == *at && wf_is_one_of(end[1 + strspn(end + 1, WF_SPACES)], ",)");
            return is_whole ? name : NULL;
        }
        depth += wf_is_one_of(*at, "([{") - wf_is_one_of(*at, ")]}");
        if (!wf_is_one_of(*at, "#" WF_SPACES))
            last = *at;
    }
    return NULL;
}

/* Returns the string literal that a setup.py passes to setup() as `name`, or NULL. */
static const char *name_in_setup(wf_scope *s, const char *script)
{
    const char *at = wf_replace(s, script, " ", ""), *name = NULL;
    while (!name && (at = wf_after(at, "setup(")))
        name = name_in_call(s, at);
    return name;
}

bool wf_seems_to_be(wf_scope *s, const char *folder, const char *name)
{
    const char *toml =
        wf_replace(s, wf_replace(s, text_of(s, folder, "pyproject.toml"), " ", ""), "'", "\"");
    return wf_is_file(wf_format(s, "%s/%s/__init__.py", folder, name)) ||
           wf_is_file(wf_format(s, "%s/python/%s/__init__.py", folder, name)) ||
           wf_equal(name_in_setup(s, text_of(s, folder, "setup.py")), name) ||
           strstr(toml, wf_format(s, "name=\"%s\"", name));
}

static size_t longest_climb(const char *text)
{
    size_t longest = 0;
    while ((text = strstr(text, "../"))) {
        size_t count = 0;
        while (wf_skip(&text, "../"))
            count++;
        longest = WF_MAX(longest, count + wf_starts_with(text, ".."));
    }
    return longest;
}

/* Counts the levels that #include lines climb above the project, from a folder `depth` deep. */
static size_t levels_included(wf_scope *s, const char *folder, size_t depth)
{
    enum { DEEPEST_FOLDER = 3 };
    size_t most = 0;
    WF_EACH (name, wf_folder_list(s, folder)) {
        WF_SCOPE(scratch, s);
        const char *path = wf_path_join(scratch, folder, *name);
        size_t levels = 0;
        if (wf_is_native_source(*name))
            levels = WF_MAX(longest_climb(text_of(scratch, folder, *name)), depth) - depth;
        else if (depth < DEEPEST_FOLDER && **name != '.' && wf_is_folder(path) &&
                 !wf_is_leftover(scratch, path))
            levels = levels_included(scratch, path, depth + 1);
        most = WF_MAX(most, levels);
    }
    return most;
}

/* One dirname() may only drop the script's own name, but a second one leaves its folder. */
static bool computes_way_up(const char *script)
{
    static const char *const signs[] = {"..\"",     "..'",    "../",   "/..", "pardir",
                                        "parents[", "getcwd", "cwd()", NULL};
    return wf_contains_any(script, signs) || wf_after(wf_after(script, "dirname("), "dirname(") ||
           wf_after(wf_after(script, ".parent"), ".parent");
}

size_t wf_levels_reached(wf_scope *s, const char *folder)
{
    static const char *const scripts[] = {
        "setup.py", "setup.cfg", "pyproject.toml", "CMakeLists.txt", "meson.build",
        "Makefile", NULL};
    enum { USUAL_LEVELS = 3 };
    /* An unpacked sdist has all that it needs, and lies in another folder each time. */
    if (wf_is_file(wf_path_join(s, folder, "PKG-INFO")))
        return 0;
    size_t most = levels_included(s, folder, 0);
    for (const char *const *name = scripts; *name; name++) {
        const char *text = text_of(s, folder, *name);
        size_t levels = computes_way_up(text) ? WF_MAX(longest_climb(text), USUAL_LEVELS) : 0;
        most = WF_MAX(most, levels);
    }
    return most;
}

static bool compiles(wf_scope *s, const char *folder, const char *script)
{
    return strstr(script, "ext_modules") || *text_of(s, folder, "CMakeLists.txt") ||
           *text_of(s, folder, "meson.build");
}

bool wf_may_compile(wf_scope *s, const char *folder)
{
    static const char *const signs[] = {"cpp_extension", "nvcc",      "hipcc", "wheelfit.backend",
                                        "ext-modules",   "build_ext", NULL};
    const char *script = text_of(s, folder, "setup.py");
    return compiles(s, folder, script) || wf_contains_any(script, signs) ||
           wf_contains_any(text_of(s, folder, "pyproject.toml"), signs) ||
           wf_find_gpu_sources(s, folder).count;
}

static bool is_only_settings(wf_scope *s, const cJSON *pyproject, const char *folder)
{
    return pyproject && !wf_json_get(pyproject, "project") &&
           !wf_json_get(pyproject, "build-system") &&
           !wf_is_file(wf_path_join(s, folder, "setup.py")) &&
           !strstr(text_of(s, folder, "setup.cfg"), "[metadata]");
}

static bool uses_torch(wf_scope *s, const cJSON *system, const char *folder, const char *script)
{
    static const char *const signs[] = {"import torch", "from torch", "cpp_extension", "nvcc",
                                        "hipcc",        ".cu\"",      ".cu'",          NULL};
    WF_JSON_EACH (item, wf_json_get(system, "requires")) {
        wf_requirement tool;
        if (cJSON_IsString(item) &&
            wf_requirement_parse(s, &tool, item->valuestring) == WHEELFIT_OK &&
            wf_equal(tool.name, "torch"))
            return true;
    }
    if (wf_contains_any(script, signs))
        return true;
    /* setup.py may leave the use of torch to a module of its own, or to another build system. */
    return compiles(s, folder, script) && (strstr(text_of(s, folder, "CMakeLists.txt"), "Torch") ||
                                           wf_find_gpu_sources(s, folder).count);
}

int wf_project_read(wf_scope *s, wf_project *project, const char *folder, const char *python)
{
    const char *toml = wf_path_join(s, folder, "pyproject.toml"),
               *script = text_of(s, folder, "setup.py"), *released = text_of(s, folder, "PKG-INFO");
    *project = (wf_project){0};
    if (wf_is_file(toml))
        WF_TRY(wf_toml_load(s, &project->pyproject, toml, python));
    const cJSON *table = wf_json_get(project->pyproject, "project"),
                *system = wf_json_get(project->pyproject, "build-system");
    const char *name = wf_metadata_get(s, released, "Name");
    name = name ? name : wf_json_text(table, "name");
    name = name ? name : name_in_setup(s, script);
    project->name = name && wf_name_is_valid(name) ? wf_name_normalize(s, name) : NULL;
    project->version = wf_version_parse(s, wf_json_text(table, "version"));
    project->has_our_backend = wf_equal(wf_json_text(system, "build-backend"), "wheelfit.backend");
    project->is_only_settings = is_only_settings(s, project->pyproject, folder);
    project->compiles = compiles(s, folder, script);
    project->is_extension = project->has_our_backend || uses_torch(s, system, folder, script);
    WF_TRY(wf_about(s, toml, wf_pyproject_metadata(s, &project->metadata, project->pyproject)));
    if (!project->metadata && lists_requirements(s, released))
        project->metadata = released;
    return WHEELFIT_OK;
}
