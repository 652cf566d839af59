/*
 * An installed torch is never changed, so one that cannot run is refused before it goes in. Unless
 * wheelfit has chosen it, a dry run of pip or uv tells which it would be.
 */
#include "base/path.h"
#include "execute/learn.h"
#include "execute/torch.h"
#include "fit/judge.h"

/*
 * In a container's build there is no driver and no GPU, and so nothing to refuse a torch for. A
 * switch must know all the same which torch it would get.
 */
static bool is_guarded(const wf_job *job)
{
    return job->host.driver.cuda || job->host.gpus.count || job->pip.torch_backend ||
           job->before_switch;
}

/* These settings of pip's or uv's would overrule a choice of ours. */
static bool is_left_to_installer(const wf_plan_request *request)
{
    return request->policy.preference != WF_NEWEST ||
           wf_requirements_find(&request->policy.overrides, "torch") ||
           wf_requirements_find(&request->locations, "torch");
}

static bool runs(wf_scope *s, const wf_torch_build *build, const wf_job *job)
{
    wf_verdict verdict = {0};
    wf_judge_torch_build(s, &verdict, build, &job->host);
    return wf_fits(&verdict);
}

static void suggest(wf_scope *s, wf_strings *hints, wf_planner *planner, const wf_version *release)
{
    wf_torch_choice other;
    if (wf_suggest_torch(s, &other, planner, release) != WHEELFIT_OK) {
        WF_PUSHF(s, hints, "no other torch could be looked for: %s", wf_error_message(s));
        return;
    }
    if (!other.file) {
        WF_PUSH(s, hints, "none that is listed would run here; add an index that has one");
        return;
    }
    const wf_version *version = other.torch.version;
    const char *how = wf_format(s, "ask for torch==%s", version->text);
    if (planner->job->pip.torch_backend)
        how = version->local ? wf_format(s, "set UV_TORCH_BACKEND=%s", version->local)
                             : wf_format(s, "%s, with no torch backend set", how);
    else if (!wf_equal(other.file->publisher, "pypi"))
        how = wf_format(s, "ask for `torch @ %s`", other.file->url);
    WF_PUSHF(s, hints, "torch %s, for %s, would run here: %s", version->text,
             wf_stack_text(s, &other.torch.stack), how);
}

/* Fails if it cannot run, unless the user allows that. */
static int admit(wf_scope *s, wf_planner *planner, const wf_torch_build *build)
{
    const wf_version *version = build->torch.version;
    wf_verdict verdict = wf_job_verdict(planner->job);
    wf_strings hints = {0}, codes = {0};
    wf_judge_torch_build(s, &verdict, build, &planner->job->host);
    WF_EACH (warning, verdict.warnings)
        wf_warn(s, "torch %s %s", version->text, warning->message);
    if (wf_fits(&verdict))
        return WHEELFIT_OK;
    suggest(s, &hints, planner, version);
    WF_TRY(wf_check_cancel(s));
    wf_strings problems = WF_TEXTS(s, problem, verdict.problems, problem->message);
    WF_EACH (problem, verdict.problems)
        wf_strings_add_once(s, &codes, wf_format(s, "--allow %s", wf_code_name(problem->code)));
    wf_set_error(s, "torch %s %s", version->text, wf_join(s, &problems, "; it "));
    wf_set_subject(s, "torch");
    wf_set_problem(s, wf_code_name(verdict.problems.items->code));
    WF_EACH (hint, hints)
        wf_add_hint(s, "%s", *hint);
    return wf_hint(s, WHEELFIT_MISFIT, "to install it all the same, pass %s",
                   wf_join(s, &codes, " "));
}

static int examine(wf_scope *s, wf_torch_build *build, const wf_job *job, const wf_version *version,
                   const wf_candidate *file)
{
    WF_TRY(wf_torch_describe(s, build, job, version, file));
    return is_guarded(job) ? wf_torch_look_inside(s, build, job) : WHEELFIT_OK;
}

/* What a dry run says of torch, as "torch==2.9.0" or "torch @ URL"; or NULL. */
static const wf_requirement *torch_pin(wf_scope *s, const wf_dry_run *dry_run)
{
    wf_requirement *parsed = WF_NEW(s, wf_requirement);
    WF_EACH (pin, dry_run->pins)
        if (wf_equal(wf_lower(s, wf_copy_while(s, *pin, WF_NAME_CHARACTERS)), "torch") &&
            wf_requirement_parse(s, parsed, *pin) == WHEELFIT_OK)
            return parsed;
    return NULL;
}

