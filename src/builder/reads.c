#include "builder/reads.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/units.h"
#include "builder/project.h"
#include "installer/setting.h"
#include "toolchain/invocation.h"

#define VARIABLE_LISTS "src/builder/variables.json"

static wf_strings compilers_variables(wf_scope *s)
{
    return wf_toml_values(s, wf_embedded_json(s, VARIABLE_LISTS, "read_by_compilers"));
}

/* These variables do not change the wheel, or else wheelfit sets them itself. */
static wf_strings ignored_variables(wf_scope *s)
{
    wf_strings patterns = {0};
    WF_JSON_EACH (group, wf_embedded_json(s, VARIABLE_LISTS, "ignored"))
        WF_JSON_EACH (pattern, group)
            WF_PUSH(s, &patterns, pattern->valuestring);
    return patterns;
}

wf_strings wf_implied_variables(wf_scope *s)
{
    wf_strings patterns = ignored_variables(s);
    wf_strings_extend(s, &patterns, compilers_variables(s).items);
    return patterns;
}

const char *wf_variable_after(const wf_strings *changes, const char *name)
{
    const char *value = getenv(name);
    WF_EACH (change, *changes) {
        const char *rest = *change;
        if (wf_skip(&rest, name) && (!*rest || *rest == '='))
            value = *rest ? rest + 1 : NULL;
    }
    return value;
}

/* The toolkit is keyed by its content, and a machine that only installs may have none. */
static bool is_in_toolkit(wf_scope *s, const char *folder)
{
    const char *root = wf_path_parent(s, folder), *targets = strstr(folder, "/targets/");
    if (targets)
        root = wf_copy_bytes(s, folder, (size_t)(targets - folder));
    return wf_ends_with(folder, "/stubs") || (wf_is_file(wf_path_join(s, root, "bin/nvcc")) &&
                                              !wf_is_file(wf_path_join(s, root, "bin/python3")));
}

/* NVIDIA's images and clusters' modules add the toolkit to search paths, which must not count. */
static const char *without_toolkit(wf_scope *s, const char *name, const char *value)
{
    if (!value || (!wf_equal(name, "LIBRARY_PATH") && !wf_matches_any(name, wf_search_variables)))
        return value;
    wf_strings folders = wf_split(s, value, ":");
    WF_KEEP_IF(folder, folders, !is_in_toolkit(s, *folder));
    return folders.count ? wf_join(s, &folders, ":") : NULL;
}

wf_strings wf_reads_variables(wf_scope *s, const wf_reads *reads, const wf_build_context *context)
{
    wf_strings counted = compilers_variables(s), ignored = ignored_variables(s), set = {0};
    /* Whoever sets a variable for this very package means it to count. */
    wf_strings names = WF_TEXTS(s, change, context->variables, wf_copy_until(s, *change, "="));
    wf_strings_extend(s, &counted, reads->variables.names.items);
    WF_EACH (variable, wf_variables()) {
        const char *name = wf_copy_until(s, *variable, "=");
        if (wf_strings_match(&counted, name) && !wf_strings_match(&ignored, name))
            WF_PUSH(s, &names, name);
    }
    WF_EACH (name, wf_strings_distinct(s, names)) {
        const char *value =
            without_toolkit(s, *name, wf_variable_after(&context->variables, *name));
        if (value)
            WF_PUSHF(s, &set, "%s=%s", *name, value);
    }
    return set;
}

static const char *variables_digest(wf_scope *s, const wf_reads *reads,
                                    const wf_build_context *context)
{
    wf_strings set = wf_reads_variables(s, reads, context);
    return wf_key(s, &set);
}

static const char *find_in(wf_scope *s, const wf_strings *folders, const char *name)
{
    const char **found = WF_FIRST(folder, *folders, wf_exists(wf_path_join(s, *folder, name)));
    return found ? wf_path_join(s, *found, name) : NULL;
}

static const char *content_of(wf_scope *s, const wf_store *store, const char *path)
{
    const char *digest = "";
    if (!path || !wf_is_file(path))
        return "";
    if (wf_file_size(path) > WF_MIB)
        return wf_store_digest(s, store, path);
    wf_sha256_file(s, &digest, path);
    return digest;
}

static const char *files_digest(wf_scope *s, const wf_strings *names,
                                const wf_build_context *context)
{
    const wf_python *python = &context->environment->host->python;
    wf_hash *hash = wf_sha256_start(s);
    WF_EACH (name, *names) {
        WF_SCOPE(scratch, s);
        const char *path = *name;
        if (wf_skip(&path, WF_IN_SITE))
            path = find_in(scratch, &python->path, path);
        else if (wf_skip(&path, WF_IN_PREFIX))
            path = wf_path_join(scratch, context->prefix, path);
        if (path && wf_ends_with(*name, "/"))
            wf_hash_add_field(hash, wf_headers_stamp(scratch, path, context->store));
        else
            wf_hash_add_field(hash, content_of(scratch, context->store, path));
    }
    return wf_hash_hex(s, hash);
}

static bool provides(wf_scope *s, const wf_dist *dist, const char *module)
{
    WF_SCOPE(scratch, s);
    const char *record = wf_dist_info(scratch, dist, "RECORD");
    const char *rows = wf_format(scratch, "\n%s", record ? record : "");
    return strstr(rows, wf_format(scratch, "\n%s/", module)) ||
           strstr(rows, wf_format(scratch, "\n%s.", module));
}

