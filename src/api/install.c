#include "api/context.h"
#include "execute/commit.h"
#include "ops/agenda.h"

static int install_other_lines(wf_scope *s, wf_strings *added, wf_agenda *agenda)
{
    wf_job *job = agenda->job;
    if (!agenda->other_lines.count)
        return WHEELFIT_OK;
    /* Here pip would compile an extension with no throttle, and without torch. */
    wf_strings extensions = wf_catalog_recipe_names(s, job->catalog);
    WF_TRY(wf_make_environment_ready(s, job));
    wf_note(s, "Installing the other requirements%s",
            job->environment.held.count ? ", with torch held fixed" : "");
    WF_TRY(
        wf_installer_install_lines(s, added, &job->installer, &agenda->other_lines, &extensions));
    return wf_job_look_again(job);
}

static bool awaits_torch(const wf_agenda *agenda)
{
    return agenda->job->host.torch.installed == WF_NO && agenda->torch_lines.count;
}

static int install_torch(wf_scope *s, wf_strings *added, wf_agenda *agenda)
{
    wf_job *job = agenda->job;
    wf_strings extensions = wf_catalog_recipe_names(s, job->catalog);
    wf_note(s, "Installing torch");
    WF_TRY(wf_installer_install_ahead(s, added, &job->installer, &agenda->torch_lines,
                                      &agenda->other_lines, &extensions));
    return wf_job_look_again(job);
}

/* Which packages use wheelfit's backend, and so need torch to be there, shows only in a build. */
static int install_pips_share(wf_scope *s, wf_strings *added, wf_agenda *agenda)
{
    int status = install_other_lines(s, added, agenda);
    if (status == WHEELFIT_OK || !awaits_torch(agenda) || !wf_installer_blames_backend(s))
        return status;
    wf_note(s, "One of them is built for the installed torch, so torch goes first");
    WF_TRY(install_torch(s, added, agenda));
    return install_other_lines(s, added, agenda);
}

static bool blames_extension(wf_scope *s, const wf_choices *choices)
{
    const char *message = wf_replace(s, wf_lower(s, wf_error_message(s)), "_", "-");
    WF_EACH (choice, *choices)
        if (strstr(message, (*choice)->requirement.name))
            return true;
    return false;
}

static int install_in_turn(wf_scope *s, wf_strings *added, wf_agenda *agenda)
{
    int status = install_pips_share(s, added, agenda);
    if (status == WHEELFIT_OK)
        return wf_install_choices(s, added, &agenda->choices, agenda->job);
    if (status != WHEELFIT_MISFIT || !blames_extension(s, &agenda->choices))
        return status;
    wf_note(s, "Another requirement needs one of the extensions, so these go first");
    agenda->job->has_lines_left = true;
    if (awaits_torch(agenda))
        WF_TRY(install_torch(s, added, agenda));
    WF_TRY(wf_install_choices(s, added, &agenda->choices, agenda->job));
    return install_other_lines(s, added, agenda);
}

static int install(wf_scope *s, const wf_call *call)
{
    wf_agenda agenda;
    wf_strings added = {0};
    WF_TRY(wf_agenda_open(s, &agenda, call, (wf_probe_settings){.may_recall_python = true}));
    int status = install_in_turn(s, &added, &agenda);
    wf_installed_write(call->document, &agenda.choices, &added, agenda.job);
    return status;
}

int wheelfit_install(wheelfit *wf, const char *const *requirements)
{
    return wf_operate(wf, "install", install, requirements);
}