/* NULL if it is not listed. A file's name may have a label that its metadata lacks. */
static const wf_candidate *find_listed(wf_scope *s, const wf_lookup *lookup, const wf_host *host,
                                       const wf_version *version)
{
    const wf_candidate *labelled = NULL;
    WF_EACH (item, lookup->files) {
        const wf_candidate *file = *item;
        wf_verdict verdict = {0};
        if (!file->file.is_wheel || !wf_candidate_is_of(file, version))
            continue;
        wf_judge_tags(s, &verdict, file->file.tags, host);
        if (wf_fits(&verdict) && wf_version_compare(file->file.version, version) == 0)
            return file;
        if (wf_fits(&verdict) && !version->local && !labelled)
            labelled = file;
    }
    return labelled;
}

/* The build gets no version if there is no pin, or if that names a source. */
static int examine_pin(wf_scope *s, wf_torch_build *build, const wf_job *job,
                       const wf_requirement *pin)
{
    *build = (wf_torch_build){0};
    if (pin && pin->url) {
        wf_candidate *file;
        WF_TRY(wf_adopt_location(s, &file, job, pin->url, "torch"));
        return file->file.is_wheel ? examine(s, build, job, file->file.version, file) : WHEELFIT_OK;
    }
    const wf_clause *clause = pin ? wf_specifier_pin(pin->specifier) : NULL;
    wf_lookup lookup;
    if (!clause || !clause->version)
        return WHEELFIT_OK;
    WF_TRY(wf_catalog_find(s, &lookup, job->catalog, "torch", pin->specifier));
    const wf_candidate *file = find_listed(s, &lookup, &job->host, clause->version);
    if (!file && !clause->version->local && lookup.unreachable.count)
        return wf_fail_with(s, WHEELFIT_NETWORK, lookup.unreachable.items[0]);
    return examine(s, build, job, file ? file->file.version : clause->version, file);
}

/* All that pip or uv is to install. */
static wf_pip_task whole_task(wf_scope *s, const wf_planner *planner)
{
    wf_pip_task task = wf_pip_task_for(s, planner, &(wf_choices){0}, &planner->torch.others);
    WF_EACH (root, planner->request.roots)
        wf_strings_add_once(s, &task.extensions, root->requirement.name);
    return task;
}

/* The lines that bring in torch. With a NULL `line`, they are the request's own. */
static wf_strings first_lines(wf_scope *s, const wf_planner *planner, const wf_pip_task *whole,
                              const char *line)
{
    wf_strings first = {0};
    /* Without dependencies, only the other lines have what it needs. */
    if (planner->request.no_deps)
        wf_strings_extend(s, &first, whole->lines.items);
    WF_ADD(s, &first, line);
    if (!line)
        WF_EACH (own, planner->request.torch_lines)
            wf_strings_add_once(s, &first, *own);
    WF_ADD(s, &first, first.count ? NULL : "torch");
    return first;
}

/* A failure leaves no answer. The install will meet it too, and report it. */
static int try_lines(wf_scope *s, wf_dry_run *answer, const wf_planner *planner, wf_pip_task task,
                     const wf_strings *lines)
{
    WF_EACH (line, *lines)
        wf_strings_add_once(s, &task.lines, *line);
    /* Were an extension's source opened, its setup.py would stop for want of torch. */
    WF_EACH (name, task.extensions)
        WF_PUSHF(s, &task.options, "--only-binary=%s", *name);
    task.has_unread_lines = true;
    if (wf_pip_try(s, answer, &planner->job->pip, &task) != WHEELFIT_OK)
        wf_detail(s, "No dry run for torch: %s", wf_error_message(s));
    return wf_check_cancel(s);
}

/* `conflict` is NULL unless the rest of the request rules that torch out. */
static int find_conflict(wf_scope *s, const char **conflict, const wf_planner *planner,
                         const char *line)
{
    wf_pip_task whole = whole_task(s, planner);
    wf_strings first = first_lines(s, planner, &whole, line);
    wf_dry_run answer;
    *conflict = NULL;
    if (!whole.requirements.count && whole.read_lines.count == whole.lines.count &&
        WF_ALL(other, whole.read_lines, wf_equal(other->name, "torch")))
        return WHEELFIT_OK;
    WF_TRY(try_lines(s, &answer, planner, whole, &first));
    *conflict = answer.needs_torch.count ? NULL : answer.conflict;
    return WHEELFIT_OK;
}

