#include "api/check.h"
#include "api/context.h"
#include "artifact/testing.h"
#include "commit/journal.h"
#include "host/profile.h"
#include "install/damage.h"
#include "install/overlap.h"
#include "job/job.h"
#include "request/request.h"

/* The environment as it was last read. */
typedef struct {
    wf_job *job;
    wf_subjects subjects;
    wf_graph graph;
    wf_clashes clashes;
} survey;

static void read_survey(wf_scope *s, survey *self)
{
    wf_dists *dists = WF_CLONE(s, wf_dists, &self->job->environment.dists);
    self->graph = wf_graph_of(s, &self->job->environment, &self->job->policy, dists);
    self->clashes = wf_find_clashes(s, dists);
}

static wf_inspection judge_extension(wf_scope *s, wf_job *job, const wf_subject *subject)
{
    wf_verdict package = wf_job_verdict(job);
    wf_criteria criteria = wf_job_criteria(s, job, subject->dist.name);
    criteria.is_incidental = subject->is_incidental;
    criteria.gpus = wf_judge_package(s, &package, criteria.recipe, &job->host);
    wf_inspection inspection = wf_gate_dist(s, &job->environment, &criteria, &subject->dist);
    wf_verdict_merge(s, &inspection.verdict, &package);
    return inspection;
}

static int judge_files(wf_scope *s, wf_verdict *verdict, const wf_job *job,
                       const wf_subject *subject)
{
    const wf_dist *dist = &subject->dist;
    const wf_dists *dists = &job->environment.dists;
    bool is_held = wf_environment_holds(&job->environment, dist->name);
    wf_damage damage = {0};
    /* Hashing the gigabytes of torch would take most of the time. */
    if (job->options.deep && !is_held && !wf_findings_have(&verdict->problems, WF_CODE_DAMAGED))
        WF_TRY(wf_find_deep_damage(s, &damage, dists, dist));
    else if (subject->relation != WF_EXTENSION)
        damage = wf_find_damage(s, dists, dist);
    if (job->options.deep && !wf_dist_info(s, dist, "RECORD"))
        wf_verdict_skip(s, verdict, WF_CODE_DAMAGED, "it has no RECORD to check its files against");
    /* Images often do without torch's headers and static libraries. */
    if (is_held) {
        wf_verdict slimmed = {0};
        wf_judge_damage(s, &slimmed, &(wf_damage){.missing = damage.missing});
        verdict->warnings = slimmed.problems;
        damage.missing = (wf_strings){0};
    }
    wf_judge_damage(s, verdict, &damage);
    return WHEELFIT_OK;
}

/* Plain packages that stand in for each other, such as OpenCV's, are common and mostly work. */
static void judge_overwritten(wf_scope *s, wf_verdict *verdict, const survey *self,
                              const wf_subject *subject)
{
    WF_EACH (overwrite, wf_find_overwritten(s, &self->clashes, &subject->dist)) {
        const char *text = wf_overwrite_text(s, overwrite);
        if (subject->relation == WF_EXTENSION && !overwrite->is_harmless)
            wf_verdict_refuse(s, verdict, WF_CODE_OVERWRITTEN, text);
        else if (subject->relation == WF_EXTENSION || !overwrite->is_harmless)
            wf_findings_add(s, &verdict->warnings, WF_CODE_OVERWRITTEN, text);
    }
}

/*
 * A requirement is a problem if an extension depends on it, or if it is on an extension. Any other
 * is a warning: images often do without some of torch's, and a dependent's may be about anything.
 */
static void judge_requirements(wf_scope *s, wf_verdict *verdict, const survey *self,
                               const wf_subject *subject)
{
    bool has_judged_torch = (verdict->overruled & (1u << WF_CODE_TORCH | 1u << WF_CODE_NO_TORCH)) ||
                            wf_findings_have(&verdict->problems, WF_CODE_TORCH) ||
                            wf_findings_have(&verdict->problems, WF_CODE_NO_TORCH);
    WF_EACH (edge, self->graph.edges) {
        const char *name = edge->requirement.name;
        if (edge->is_met || !wf_equal(edge->from->name, subject->dist.name) ||
            (has_judged_torch && wf_equal(name, "torch")))
            continue;
        if (subject->relation == WF_EXTENSION || subject->relation == WF_DEPENDENCY ||
            (subject->relation == WF_BYSTANDER &&
             wf_names_extension(&self->subjects, self->job->catalog, self->graph.dists, name)))
            wf_verdict_refuse(s, verdict, WF_CODE_DEPENDENCY, wf_edge_text(s, edge));
        else
            wf_findings_add(s, &verdict->warnings, WF_CODE_DEPENDENCY, wf_edge_text(s, edge));
    }
}

