#include "installer/pip.h"

#include "base/file.h"
#include "base/hash.h"
#include "installer/pip_run.h"
#include "net/url.h"
#include "wheel/rewrite.h"

/* Returns the project that a line names, or NULL for a path, a URL or an option. */
static const char *project_of(wf_scope *s, const char *line)
{
    const char *name = wf_copy_while(s, line, WF_NAME_CHARACTERS);
    bool is_project = wf_name_is_valid(name) &&
                      !wf_is_one_of(line[strlen(name)], WF_PATH_SEPARATORS ":+") &&
                      !WF_MATCHES(name, "*.whl", "*.zip", "*.tgz", "*.tar", "*.tar.*");
    return is_project ? wf_name_normalize(s, name) : NULL;
}

static bool is_constrained_out(const wf_pip *pip, const wf_dist *dist)
{
    return WF_ANY(bound, pip->constraints,
                  wf_equal(bound->name, dist->name) &&
                      !wf_specifier_allows(bound->specifier, dist->version));
}

static bool is_met(wf_scope *s, const wf_pip *pip, const wf_pip_task *task,
                   wf_requirement requirement, wf_strings *seen)
{
    const wf_environment *environment = pip->environment;
    const wf_policy *policy = pip->policy;
    const char *text = wf_requirement_text(s, &requirement), *name = requirement.name;
    if (wf_strings_have(seen, text) || !wf_policy_amend(policy, &requirement))
        return true;
    WF_PUSH(s, seen, text);

    /* What torch itself lacks is not ours to mend. */
    const wf_version *torch = environment->host->torch.version;
    if (wf_equal(name, "torch"))
        return !torch || wf_specifier_allows(requirement.specifier, torch);
    WF_EACH (given, task->given)
        if (wf_equal(given->name, name))
            return wf_specifier_allows(requirement.specifier, given->version);
    const wf_dist *dist = wf_dists_find(&environment->dists, name);
    if (!dist || requirement.url || !wf_specifier_allows(requirement.specifier, dist->version) ||
        is_constrained_out(pip, dist) || wf_names_cover(&policy->upgrade, name) ||
        wf_names_cover(&policy->reinstall, name))
        return false;
    wf_requirements next = {0};
    const char *metadata =
        wf_policy_metadata(policy, name, dist->version, wf_dist_info(s, dist, "METADATA"));
    return wf_metadata_requirements(s, &next, metadata, &environment->host->python.markers,
                                    &requirement.extras) == WHEELFIT_OK &&
           WF_ALL(item, next, is_met(s, pip, task, *item, seen));
}

/* Whether the requirements will be met once the given packages are installed. */
static bool are_met(wf_scope *s, const wf_pip *pip, const wf_pip_task *task,
                    const wf_requirements *requirements)
{
    WF_SCOPE(scratch, s);
    wf_strings seen = {0};
    return WF_ALL(item, *requirements, is_met(scratch, pip, task, *item, &seen));
}

bool wf_requirements_met(wf_scope *s, const wf_environment *environment,
                         const wf_requirements *requirements)
{
    const wf_pip plain = {environment, .policy = &(wf_policy){.preference = WF_NEWEST}};
    return are_met(s, &plain, &(wf_pip_task){0}, requirements);
}

static bool is_given(const wf_pip_task *task, const char *name)
{
    return WF_ANY(given, task->given, wf_equal(given->name, name));
}

/* Where hashes are required, the task's requirements are left out, since they have none. */
static wf_pip_call call_for(wf_scope *s, const wf_pip *pip, const wf_pip_task *task)
{
    wf_pip_call call = {
        .lines = task->lines, .options = task->options, .reinstalls = task->reinstalls};
    WF_EACH (requirement, task->requirements)
        if (!pip->requires_hashes && !wf_is_met_by_torchs_label(pip->environment, requirement))
            WF_PUSH(s, &call.lines, wf_requirement_text(s, requirement));
    WF_EACH (given, task->given)
        if (given->is_installed)
            WF_PUSHF(s, &call.pins, "%s==%s", given->name, given->version->text);
    /* wheelfit has checked its own packages against these, and an empty wheel could fail them. */
    WF_EACH (line, pip->constraint_lines)
        if (!is_given(task, project_of(s, *line)))
            WF_PUSH(s, &call.pins, *line);
    return call;
}

