/*
 * The request is read as if the environment had no torch, so the new one is chosen as a first one
 * is. That is staged, the extensions are fetched, compiled and imported in a preview of the
 * environment that has it, and then all of it is committed at once.
 */
#include "driver/switch.h"

#include "base/file.h"
#include "commit/preview.h"
#include "driver/install.h"
#include "driver/installer_task.h"
#include "driver/planning.h"
#include "install/import.h"
#include "install/overlap.h"
#include "job/job.h"
#include "request/request.h"

static int check_replaceable(wf_scope *s, const wf_environment *old)
{
    const wf_torch *torch = &old->host->torch;
    const wf_dist *dist = wf_dists_find(&old->dists, "torch");
    if (torch->installed != WF_YES) {
        wf_set_error(s, "%s has no torch to switch from", old->host->python.executable);
        return wf_hint(s, WHEELFIT_USAGE,
                       "`wheelfit install` gives an environment its first torch");
    }
    if (dist && wf_equal(wf_dist_installer(s, dist), "conda")) {
        wf_set_error(s, "conda has installed this torch, and only conda can replace it");
        return wf_hint(s, WHEELFIT_USAGE,
                       "change it with conda, and then run: wheelfit check --fix");
    }
    if (dist && wf_is_destination(&old->host->python, dist->site) && torch->version &&
        !wf_dist_is_egg(dist) && !wf_dist_editable_folder(s, dist))
        return WHEELFIT_OK;
    wf_set_error(s, "the torch in %s was not installed from a wheel into %s", torch->folder,
                 old->host->python.scheme.platlib);
    return wf_hint(s, WHEELFIT_USAGE,
                   "name the environment that has it with --python, or pass --user");
}

static bool is_torch(const wf_line *line)
{
    return wf_equal(line->root.requirement.name, "torch");
}

int wf_switch_open(wf_scope *s, wf_switch *self, const wf_call *call)
{
    wf_draft *draft = &self->draft;
    *self = (wf_switch){0};
    if (!call->arguments.count)
        return wf_fail(s, WHEELFIT_USAGE,
                       "name a torch, as in `wheelfit switch torch==2.16.0`, or the packages to "
                       "choose one for, as in `wheelfit switch --for flash-attn`");
    WF_TRY(wf_open_request(s, draft, call, (wf_probe_settings){.sees_to_journal = true},
                           (wf_goal){.commits = !call->options->dry_run, .replaces_torch = true}));
    WF_TRY(check_replaceable(s, draft->job->before_switch));
    if (wf_line_for(draft->request, "torch"))
        return WHEELFIT_OK;
    WF_PUSH(s, &draft->request->torch_lines, "torch");
    if (call->options->for_packages)
        return WHEELFIT_OK;
    wf_set_error(s, "the request names no torch");
    const char *first = call->arguments.items[0];
    if (wf_is_digit(*first) && wf_version_parse(s, first))
        return wf_hint(s, WHEELFIT_USAGE, "write torch==%s", first);
    return wf_hint(s, WHEELFIT_USAGE,
                   "add one, such as torch==2.16.0, or pass --for to have one chosen for the "
                   "packages that you have named");
}

static int choose_torch(wf_scope *s, wf_switch *self, const wf_dists *followers)
{
    wf_plan_request *request = self->draft.request;
    request->torch = WF_TORCH_FOR_SWITCH;
    WF_EACH (dist, *followers) {
        wf_take_over(s, &self->draft, dist->name);
        if (!request->for_packages && wf_dist_is_from_index(s, dist))
            WF_PUSH(s, &request->followers, dist->name);
    }
    WF_TRY(wf_make_plan(s, &self->planner, &self->draft));
    self->draft = wf_draft_from(self->draft.job, self->planner.request);
    self->draft.request->torch = WF_TORCH_NEVER;
    return WHEELFIT_OK;
}

/* As in pip, torch==2.16.0 is met by 2.16.0+cpu. But --for has chosen one build of the release. */
static bool is_installed_already(const wf_torch *chosen, const wf_torch *old,
                                 const wf_plan_request *request)
{
    if (!chosen->version)
        return true;
    if (wf_version_compare_public(old->version, chosen->version) != 0 ||
        WF_ANY(line, request->lines, is_torch(line) && line->root.file))
        return false;
    bool is_same_build = chosen->stack.kind == WF_STACK_UNKNOWN ||
                         (chosen->stack.kind == old->stack.kind &&
                          (!chosen->stack.version || !old->stack.version ||
                           wf_version_shares(chosen->stack.version, old->stack.version, 2)));
    return is_same_build ||
           (!request->for_packages && !request->policy.torch_backend &&
            WF_ALL(line, request->lines,
                   !is_torch(line) ||
                       wf_specifier_allows(line->root.requirement.specifier, old->version)));
}

