#include "installer/policy.h"

#include "pep/metadata.h"

bool wf_names_cover(const wf_strings *names, const char *name)
{
    return wf_strings_have(names, name) || wf_strings_have(names, WF_ALL_NAMES);
}

static bool is_ruled_out(const wf_strings *against, const wf_strings *favoured, const char *name)
{
    return wf_strings_have(against, name) ||
           (wf_strings_have(against, WF_ALL_NAMES) && !wf_strings_have(favoured, name));
}

bool wf_policy_allows_wheel(const wf_policy *policy, const char *name)
{
    return !is_ruled_out(&policy->no_binary, &policy->only_binary, name);
}

bool wf_policy_allows_source(const wf_policy *policy, const char *name)
{
    return !is_ruled_out(&policy->only_binary, &policy->no_binary, name);
}

void wf_policy_add_format(wf_scope *s, wf_policy *policy, const wf_strings *names, bool is_binary)
{
    wf_strings *own = is_binary ? &policy->only_binary : &policy->no_binary,
               *other = is_binary ? &policy->no_binary : &policy->only_binary;
    WF_EACH (typed, *names) {
        const char *name = wf_name_normalize(s, *typed);
        if (wf_equal(name, ":none:")) {
            *own = (wf_strings){0};
            continue;
        }
        WF_KEEP_IF(each, *other, !wf_equal(name, WF_ALL_NAMES) && !wf_equal(*each, name));
        WF_PUSH(s, own, name);
    }
}

/* uv has a switch for all packages beside each list of names. */
static wf_strings format_names(wf_scope *s, const wf_setting *setting)
{
    wf_strings names = {0};
    if (wf_equal(setting->name, "no-build") || cJSON_IsBool(setting->value) ||
        wf_equal(setting->flag, "--no-binary"))
        return wf_split(s, wf_setting_is_on(setting) ? WF_ALL_NAMES : "", "");
    WF_EACH (value, wf_setting_values(s, setting))
        wf_strings_extend(s, &names, wf_split(s, *value, "," WF_SPACES).items);
    return names;
}

static void read_format(wf_scope *s, wf_policy *policy, const wf_settings *settings,
                        const wf_setting *setting)
{
    bool is_binary = WF_IS_AMONG(setting->name, "only-binary", "no-build", "no-build-package");
    if (!is_binary && !wf_starts_with(setting->name, "no-binary"))
        return;
    wf_strings names = format_names(s, setting);
    /* In pip a later setting undoes an earlier one, and in uv they all add up. */
    if (!settings->is_uv) {
        wf_policy_add_format(s, policy, &names, is_binary);
        return;
    }
    WF_EACH (name, names)
        WF_PUSH(s, is_binary ? &policy->only_binary : &policy->no_binary,
                wf_name_normalize(s, *name));
}

static void read_formats(wf_scope *s, wf_policy *policy, const wf_settings *settings)
{
    WF_EACH (setting, settings->all)
        if (setting->origin != WF_FROM_FLAG)
            read_format(s, policy, settings, setting);
    WF_EACH (setting, settings->all)
        if (setting->origin == WF_FROM_FLAG)
            read_format(s, policy, settings, setting);
    policy->binds_named_files = settings->is_uv;
}

static void read_prereleases(wf_scope *s, wf_policy *policy, const wf_settings *settings)
{
    policy->prereleases = wf_settings_names(s, settings, "all-releases");
    const char *strategy = wf_settings_text(settings, "prerelease");
    policy->prefers_final = settings->is_uv && !(strategy && wf_ends_with(strategy, "explicit"));
    if (wf_equal(strategy, "allow"))
        WF_PUSH(s, &policy->prereleases, WF_ALL_NAMES);
    WF_EACH (entry, wf_settings_values(s, settings, "prerelease-package"))
        if (wf_ends_with(*entry, "=allow"))
            WF_PUSH(s, &policy->prereleases, wf_name_normalize(s, wf_copy_until(s, *entry, "=")));
}

static int read_preference(wf_scope *s, wf_policy *policy, const wf_settings *settings)
{
    static const char *const names[] = {
        [WF_NEWEST] = "highest", [WF_OLDEST] = "lowest", [WF_OLDEST_IF_DIRECT] = "lowest-direct"};
    const wf_setting *setting = wf_settings_find(settings, "resolution");
    int preference = setting ? WF_INDEX_OF(names, setting->text) : WF_NEWEST;
    if (preference < 0)
        return wf_fail(s, WHEELFIT_USAGE, "%s: expected %s, %s or %s", setting->place, names[0],
                       names[1], names[2]);
    policy->preference = (wf_preference)preference;
    return WHEELFIT_OK;
}

static int read_texts(wf_scope *s, wf_strings *texts, const wf_settings *settings, const char *name)
{
    WF_EACH (setting, settings->all)
        WF_JSON_EACH (entry, wf_equal(setting->name, name) ? setting->value : NULL) {
            if (!cJSON_IsString(entry))
                return wf_fail(s, WHEELFIT_USAGE,
                               "wheelfit cannot obey %s, since one of its entries is a table",
                               setting->place);
            WF_PUSH(s, texts, entry->valuestring);
        }
    return WHEELFIT_OK;
}