/* The torch that pip or uv would install if it were left to choose; or NULL. */
static int ask_installer(wf_scope *s, const wf_requirement **pin, const wf_planner *planner)
{
    wf_pip_task whole = whole_task(s, planner), alone = {.extensions = whole.extensions};
    wf_strings first = first_lines(s, planner, &whole, NULL);
    wf_dry_run answer;
    *pin = NULL;
    if (!planner->request.is_hashed) {
        WF_TRY(try_lines(s, &answer, planner, whole, &first));
        /* The dry run has set the error, and no choice of torch would mend it. */
        if (answer.conflict && !answer.needs_torch.count)
            return WHEELFIT_MISFIT;
        if ((*pin = torch_pin(s, &answer)))
            return WHEELFIT_OK;
    }
    /* The other lines may not resolve until there is a torch, and hashed ones have no say in it. */
    WF_EACH (line, whole.lines)
        if (**line == '-' && !wf_starts_with(*line, "-e") && !wf_starts_with(*line, "--editable"))
            WF_PUSH(s, &alone.lines, *line);
    wf_strings_extend(s, &alone.options, whole.options.items);
    if (planner->request.is_hashed)
        wf_strings_add_once(s, &alone.options, "--no-deps");
    WF_TRY(try_lines(s, &answer, planner, alone, &first));
    *pin = torch_pin(s, &answer);
    return WHEELFIT_OK;
}

static int take(wf_scope *s, wf_planner *planner, const wf_torch_build *build, const char *line,
                const char *reason)
{
    wf_torch_choice *choice = &planner->torch;
    WF_TRY(admit(s, planner, build));
    *choice = (wf_torch_choice){build->file, build->torch, line, reason, .others = choice->others};
    return WHEELFIT_OK;
}

static int take_chosen(wf_scope *s, wf_planner *planner, const wf_torch_choice *choice)
{
    wf_torch_build build = {.file = choice->file, .torch = choice->torch};
    const wf_stack *stack = &build.torch.stack;
    if (is_guarded(planner->job))
        WF_TRY(wf_torch_look_inside(s, &build, planner->job));
    WF_TRY(take(s, planner, &build, choice->line, choice->reason));
    bool has_stack = stack->kind != WF_STACK_UNKNOWN;
    wf_note(s, "Choosing torch %s%s%s: %s", build.torch.version->text, has_stack ? " for " : "",
            has_stack ? wf_stack_text(s, stack) : "", choice->reason);
    return WHEELFIT_OK;
}

/* The installer takes the newest that the request allows, so only older ones can do instead. */
static int try_older(wf_scope *s, bool *is_taken, wf_planner *planner, const wf_version *newest)
{
    const char *bound = wf_format(s, "<=%s", wf_version_public_text(s, newest)), *conflict;
    wf_torch_search found;
    *is_taken = false;
    WF_TRY(wf_choose_torch(s, &found, planner, wf_specifier_parse(s, bound)));
    if (!found.choice.file)
        return WHEELFIT_OK;
    WF_TRY(find_conflict(s, &conflict, planner, found.choice.line));
    *is_taken = !conflict;
    return conflict ? WHEELFIT_OK : take_chosen(s, planner, &found.choice);
}

/* `likely` is judged if the installer gives no answer, as a pip with no dry run cannot. */
static int take_installers(wf_scope *s, wf_planner *planner, const wf_torch_build *likely)
{
    const wf_requirement *pin;
    wf_torch_build build;
    bool is_taken = false;
    WF_TRY(ask_installer(s, &pin, planner));
    WF_TRY(examine_pin(s, &build, planner->job, pin));
    if (!build.torch.version)
        return likely->file ? admit(s, planner, likely) : WHEELFIT_OK;
    bool is_free =
        !planner->request.is_hashed && !pin->url && !is_left_to_installer(&planner->request);
    if (is_free && (!runs(s, &build, planner->job) || planner->job->pip.torch_backend))
        WF_TRY(try_older(s, &is_taken, planner, build.torch.version));
    if (is_taken)
        return WHEELFIT_OK;
    return take(s, planner, &build, is_free ? wf_requirement_text(s, pin) : NULL,
                "the one that pip or uv takes for the request");
}

