/* The last question of an install: whether the plan's packages work, once staged together. */
#include "artifact/receipt.h"
#include "artifact/testing.h"
#include "base/file.h"
#include "commit/displaced.h"
#include "commit/preview.h"
#include "driver/answers.h"
#include "driver/installer_task.h"

static int plan_layout(wf_scope *s, wf_replacement *package, const wf_choice *choice,
                       const wf_job *job)
{
    wf_info_files added = {0};
    WF_PUSH(s, &added, (wf_info_file){"INSTALLER", "wheelfit\n"});
    WF_PUSH(s, &added, (wf_info_file){WF_RECEIPT, wf_receipt_text(s, choice, &job->host)});
    if (choice->package->is_requested)
        WF_PUSH(s, &added, (wf_info_file){"REQUESTED", ""});
    if (choice->direct && !choice->direct->is_locked)
        WF_PUSH(s, &added, (wf_info_file){"direct_url.json", wf_direct_url_text(s, choice)});
    *package = (wf_replacement){wf_copy(s, choice->package->name), .version = choice->version};
    return wf_about(s, choice->file->filename,
                    wf_layout_plan(s, &package->files, &wf_artifact_of(choice)->wheel,
                                   &wf_job_destination(job)->host->python, &added));
}

static int try_staged(wf_scope *s, const wf_choice *choice, const wf_job *job,
                      const wf_change *change, wf_staged staged)
{
    const char *name = choice->package->name;
    WF_EACH (file, wf_change_find(change, name)->files)
        if (wf_starts_with(file->staged, "site/"))
            WF_PUSH(s, &staged.entries, wf_copy_until(s, wf_after(file->staged, "/"), "/"));
    staged.entries = wf_strings_distinct(s, staged.entries);
    return wf_concerning(s, name, wf_try_staged(s, choice, job, &staged));
}

static bool are_dependencies_there(wf_scope *s, const wf_choice *choice, const wf_job *job,
                                   const wf_plan *plan)
{
    WF_EACH (needed, choice->dependencies)
        if ((*needed)->action != WF_KEEP && *needed != choice)
            return false;
    const wf_dry_run *dry_run = plan->dry_run ? plan->dry_run : &(wf_dry_run){0};
    /* pip may be about to replace something that it imports. */
    WF_EACH (pin, dry_run->pins)
        if (wf_dists_find(&job->environment.dists, wf_leading_name(s, *pin)))
            return false;
    return wf_requirements_met(s, &job->environment, &choice->for_pip);
}

static int rehearse(wf_scope *s, const wf_choice *choice, const wf_job *job, const wf_plan *plan)
{
    WF_SCOPE(scratch, s);
    wf_environment environment = wf_environment_read(scratch, wf_job_destination(job)->host);
    wf_replacement package;
    wf_change *change;
    wf_host preview;
    WF_TRY(plan_layout(scratch, &package, choice, job));
    WF_TRY(wf_find_displaced(scratch, &(wf_strings){0},
                             &(wf_displacement){.environment = &environment}, package.name,
                             &package.files));
    if (!wf_needs_import(choice, job) || !are_dependencies_there(scratch, choice, job, plan))
        return WHEELFIT_OK;
    WF_TRY(wf_change_begin(scratch, &change, environment.host));
    WF_TRY(wf_change_add(change, package));
    WF_TRY(wf_preview_site(scratch, &preview, change, &job->environment));
    return try_staged(s, choice, job, change, (wf_staged){&preview, .is_rehearsal = true});
}

int wf_rehearse(wf_scope *s, bool *has_failed, const wf_job *job, const wf_plan *plan)
{
    *has_failed = false;
    WF_EACH (item, plan->choices) {
        const wf_choice *choice = *item;
        wf_artifact *artifact = wf_artifact_of(choice);
        if (choice->action == WF_KEEP || choice->evidence->next != WF_ASK_NOTHING ||
            artifact->is_rehearsed || *has_failed)
            continue;
        artifact->is_rehearsed = true;
        WF_TRY(wf_concerning(s, choice->package->name, rehearse(s, choice, job, plan)));
        *has_failed = !wf_fits(&choice->evidence->tested);
    }
    return WHEELFIT_OK;
}

