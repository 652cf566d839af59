#include "ops/choice.h"

wf_choice *wf_choices_find(const wf_choices *choices, const char *name)
{
    WF_EACH (choice, *choices)
        if (wf_equal((*choice)->requirement.name, name))
            return *choice;
    return NULL;
}

void wf_choice_reject(wf_scope *s, wf_choice *choice, wf_candidate *file, wf_findings problems)
{
    file->is_rejected = true;
    WF_PUSH(s, &choice->rejected, (wf_rejection){file, problems});
}

/* A wheel for another CPU or Python is a poor example, however few its problems. */
size_t wf_rejection_distance(const wf_rejection *rejection)
{
    const wf_findings *problems = &rejection->problems;
    if (problems->count == 1 && problems->items->code == WF_CODE_UNTRUSTED)
        return 0;
    return problems->count + (wf_findings_have(problems, WF_CODE_PLATFORM) ? 16 : 0) +
           (wf_findings_have(problems, WF_CODE_PYTHON) ? 8 : 0);
}

const wf_rejection *wf_choice_nearest_miss(const wf_choice *choice)
{
    const wf_rejection *nearest = NULL;
    WF_EACH (rejection, choice->rejected)
        if (rejection->file->file.is_wheel &&
            (!nearest || wf_rejection_distance(rejection) < wf_rejection_distance(nearest)))
            nearest = rejection;
    return nearest;
}

bool wf_choice_met_placeholder(const wf_choice *choice)
{
    WF_EACH (rejection, choice->rejected)
        if (wf_findings_have(&rejection->problems, WF_CODE_PLACEHOLDER))
            return true;
    return false;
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

int wf_choice_check_hash(wf_scope *s, const wf_choice *choice, const char *sha256)
{
    if (!choice->hashes.count || wf_strings_have(&choice->hashes, sha256))
        return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_INVALID,
                   "%s has the wrong hash: the requirements file does not list SHA-256 %s",
                   choice->file->url, sha256);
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
