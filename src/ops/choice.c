#include "ops/choice.h"

void wf_choice_reject(wf_scope *s, wf_choice *choice, const wf_candidate *file,
                      wf_findings problems)
{
    WF_PUSH(s, &choice->rejected, (wf_rejection){file, problems});
}

bool wf_choice_has_rejected(const wf_choice *choice, const wf_candidate *file)
{
    WF_EACH (rejection, choice->rejected)
        if (rejection->file == file)
            return true;
    return false;
}

/* A wheel for another CPU or Python is a poor example, however few its problems. */
static size_t distance(const wf_rejection *rejection)
{
    const wf_findings *problems = &rejection->problems;
    return problems->count + (wf_findings_have(problems, WF_CODE_PLATFORM) ? 16 : 0) +
           (wf_findings_have(problems, WF_CODE_PYTHON) ? 8 : 0);
}

const wf_rejection *wf_choice_nearest_miss(const wf_choice *choice)
{
    const wf_rejection *nearest = NULL;
    WF_EACH (rejection, choice->rejected)
        if (rejection->file->file.is_wheel && (!nearest || distance(rejection) < distance(nearest)))
            nearest = rejection;
    return nearest;
}

static const char *messages_of(wf_scope *s, const wf_findings *findings, const char *separator)
{
    wf_strings messages = {0};
    WF_EACH (finding, *findings)
        WF_PUSH(s, &messages, finding->message);
    return wf_join(s, &messages, separator);
}

const char *wf_rejection_text(wf_scope *s, const wf_rejection *rejection)
{
    return wf_format(s, "%s: %s", rejection->file->filename,
                     messages_of(s, &rejection->problems, "; "));
}

int wf_choice_check(wf_scope *s, const wf_choice *choice)
{
    if (choice->action != WF_REFUSE)
        return WHEELFIT_OK;
    const wf_findings *problems = &choice->reading.verdict.problems;
    return wf_fail(s, WHEELFIT_MISFIT, "%s:%s%s%s%s", choice->requirement.name,
                   problems->count > 1 ? "\n  " : " ", messages_of(s, problems, "\n  "),
                   choice->hints.count ? "\nhint: " : "", wf_join(s, &choice->hints, "\nhint: "));
}

static void write_targets(wf_json object, const wf_choice *choice)
{
    const wf_needs *needs = &choice->reading.needs;
    wf_targets targets =
        choice->action == WF_BUILD ? choice->role.gpus : wf_needs_targets(object.scope, needs);
    wf_strings names = wf_targets_names(object.scope, &targets);
    if (choice->action == WF_BUILD || needs->gpu_code_known)
        wf_json_add_texts(object, "targets", &names);
}

static void write_outcome(wf_json object, const wf_choice *choice)
{
    static const char *const smokes[] = {NULL, "passed", "inconclusive", "failed"};
    if (choice->is_installed)
        wf_json_add_bool(object, "installed", true);
    wf_json_add_known(object, "smoke_test", smokes[choice->smoke.outcome]);
    if (choice->summary)
        wf_build_summary_write(wf_json_add_object(object, "compile"), choice->summary);
}

static void write_choice(wf_json object, const wf_choice *choice)
{
    static const char *const actions[] = {"refuse", "keep", "wheel", "build"};
    const wf_candidate *file = choice->action >= WF_WHEEL ? choice->file : NULL;
    const wf_variant *variant = choice->reading.variant;
    wf_json_add_text(object, "name", choice->requirement.name);
    wf_json_add_text(object, "version", wf_version_text(choice->version));
    wf_json_add_text(object, "action", actions[choice->action]);
    wf_json_add_text(object, "url", file ? file->url : NULL);
    wf_json_add_text(object, "sha256", file ? file->sha256 : NULL);
    write_targets(object, choice);
    wf_json_add_known(object, "variant", variant ? variant->name : NULL);
    wf_json_add_texts(object, "without",
                      choice->action == WF_BUILD ? &choice->without
                                                 : &choice->reading.build.without);
    wf_verdict_write(object, &choice->reading.verdict);
    wf_json_add_texts(object, "hints", &choice->hints);
    write_outcome(object, choice);

    wf_json rejected = wf_json_add_array(object, "rejected");
    WF_EACH (rejection, choice->rejected) {
        wf_json item = wf_json_add_object(rejected, NULL);
        wf_json_add_text(item, "url", rejection->file->url);
        wf_findings_write(item, "problems", &rejection->problems);
    }
}

void wf_choices_write(wf_json document, const wf_choices *choices, const wf_host *host)
{
    wf_json_add_text(document, "gpu_source", host->gpu_source);
    wf_json packages = wf_json_add_array(document, "packages");
    WF_EACH (choice, *choices)
        if ((*choice)->action != WF_REFUSE || !wf_fits(&(*choice)->reading.verdict))
            write_choice(wf_json_add_object(packages, NULL), *choice);
}