/* Forbids sources for extensions, which pip would compile with no throttle and without torch. */
static wf_pip_call guarded_call_for(wf_scope *s, const wf_pip *pip, const wf_pip_task *task)
{
    wf_pip_call call = call_for(s, pip, task);
    WF_EACH (name, task->extensions)
        if (task->lines.count && wf_policy_allows_source(pip->policy, *name))
            WF_PUSHF(s, &call.options, "--only-binary=%s", *name);
    return call;
}

static bool is_option(const char *line)
{
    return *line == '-' && !wf_starts_with(line, "-e") && !wf_starts_with(line, "--editable");
}

static bool is_held(const wf_pip *pip, const char *name)
{
    return name && pip->environment->host->torch.installed == WF_YES &&
           wf_environment_holds(pip->environment, name);
}

/* `process` is set if the tool itself has failed. */
static int dry_run(wf_scope *s, wf_dry_run *answer, wf_process **process, const wf_pip *pip,
                   wf_pip_call call)
{
    wf_process *run;
    const char *folder;
    *process = NULL;
    WF_TRY(wf_folder_temporary(s, &folder, NULL));
    call.report = wf_path_join(s, folder, "report.json");
    call.withholds_torch = true;
    WF_TRY(wf_pip_run(s, &run, pip, &call));
    if (wf_pip_says(run, "cannot be used with --no-build-isolation")) {
        call.withholds_torch = false;
        WF_TRY(wf_pip_run(s, &run, pip, &call));
    }
    if (wf_pip_says(run, "no such option: --dry-run")) {
        wf_set_error(s, "wheelfit needs pip 22.2 or later, which can say what it would install");
        return wf_hint(s, WHEELFIT_FAILED, "run %s -m pip install --upgrade pip",
                       wf_shell_quote(s, pip->environment->host->python.executable));
    }
    if (run->status != 0)
        return wf_pip_explain(s, *process = run);
    WF_TRY(wf_pip_planned(s, answer, run, &call));
    WF_EACH (pin, answer->pins) {
        const char *name = project_of(s, *pin);
        if (is_held(pip, name) && !wf_strings_have(&call.stand_ins, name))
            return wf_fail(s, WHEELFIT_MISFIT, "the dependencies would install another %s", name);
    }
    return WHEELFIT_OK;
}

/* An empty wheel stands for a given package. It keeps the extras, which others may ask for. */
static int add_stand_in(wf_scope *s, wf_pip_call *call, const wf_pip *pip,
                        const wf_pip_given *given, const char *folder)
{
    wf_buffer headers = {0};
    const char *path, *sha256;
    WF_EACH (extra, wf_metadata_all(s, given->metadata, "Provides-Extra"))
        wf_appendf(s, &headers, "Provides-Extra: %s\n", *extra);
    WF_EACH (text, wf_metadata_all(s, given->metadata, "Requires-Dist"))
        if (wf_after(wf_after(*text, ";"), "extra"))
            wf_appendf(s, &headers, "Requires-Dist: %s\n", *text);
    WF_TRY(wf_wheel_write_empty(s, &path, folder, given->name, given->version,
                                wf_buffer_text(&headers)));
    WF_TRY(wf_sha256_file(s, &sha256, path));
    const char *line = wf_format(s, "%s @ %s", given->name, wf_url_from_location(s, path));
    WF_PUSH(s, &call->stand_ins, given->name);
    /* A stand-in could not have the hashes of the real package. */
    call->lines = WF_FILTER(s, own, call->lines,
                            !strstr(*own, "--hash") || !wf_equal(project_of(s, *own), given->name));
    /* pip refuses a hash on a constraint, so with hashes the wheel must be a requirement. */
    if (pip->requires_hashes)
        WF_PUSHF(s, &call->lines, "%s --hash=sha256:%s", line, sha256);
    else
        WF_PUSH(s, &call->pins, line);
    return WHEELFIT_OK;
}

static bool will_be_met(wf_scope *s, const wf_pip *pip, const wf_strings *pins,
                        wf_requirement *requirement)
{
    WF_EACH (pin, *pins)
        if (wf_equal(project_of(s, *pin), requirement->name))
            return strchr(*pin, '@') || !strchr(*pin, '=') ||
                   wf_specifier_allows_text(s, requirement->specifier, wf_after(*pin, "=="));
    return wf_requirements_met(s, pip->environment, WF_ONLY(wf_requirements, *requirement));
}