/* A module's state is its version, with a hash of its main file to catch edits. */
static const char *module_state(wf_scope *s, const char *module, const wf_strings *folders,
                                const wf_dists *dists, const wf_build_context *context)
{
    const wf_dist *dist = wf_dists_find(dists, wf_name_normalize(s, module));
    const char *file = find_in(s, folders, wf_format(s, "%s/__init__.py", module));
    if (!file)
        file = find_in(s, folders, wf_format(s, "%s.py", module));
    if (!dist && (file || find_in(s, folders, module)))
        dist = WF_FIRST(each, *dists, provides(s, each, module));
    /* A package's own earlier version is no part of its build. */
    if (dist ? wf_equal(dist->name, context->name) : !file)
        return "";
    return wf_format(s, "%s %.12s", dist ? dist->version->text : "unknown",
                     content_of(s, context->store, file));
}

static const char *installed_state(wf_scope *s, const char *module, const wf_build_context *context)
{
    const wf_environment *environment = context->environment;
    return module_state(s, module, &environment->host->python.path, &environment->dists, context);
}

const char *wf_cpu_key(wf_scope *s)
{
    static const char *const telling[] = {"model name*", "flags*", "CPU part*", "Features*", NULL};
    wf_strings lines = wf_split(s, wf_file_peek(s, "/proc/cpuinfo"), "\n");
    WF_KEEP_IF(line, lines, wf_matches_any(*line, telling));
    lines = wf_strings_distinct(s, lines);
    return wf_key(s, &lines);
}

void wf_reads_measure(wf_scope *s, wf_reads *reads, const wf_build_context *context,
                      const wf_strings *tool_folders)
{
    wf_dists tools = wf_dists_list(s, &(wf_python){.path = *tool_folders});
    reads->variables.digest = variables_digest(s, reads, context);
    reads->files.digest = files_digest(s, &reads->files.names, context);
    reads->system_files.digest = files_digest(s, &reads->system_files.names, context);
    WF_EACH (module, reads->modules) {
        module->installed = installed_state(s, module->name, context);
        module->used = module_state(s, module->name, tool_folders, &tools, context);
        if (!*module->used)
            module->used = module->installed;
    }
}

static bool reject(wf_scope *s, const char *what, const wf_build_context *context)
{
    wf_detail(s, "An earlier build of %s cannot be reused, since %s has changed", context->name,
              what);
    return false;
}

bool wf_reads_hold(wf_scope *s, const wf_reads *reads, const wf_build_context *context)
{
    WF_SCOPE(scratch, s);
    if (!reads)
        return false;
    if (!wf_equal(reads->variables.digest, variables_digest(scratch, reads, context)))
        return reject(s, "a variable that it read", context);
    if (reads->site && !wf_equal(reads->site, context->prefix))
        return reject(s, "the environment that it names", context);
    if (reads->cpu && !wf_equal(reads->cpu, wf_cpu_key(scratch)))
        return reject(s, "the processor", context);
    WF_EACH (module, reads->modules) {
        const char *state = installed_state(scratch, module->name, context);
        if (!wf_equal(state, module->installed) && !wf_equal(state, module->used))
            return reject(s, module->name, context);
    }
    const wf_read_group *groups[] = {&reads->files, &reads->system_files};
    for (size_t i = 0; i < WF_COUNT(groups); i++)
        if (groups[i]->names.count &&
            !wf_equal(groups[i]->digest, files_digest(scratch, &groups[i]->names, context)))
            return reject(s, "a file that it read", context);
    return true;
}

const wf_reads *wf_reads_portable(wf_scope *s, const wf_reads *reads)
{
    if (!reads)
        return NULL;
    wf_reads *copy = WF_CLONE(s, wf_reads, reads);
    copy->system_files = (wf_read_group){.digest = ""};
    return copy;
}

static void write_group(wf_json parent, const char *key, const wf_read_group *group)
{
    wf_json object = wf_json_add_object(parent, key);
    wf_json_add_paths(object, "names", &group->names);
    wf_json_add_text(object, "digest", group->digest);
}

void wf_reads_write(wf_json object, const wf_reads *reads)
{
    write_group(object, "variables", &reads->variables);
    write_group(object, "files", &reads->files);
    write_group(object, "system_files", &reads->system_files);
    wf_json modules = wf_json_add_array(object, "modules");
    WF_EACH (module, reads->modules) {
        wf_json item = wf_json_add_object(modules, NULL);
        wf_json_add_text(item, "name", module->name);
        wf_json_add_text(item, "installed", module->installed);
        wf_json_add_text(item, "used", module->used);
    }
    if (reads->site)
        wf_json_add_path(object, "site", reads->site);
    if (reads->cpu)
        wf_json_add_text(object, "cpu", reads->cpu);
}

static bool read_group(wf_scope *s, wf_read_group *group, const cJSON *object)
{
    group->digest = wf_json_text(object, "digest");
    return group->digest && wf_json_read_texts(s, &group->names, object, "names") == WHEELFIT_OK;
}

const wf_reads *wf_reads_read(wf_scope *s, const cJSON *object)
{
    wf_reads *reads = WF_NEW(s, wf_reads);
    reads->site = wf_json_text(object, "site");
    reads->cpu = wf_json_text(object, "cpu");
    WF_JSON_EACH (item, wf_json_get(object, "modules")) {
        wf_read_module module = {wf_json_text(item, "name"), wf_json_text(item, "installed"),
                                 wf_json_text(item, "used")};
        if (!module.name || !module.installed || !module.used)
            return NULL;
        WF_PUSH(s, &reads->modules, module);
    }
    bool is_whole = read_group(s, &reads->variables, wf_json_get(object, "variables")) &&
                    read_group(s, &reads->files, wf_json_get(object, "files")) &&
                    read_group(s, &reads->system_files, wf_json_get(object, "system_files"));
    return is_whole ? reads : NULL;
}

const char *wf_reads_key(wf_scope *s, const wf_reads *reads)
{
    wf_json object = wf_json_new(s);
    wf_reads_write(object, reads);
    return wf_key_of(s, wf_json_print_line(object));
}
