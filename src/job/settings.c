/* The installer's settings, laid under a job's own options. */
#include "job/options.h"

/* Once the installer has chosen what to install, only these still bear on which build it gets. */
static bool concerns_build(const char *option)
{
    return wf_matches_any(option, (const char *[]){"offline", "no-index", NULL});
}

/* Our flag takes the setting's place as the installer's own would, but pip's lists add up. */
static bool gives_way(wf_scope *s, const wf_setting *setting, const wf_settings *settings,
                      const wf_options *given)
{
    const wheelfit_option *option = wf_option_named(setting->option);
    if (setting->origin == WF_FROM_FLAG)
        return false;
    if (setting->kind != WF_OURS || (given->resolved && !concerns_build(option->name)))
        return true;
    return wf_option_is_set(s, given, option->name) && (!option->repeatable || settings->is_uv);
}

static int adopt(wf_scope *s, wf_options *options, const wf_setting *setting,
                 const wf_settings *settings)
{
    if (!wf_option_named(setting->option)->argument)
        return wf_settings_is_on(settings, setting->name)
                   ? wf_options_set(s, options, setting->option, "1")
                   : WHEELFIT_OK;
    if (!wf_option_named(setting->option)->repeatable)
        return wf_options_set(s, options, setting->option, setting->text);
    WF_EACH (value, wf_setting_values(s, setting))
        WF_TRY(wf_options_set(s, options, setting->option, *value));
    return WHEELFIT_OK;
}

int wf_options_adopt(wf_scope *s, wf_options *options, const wf_settings *settings,
                     const char *command)
{
    const wf_options given = *options;
    WF_EACH (setting, settings->all) {
        if (!setting->option || !wf_option_applies(setting->option, command) ||
            gives_way(s, setting, settings, &given))
            continue;
        /* A variable's text gives way to a flag's, which comes before it. */
        if (setting->origin != WF_FROM_FLAG && !wf_option_named(setting->option)->repeatable &&
            wf_settings_find(settings, setting->name) != setting)
            continue;
        WF_TRY(wf_about(s, setting->place, adopt(s, options, setting, settings)));
    }
    return WHEELFIT_OK;
}
