#include "installer/setting.h"

#include "base/embedded.h"
#include "os/system.h"
#include "pep/metadata.h"

/* A class is a list of patterns, or an object whose values are our options. */
static const cJSON *member_for(const cJSON *members, const char *name)
{
    WF_JSON_EACH (member, members)
        if (wf_wildcard_match(wf_either(member->string, member->valuestring), name))
            return member;
    return NULL;
}

wf_setting wf_setting_classify(const wf_settings *settings, wf_setting setting)
{
    static const char *const keys[WF_UNCLASSIFIED] = {
        [WF_OURS] = "ours",
        [WF_OURS_IF_FLAG] = "ours_if_flag",
        [WF_OURS_ONLY_AS_FLAG] = "ours_only_as_flag",
        [WF_READ] = "read",
        [WF_READ_AND_PASSED] = "read_and_passed",
        [WF_ASKED] = "asked",
        [WF_PASSED] = "passed",
        [WF_HARMLESS] = "harmless",
        [WF_REFUSED_FOR_INSTALL] = "refused_for_install",
        [WF_REFUSED] = "refused",
    };
    const cJSON *classes = settings->classes;
    const char *synonym = wf_json_text(wf_json_get(classes, "synonyms"), setting.name),
               *opposite = wf_json_text(wf_json_get(classes, "opposites"), setting.name);
    setting.name = wf_either(synonym, wf_either(opposite, setting.name));
    /* To pip, PIP_NO_USER=1 means what PIP_USER=1 does. Only the flags are opposites. */
    if (opposite && setting.origin == WF_FROM_FLAG)
        setting.text = "0";

    for (setting.kind = WF_OURS; setting.kind < WF_UNCLASSIFIED; setting.kind++) {
        const cJSON *member = member_for(wf_json_get(classes, keys[setting.kind]), setting.name);
        if (member) {
            setting.option = member->string ? member->valuestring : NULL;
            break;
        }
    }
    return setting;
}

wf_settings wf_settings_of_flags(wf_scope *s, bool is_uv, const wf_strings *flags)
{
    wf_settings settings = {
        is_uv, .classes = wf_embedded_json(s, "src/installer/options.json", is_uv ? "uv" : "pip")};
    WF_EACH (flag, *flags) {
        const char *word = *flag + strspn(*flag, "-"), *name = wf_copy_until(s, word, "="),
                   *value = wf_after(word, "=");
        wf_setting setting = {name, .origin = WF_FROM_FLAG, .place = wf_format(s, "--%s", name),
                              .flag = wf_format(s, "--%s", word), .text = wf_either(value, "1")};
        WF_PUSH(s, &settings.all, wf_setting_classify(&settings, setting));
    }
    return settings;
}

const wf_setting *wf_settings_find(const wf_settings *settings, const char *name)
{
    const wf_setting *found = NULL;
    WF_EACH (setting, settings->all)
        if (wf_equal(setting->name, name) && (!found || setting->origin == WF_FROM_FLAG))
            found = setting;
    return found;
}

const char *wf_settings_text(const wf_settings *settings, const char *name)
{
    const wf_setting *setting = wf_settings_find(settings, name);
    return setting ? setting->text : NULL;
}

bool wf_setting_is_on(const wf_setting *setting)
{
    bool on = true;
    if (setting->text)
        wf_switch_parse(&on, setting->text);
    return on;
}

bool wf_settings_is_on(const wf_settings *settings, const char *name)
{
    const wf_setting *setting = wf_settings_find(settings, name);
    return setting && wf_setting_is_on(setting);
}

wf_strings wf_toml_values(wf_scope *s, const cJSON *value)
{
    wf_strings values = WF_STRINGS(s, cJSON_GetStringValue(value));
    WF_JSON_EACH (member, value)
        WF_EACH (text, wf_toml_values(s, member))
            WF_PUSH(s, &values,
                    member->string ? wf_format(s, "%s=%s", member->string, *text) : *text);
    return values;
}

wf_strings wf_setting_values(wf_scope *s, const wf_setting *setting)
{
    if (!setting->text)
        return wf_toml_values(s, setting->value);
    bool is_one_value = setting->origin == WF_FROM_FLAG || setting->value;
    return wf_split(s, setting->text, is_one_value ? "" : WF_SPACES);
}

wf_strings wf_settings_values(wf_scope *s, const wf_settings *settings, const char *name)
{
    wf_strings values = {0};
    WF_EACH (setting, settings->all)
        if (wf_equal(setting->name, name))
            wf_strings_extend(s, &values, wf_setting_values(s, setting).items);
    return values;
}

wf_strings wf_settings_names(wf_scope *s, const wf_settings *settings, const char *name)
{
    wf_strings names = {0};
    WF_EACH (value, wf_settings_values(s, settings, name))
        WF_EACH (word, wf_split(s, *value, "," WF_SPACES))
            WF_PUSH(s, &names, wf_name_normalize(s, *word));
    return names;
}