static int try_task(wf_scope *s, wf_dry_run *answer, wf_process **process, const wf_pip *pip,
                    const wf_pip_task *task)
{
    wf_pip_call call = call_for(s, pip, task);
    const char *folder;
    if (!WF_ALL(line, call.lines, is_option(*line))) {
        WF_TRY(wf_folder_temporary(s, &folder, NULL));
        WF_EACH (given, task->given)
            if (!given->is_installed || task->reinstalls)
                WF_TRY(add_stand_in(s, &call, pip, given, folder));
        if (task->reinstalls)
            WF_EACH (dist, pip->environment->held)
                WF_TRY(add_stand_in(
                    s, &call, pip, &(wf_pip_given){dist->name, dist->version, NULL, true}, folder));
        WF_TRY(dry_run(s, answer, process, pip, call));
    }

    WF_KEEP_IF(pin, answer->pins,
               !is_given(task, project_of(s, *pin)) &&
                   !wf_strings_have(&call.stand_ins, project_of(s, *pin)));

    WF_EACH (requirement, task->requirements)
        if (pip->requires_hashes && !will_be_met(s, pip, &answer->pins, requirement))
            return wf_fail(s, WHEELFIT_MISFIT,
                           "it requires %s, which the file does not list with a hash",
                           wf_requirement_text(s, requirement));
    return WHEELFIT_OK;
}

static void assign_blame(wf_scope *s, wf_dry_run *dry_run, const wf_process *process,
                         const wf_pip_task *task, const wf_policy *policy)
{
    dry_run->unfound = wf_pip_unfound(s, process);
    const char *wheelless = wf_either(wf_pip_wheelless(s, process), dry_run->unfound);
    if (wheelless && !wf_policy_allows_source(policy, wheelless))
        dry_run->wheelless = wheelless;
    WF_EACH (name, task->extensions)
        if (wf_pip_blames(s, process, *name))
            WF_PUSH(s, &dry_run->needs_torch, *name);
    WF_EACH (given, task->given)
        if (wf_pip_blames(s, process, given->name))
            WF_PUSH(s, &dry_run->blamed, wf_copy(s, given->name));
    WF_EACH (line, task->read_lines)
        if (wf_pip_blames(s, process, line->name))
            WF_PUSH(s, &dry_run->blamed_lines, wf_copy(s, line->name));
    WF_EACH (requirement, task->requirements)
        if (wf_pip_blames(s, process, requirement->name))
            WF_PUSH(s, &dry_run->blamed_requirements, wf_copy(s, requirement->name));
}

int wf_pip_try(wf_scope *s, wf_dry_run *dry_run, const wf_pip *pip, const wf_pip_task *task)
{
    wf_process *process = NULL;
    *dry_run = (wf_dry_run){0};
    if (!task->has_unread_lines && !task->reinstalls && are_met(s, pip, task, &task->read_lines) &&
        are_met(s, pip, task, &task->requirements))
        return WHEELFIT_OK;
    int status = try_task(s, dry_run, &process, pip, task);
    if (process && wf_pip_blames_backend(s, process))
        return status;
    WF_ADD(s, &dry_run->needs_torch, process ? wf_pip_wants_torch(s, process) : NULL);
    if (status != WHEELFIT_MISFIT)
        return status;
    dry_run->conflict =
        process ? wf_pip_conflict(s, process, pip, task) : wf_copy(s, wf_error_message(s));
    if (process)
        assign_blame(s, dry_run, process, task, pip->policy);
    if (dry_run->wheelless)
        dry_run->conflict = wf_format(s, "%s (--only-binary or `no-build` rules out building %s)",
                                      dry_run->conflict, dry_run->wheelless);
    return WHEELFIT_OK;
}

wf_strings wf_dry_run_additions(wf_scope *s, const wf_dry_run *dry_run)
{
    wf_strings additions = {0};
    WF_EACH (pin, dry_run->pins) {
        const char *name = project_of(s, *pin),
                   *version = strchr(*pin, '@') ? NULL : wf_after(*pin, "==");
        WF_ADD(s, &additions, name && version ? wf_format(s, "%s %s", name, version) : name);
    }
    WF_SORT(additions, wf_by_string);
    return additions;
}

