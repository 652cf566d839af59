/* pip's settings, from its files and PIP_* variables, in pip's order of precedence. */
#include "base/file.h"
#include "base/ini.h"
#include "base/process.h"
#include "base/units.h"
#include "installer/setting.h"

/* Later files overrule earlier ones. */
static wf_strings config_files(wf_scope *s, const char *prefix, bool is_isolated)
{
    wf_strings files = {0};
    const char *named = wf_getenv("PIP_CONFIG_FILE");
    const char *old = WF_ON_WINDOWS ? "pip/" WF_PIP_CONFIG : ".pip/" WF_PIP_CONFIG;
    const char *in_home = wf_user_path(s, WF_USER_HOME, old);
    if (wf_equal(named, wf_os_null_device()))
        return files;
    WF_EACH (folder, wf_split(s, wf_os_config_folders(), WF_SEARCH_SEPARATOR))
        WF_PUSH(s, &files, wf_path_join(s, *folder, "pip/" WF_PIP_CONFIG));
    WF_ADD(s, &files, WF_ON_WINDOWS ? NULL : "/etc/" WF_PIP_CONFIG);
    if (in_home && !is_isolated && !(named && wf_exists(named)))
        WF_ADD(s, &files, in_home, wf_user_path(s, WF_USER_CONFIG, "pip/" WF_PIP_CONFIG));
    WF_ADD(s, &files, prefix ? wf_path_join(s, prefix, WF_PIP_CONFIG) : NULL, named);
    return files;
}

/* A setting replaces an earlier variable or file entry of its name, but never a flag. */
static void add(wf_scope *s, wf_settings *settings, const char *key, wf_setting setting)
{
    setting.name = wf_replace(s, wf_lower(s, key), "_", "-");
    wf_skip(&setting.name, "--");
    setting = wf_setting_classify(settings, setting);
    if (!*setting.text)
        return;
    WF_KEEP_IF(old, settings->all,
               old->origin == WF_FROM_FLAG || !wf_equal(old->name, setting.name));
    setting.text = wf_trim(s, setting.text);
    WF_PUSH(s, &settings->all, setting);
}

typedef struct {
    const char *path;
    wf_ini entries;
} config_file;

static int read_file(wf_scope *s, config_file *file)
{
    wf_bytes content;
    if (!wf_is_file(file->path) || !wf_os_may_read(file->path))
        return WHEELFIT_OK;
    WF_TRY(wf_file_read(s, &content, file->path, WF_MIB));
    /* pip reads it in the locale's encoding, which is that of the paths in it. */
    const char *marked = wf_marked_charset(content),
               *text = marked ? wf_decode(s, content, marked) : content.data;
    if (!text)
        return wf_fail(s, WHEELFIT_USAGE, "%s is marked as %s, and is not", file->path, marked);
    file->entries = wf_ini_parse(s, text, "=:");
    return WHEELFIT_OK;
}

int wf_pip_settings_read(wf_scope *s, wf_settings *settings, const wf_strings *flags,
                         const wf_python *python)
{
    /* Every section inherits the entries of [DEFAULT]. */
    static const char *const sections[] = {"DEFAULT", "global", "install"};
    WF_LIST(config_file) files = {0};
    *settings = wf_settings_of_flags(s, false, flags);
    bool is_isolated = wf_settings_is_on(settings, "isolated");
    WF_EACH (path, config_files(s, python->prefix, is_isolated)) {
        config_file file = {.path = *path};
        WF_TRY(read_file(s, &file));
        WF_PUSH(s, &files, file);
    }
    for (size_t i = 0; i < WF_COUNT(sections); i++)
        WF_EACH (file, files)
            WF_EACH (entry, file->entries)
                if (wf_equal(entry->section, sections[i]))
                    add(s, settings, entry->key,
                        (wf_setting){.origin = WF_FROM_FILE,
                                     .place = wf_format(s, "`%s` in %s", entry->key, file->path),
                                     .text = entry->value});
    WF_EACH (variable, wf_variables()) {
        const char *text = wf_after(*variable, "=");
        if (is_isolated || !text || !wf_starts_with(*variable, "PIP_"))
            continue;
        const char *name = wf_copy_until(s, *variable, "=");
        add(s, settings, name + strlen("PIP_"),
            (wf_setting){.origin = WF_FROM_VARIABLE, .place = name, .text = text});
    }
    return WHEELFIT_OK;
}