static void judge_egg(wf_scope *s, wf_verdict *verdict, const wf_job *job, const wf_dist *egg)
{
    wf_doubt(s, verdict, WF_CODE_NO_SOURCE,
             "is an egg, which records neither its files nor its source, so --fix cannot replace "
             "it");
    WF_EACH (dist, job->environment.dists)
        if (wf_equal(dist->name, egg->name) && !wf_dist_is_egg(dist))
            wf_doubt(s, verdict, WF_CODE_OVERWRITTEN, "hides %s %s in %s", dist->name,
                     dist->version->text, dist->site);
}

static int judge(wf_scope *s, wf_inspection *inspection, wf_import *import, const survey *self,
                 const wf_subject *subject)
{
    wf_job *job = self->job;
    bool is_extension = subject->relation == WF_EXTENSION;
    *inspection = is_extension ? judge_extension(s, job, subject)
                               : (wf_inspection){.verdict = wf_job_verdict(job)};
    WF_TRY(judge_files(s, &inspection->verdict, job, subject));
    judge_overwritten(s, &inspection->verdict, self, subject);
    if (is_extension && wf_dist_is_egg(&subject->dist))
        judge_egg(s, &inspection->verdict, job, &subject->dist);
    *import = (wf_import){0};
    if (is_extension && job->options.test && wf_fits(&inspection->verdict))
        WF_TRY(wf_try_installed(s, import, inspection, job, &subject->dist));
    judge_requirements(s, &inspection->verdict, self, subject);
    return wf_check_cancel(s);
}

/* A package with problems, and its place in the document. */
typedef struct {
    wf_subject subject;
    wf_findings problems;
    wf_json object;
} misfit;

typedef WF_LIST(misfit) misfits;

/* A package that is no extension is listed only if there is something to say of it. */
static int report(wf_scope *s, misfits *found, wf_json packages, const survey *self,
                  const wf_subject *subject)
{
    const wf_dist *dist = &subject->dist;
    wf_inspection inspection;
    wf_import import;
    WF_TRY(judge(s, &inspection, &import, self, subject));
    bool fits = wf_fits(&inspection.verdict);
    if (subject->relation != WF_EXTENSION && fits && !inspection.verdict.warnings.count)
        return WHEELFIT_OK;

    wf_json object = wf_json_add_object(packages, NULL);
    wf_strings hints = {0};
    if (!fits) {
        hints = wf_remedies(s, self->job, subject, &inspection.verdict.problems);
        WF_PUSH(s, found, (misfit){*subject, inspection.verdict.problems, object});
    } else if (inspection.compiles_at_first_use) {
        WF_PUSH(s, &hints, wf_first_use_hint(s, &inspection, self->job, dist->name, dist->version));
    }
    wf_json_add_text(object, "name", dist->name);
    wf_json_add_text(object, "version", dist->version->text);
    wf_json_add_text(object, "installer", wf_dist_installer(s, dist));
    if (subject->relation != WF_EXTENSION)
        wf_json_add_bool(object, "extension", false);
    wf_json_add_known(object, "import", wf_smoke_outcome_name(import.outcome));
    wf_inspection_write(object, &inspection);
    wf_json_add_texts(object, "hints", &hints);
    return WHEELFIT_OK;
}

/* After a change to the environment, which may have replaced or removed any package. */
static int judge_again(wf_scope *s, misfit *package, survey *self)
{
    wf_job *job = self->job;
    wf_inspection inspection = {0};
    job->environment = wf_environment_read(s, &job->host);
    read_survey(s, self);
    const wf_dist *dist = wf_dists_find(&job->environment.dists, package->subject.dist.name);
    if (dist) {
        package->subject.dist = *dist;
        WF_TRY(judge(s, &inspection, &(wf_import){0}, self, &package->subject));
    }
    package->problems = inspection.verdict.problems;
    return WHEELFIT_OK;
}