static int stage_files(wf_change *change, const wf_planner *planner)
{
    wf_scope *s = change->scope;
    const wf_plan *plan = &planner->plan;
    if (plan->dry_run) {
        wf_pip_task task =
            wf_pip_task_for(s, planner->job, planner->request, &plan->choices, &plan->for_pip);
        wf_pip_stage stage = {&change->host->python,
                              .prefix = wf_path_join(s, change->folder, "prefix")};
        WF_TRY(wf_pip_install(s, &planner->job->pip, &task, plan->dry_run, &stage));
        WF_TRY(wf_change_adopt(change, stage.prefix, &stage.unwanted));
        change->changes_torch =
            change->host->torch.installed == WF_NO && wf_change_find(change, "torch");
    }
    WF_EACH (choice, plan->choices) {
        wf_replacement package;
        if ((*choice)->action == WF_KEEP)
            continue;
        WF_TRY(wf_concerning(s, (*choice)->package->name,
                             plan_layout(s, &package, *choice, planner->job)));
        WF_TRY(wf_change_add(change, package));
    }
    return WHEELFIT_OK;
}

static bool has_library(const wf_replacement *package)
{
    return WF_ANY(file, package->files, wf_is_library_name(file->path));
}

/* A wheel that does not declare torch shows only now that it is an extension. */
static bool take_over_misfit(wf_scope *s, wf_planner *planner, const wf_dist *dist)
{
    const wf_job *job = planner->job;
    if (!wf_dist_links_torch(s, dist))
        return false;
    wf_criteria criteria = {
        .gpus = wf_host_targets(s, &job->host), .is_incidental = true, .allowed = job->allowed};
    wf_inspection inspection = wf_gate_dist(s, &job->environment, &criteria, dist);
    if (wf_fits(&inspection.verdict))
        return false;
    wf_note(s, "Passing over %s %s, which pip or uv has chosen: %s", dist->name,
            dist->version->text, inspection.verdict.problems.items->message);
    wf_widen_request(s, planner, dist->name, NULL, &planner->plan.for_pip);
    return true;
}

static bool is_pips_library(const wf_planner *planner, const wf_replacement *package)
{
    return package->name && !wf_choices_find(&planner->plan.choices, package->name) &&
           !wf_strings_match(&planner->facts.torch_parts, package->name) &&
           planner->job->host.torch.installed == WF_YES && has_library(package);
}

/* Dependencies go first, so that a failure is put down to the package that has it. */
static void order_tests(wf_scope *s, wf_choices *order, wf_strings *seen, const wf_choice *choice)
{
    if (wf_strings_have(seen, choice->package->name))
        return;
    WF_PUSH(s, seen, choice->package->name);
    WF_EACH (needed, choice->dependencies)
        order_tests(s, order, seen, *needed);
    WF_PUSH(s, order, choice);
}

static int list_tests(wf_scope *s, wf_choices *tests, const wf_planner *planner)
{
    wf_choices order = {0};
    wf_strings seen = {0};
    *tests = (wf_choices){0};
    WF_EACH (choice, planner->plan.choices)
        order_tests(s, &order, &seen, *choice);
    WF_EACH (choice, order) {
        bool is_due = false;
        if ((*choice)->action != WF_KEEP)
            WF_TRY(wf_needs_test(s, &is_due, *choice, planner->job));
        if (is_due)
            WF_PUSH(s, tests, *choice);
    }
    return WHEELFIT_OK;
}

static bool brings_module(wf_scope *s, const wf_replacement *package, const char *module)
{
    const char *start = wf_format(s, "site/%s", module);
    return WF_ANY(file, package->files,
                  wf_starts_with(file->staged, start) &&
                      wf_is_one_of(file->staged[strlen(start)], "/."));
}

/*
 * Marks a build that has seen another version of a package than it would run with, or has missed
 * one that it would now find.
 */
