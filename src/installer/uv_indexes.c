#include "installer/uv_indexes.h"

#include "base/file.h"
#include "base/process.h"
#include "net/url.h"
#include "pep/metadata.h"

const char *wf_uv_login_variable(wf_scope *s, const char *index, const char *part)
{
    char *variable = wf_format(s, "UV_INDEX_%s_%s", index, part);
    for (char *c = variable; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c = (char)(*c - 'a' + 'A');
        else if (!wf_is_one_of(*c, WF_LETTERS WF_DIGITS))
            *c = '_';
    return variable;
}

/* `folder` holds the file that names the index, and is NULL for a flag or a variable. */
static wf_index index_at(wf_scope *s, const char *location, const char *name, const char *folder)
{
    const char *url = wf_url_from_location(
        s, folder && !wf_is_url(location) ? wf_path_join(s, folder, location) : location);
    const char *user = name ? wf_getenv(wf_uv_login_variable(s, name, "USERNAME")) : NULL,
               *password = name ? wf_getenv(wf_uv_login_variable(s, name, "PASSWORD")) : NULL;
    if ((user || password) && !wf_url_local_path(s, url))
        url = wf_url_with_credentials(s, url, wf_url_credentials(s, wf_either(user, ""), password));
    return (wf_index){.url = url, .name = name, .is_in_file = folder};
}

static void add_index_tables(wf_scope *s, wf_indexes *indexes, const cJSON *tables,
                             const char *folder)
{
    WF_JSON_EACH (entry, tables) {
        if (!wf_json_text(entry, "url"))
            continue;
        wf_index index =
            index_at(s, wf_json_text(entry, "url"), wf_json_text(entry, "name"), folder);
        index.is_default = wf_json_flag(entry, "default");
        index.is_explicit = wf_json_flag(entry, "explicit");
        index.is_flat = wf_equal(wf_json_text(entry, "format"), "flat");
        index.needs_login = wf_equal(wf_json_text(entry, "authenticate"), "always");
        WF_JSON_EACH (code, wf_json_get(entry, "ignore-error-codes")) {
            index.ignores_401 |= code->valueint == 401;
            index.ignores_403 |= code->valueint == 403;
        }
        WF_PUSH(s, indexes, index);
    }
}

static wf_indexes defined_in_files(wf_scope *s, const wf_settings *settings)
{
    wf_indexes defined = {0};
    WF_EACH (setting, settings->all)
        if (wf_equal(setting->name, "index"))
            add_index_tables(s, &defined, setting->value, setting->folder);
    return defined;
}

/* Each word is a location, "name=location", or the name of an index that a file defines. */
static void add_words(wf_scope *s, wf_indexes *indexes, const wf_settings *settings,
                      const char *key, bool is_default)
{
    WF_EACH (setting, settings->all) {
        if (!wf_equal(setting->name, key) || setting->origin == WF_FROM_FILE ||
            wf_setting_is_our_flag(setting))
            continue;
        wf_indexes defined = defined_in_files(s, settings);
        WF_EACH (word, wf_split(s, setting->text, is_default ? "" : WF_SPACES)) {
            const char *name = wf_copy_while(s, *word, WF_NAME_CHARACTERS),
                       *rest = *word + strlen(name);
            const wf_index *meant = WF_FIRST(each, defined, wf_equal(each->name, *word));
            wf_index index = index_at(s, *word, NULL, NULL);
            if (meant && !wf_exists(*word))
                index = *meant;
            else if (*name && *rest == '=')
                index = index_at(s, rest + 1, name, NULL);
            index.is_default = is_default;
            index.is_explicit = index.is_in_file = false;
            WF_PUSH(s, indexes, index);
        }
    }
}

static void add_locations(wf_scope *s, wf_indexes *indexes, const wf_settings *settings,
                          const char *key, bool is_default)
{
    WF_EACH (setting, settings->all)
        if (wf_equal(setting->name, key))
            WF_EACH (location, wf_toml_values(s, setting->value)) {
                wf_index index = index_at(s, *location, NULL, setting->folder);
                index.is_default = is_default;
                WF_PUSH(s, indexes, index);
            }
}

static void read_indexes(wf_scope *s, wf_pip_sources *sources, size_t *leading,
                         const wf_settings *settings)
{
    wf_indexes all = {0};
    add_words(s, &all, settings, "index", false);
    size_t outranking = all.count;
    add_words(s, &all, settings, "default-index", true);
    add_words(s, &all, settings, "extra-index-url", false);
    add_words(s, &all, settings, "index-url", true);
    WF_EXTEND(s, &all, defined_in_files(s, settings));
    add_locations(s, &all, settings, "extra-index-url", false);
    add_locations(s, &all, settings, "index-url", true);

    bool has_default = false;
    WF_EACH (index, all) {
        if ((index->is_default && has_default) ||
            (index->name && WF_ANY(seen, sources->described, wf_equal(seen->name, index->name))))
            continue;
        WF_PUSH(s, &sources->described, *index);
        has_default |= index->is_default;
        if (!index->is_explicit && index->is_default)
            sources->index_url = index->url;
        else if (!index->is_explicit)
            WF_PUSH(s, &sources->extra_index_urls, index->url);
        *leading += index < all.items + outranking;
    }
}

bool wf_uv_has_main_index(wf_scope *s, const wf_settings *settings)
{
    wf_pip_sources sources = {0};
    read_indexes(s, &sources, &(size_t){0}, settings);
    return sources.index_url;
}

static void read_links(wf_scope *s, wf_pip_sources *sources, const wf_settings *settings)
{
    wf_indexes links = {0};
    WF_EACH (setting, settings->all)
        if (wf_equal(setting->name, "find-links") && setting->origin == WF_FROM_VARIABLE)
            WF_EACH (location, wf_split(s, setting->text, ","))
                WF_PUSH(s, &links, index_at(s, *location, NULL, NULL));
    add_locations(s, &links, settings, "find-links", false);
    WF_EACH (link, links) {
        link->is_flat = true;
        WF_PUSH(s, &sources->find_links, link->url);
        WF_PUSH(s, &sources->described, *link);
    }
}

int wf_uv_index_named(wf_scope *s, wf_index *index, const wf_settings *settings,
                      const wf_uv_files *project, const char *package, const char *name)
{
    wf_indexes all = {0};
    add_words(s, &all, settings, "index", false);
    add_words(s, &all, settings, "default-index", true);
    WF_EACH (file, *project)
        add_index_tables(s, &all, wf_json_get(file->values, "index"), file->folder);
    WF_EXTEND(s, &all, defined_in_files(s, settings));
    const wf_index *found = WF_FIRST(each, all, wf_equal(each->name, name));
    if (!found)
        return wf_fail(s, WHEELFIT_USAGE,
                       "[tool.uv.sources] pins %s to the index `%s`, which is not defined", package,
                       name);
    *index = *found;
    return WHEELFIT_OK;
}

wf_uv_sources wf_uv_sources_of(wf_scope *s, const wf_settings *settings, const wf_uv_files *project,
                               const char *package)
{
    wf_uv_sources sources = {0};
    wf_strings left_out = wf_settings_names(s, settings, "no-sources-package");
    if (wf_settings_is_on(settings, "no-sources") || wf_strings_have(&left_out, package))
        return sources;
    WF_EACH (file, *project)
        WF_JSON_EACH (entry, wf_json_get(file->values, "sources")) {
            if (sources.count || !entry->string ||
                !wf_equal(wf_name_normalize(s, entry->string), package))
                continue;
            if (cJSON_IsObject(entry))
                WF_PUSH(s, &sources, entry);
            WF_JSON_EACH (source, cJSON_IsArray(entry) ? entry : NULL)
                WF_PUSH(s, &sources, source);
        }
    return sources;
}

/* A source for an extra or a group holds only if that is installed, which uv is asked later. */
static bool always_holds(wf_scope *s, const cJSON *source, const wf_python *python)
{
    const char *marker = wf_json_text(source, "marker");
    bool holds = !wf_json_get(source, "extra") && !wf_json_get(source, "group");
    return holds &&
           (!marker || (!wf_marker_evaluate(s, &holds, marker, &python->markers) && holds));
}

/*
 * `uv pip` obeys a pin only for the project's own dependencies. wheelfit also obeys the working
 * folder's for a name on the command line, which would otherwise get a public namesake.
 */
static int add_pin(wf_scope *s, wf_pip_sources *sources, const wf_settings *settings,
                   const wf_python *python, const char *package)
{
    wf_uv_sources all = wf_uv_sources_of(s, settings, &settings->project, package);
    const cJSON *const *source =
        WF_FIRST(each, all, wf_json_text(*each, "index") && always_holds(s, *each, python));
    wf_index_pin pin = {.package = package};
    if (!source || WF_ANY(known, sources->pins, wf_equal(known->package, package)))
        return WHEELFIT_OK;
    WF_TRY(wf_uv_index_named(s, &pin.index, settings, &settings->project, package,
                             wf_json_text(*source, "index")));
    WF_PUSH(s, &sources->pins, pin);
    return WHEELFIT_OK;
}

int wf_uv_indexes_read(wf_scope *s, wf_pip_sources *sources, size_t *leading,
                       const wf_settings *settings, const wf_python *python)
{
    *sources = (wf_pip_sources){0};
    *leading = 0;
    read_indexes(s, sources, leading, settings);
    read_links(s, sources, settings);
    WF_EACH (file, settings->project)
        WF_JSON_EACH (entry, wf_json_get(file->values, "sources"))
            if (entry->string)
                WF_TRY(add_pin(s, sources, settings, python, wf_name_normalize(s, entry->string)));
    return WHEELFIT_OK;
}
