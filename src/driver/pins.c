/* An old source's own pins: saying which are in the way, and how to go on without them. */
#include "artifact/artifact.h"
#include "driver/answers.h"
#include "driver/planning.h"
#include "pep/pin.h"
#include "request/draft.h"

typedef struct {
    wf_planner *planner;
    const wf_error *error;
    wf_strings names, sentences; /* of the pins that are in the way */
} blame;

static bool is_extension(wf_scope *s, wf_planner *planner, const wf_candidate *file)
{
    const wf_plan_request *request = planner->request;
    bool result = wf_is_extension(request, &planner->facts, file->file.name);
    return result ||
           (wf_file_is_extension(s, &result, planner->job, request, file) == WHEELFIT_OK && result);
}

/* An extension's wheel must suit torch too, which its tags do not show. */
static bool has_fitting_wheel(wf_scope *s, wf_job *job, const wf_requirement *requirement)
{
    wf_plan_request *request = wf_draft_new(job).request;
    request->left_open = WF_FROM_LISTINGS;
    request->is_hypothetical = request->no_deps = true;
    request->build = WF_BUILD_NEVER;
    WF_PUSH(s, &request->roots, (wf_root){.requirement = *requirement});
    return wf_run_loop(s, &(wf_planner){job, .request = request}) == WHEELFIT_OK;
}

static const char *objection_to_held(wf_scope *s, const wf_job *job, const wf_requirement *pin)
{
    const wf_dist *dist = wf_dists_find(&job->environment.dists, pin->name);
    const wf_version *own = dist ? dist->version : NULL;
    if (wf_equal(pin->name, "torch"))
        own = job->host.torch.version;
    if (!own || wf_specifier_allows(pin->specifier, own) ||
        !wf_specifier_allows(wf_unpinned(s, pin).specifier, own))
        return NULL;
    return wf_format(s, "and this environment has %s", own->text);
}

/* Why the pin cannot be met; NULL if it can, or if the same without its upper bound cannot. */
static const char *objection(wf_scope *s, const blame *self, const wf_requirement *pin)
{
    wf_planner *planner = self->planner;
    wf_job *job = planner->job;
    const wf_dist *dist = wf_dists_find(&job->environment.dists, pin->name);
    wf_requirement unpinned = wf_unpinned(s, pin);
    if (job->host.torch.installed != WF_NO && wf_environment_holds(&job->environment, pin->name))
        return objection_to_held(s, job, pin);
    bool is_at_hand = dist && wf_specifier_allows(unpinned.specifier, dist->version);
    const wf_candidate *newer = wf_likeliest_beside_torch(s, planner, unpinned);
    if (!newer && !is_at_hand)
        return NULL;
    bool is_met = dist && wf_specifier_allows(pin->specifier, dist->version);
    const wf_candidate *file = wf_likeliest_beside_torch(s, planner, *pin);
    if (!file && !is_met)
        return "which no available version meets here";
    if (!is_met && wf_must_be_compiled(file, newer))
        return wf_format(s, "which has no wheel for Python %s",
                         wf_version_minor_text(s, job->host.python.version));
    if (!is_met && job->host.torch.installed == WF_YES && is_extension(s, planner, file) &&
        !has_fitting_wheel(s, job, pin) && has_fitting_wheel(s, job, &unpinned))
        return "which has no wheel for this torch";
    if (file && newer && wf_candidate_is_of(file, newer->file.version))
        return NULL;
    if (wf_equal(self->error->subject, pin->name))
        return "which could not be installed";
    const wf_choice *choice = wf_choices_find(&planner->plan.choices, pin->name);
    bool is_blamed = wf_strings_have(&planner->blamed_requirements, pin->name) ||
                     (choice && choice->action == WF_REFUSE);
    return is_blamed ? "which conflicts with the other packages" : NULL;
}

/* Returns the source's upper bounds, from its metadata and from its build's requirements. */
static wf_requirements pins_of(wf_scope *s, const wf_artifact *artifact, const wf_choice *choice,
                               const wf_planner *planner)
{
    const wf_job *job = planner->job;
    wf_requirements all = {0};
    wf_metadata_requirements(s, &all, artifact->build->stated, &job->host.python.markers,
                             &choice->requirement.extras);
    WF_KEEP_IF(each, all,
               wf_equal(each->name, "torch") ||
                   (!planner->request->no_deps &&
                    !wf_requirements_find(&job->policy.overrides, each->name) &&
                    !wf_strings_have(&job->policy.exclusions, each->name)));
    WF_EXTEND(s, &all, artifact->build->tool_pins.wanted);
    WF_KEEP_IF(each, all, wf_is_pin(each));
    return all;
}

static bool is_stopped_by_requirements(const wf_findings *problems)
{
    return wf_findings_have(problems, WF_CODE_TORCH) ||
           wf_findings_have(problems, WF_CODE_DEPENDENCY);
}

/*
 * A source that has failed for another reason, such as its code, gains nothing by losing its pins.
 */
