#include "host/dist.h"

#include "base/file.h"
#include "fit/judge.h"
#include "net/url.h"

static bool read_dist(wf_scope *s, wf_dist *dist, const char *site, const char *entry)
{
    /* `setup.py install` puts NAME-VERSION-....egg itself on the path. */
    bool is_whole_egg = wf_equal(entry, "EGG-INFO");
    bool is_egg = is_whole_egg || wf_ends_with(entry, ".egg-info");
    if (!is_egg && !wf_ends_with(entry, ".dist-info"))
        return false;
    const char *stem = wf_path_name(site);
    if (!is_whole_egg)
        stem = wf_copy_bytes(s, entry, (size_t)(strrchr(entry, '.') - entry));
    const char *name = wf_copy_until(s, stem, "-"), *version = wf_after(stem, "-");
    *dist = (wf_dist){
        .name = wf_name_normalize(s, name),
        .version = wf_version_parse(s, version ? wf_copy_until(s, version, "-") : NULL),
        .site = site,
        .info = wf_path_join(s, site, entry),
    };
    if (!dist->version) {
        const char *metadata = wf_dist_info(s, dist, is_egg ? "PKG-INFO" : "METADATA");
        const char *full_name = wf_metadata_get(s, metadata, "Name");
        dist->name = full_name ? wf_name_normalize(s, full_name) : dist->name;
        dist->version = wf_version_parse(s, wf_metadata_get(s, metadata, "Version"));
    }
    return dist->version && wf_name_is_valid(name);
}

static bool is_zipped_egg(const char *site)
{
    return wf_ends_with(site, ".egg") && wf_is_file(site);
}

static void add_site(wf_scope *s, wf_dists *dists, const char *site)
{
    wf_strings entries = wf_folder_list(s, site);
    wf_dists incomplete = {0};
    if (is_zipped_egg(site))
        WF_PUSH(s, &entries, "EGG-INFO");
    WF_EACH (entry, entries) {
        wf_dist dist;
        if (!read_dist(s, &dist, site, *entry))
            continue;
        if (wf_dist_is_egg(&dist) || wf_is_file(wf_path_join(s, dist.info, "METADATA")))
            WF_PUSH(s, dists, dist);
        else if (wf_is_file(wf_path_join(s, dist.info, "RECORD")))
            WF_PUSH(s, &incomplete, dist);
    }
    /* A killed installer leaves a .dist-info with no METADATA. Beside a whole one it is ignored. */
    WF_EACH (dist, incomplete)
        if (!wf_dists_find(dists, dist->name))
            WF_PUSH(s, dists, *dist);
}

wf_dists wf_dists_list(wf_scope *s, const wf_python *python)
{
    wf_dists dists = {0};
    wf_table seen = {0};
    wf_strings sites = python->path;
    /* A scheme folder joins sys.path only once it exists, which may be since Python was asked. */
    WF_ADD(s, &sites, python->scheme.purelib, python->scheme.platlib);
    WF_EACH (site, sites)
        if (wf_table_add(s, &seen, *site))
            add_site(s, &dists, *site);
    WF_KEEP_IF(dist, dists, !wf_strings_have(&python->hidden, dist->info));
    return dists;
}

const wf_dist *wf_dists_find(const wf_dists *dists, const char *name)
{
    return WF_FIRST(dist, *dists, wf_equal(dist->name, name));
}

const char *wf_dist_info(wf_scope *s, const wf_dist *dist, const char *name)
{
    if (!is_zipped_egg(dist->site))
        return wf_file_peek_in(s, dist->info, name);
    WF_SCOPE(scratch, s);
    wf_zip zip;
    const char *text;
    if (wf_zip_open_file(scratch, &zip, dist->site) != WHEELFIT_OK ||
        wf_zip_read_text(scratch, &text, &zip, wf_path_join(scratch, "EGG-INFO", name)))
        return NULL;
    return wf_copy(s, text);
}

bool wf_dist_is_egg(const wf_dist *dist)
{
    return !wf_ends_with(dist->info, ".dist-info");
}

const char *wf_dist_installer(wf_scope *s, const wf_dist *dist)
{
    const char *name = wf_dist_info(s, dist, "INSTALLER");
    return name && *name ? wf_trim(s, name) : NULL;
}

bool wf_dist_is_from_index(wf_scope *s, const wf_dist *dist)
{
    return !wf_dist_is_egg(dist) && !wf_exists(wf_path_join(s, dist->info, "direct_url.json"));
}