/* None of the listed ones suits the machine. */
static int take_unsuitable(wf_scope *s, wf_planner *planner, const wf_torch_search *found,
                           int status, const wf_error *refusal)
{
    const wf_job *job = planner->job;
    const wf_torch_build *newest = &found->passed_over;
    const char *backend = job->pip.torch_backend;
    if (backend && newest->file)
        return take(s, planner, newest, wf_torch_url_line(s, job, newest->file),
                    wf_format(s, "uv's torch backend is %s", backend));
    if (backend) {
        wf_set_error(s,
                     "PyTorch's index has no torch for the backend %s that suits the request and "
                     "this Python",
                     backend);
        wf_set_subject(s, "torch");
        return wf_hint(s, WHEELFIT_MISFIT,
                       "set UV_TORCH_BACKEND to another, or ask for another version");
    }
    if (planner->request.torch_lines.count ||
        (newest->file && newest->torch.stack.kind != WF_STACK_CPU))
        return is_guarded(job) ? take_installers(s, planner, newest) : WHEELFIT_OK;
    wf_fail_with(s, status, refusal);
    if (found->choice.reason)
        wf_add_hint(s, "none that is listed would run here: torch %s", found->choice.reason);
    return status;
}

int wf_settle_torch(wf_scope *s, wf_planner *planner, int status)
{
    const wf_job *job = planner->job;
    const wf_error *refusal = wf_error_save(s);
    const wf_pip_line *named =
        WF_FIRST(line, planner->pip_lines,
                 line->root.file && wf_equal(line->root.requirement.name, "torch"));
    wf_torch_build build = {0};
    wf_torch_search found;
    const char *conflict = NULL;
    planner->torch = (wf_torch_choice){0};
    if (named && named->root.file->file.is_wheel && is_guarded(job)) {
        WF_TRY(examine(s, &build, job, named->root.file->file.version, named->root.file));
        return take(s, planner, &build, NULL, "the file that the request names");
    }
    if (named || planner->request.is_hashed) {
        if (!planner->request.torch_lines.count)
            return wf_fail_with(s, status, refusal);
        return !named && is_guarded(job) ? take_installers(s, planner, &build) : WHEELFIT_OK;
    }
    if (is_left_to_installer(&planner->request))
        return take_installers(s, planner, &build);
    WF_TRY(wf_choose_torch(s, &found, planner, NULL));
    planner->torch.others = found.choice.others;
    if (!found.choice.file)
        return take_unsuitable(s, planner, &found, status, refusal);
    if (is_guarded(job))
        WF_TRY(find_conflict(s, &conflict, planner, found.choice.line));
    if (!conflict)
        return take_chosen(s, planner, &found.choice);
    wf_detail(s, "Passing over torch %s, as %s", found.choice.torch.version->text, conflict);
    return take_installers(s, planner, &build);
}

bool wf_needs_first_torch(wf_scope *s, int *status, wf_planner *planner)
{
    const wf_job *job = planner->job;
    const wf_dry_run *dry_run = planner->plan.dry_run;
    if (wf_planner_lacks_torch(planner))
        return true;
    if (*status != WHEELFIT_OK || !dry_run || job->host.torch.installed != WF_NO ||
        !is_guarded(job))
        return false;
    /* No extension needs torch, and still another package may. */
    const wf_requirement *pin = torch_pin(s, dry_run);
    wf_torch_build build;
    if ((*status = examine_pin(s, &build, job, pin)) != WHEELFIT_OK || !build.torch.version ||
        (runs(s, &build, job) && !job->pip.torch_backend))
        return false;
    if (pin->url) {
        *status = admit(s, planner, &build);
        return false;
    }
    WF_PUSH(s, &planner->request.torch_lines, "torch");
    return true;
}

int wf_stage_torch(wf_scope *s, wf_planner *planner, wf_change *change)
{
    wf_torch_choice *choice = &planner->torch;
    const wf_pip *pip = &planner->job->pip;
    wf_pip_task whole = whole_task(s, planner);
    wf_strings first = first_lines(s, planner, &whole, choice->line);
    wf_pip_stage stage = {&change->host->python,
                          .prefix = wf_path_join(s, change->folder, "prefix")};
    int status = wf_pip_install_ahead(s, pip, &first, &whole, &stage);
    if (status == WHEELFIT_MISFIT && choice->line) {
        wf_note(s, "Leaving the choice of torch to pip or uv, as %s", wf_error_message(s));
        *choice = (wf_torch_choice){.others = choice->others};
        if (is_guarded(planner->job))
            WF_TRY(take_installers(s, planner, &(wf_torch_build){0}));
        first = first_lines(s, planner, &whole, choice->line);
        status = wf_pip_install_ahead(s, pip, &first, &whole, &stage);
    }
    WF_TRY(status);
    planner->request.torch_lines = (wf_strings){0};
    change->changes_torch = true;
    return wf_change_adopt(change, stage.prefix, &stage.unwanted);
}