/* Returns the request for what comes after torch has been staged or kept. */
static wf_draft without_torch_lines(const wf_draft *draft)
{
    wf_draft rest = wf_draft_from(draft->job, draft->request);
    WF_KEEP_IF(line, rest.request->lines, !is_torch(line));
    rest.request->torch_lines = (wf_strings){0};
    return rest;
}

/*
 * The old torch's NVIDIA libraries go with it unless something else requires them. They take
 * gigabytes, and those of another CUDA version have files of the same names.
 */
static void remove_unused_parts(wf_scope *s, wf_switch *self, wf_change *change,
                                const wf_dists *coming)
{
    const wf_job *job = self->draft.job;
    const wf_environment *old = job->before_switch;
    wf_graph had = {&job->environment, &job->policy, .dists = &old->dists},
             needs = {&job->environment, &job->policy, .dists = coming};
    wf_graph_add(s, &had, &(wf_requirement){.name = "torch"});
    WF_KEEP_IF(dist, had.reached,
               wf_environment_holds(old, dist->name) && !wf_change_find(change, dist->name) &&
                   wf_is_destination(&old->host->python, dist->site));
    WF_EACH (dist, *coming)
        if (!wf_dists_find(&had.reached, dist->name))
            wf_graph_add(s, &needs, &(wf_requirement){.name = dist->name});
    WF_EACH (dist, had.reached)
        if (!wf_dists_find(&needs.reached, dist->name)) {
            wf_change_remove(change, dist->name);
            WF_PUSHF(s, &self->removed, "%s %s", dist->name, dist->version->text);
        }
}

/* pip and uv take a package for installed even if another CUDA's has overwritten its files. */
static wf_strings overwritten_parts(wf_scope *s, const wf_job *job, const wf_change *change,
                                    const wf_dists *coming)
{
    const wf_dists *installed = &job->before_switch->dists;
    wf_graph needs = {&job->environment, &job->policy, .dists = coming};
    wf_clashes clashes = wf_find_clashes(s, installed);
    wf_strings pins = {0};
    wf_graph_add(s, &needs, &(wf_requirement){.name = "torch"});
    WF_EACH (dist, *installed) {
        if (wf_change_find(change, dist->name) || !wf_dists_find(&needs.reached, dist->name) ||
            !wf_dist_is_from_index(s, dist))
            continue;
        wf_overwrites overwrites = wf_find_overwritten(s, &clashes, dist);
        if (!WF_ALL(each, overwrites, each->is_harmless))
            WF_PUSHF(s, &pins, "%s==%s", dist->name, dist->version->text);
    }
    return pins;
}

static int settle_parts(wf_scope *s, wf_strings *pins, wf_switch *self, wf_change *change)
{
    WF_SCOPE(linked, s);
    wf_host preview;
    WF_TRY(wf_preview_site(linked, &preview, change, self->draft.job->before_switch));
    wf_dists coming = wf_dists_list(s, &preview.python);
    remove_unused_parts(s, self, change, &coming);
    *pins = overwritten_parts(s, self->draft.job, change, &coming);
    return WHEELFIT_OK;
}

/* Has pip or uv stage exactly these pins, even where it would take them for installed. */
static int stage_pins(wf_scope *s, const wf_job *job, wf_change *change, wf_strings pins)
{
    wf_pip_stage stage = {&change->host->python,
                          .prefix = wf_path_join(s, change->folder, "prefix")};
    wf_remove(stage.prefix);
    WF_TRY(wf_pip_install(s, &job->pip, &(wf_pip_task){0}, &(wf_dry_run){.pins = pins}, &stage));
    return wf_change_adopt(change, stage.prefix, &stage.unwanted);
}

static int stage_torch(wf_scope *s, wf_switch *self, wf_change *change)
{
    wf_job *job = self->draft.job;
    wf_draft whole = wf_draft_from(job, self->draft.request);
    wf_strings pins = {0};
    /* That option is for the extensions, since torch is of no use without its libraries. */
    whole.request->no_deps = false;
    WF_TRY(wf_stage_torch(s, &self->planner, &whole, change));
    /* pip and uv may take the installed torch for another build of its version. */
    const wf_candidate *file = self->planner.torch->file;
    if (!wf_change_find(change, "torch") && file)
        WF_PUSH(s, &pins, wf_line_with_login(s, job->net, wf_torch_url_line(s, file), file));
    WF_TRY(stage_pins(s, job, change, pins));
    if (!wf_change_find(change, "torch"))
        return wf_fail(s, WHEELFIT_FAILED,
                       "pip or uv takes the installed torch for the one asked for");
    WF_TRY(settle_parts(s, &pins, self, change));
    return stage_pins(s, job, change, pins);
}