const char *wf_direct_url(wf_scope *s, const cJSON *origin)
{
    const cJSON *vcs = wf_json_get(origin, "vcs_info");
    const char *url = wf_json_text(origin, "url"), *below = wf_json_text(origin, "subdirectory");
    const char *kind = wf_json_text(vcs, "vcs"), *commit = wf_json_text(vcs, "commit_id");
    if (url && kind && commit)
        url = wf_format(s, "%s+%s@%s", kind, url, commit);
    return url && below ? wf_format(s, "%s#subdirectory=%s", url, below) : url;
}

const char *wf_dist_reinstall_advice(wf_scope *s, const wf_dist *dist)
{
    if (wf_dist_is_from_index(s, dist))
        return wf_format(s, "wheelfit install --reinstall %s==%s", dist->name,
                         wf_version_public_text(s, dist->version));
    const cJSON *origin = wf_json_peek_text(s, wf_dist_info(s, dist, "direct_url.json"));
    const char *location = wf_direct_url(s, origin);
    if (location && !wf_json_text(origin, "subdirectory"))
        location = wf_either(wf_url_local_path(s, location), location);
    if (location)
        return wf_format(s, "wheelfit install --reinstall %s%s",
                         wf_dist_editable_folder(s, dist) ? "-e " : "",
                         wf_shell_quote(s, location));
    return WF_ON_WINDOWS ? "run `wheelfit install` on its wheel's path or URL"
                         : "run `wheelfit install` on its source folder or its URL";
}

/* A section of requires.txt is headed "[extra]", "[:marker]" or "[extra:marker]". */
static const char *marker_of_section(wf_scope *s, const char *heading)
{
    const char *section = wf_copy_bytes(s, heading + 1, strlen(heading) - strlen("[]"));
    const char *extra = wf_copy_until(s, section, ":"), *marker = wf_after(section, ":");
    wf_strings conditions = {0};
    if (marker)
        WF_PUSHF(s, &conditions, "(%s)", marker);
    if (*extra)
        WF_PUSHF(s, &conditions, "extra == '%s'", extra);
    return conditions.count ? wf_format(s, " ; %s", wf_join(s, &conditions, " and ")) : "";
}

wf_strings wf_dist_requires(wf_scope *s, const wf_dist *dist)
{
    if (!wf_dist_is_egg(dist))
        return wf_metadata_all(s, wf_dist_info(s, dist, "METADATA"), "Requires-Dist");
    wf_strings texts = {0};
    const char *marker = "";
    WF_EACH (line, wf_split(s, wf_dist_info(s, dist, "requires.txt"), "\r\n"))
        if (**line == '[' && wf_ends_with(*line, "]"))
            marker = marker_of_section(s, *line);
        else
            WF_PUSHF(s, &texts, "%s%s", *line, marker);
    return texts;
}

int wf_dist_files(wf_scope *s, wf_record *files, const wf_dist *dist)
{
    const char *text = wf_dist_info(s, dist, "RECORD");
    if (!text)
        return wf_fail(s, WHEELFIT_FAILED, "%s has no RECORD of its files", dist->info);
    if (wf_record_parse(s, files, text) != WHEELFIT_OK)
        return wf_about(s, dist->info, WHEELFIT_FAILED);
    WF_EACH (row, *files) {
        const char *path = wf_path_join(s, dist->site, row->path);
        row->path = wf_path_is_confined(row->path) ? path : wf_path_absolute(s, path);
    }
    WF_SORT(*files, wf_by_string);
    return WHEELFIT_OK;
}

wf_contents wf_wheel_contents(wf_scope *s, const wf_wheel *wheel)
{
    return (wf_contents){wheel->folder, WF_TEXTS(s, file, wheel->files, file->path)};
}

wf_contents wf_dist_contents(wf_scope *s, const wf_dist *dist)
{
    wf_contents contents = {.folder = dist->site};
    const char *text = wf_dist_info(s, dist, "RECORD");
    wf_record record = {0};
    if (text && wf_record_parse(s, &record, text) == WHEELFIT_OK)
        contents.names = WF_TEXTS(s, row, record, row->path);
    return contents;
}

bool wf_contents_are_empty(wf_scope *s, const wf_contents *contents)
{
    return contents->names.count &&
           WF_ALL(name, contents->names, wf_ends_with(wf_copy_until(s, *name, "/"), ".dist-info"));
}

static bool names_compiler(wf_scope *s, const char *folder, const char *name)
{
    WF_SCOPE(scratch, s);
    const char *text = wf_file_peek_in(scratch, folder, name);
    return text && WF_CONTAINS(text, "cpp_extension", "nvcc", "hipcc");
}