static bool may_be_to_blame(const blame *self, const wf_choice *choice, const wf_candidate *file,
                            const wf_requirements *pins)
{
    const wf_planner *planner = self->planner;
    if (wf_requirements_find(pins, self->error->subject) ||
        wf_plan_lacks_torch(&planner->plan, planner->request) ||
        WF_ANY(pin, *pins, wf_strings_have(&planner->blamed_requirements, pin->name)))
        return true;
    if (choice->action == WF_REFUSE && is_stopped_by_requirements(&choice->verdict.problems))
        return true;
    return (choice->action == WF_REFUSE || wf_equal(self->error->subject, choice->package->name)) &&
           WF_ANY(rejection, choice->rejected,
                  rejection->file == file && is_stopped_by_requirements(&rejection->problems));
}

/* Notes the source's pins that are in the way, and returns whether it has any. */
static bool examine(wf_scope *s, blame *self, const wf_choice *choice, const wf_candidate *file)
{
    const wf_artifact *artifact =
        (const wf_artifact *)wf_facts_evidence(s, &self->planner->facts, file);
    if (!artifact || !artifact->build)
        return false;
    const wf_version *version =
        file->file.version ? file->file.version : artifact->evidence.version;
    wf_requirements pins = pins_of(s, artifact, choice, self->planner);
    size_t count = self->sentences.count;
    if (!may_be_to_blame(self, choice, file, &pins))
        return false;
    WF_EACH (pin, pins) {
        const char *why = objection(s, self, pin);
        if (!why)
            continue;
        wf_strings_add_once(s, &self->names, pin->name);
        wf_strings_add_once(s, &self->sentences,
                            wf_format(s, "%s%s%s pins %s, %s", choice->package->name,
                                      version ? " " : "", version ? version->text : "",
                                      wf_requirement_text(s, pin), why));
    }
    return self->sentences.count > count;
}

/* Of a package's releases, the first with such a pin is the one that would then be taken. */
static void examine_package(wf_scope *s, blame *self, const wf_choice *choice)
{
    if (choice->direct) {
        examine(s, self, choice, choice->direct);
        return;
    }
    WF_EACH (rejection, choice->rejected)
        if (examine(s, self, choice, rejection->file))
            return;
    if (choice->file && examine(s, self, choice, choice->file))
        return;
    if (choice->lookup && !choice->file)
        WF_EACH (file, choice->lookup->files)
            if (examine(s, self, choice, *file))
                return;
}

static const char *command_without(wf_scope *s, const wf_job *job, const wf_strings *names)
{
    wf_options options = *job->given;
    wf_strings all = options.ignore_pin;
    wf_strings_extend(s, &all, names->items);
    options.ignore_pin = wf_split(s, wf_join(s, &all, ","), "");
    return wf_command_with(s, job->command, &options, &job->arguments);
}

static void advise(wf_scope *s, int status, const blame *self)
{
    enum { MOST_SHOWN = 12 };
    const wf_job *job = self->planner->job;
    const char *it = self->sentences.count > 1 ? "them" : "it";
    wf_strings shown = self->sentences;
    shown.count = WF_MIN(shown.count, MOST_SHOWN);
    const char *pins =
        wf_format(s, "%s%s", wf_join(s, &shown, "\n  "),
                  shown.count < self->sentences.count ? "\n  and there are more" : "");
    /*
     * What pip or uv has printed of an old release's build says nothing that the user can act on.
     */
    if (status == WHEELFIT_FAILED && wf_strings_have(&self->names, self->error->subject))
        wf_set_error(s, "%s\npip or uv could not build that %s; --verbose shows its log", pins,
                     self->error->subject);
    else
        wf_set_error(s, "%s\n  %s", self->error->message, pins);
    wf_set_subject(s, self->error->subject);
    wf_set_problem(s, self->error->problem);
    const char *hint =
        wf_format(s, "go on without %s: %s", it, command_without(s, job, &self->names));
    wf_add_hint(s, "%s", hint);
    if (job->options.extensions_only)
        wf_add_hint(s, "`wheelfit run` takes --ignore-pin too, ahead of the `--`");
    WF_EACH_HINT (other, self->error)
        wf_add_hint(s, "%s", other);
    /* A plan shows its packages' hints in the place of the error. */
    const wf_choice *refused = wf_choices_find(&self->planner->reported, self->error->subject);
    if (refused && refused->action == WF_REFUSE) {
        wf_strings hints = WF_STRINGS(s, hint, pins);
        wf_strings_extend(s, &hints, refused->hints.items);
        wf_choices_renew(s, &self->planner->reported, self->error->subject)->hints = hints;
    }
}

int wf_blame_pins(wf_scope *s, int status, wf_planner *planner)
{
    const wf_job *job = planner->job;
    /* An installer that has chosen the versions itself would still obey the pins. */
    if ((status != WHEELFIT_MISFIT && status != WHEELFIT_FAILED && status != WHEELFIT_COMPILE) ||
        job->options.resolved || !job->host.python.version ||
        !wf_option_applies("ignore-pin", job->command))
        return status;
    blame self = {planner, .error = wf_error_save(s)};
    WF_EACH (choice, planner->plan.choices)
        examine_package(s, &self, *choice);
    wf_fail_with(s, status, self.error);
    if (self.names.count)
        advise(s, status, &self);
    return status;
}