static int import_torch(wf_scope *s, const wf_job *job)
{
    const wf_python *python = &job->host.python;
    wf_import_request request = {"torch", python->scheme.platlib, .libraries = &(wf_libraries){0}};
    wf_import import;
    WF_ADD(s, &request.entries, "torch");
    WF_TRY(wf_import_run(s, &import, python, &request));
    if (!import.message || job->allowed & 1u << WF_CODE_IMPORT)
        return WHEELFIT_OK;
    wf_set_error(s, "the new torch does not work here, so nothing has changed: %s", import.message);
    wf_set_subject(s, "torch");
    wf_set_problem(s, wf_code_name(WF_CODE_IMPORT));
    return wf_hint(s, WHEELFIT_MISFIT, "to switch anyway, pass --allow import");
}

static int try_torch(wf_scope *s, wf_rounds *rounds)
{
    WF_SCOPE(linked, s);
    WF_TRY(wf_rounds_enter(linked, rounds));
    const wf_job *job = rounds->next.job;
    WF_TRY(import_torch(s, job));
    wf_graph graph = wf_graph_of(s, &job->environment, &job->policy, &job->environment.dists);
    wf_hold_installed(s, &rounds->next, &graph);
    return WHEELFIT_OK;
}

static int stage_and_commit(wf_scope *s, wf_switch *self, wf_change *change)
{
    wf_planner *planner = &self->planner;
    wf_follower_order order = wf_order_followers(s, planner);
    wf_note(s, "Fetching torch %s; nothing is changed until every extension is ready for it",
            planner->torch->torch.version->text);
    WF_TRY(stage_torch(s, self, change));

    wf_rounds rounds = {.next = without_torch_lines(&self->draft),
                        .change = change,
                        .environment = self->draft.job->before_switch};
    rounds.next.request->installs = true;
    WF_TRY(try_torch(s, &rounds));
    WF_EACH (roots, order) {
        int status = wf_rounds_stage(s, &rounds, *roots);
        planner->reported = rounds.planner.reported;
        planner->request = rounds.next.request;
        WF_TRY(status);
    }
    return wf_commit(s, &(bool){false}, change, &rounds.environment->dists);
}

static int replace_all(wf_scope *s, wf_switch *self)
{
    WF_SCOPE(staging, s);
    wf_job *job = self->draft.job;
    const wf_host *real = job->before_switch->host;
    wf_change *change;
    WF_TRY(wf_change_begin(staging, &change, real));
    WF_TRY(wf_undo_builds(s, stage_and_commit(s, self, change), &real->python));
    WF_TRY(wf_job_look_again(job));
    job->environment.dists = job->before_switch->dists;
    wf_report_commit(s, &self->added, job, &self->planner.reported, change);
    return WHEELFIT_OK;
}

/* What the listings show may rule the switch out before gigabytes are downloaded. */
static int foresee(wf_scope *s, wf_switch *self, wf_dists *followers)
{
    wf_planner *planner = &self->planner;
    const wf_job *bare = self->draft.job;
    wf_torch planned = planner->torch->torch;
    planned.is_planned = true;
    wf_draft all = wf_draft_from(wf_job_with_torch(bare, planned), self->draft.request);
    WF_TRY(wf_request_followers(s, &all, followers));
    /* The followers' records may have added to the job's sources. */
    self->draft = wf_draft_from(wf_job_with_torch(all.job, bare->host.torch), all.request);
    all.request->left_open = bare->options.dry_run ? WF_WITHOUT_DOWNLOADS : WF_FROM_LISTINGS;
    if (bare->options.dry_run)
        return wf_plan_for_chosen_torch(s, planner, &all);
    return wf_make_plan(s, planner, &all);
}

static int keep_torch(wf_scope *s, wf_switch *self)
{
    wf_draft rest = without_torch_lines(&self->draft);
    self->planner.torch = NULL;
    WF_TRY(wf_job_look_again(rest.job));
    if (!rest.job->options.dry_run)
        return wf_install(s, &self->added, &self->planner, &rest);
    rest.request->left_open = WF_WITHOUT_DOWNLOADS;
    return wf_make_plan(s, &self->planner, &rest);
}

int wf_switch_run(wf_scope *s, wf_switch *self)
{
    const wf_job *job = self->draft.job;
    wf_dists followers = wf_installed_extensions(s, job->before_switch);
    WF_TRY(choose_torch(s, self, &followers));
    self->changes_torch = !is_installed_already(
        &self->planner.torch->torch, &job->before_switch->host->torch, self->draft.request);
    if (!self->changes_torch)
        return keep_torch(s, self);
    int status = foresee(s, self, &followers);
    if (status == WHEELFIT_OK && !job->options.dry_run)
        status = replace_all(s, self);
    return wf_explain_followers(s, status, &self->planner, &followers);
}