static void read_stated(wf_scope *s, wf_policy *policy, const wf_settings *settings)
{
    WF_EACH (setting, settings->all)
        WF_JSON_EACH (entry,
                      wf_equal(setting->name, "dependency-metadata") ? setting->value : NULL) {
            const char *name = wf_json_text(entry, "name");
            wf_buffer metadata = {0};
            WF_EACH (text, wf_toml_values(s, wf_json_get(entry, "requires-dist")))
                wf_appendf(s, &metadata, "Requires-Dist: %s\n", wf_replace(s, *text, "\n", " "));
            if (name)
                WF_PUSH(s, &policy->stated,
                        (wf_stated_metadata){wf_name_normalize(s, name),
                                             wf_version_parse(s, wf_json_text(entry, "version")),
                                             wf_buffer_text(&metadata)});
        }
}

static int read_versions(wf_scope *s, wf_policy *policy, wf_policy_lists *lists,
                         const wf_settings *settings)
{
    const wf_setting *asked = WF_FIRST(each, settings->all, each->kind == WF_ASKED);
    policy->restriction = asked ? asked->place : NULL;
    policy->torch_backend = wf_settings_text(settings, "torch-backend");
    read_prereleases(s, policy, settings);
    read_stated(s, policy, settings);
    if (wf_settings_is_on(settings, "upgrade") &&
        (settings->is_uv || wf_equal(wf_settings_text(settings, "upgrade-strategy"), "eager")))
        WF_PUSH(s, &policy->upgrade, WF_ALL_NAMES);
    /* `--upgrade-package 'demo<2'` is a constraint too. */
    WF_EACH (text, wf_settings_values(s, settings, "upgrade-package")) {
        WF_PUSH(s, &lists->constraints.texts, *text);
        WF_PUSH(s, &policy->upgrade, wf_leading_name(s, *text));
    }
    lists->overrides.files = wf_settings_values(s, settings, "overrides");
    lists->exclusions.files = wf_settings_values(s, settings, "excludes");
    WF_TRY(read_texts(s, &lists->constraints.texts, settings, "constraint-dependencies"));
    WF_TRY(read_texts(s, &lists->overrides.texts, settings, "override-dependencies"));
    WF_TRY(read_texts(s, &lists->exclusions.texts, settings, "exclude-dependencies"));
    return read_preference(s, policy, settings);
}

int wf_policy_read(wf_scope *s, wf_policy *policy, wf_policy_lists *lists,
                   const wf_settings *settings, bool is_resolved)
{
    *policy = (wf_policy){
        .reinstall = wf_settings_names(s, settings, "reinstall-package"),
        .not_editable = wf_settings_names(s, settings, "no-editable-package"),
        .requires_hashes = wf_settings_is_on(settings, "require-hashes"),
        .hashes_spread = !settings->is_uv && !wf_settings_is_on(settings, "no-require-hashes"),
        .has_own_target = wf_settings_find(settings, "target"),
        .is_resolved = is_resolved,
    };
    *lists = (wf_policy_lists){0};
    if (wf_settings_is_on(settings, "no-editable"))
        WF_PUSH(s, &policy->not_editable, WF_ALL_NAMES);
    read_formats(s, policy, settings);
    lists->build_constraints.files = wf_settings_values(s, settings, "build-constraint");
    WF_TRY(
        read_texts(s, &lists->build_constraints.texts, settings, "build-constraint-dependencies"));
    return is_resolved ? WHEELFIT_OK : read_versions(s, policy, lists, settings);
}

bool wf_policy_amend(const wf_policy *policy, wf_requirement *requirement)
{
    const wf_requirement *override = wf_requirements_find(&policy->overrides, requirement->name);
    if (override)
        *requirement = *override;
    return !wf_strings_have(&policy->exclusions, requirement->name);
}

const char *wf_policy_metadata(const wf_policy *policy, const char *name, const wf_version *version,
                               const char *own)
{
    const char *general = NULL;
    WF_EACH (stated, policy->stated) {
        if (!wf_equal(stated->name, name))
            continue;
        if (stated->version && version && wf_version_compare_public(stated->version, version) == 0)
            return stated->metadata;
        if (!stated->version && !general)
            general = stated->metadata;
    }
    return wf_either(general, own);
}

/* A package can have an entry in the same table of several files. */
typedef WF_LIST(const cJSON *) entries;

static entries entries_for(wf_scope *s, const wf_settings *settings, const char *key,
                           const char *name)
{
    entries found = {0};
    WF_EACH (setting, settings->all)
        WF_JSON_EACH (entry, wf_equal(setting->name, key) ? setting->value : NULL)
            if (entry->string && wf_equal(wf_name_normalize(s, entry->string), name))
                WF_PUSH(s, &found, entry);
    return found;
}

wf_build_additions wf_build_additions_for(wf_scope *s, const wf_settings *settings,
                                          const char *name)
{
    wf_build_additions additions = {0};
    WF_EACH (entry, entries_for(s, settings, "config-settings-package", name))
        wf_strings_extend(s, &additions.settings, wf_toml_values(s, *entry).items);
    /* On the command line, each setting is "PACKAGE:KEY=VALUE". */
    WF_EACH (setting, settings->all)
        if (wf_equal(setting->name, "config-settings-package") && setting->flag &&
            wf_equal(wf_name_normalize(s, wf_copy_until(s, setting->text, ":")), name))
            WF_ADD(s, &additions.settings, wf_after(setting->text, ":"));
    WF_EACH (entry, entries_for(s, settings, "extra-build-variables", name))
        wf_strings_extend(s, &additions.variables, wf_toml_values(s, *entry).items);
    /* A build sees the environment's own packages first, which is what `match-runtime` asks. */
    WF_EACH (entry, entries_for(s, settings, "extra-build-dependencies", name))
        WF_JSON_EACH (item, *entry)
            WF_ADD(s, &additions.requirements, cJSON_GetStringValue(item),
                   wf_json_text(item, "requirement"));
    return additions;
}
