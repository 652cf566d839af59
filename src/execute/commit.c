#include "execute/commit.h"

#include "api/plan_document.h"
#include "execute/trial.h"
#include "install/displace.h"
#include "install/transaction.h"
#include "ops/dependencies.h"
#include "ops/prepare.h"

static const char *receipt_text(wf_scope *s, const wf_choice *choice, const wf_host *host)
{
    wf_json receipt = wf_json_new_document(s), source = wf_json_add_object(receipt, "source");
    wf_strings allowed = wf_code_set_names(s, choice->reading.verdict.overruled);
    wf_json_add_text(source, "url", choice->file->url);
    wf_json_add_text(source, "sha256", choice->file->sha256);
    wf_json_add_bool(receipt, "built", choice->action == WF_BUILD);
    wf_json_add_text(receipt, "sha256", choice->wheel.sha256);
    wf_json_add_known(receipt, "torch", wf_version_text(host->torch.version));
    wf_needs_write(wf_json_add_object(receipt, "needs"), &choice->reading.needs);
    wf_json_add_texts(receipt, "without", &choice->reading.build.without);
    wf_json_add_texts(receipt, "allowed", &allowed);
    return wf_json_print(receipt);
}

/* PEP 610. */
static const char *direct_url_text(wf_scope *s, const wf_choice *choice)
{
    const char *url = choice->file->url;
    wf_source_kind kind = wf_source_kind_of(s, url);
    wf_json origin = wf_json_new(s);
    wf_json_add_text(origin, "url", kind == WF_GIT ? choice->source.url : url);
    wf_json info = wf_json_add_object(origin, kind == WF_GIT      ? "vcs_info"
                                              : kind == WF_FOLDER ? "dir_info"
                                                                  : "archive_info");
    const char *sha256 = choice->action == WF_WHEEL ? choice->wheel.sha256 : choice->file->sha256;
    if (kind == WF_GIT) {
        wf_json_add_text(info, "vcs", "git");
        wf_json_add_text(info, "commit_id", choice->source.commit);
        if (*choice->source.subdirectory)
            wf_json_add_text(origin, "subdirectory", choice->source.subdirectory);
    } else if (kind == WF_SDIST && sha256) {
        wf_json_add_text(wf_json_add_object(info, "hashes"), "sha256", sha256);
    }
    return wf_json_print(origin);
}

static int plan_layout(wf_scope *s, wf_layout *layout, const wf_choice *choice, const wf_host *host)
{
    wf_info_files added = {0};
    WF_PUSH(s, &added, (wf_info_file){"INSTALLER", "wheelfit\n"});
    WF_PUSH(s, &added, (wf_info_file){WF_RECEIPT, receipt_text(s, choice, host)});
    if (choice->is_requested)
        WF_PUSH(s, &added, (wf_info_file){"REQUESTED", ""});
    if (choice->direct)
        WF_PUSH(s, &added, (wf_info_file){"direct_url.json", direct_url_text(s, choice)});
    return wf_about(s, choice->file->filename,
                    wf_layout_plan(s, layout, &choice->wheel, &host->python, &added));
}

/* Finds what is wrong with a wheel's paths before any dependency has been installed for it. */
static int rehearse(wf_scope *s, const wf_choice *choice, const wf_job *job)
{
    WF_SCOPE(scratch, s);
    wf_layout layout;
    WF_TRY(plan_layout(scratch, &layout, choice, &job->host));
    WF_TRY(wf_environment_lock(scratch, &job->host.python));
    wf_environment environment = wf_environment_read(scratch, &job->host);
    return wf_find_displaced(scratch, &(wf_strings){0}, &environment, choice->requirement.name,
                             &layout);
}

static int commit(wf_scope *s, wf_choice *choice, const wf_choices *choices, wf_job *job)
{
    WF_SCOPE(locked, s);
    wf_layout layout;
    wf_transaction *transaction;
    wf_strings displaced = {0};
    WF_TRY(plan_layout(locked, &layout, choice, &job->host));
    WF_TRY(wf_transaction_begin(locked, &transaction, &job->host.python, &layout));
    WF_TRY(wf_try_staged(s, choice, choices, job, wf_transaction_site(s, transaction)));
    /* Read again, now that no other installer can be at work. */
    wf_environment environment = wf_environment_read(locked, &job->host);
    WF_TRY(wf_find_displaced(locked, &displaced, &environment, choice->requirement.name, &layout));
    WF_TRY(wf_transaction_commit(locked, transaction, &displaced));
    choice->is_installed = true;
    wf_environment_warn_if_hidden(s, &environment, choice->requirement.name);
    if (choice->reading.variant && choice->reading.variant->advice)
        WF_PUSH(s, &choice->hints, choice->reading.variant->advice);
    return WHEELFIT_OK;
}

/* Dependencies go first, since the package is imported. */
static int commit_tree(wf_scope *s, wf_choice *choice, const wf_choices *choices, wf_job *job)
{
    if (choice->is_visited)
        return WHEELFIT_OK;
    choice->is_visited = true;
    WF_EACH (needed, choice->dependencies)
        WF_TRY(commit_tree(s, *needed, choices, job));
    if (choice->action != WF_KEEP)
        WF_TRY(commit(s, choice, choices, job));
    if (choice->reading.compiles_at_first_use)
        WF_PUSH(
            s, &choice->hints,
            wf_first_use_hint(s, &choice->reading, job, choice->requirement.name, choice->version));
    return WHEELFIT_OK;
}

int wf_make_environment_ready(wf_scope *s, wf_job *job)
{
    const wf_python *python = &job->host.python;
    WF_TRY(wf_environment_check_writable(s, python, job->installer.break_system_packages));
    bool has_recovered;
    WF_TRY(wf_transaction_recover(s, &has_recovered, python));
    if (has_recovered)
        job->environment = wf_environment_read(s, &job->host);
    return WHEELFIT_OK;
}

int wf_install_choices(wf_scope *s, wf_strings *added, wf_choices *choices, wf_job *job)
{
    WF_TRY(wf_make_environment_ready(s, job));
    WF_TRY(wf_prepare_all(s, choices, job));
    WF_EACH (choice, *choices)
        if ((*choice)->action != WF_KEEP && (choices->count > 1 || (*choice)->for_installer.count))
            WF_TRY(rehearse(s, *choice, job));
    WF_TRY(wf_dependencies_install(s, added, job, choices));
    WF_EACH (choice, *choices)
        WF_TRY(commit_tree(s, *choice, choices, job));
    return WHEELFIT_OK;
}

void wf_installed_write(wf_json document, const wf_choices *choices, const wf_strings *added,
                        const wf_job *job)
{
    wf_choices_write(document, choices, job);
    wf_json_add_texts(document, "dependencies", added);
}