/* Many wheels carry their sources, and even a setup.py, for no purpose. */
bool wf_contents_can_compile(wf_scope *s, const wf_contents *contents)
{
    return WF_ANY(name, contents->names, wf_is_gpu_source(*name)) &&
           WF_ANY(name, contents->names,
                  wf_ends_with(*name, ".py") && !wf_equal(wf_path_name(*name), "setup.py") &&
                      names_compiler(s, contents->folder, *name));
}

enum { DEEPEST_FOLDER = 5, MOST_DATA_FILES = 1000 };

const char *wf_wheel_system(const wf_tags *tags, const wf_host *host)
{
    if (!tags || wf_tags_are_pure(tags))
        return wf_either(host->os, WF_THIS_SYSTEM);
    return WF_ANY(tag, tags->platforms, wf_starts_with(*tag, "win")) ? "windows" : "linux";
}

wf_libraries wf_wheel_libraries(wf_scope *s, const wf_wheel *wheel, const char *site,
                                const char *os)
{
    wf_name_test *is_library = wf_library_names_of(os);
    const char *to_prefix = wf_equal(os, "windows") ? "../.." : "../../..";
    wf_libraries libraries = {0};
    WF_EACH (file, wheel->files) {
        if (!is_library(file->path))
            continue;
        const char *name = file->path, *base = site;
        if (wf_ends_with(wf_copy_until(s, name, "/"), ".data") && strchr(name, '/')) {
            name = wf_after(name, "/");
            if (wf_skip(&name, "data/"))
                base = wf_path_absolute(s, wf_path_join(s, site, to_prefix));
            else if (!wf_skip(&name, "platlib/") && !wf_skip(&name, "purelib/"))
                continue;
        }
        WF_PUSH(s, &libraries,
                (wf_library){.path = wf_path_join(s, base, name),
                             .file = wf_path_join(s, wheel->folder, file->path),
                             .name = name});
    }
    return libraries;
}

static void add_installed(wf_scope *s, wf_libraries *libraries, const char *root, const char *name)
{
    const char *path = wf_path_absolute(s, wf_path_join(s, root, name));
    WF_PUSH(s, libraries, (wf_library){.path = path, .file = path, .name = name});
}

typedef struct {
    wf_libraries libraries;
    wf_strings tops;   /* the names that it says it has at the top, which need no __init__.py */
    wf_strings *files; /* if the other files are wanted too; else NULL */
} search;

/* A folder with no __init__.py counts if it leads to a module by names that Python can import. */
static bool leads_to_module(wf_scope *s, const char *folder, int depth)
{
    const char *name = wf_path_name(folder);
    if (depth == DEEPEST_FOLDER || !wf_made_of(name, WF_LETTERS WF_DIGITS "_") ||
        WF_IS_AMONG(name, "build", "__pycache__"))
        return false;
    wf_strings entries = wf_folder_list(s, folder);
    return entries.count <= MOST_DATA_FILES &&
           WF_ANY(entry, entries,
                  WF_MATCHES(*entry, "*.cpython-*.so", "*.abi3.so", "*.pyd") ||
                      leads_to_module(s, wf_path_join(s, folder, *entry), depth + 1));
}

/* Enters by Python packages only, and so stays out of build folders and environments. */
static void add_tree(wf_scope *s, search *found, const char *root, const char *name, int depth)
{
    const char *path = wf_path_absolute(s, wf_path_join(s, root, name));
    bool is_library = wf_is_library_name(name);
    if (is_library && wf_is_file(path) &&
        !WF_ANY(library, found->libraries, wf_equal(library->path, path)))
        add_installed(s, &found->libraries, root, name);
    if (found->files && (depth > 0 || is_library || wf_ends_with(name, ".py")) && wf_is_file(path))
        WF_ADD(s, found->files, wf_path_real(s, path));
    bool is_package = wf_is_file(wf_path_join(s, path, "__init__.py")) ||
                      (wf_strings_have(&found->tops, wf_copy_until(s, name, "/")) &&
                       leads_to_module(s, path, depth));
    bool holds_libraries = depth > 0 && wf_starts_with(wf_path_name(name), "lib");
    bool holds_data = depth > 0 && found->files && !wf_equal(wf_path_name(name), "__pycache__");
    if (depth == DEEPEST_FOLDER || !(is_package || holds_libraries || holds_data))
        return;
    wf_strings entries = wf_folder_list(s, path);
    /* A large folder is taken for a data set, which no build writes to. */
    if (!is_package && !holds_libraries && entries.count > MOST_DATA_FILES)
        return;
    WF_EACH (entry, entries)
        add_tree(s, found, root, wf_path_join(s, name, *entry), depth + 1);
}

static void add_top_level(wf_scope *s, search *found, const char *root, const wf_strings *names)
{
    WF_EACH (entry, wf_folder_list(s, root))
        if (!names || wf_strings_have(names, wf_copy_until(s, *entry, ".")))
            add_tree(s, found, root, *entry, 0);
}

