#include "catalog/pylock.h"

#include "base/hash.h"
#include "base/path.h"
#include "net/url.h"
#include "pep/metadata.h"

static int refuse_spaces(wf_scope *s, const char *url)
{
    if (strpbrk(url, WF_SPACES))
        return wf_fail(s, WHEELFIT_USAGE, "a URL has a space in it");
    return WHEELFIT_OK;
}

static int locate(wf_scope *s, const char **url, const cJSON *table, const char *lock)
{
    const char *path = wf_json_text(table, "path");
    *url = wf_json_text(table, "url");
    if (path && wf_is_url(lock))
        *url = wf_url_resolve(s, lock, path);
    else if (path)
        *url = wf_url_from_location(s, wf_path_join(s, wf_path_parent(s, lock), path));
    if (!*url)
        return wf_fail(s, WHEELFIT_USAGE, "an entry has neither a url nor a path");
    return refuse_spaces(s, *url);
}

/* pip and uv check only a URL's first hash, so the file suits them only if that one is strong. */
static int add_hashes(wf_scope *s, wf_pylock_file *file, const cJSON *hashes)
{
    size_t count = 0;
    WF_JSON_EACH (hash, cJSON_IsObject(hashes) ? hashes : NULL) {
        const char *algorithm = wf_lower(s, hash->string), *hex = cJSON_GetStringValue(hash),
                   *digest;
        if (!hex || !wf_digest_is_supported(algorithm, hex))
            continue;
        WF_TRY(wf_digest_parse(s, &digest, algorithm, hex));
        file->url = wf_url_with_field(s, file->url, algorithm, wf_after(digest, ":"));
        if (!count++)
            file->suits_installers = WF_IS_AMONG(algorithm, "sha256", "sha384", "sha512");
    }
    const cJSON *first = wf_json_first(hashes);
    if (count || !first)
        return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_USAGE, "its only hash is a %s of a kind that wheelfit cannot check",
                   wf_either(first->string, "value"));
}

static int read_file(wf_scope *s, wf_pylock_file *file, const cJSON *table, const char *lock)
{
    const char *url, *name = wf_json_text(table, "name");
    WF_TRY(locate(s, &url, table, lock));
    const char *own = wf_url_filename(s, url);
    *file = (wf_pylock_file){wf_copy_until(s, url, "#"), wf_either(name, own), true};
    WF_TRY(wf_about(s, file->filename, add_hashes(s, file, wf_json_get(table, "hashes"))));
    if (wf_equal(file->filename, own))
        return WHEELFIT_OK;
    if (!wf_made_of(name, WF_NAME_CHARACTERS "+!"))
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not the name of a file", name);
    file->url = wf_url_with_field(s, file->url, "filename", name);
    file->suits_installers = false;
    return WHEELFIT_OK;
}

static int read_source(wf_scope *s, wf_pylock_package *package, const cJSON *table,
                       const char *lock)
{
    const cJSON *vcs = wf_json_get(table, "vcs"), *folder = wf_json_get(table, "directory"),
                *archive = wf_json_get(table, "archive"), *sdist = wf_json_get(table, "sdist"),
                *wheels = wf_json_get(table, "wheels"), *direct = NULL;
    if (!!vcs + !!folder + !!archive + (sdist || wheels) != 1)
        return wf_fail(s, WHEELFIT_USAGE,
                       "it must have just one of vcs, directory, archive, and sdist or wheels");
    if (vcs) {
        const char *type, *commit, *url;
        WF_TRY(wf_json_need_text(s, &type, vcs, "type"));
        WF_TRY(wf_json_need_text(s, &commit, vcs, "commit-id"));
        WF_TRY(locate(s, &url, direct = vcs, lock));
        package->url = wf_format(s, "%s+%s@%s", type, url, commit);
    }
    if (folder)
        WF_TRY(locate(s, &package->url, direct = folder, lock));
    if (archive) {
        WF_TRY(read_file(s, &package->archive, direct = archive, lock));
        package->url = wf_copy_until(s, package->archive.url, "#");
    }
    if (sdist)
        WF_TRY(read_file(s, &package->sdist, sdist, lock));
    WF_JSON_EACH (wheel, wheels) {
        wf_pylock_file file;
        WF_TRY(read_file(s, &file, wheel, lock));
        WF_PUSH(s, &package->wheels, file);
    }

    const char *inner = wf_json_text(direct, "subdirectory");
    if (direct)
        package->url = wf_url_with_field(s, package->url, "subdirectory", inner);
    if (archive)
        package->archive.url = wf_url_with_field(s, package->archive.url, "subdirectory", inner);
    package->is_editable = wf_json_flag(folder, "editable");
    return direct ? refuse_spaces(s, package->url) : WHEELFIT_OK;
}