static int fix_one(wf_scope *s, misfit *package, survey *self, bool is_first)
{
    if (!is_first)
        WF_TRY(judge_again(s, package, self));
    if (!package->problems.count)
        return WHEELFIT_OK;
    WF_TRY(
        wf_fix(s, package->object, self->job, &self->graph, &package->subject, &package->problems));
    WF_TRY(judge_again(s, package, self));
    if (!package->problems.count)
        return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_MISFIT, "%s still does not fit: %s", package->subject.dist.name,
                   package->problems.items->message);
}

/* Mends each package by itself, so that one with no replacement does not hold back the rest. */
static int fix_all(wf_scope *s, const misfits *found, survey *self)
{
    WF_LIST(const wf_error *) failures = {0};
    int worst = WHEELFIT_MISFIT;
    WF_EACH (package, *found) {
        int status = fix_one(s, package, self, package == found->items);
        WF_TRY(wf_check_cancel(s));
        wf_json_add_bool(package->object, "fixed", status == WHEELFIT_OK);
        if (status != WHEELFIT_OK)
            WF_PUSH(s, &failures, wf_error_save(s));
        if (status != WHEELFIT_OK && status != WHEELFIT_MISFIT)
            worst = status;
    }
    if (!failures.count)
        return WHEELFIT_OK;
    wf_fail_with(s, worst, failures.items[0]);
    for (size_t i = 1; i < failures.count; i++) {
        wf_set_message(s, "%s\n%s", wf_error_message(s), failures.items[i]->message);
        WF_EACH_HINT (hint, failures.items[i])
            wf_add_hint(s, "%s", hint);
    }
    return worst;
}

static int see_to_journal(wf_scope *s, wf_job *job)
{
    const wf_python *python = &job->host.python;
    bool is_unfinished = wf_journal_exists(s, python);
    /*
     * A fix must look at what another command has left. A read-only image may have nothing to fix.
     */
    if (job->options.fix &&
        (is_unfinished || wf_environment_check_writable(
                              s, python, job->options.break_system_packages) == WHEELFIT_OK))
        return wf_job_claim(s, job);
    if (!is_unfinished)
        return WHEELFIT_OK;
    /*
     * One that is under way has the lock. Where we may not take that, the journal is all we know.
     */
    WF_SCOPE(locked, s);
    wf_lock_out_wheelfit(locked, python);
    job->environment = wf_environment_read(s, &job->host);
    if (!wf_journal_exists(s, python))
        return WHEELFIT_OK;
    wf_set_error(s,
                 "an install into %s was interrupted, and a package may be missing or incomplete",
                 python->scheme.purelib);
    wf_set_problem(s, wf_code_name(WF_CODE_DAMAGED));
    return wf_hint(s, WHEELFIT_MISFIT, "undo it: %s", wf_fix_command(s, job));
}

/* A warning, since the lock belongs to no package and its build may be on another machine. */
static void report_build_locks(wf_scope *s, wf_json document, const wf_host *host)
{
    wf_strings locks = wf_find_stale_build_locks(s, host);
    WF_EACH (lock, locks)
        wf_warn(s,
                "a build at first use has left %s, for which an import may wait forever; delete "
                "it if no compile is running",
                *lock);
    if (locks.count)
        wf_json_add_paths(document, "stale_locks", &locks);
}

static int check(wf_scope *s, const wf_call *call)
{
    survey self = {0};
    misfits found = {0};
    wf_probe_settings how = {.sees_to_journal = true};
    WF_TRY(call->options->fix ? wf_open_constrained_job(s, &self.job, call, how)
                              : wf_job_open(s, &self.job, call, how));
    wf_profile_write(wf_json_add_object(call->document, "host"), &self.job->host);
    wf_json packages = wf_json_add_array(call->document, "packages");
    WF_TRY(see_to_journal(s, self.job));
    read_survey(s, &self);
    WF_TRY(wf_find_subjects(s, &self.subjects, self.job->catalog, &self.graph, &call->arguments));
    report_build_locks(s, call->document, &self.job->host);
    WF_EACH (subject, self.subjects)
        WF_TRY(report(s, &found, packages, &self, subject));
    if (!found.count)
        return WHEELFIT_OK;
    if (call->options->fix)
        return fix_all(s, &found, &self);
    wf_strings names = WF_TEXTS(s, package, found, package->subject.dist.name);
    return wf_fail(s, WHEELFIT_MISFIT, "%s %s not fit", wf_join(s, &names, ", "),
                   names.count > 1 ? "do" : "does");
}

int wheelfit_check(wheelfit *wf, const char *const *names)
{
    return wf_operate(wf, "check", check, names);
}