/* A .pth file names folders; setuptools' finder has a line that maps modules to their paths. */
static void add_editable_roots(wf_scope *s, search *found, const char *path)
{
    const char *text = wf_file_peek(s, path), *mapping = wf_after(text, "\nMAPPING");
    if (wf_ends_with(path, ".pth")) {
        WF_EACH (line, wf_split(s, text, "\r\n"))
            if (wf_path_is_absolute(*line))
                add_top_level(s, found, *line, NULL);
    } else if (mapping) {
        WF_EACH (piece, wf_split(s, wf_copy_until(s, mapping, "\n"), "'\"")) {
            const char *name = wf_path_name(*piece);
            if (wf_path_is_absolute(*piece) && *name)
                add_top_level(s, found, wf_path_parent(s, *piece), WF_ONLY(wf_strings, name));
        }
    }
}

static void add_editable(wf_scope *s, search *found, const wf_dist *dist, const char *project)
{
    wf_record files = {0};
    found->tops = wf_split(s, wf_dist_info(s, dist, "top_level.txt"), WF_SPACES);
    add_top_level(s, found, project, NULL);
    add_top_level(s, found, wf_path_join(s, project, "src"), NULL);
    wf_dist_files(s, &files, dist);
    WF_EACH (file, files)
        if (wf_ends_with(file->path, ".pth") || wf_ends_with(file->path, "_finder.py"))
            add_editable_roots(s, found, file->path);
        else if (wf_is_library_name(file->path))
            add_installed(s, &found->libraries, dist->site,
                          wf_path_relative(s, file->path, dist->site));
}

wf_libraries wf_editable_libraries(wf_scope *s, const wf_dist *dist, const char *project)
{
    search found = {0};
    add_editable(s, &found, dist, project);
    return found.libraries;
}

wf_strings wf_editable_files(wf_scope *s, const wf_dist *dist, const char *project)
{
    wf_strings files = {0};
    add_editable(s, &(search){.files = &files}, dist, project);
    return wf_strings_distinct(s, files);
}

const char *wf_dist_editable_folder(wf_scope *s, const wf_dist *dist)
{
    const cJSON *origin = wf_json_peek_text(s, wf_dist_info(s, dist, "direct_url.json"));
    const char *url = wf_json_text(origin, "url");
    bool is_editable = wf_json_flag(wf_json_get(origin, "dir_info"), "editable");
    return url && is_editable ? wf_url_local_path(s, url) : NULL;
}

/* The libraries are unpacked until the scope closes. One that cannot be will read as damaged. */
static wf_libraries zipped_libraries(wf_scope *s, const char *egg)
{
    wf_libraries libraries = {0};
    wf_zip zip;
    const char *folder = NULL;
    if (wf_zip_open_file(s, &zip, egg) != WHEELFIT_OK)
        return libraries;
    WF_EACH (member, zip.members) {
        if (!wf_is_library_name(member->name) || (!folder && wf_folder_temporary(s, &folder, NULL)))
            continue;
        const char *path = wf_path_join(s, folder, member->name);
        if (wf_zip_extract_file(s, &zip, member, path) != WHEELFIT_OK)
            wf_remove(path);
        add_installed(s, &libraries, folder, member->name);
    }
    return libraries;
}

wf_libraries wf_dist_libraries(wf_scope *s, const wf_dist *dist)
{
    if (is_zipped_egg(dist->site))
        return zipped_libraries(s, dist->site);
    WF_SCOPE(scratch, s);
    search found = {0};
    const char *text = wf_dist_info(scratch, dist, "RECORD");
    const char *project = wf_dist_editable_folder(s, dist);
    wf_record record = {0};
    if (project)
        return wf_editable_libraries(s, dist, project);
    if (!text || (WF_CONTAINS(text, ".so", ".pyd", ".dll") &&
                  wf_record_parse(scratch, &record, text) != WHEELFIT_OK)) {
        wf_strings names = wf_split(s, wf_dist_info(s, dist, "top_level.txt"), WF_SPACES);
        add_top_level(s, &found, dist->site, &names);
    }
    WF_EACH (row, record)
        if (wf_is_library_name(row->path))
            add_installed(s, &found.libraries, dist->site, wf_copy(s, row->path));
    return found.libraries;
}

bool wf_dist_links_torch(wf_scope *s, const wf_dist *dist)
{
    WF_SCOPE(scratch, s);
    wf_libraries libraries = wf_dist_libraries(scratch, dist);
    return WF_ANY(library, libraries, wf_file_links_torch(scratch, library->file) == WF_YES);
}