/* A dry run prints a URL without its password, so the line that gave it must stand. */
static bool gives_url_of(wf_scope *s, const wf_strings *lines, const char *pin)
{
    const char *place = wf_after(wf_drop_passwords(wf_copy(s, pin)), "://");
    WF_EACH (line, *lines) {
        const char *given = wf_after(wf_drop_passwords(wf_copy(s, *line)), "://");
        if (given && place && **line != '-' &&
            wf_starts_with(place, wf_copy_until(s, given, "@#" WF_SPACES)))
            return true;
    }
    return false;
}

/* Narrows the call to exactly the packages that the dry run chose. */
static void pin_down(wf_scope *s, wf_pip_call *call, wf_strings pins)
{
    wf_strings planned = WF_TEXTS(s, pin, pins, project_of(s, *pin)), listed = {0}, lines = {0};
    WF_EACH (line, call->lines) {
        const char *name = project_of(s, *line);
        if (!name || wf_strings_have(&planned, name))
            WF_PUSH(s, &lines, *line);
        /* A line with a marker may not apply. Among lines with hashes, one for each name does. */
        if (!strchr(*line, ';') || strstr(*line, "--hash"))
            WF_PUSH(s, &listed, name);
    }
    WF_EACH (pin, pins) {
        bool has_url = strchr(*pin, '@'), has_version = !has_url && strchr(*pin, '=');
        /* Without its dependencies, a line alone might get another version than the dry run's. */
        if (has_version)
            WF_PUSH(s, &call->pins, *pin);
        if ((has_url && !gives_url_of(s, &call->lines, *pin)) ||
            (has_version && !wf_strings_have(&listed, project_of(s, *pin))))
            WF_PUSH(s, &lines, *pin);
    }
    call->lines = pins.count ? lines : pins;
    wf_strings_add_once(s, &call->options, "--no-deps");
}

/* pip would record each pin as the user's own request, and each locked wheel as a direct URL. */
static wf_strings unwanted_marks(wf_scope *s, const wf_pip *pip, const wf_strings *lines,
                                 const wf_dry_run *dry_run)
{
    wf_strings marks = {0}, requested = WF_TEXTS(s, line, *lines, project_of(s, *line));
    if (pip->is_uv)
        return marks;
    WF_EACH (pin, dry_run->pins)
        if (strstr(*pin, "==") && !wf_strings_have(&requested, project_of(s, *pin)))
            WF_PUSHF(s, &marks, "%s/REQUESTED", project_of(s, *pin));
    WF_EACH (name, pip->locked)
        WF_PUSHF(s, &marks, "%s/direct_url.json", *name);
    return marks;
}

/* In a folder of its own, pip or uv cannot see what is installed, so it must not resolve again. */
static int install(wf_scope *s, const wf_pip *pip, wf_pip_call call, const wf_dry_run *dry_run,
                   wf_pip_stage *stage)
{
    wf_process *process;
    pin_down(s, &call, dry_run->pins);
    if (WF_ALL(line, call.lines, is_option(*line)))
        return WHEELFIT_OK;
    call.stage = stage;
    WF_TRY(wf_pip_run(s, &process, pip, &call));
    return process->status == 0 ? WHEELFIT_OK : wf_pip_explain(s, process);
}

int wf_pip_install(wf_scope *s, const wf_pip *pip, const wf_pip_task *task,
                   const wf_dry_run *dry_run, wf_pip_stage *stage)
{
    if (!dry_run->pins.count)
        return WHEELFIT_OK;
    wf_note(s, "Installing %s%s", task->lines.count ? "the other requirements" : "dependencies",
            pip->environment->held.count ? ", with torch held fixed" : "");
    stage->unwanted = unwanted_marks(s, pip, &task->lines, dry_run);
    return install(s, pip, guarded_call_for(s, pip, task), dry_run, stage);
}