static int check_python(wf_scope *s, const cJSON *table, const wf_python *python)
{
    const char *text = wf_json_text(table, "requires-python");
    const wf_specifier *wanted = wf_specifier_parse(s, text);
    if (text && !wanted)
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not a valid requires-python", text);
    if (python->version && !wf_specifier_allows(wanted, python->version))
        return wf_fail(s, WHEELFIT_MISFIT, "it needs Python %s, this one is %s", text,
                       python->version->text);
    return WHEELFIT_OK;
}

static int add_package(wf_scope *s, wf_pylock *lock, const cJSON *table, const char *path,
                       const wf_python *python, const wf_marker_environment *markers)
{
    const char *name, *marker = wf_json_text(table, "marker");
    bool applies = true;
    WF_TRY(wf_json_need_text(s, &name, table, "name"));
    if (!wf_name_is_valid(name))
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not a valid name for a package", name);
    if (marker)
        WF_TRY(wf_about(s, name, wf_marker_evaluate(s, &applies, marker, markers)));
    if (!applies)
        return WHEELFIT_OK;
    wf_pylock_package package = {wf_name_normalize(s, name),
                                 .version = wf_version_parse(s, wf_json_text(table, "version"))};
    if (WF_ANY(other, *lock, wf_equal(other->name, package.name)))
        return wf_fail(s, WHEELFIT_USAGE, "two of its entries for %s apply here", name);
    WF_TRY(wf_about(s, name, check_python(s, table, python)));
    WF_TRY(wf_about(s, name, read_source(s, &package, table, path)));
    WF_PUSH(s, lock, package);
    return WHEELFIT_OK;
}

static int check_environments(wf_scope *s, const cJSON *document,
                              const wf_marker_environment *markers)
{
    wf_strings all = {0};
    bool holds = false;
    WF_TRY(wf_json_read_texts(s, &all, document, "environments"));
    WF_EACH (marker, all)
        if (!holds)
            WF_TRY(wf_marker_evaluate(s, &holds, *marker, markers));
    if (holds || !all.count)
        return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_MISFIT, "it is only for environments where %s",
                   wf_join(s, &all, ", or "));
}

static int read_names(wf_scope *s, wf_strings *names, const cJSON *document, const char *key)
{
    WF_TRY(wf_json_read_texts(s, names, document, key));
    WF_EACH (name, *names)
        *name = wf_name_normalize(s, *name);
    return WHEELFIT_OK;
}

static int choose(wf_scope *s, wf_strings *chosen, const wf_strings *wanted,
                  const wf_strings *offered, const char *kind)
{
    WF_EACH (typed, *wanted) {
        const char *name = wf_name_normalize(s, *typed);
        if (!wf_strings_have(offered, name))
            return wf_fail(s, WHEELFIT_USAGE, "it has no %s `%s`; it has %s", kind, *typed,
                           offered->count ? wf_join(s, offered, ", ") : "none");
        WF_PUSH(s, chosen, name);
    }
    return WHEELFIT_OK;
}

int wf_pylock_read(wf_scope *s, wf_pylock *lock, const cJSON *document, const char *path,
                   const wf_python *python, const wf_pylock_choice *choice)
{
    const char *format = wf_json_text(document, "lock-version");
    wf_strings all_extras = {0}, all_groups = {0}, extras = {0}, groups = {0};
    wf_marker_environment markers = python->markers;
    *lock = (wf_pylock){0};
    if (!format || !wf_starts_with(format, "1."))
        return wf_fail(s, WHEELFIT_USAGE, "its lock-version is not 1, which this release reads");
    WF_TRY(check_python(s, document, python));
    WF_TRY(read_names(s, &all_extras, document, "extras"));
    WF_TRY(read_names(s, &all_groups, document, "dependency-groups"));
    WF_TRY(read_names(s, &all_groups, document, "default-groups"));
    WF_TRY(choose(s, &extras, choice->all_extras ? &all_extras : &choice->extras, &all_extras,
                  "extra"));
    WF_TRY(choose(s, &groups, &choice->groups, &all_groups, "dependency group"));
    if (!groups.count)
        WF_TRY(read_names(s, &groups, document, "default-groups"));
    markers.extras = &extras;
    markers.dependency_groups = &groups;
    WF_TRY(check_environments(s, document, &markers));
    WF_JSON_EACH (table, wf_json_get(document, "packages"))
        WF_TRY(add_package(s, lock, table, path, python, &markers));
    return WHEELFIT_OK;
}
