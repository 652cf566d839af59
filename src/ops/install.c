#include "ops/agenda.h"
#include "ops/commit.h"

static int install_lines(wf_scope *s, wf_strings *added, wf_agenda *agenda, const wf_strings *lines)
{
    wf_job *job = agenda->job;
    if (!lines->count)
        return WHEELFIT_OK;
    /* Here pip would compile an extension with no throttle, and without torch. */
    wf_strings extensions = wf_catalog_recipe_names(s, job->catalog);
    WF_TRY(wf_make_environment_ready(s, job));
    wf_note(s, "Installing the other requirements%s",
            job->environment.held.count ? ", with torch held fixed" : "");
    WF_TRY(wf_installer_install_lines(s, added, &job->installer, lines, &extensions));
    return wf_job_look_again(job);
}

static bool blames_extension(wf_scope *s, const wf_choices *choices)
{
    const char *message = wf_replace(s, wf_lower(s, wf_error(s)), "_", "-");
    WF_EACH (choice, *choices)
        if (strstr(message, (*choice)->requirement.name))
            return true;
    return false;
}

static int install_in_turn(wf_scope *s, wf_strings *added, wf_agenda *agenda)
{
    int status = install_lines(s, added, agenda, &agenda->other_lines);
    if (status == WHEELFIT_OK)
        return wf_install_choices(s, added, &agenda->choices, agenda->job);
    if (status != WHEELFIT_MISFIT || !blames_extension(s, &agenda->choices))
        return status;
    wf_note(s, "Another requirement needs one of the extensions, so these go first");
    if (agenda->job->host.torch.installed == WF_NO)
        WF_TRY(install_lines(s, added, agenda, &agenda->torch_lines));
    WF_TRY(wf_install_choices(s, added, &agenda->choices, agenda->job));
    return install_lines(s, added, agenda, &agenda->other_lines);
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