/* With hashes, pip installs no dependency that lacks a line. */
static int add_dependency_lines(wf_scope *s, wf_pip_call *call, const wf_pip *pip,
                                const wf_strings *lines)
{
    wf_dry_run answer = {0};
    wf_pip_call unhashed = {0};
    WF_EACH (line, call->lines) {
        const char *hashes = strstr(*line, "--hash");
        const char *rest = hashes ? wf_copy_bytes(s, *line, (size_t)(hashes - *line)) : *line;
        WF_PUSH(s, &unhashed.lines, wf_replace(s, rest, "--require-hashes", ""));
    }
    wf_pip lenient = *pip;
    lenient.requires_hashes = false;
    WF_TRY(dry_run(s, &answer, &(wf_process *){NULL}, &lenient, unhashed));
    wf_strings needed = WF_TEXTS(s, pin, answer.pins, project_of(s, *pin));
    WF_EACH (line, *lines)
        if (wf_strings_have(&needed, project_of(s, *line)))
            wf_strings_add_once(s, &call->lines, *line);
    return WHEELFIT_OK;
}

/*
 * Adds the versions that suit the whole task. Until torch is installed, a line that needs an
 * extension cannot be resolved, and then nothing is added.
 */
static int add_pins(wf_scope *s, wf_pip_call *call, const wf_pip *pip, const wf_pip_task *whole)
{
    wf_dry_run answer = {0};
    wf_process *process;
    int status = dry_run(s, &answer, &process, pip, guarded_call_for(s, pip, whole));
    WF_EACH (pin, answer.pins)
        if (strstr(*pin, "==") && !strchr(*pin, '@'))
            WF_PUSH(s, &call->pins, *pin);
    if (status != WHEELFIT_MISFIT || !process || wf_pip_blames_backend(s, process) ||
        wf_pip_wants_torch(s, process))
        return wf_check_cancel(s);
    return WF_ANY(name, whole->extensions, wf_pip_blames(s, process, *name)) ? WHEELFIT_OK : status;
}

int wf_pip_install_ahead(wf_scope *s, const wf_pip *pip, const wf_strings *first,
                         const wf_pip_task *task, wf_pip_stage *stage)
{
    wf_pip_task ahead = {.extensions = task->extensions, .options = task->options}, whole = *task;
    wf_dry_run answer = {0};
    ahead.lines = WF_FILTER(s, line, task->lines, is_option(*line));
    WF_EACH (line, *first) {
        wf_strings_add_once(s, &ahead.lines, *line);
        wf_strings_add_once(s, &whole.lines, *line);
    }
    wf_pip_call call = guarded_call_for(s, pip, &ahead);
    if (pip->requires_hashes)
        WF_TRY(add_dependency_lines(s, &call, pip, &task->lines));
    else if (whole.lines.count > ahead.lines.count || whole.requirements.count)
        WF_TRY(add_pins(s, &call, pip, &whole));
    WF_TRY(dry_run(s, &answer, &(wf_process *){NULL}, pip, call));
    stage->unwanted = unwanted_marks(s, pip, &whole.lines, &answer);
    return install(s, pip, call, &answer, stage);
}

int wf_pip_install_apart(wf_scope *s, const wf_pip *pip, const wf_requirements *requirements,
                         const char *folder)
{
    WF_SCOPE(scratch, s);
    wf_process *process;
    /* Neither torch's bounds nor the user's constraints apply to a separate folder of tools. */
    wf_environment apart = *pip->environment;
    apart.torch_requires.count = 0;
    wf_pip outside = *pip;
    wf_settings settings = *pip->settings;
    settings.all = WF_FILTER(scratch, each, settings.all, !wf_equal(each->name, "resolution"));
    outside.settings = &settings;
    outside.environment = &apart;
    outside.constraints.count = outside.constraint_lines.count = outside.locked.count = 0;
    outside.requires_hashes = false;
    wf_pip_call call = call_for(scratch, &outside, &(wf_pip_task){.requirements = *requirements});
    wf_strings_extend(scratch, &call.pins, pip->policy->build_constraints.items);
    WF_ADD(scratch, &call.options, "--target", folder);
    /* Nothing may be built here that the user has ruled out, but cmake need not be compiled. */
    WF_EACH (flag, pip->format_flags)
        if (!wf_equal(*flag, "--no-binary=" WF_ALL_NAMES))
            WF_PUSH(scratch, &call.options, *flag);
    /* uv does not apply these two settings to the tools of its own builds either. */
    if (pip->is_uv)
        WF_ADD(scratch, &call.options, "--resolution=highest", "--deps");
    WF_TRY(dry_run(scratch, &(wf_dry_run){0}, &process, &outside, call));
    WF_TRY(wf_pip_run(scratch, &process, &outside, &call));
    return process->status == 0 ? WHEELFIT_OK : wf_pip_explain(scratch, process);
}