static void mark_if_stale(wf_scope *s, const wf_choice *choice, const wf_change *change,
                          const wf_host *preview)
{
    WF_SCOPE(scratch, s);
    wf_artifact *artifact = wf_artifact_of(choice);
    const wf_reads *reads = choice->action == WF_BUILD ? artifact->build->result.reads : NULL;
    wf_strings arriving = {0};
    artifact->is_stale = false;
    if (!reads)
        return;
    WF_EACH (package, change->packages)
        if (!wf_equal(package->name, choice->package->name) &&
            WF_ANY(module, reads->modules, brings_module(scratch, package, module->name)))
            WF_PUSH(scratch, &arriving, package->name);
    if (!arriving.count)
        return;
    wf_environment environment = wf_environment_read(scratch, preview);
    wf_build_context context = wf_build_context_of(&artifact->build->request);
    context.environment = &environment;
    artifact->is_stale = !wf_reads_hold(scratch, reads, &context);
    if (artifact->is_stale)
        wf_note(s,
                "Building %s again, since this install adds or changes what its build imports: %s",
                choice->package->name, wf_join(scratch, &arriving, ", "));
}

/* Clears `is_final` if the request has gained a package, and must be planned further. */
static int try_change(wf_scope *s, bool *is_final, wf_planner *planner, const wf_change *change)
{
    WF_SCOPE(linked, s);
    wf_choices tests;
    wf_host preview;
    *is_final = true;
    WF_TRY(list_tests(s, &tests, planner));
    if (!tests.count && !WF_ANY(choice, planner->plan.choices, (*choice)->action == WF_BUILD) &&
        !WF_ANY(package, change->packages, is_pips_library(planner, package)))
        return WHEELFIT_OK;
    WF_TRY(wf_preview_site(linked, &preview, change, &planner->job->environment));
    WF_EACH (dist, wf_dists_list(s, &preview.python)) {
        const wf_replacement *package = wf_change_find(change, dist->name);
        if (package && wf_is_destination(&preview.python, dist->site) &&
            is_pips_library(planner, package) && take_over_misfit(s, planner, dist))
            *is_final = false;
    }
    WF_EACH (choice, planner->plan.choices)
        if (*is_final)
            mark_if_stale(s, *choice, change, &preview);
    WF_EACH (choice, tests) {
        if (*is_final && !wf_artifact_of(*choice)->is_stale)
            WF_TRY(try_staged(s, *choice, planner->job, change, (wf_staged){.preview = &preview}));
        if (!wf_fits(&(*choice)->evidence->tested))
            break;
    }
    return WHEELFIT_OK;
}

static void advise_on_use(wf_scope *s, const wf_choice *choice, const wf_job *job)
{
    wf_evidence *evidence = &wf_artifact_of(choice)->evidence;
    if (!wf_fits(&evidence->tested))
        return;
    if (choice->action != WF_KEEP && choice->variant)
        WF_ADD(s, &evidence->advice, choice->variant->advice);
    if (evidence->inspection.compiles_at_first_use)
        WF_ADD(s, &evidence->advice,
               wf_first_use_hint(s, &evidence->inspection, job, choice->package->name,
                                 choice->version));
}

static bool changes_nothing(const wf_plan *plan)
{
    return WF_ALL(choice, plan->choices, (*choice)->action == WF_KEEP) &&
           !(plan->dry_run && plan->dry_run->pins.count);
}

int wf_stage_plan(wf_scope *s, wf_planner *planner)
{
    bool is_final = true;
    if (!changes_nothing(&planner->plan)) {
        WF_TRY(wf_change_begin(wf_scope_open(s), &planner->staged,
                               wf_job_destination(planner->job)->host));
        WF_TRY(stage_files(planner->staged, planner));
        WF_TRY(try_change(s, &is_final, planner, planner->staged));
    }
    if (!is_final)
        wf_planner_unstage(planner);
    WF_EACH (choice, planner->plan.choices)
        if (is_final)
            advise_on_use(s, *choice, planner->job);
    return WHEELFIT_OK;
}
