#include "ops/demands.h"

/* Packages that bound each other could otherwise take turns for ever. */
enum { MOST_WIDENINGS = 4, MOST_CHANGES = 32 };

static int fold(wf_scope *s, wf_requirement *whole, wf_candidate **direct, const wf_choice *choice,
                const wf_job *job)
{
    *whole = (wf_requirement){.name = choice->requirement.name};
    *direct = NULL;
    WF_EACH (demand, choice->demands) {
        if (*direct && demand->direct && !wf_equal((*direct)->url, demand->direct->url))
            return wf_fail(s, WHEELFIT_USAGE, "two different files are named for %s", whole->name);
        if (!*direct && demand->direct) {
            *direct = demand->direct;
            whole->url = demand->requirement.url;
        }
        whole->specifier = wf_specifier_both(s, whole->specifier, demand->requirement.specifier);
        WF_EACH (extra, demand->requirement.extras)
            wf_strings_add_once(s, &whole->extras, *extra);
    }
    WF_EACH (bound, job->installer.constraints)
        if (wf_equal(bound->name, whole->name))
            whole->specifier = wf_specifier_both(s, whole->specifier, bound->specifier);
    return WHEELFIT_OK;
}

static bool has_lost_a_bound(const wf_specifier *old, const wf_specifier *now)
{
    if (!old)
        return false;
    WF_EACH (clause, old->clauses) {
        bool is_kept = false;
        for (size_t i = 0; now && i < now->clauses.count; i++)
            is_kept |= now->clauses.items[i].op == clause->op &&
                       wf_equal(now->clauses.items[i].operand, clause->operand);
        if (!is_kept)
            return true;
    }
    return false;
}

static bool still_serves(const wf_choice *choice, const wf_requirement *whole)
{
    WF_EACH (extra, whole->extras)
        if (!wf_strings_have(&choice->requirement.extras, *extra))
            return false;
    if (choice->version && !wf_specifier_allows(whole->specifier, choice->version))
        return false;
    /* A newer version may do now, but is not worth a second compile. */
    return choice->built || choice->changes >= MOST_WIDENINGS ||
           !has_lost_a_bound(choice->requirement.specifier, whole->specifier);
}

int wf_demands_meet(wf_scope *s, wf_choice *choice, const wf_job *job)
{
    wf_requirement whole;
    wf_candidate *direct;
    WF_TRY(fold(s, &whole, &direct, choice, job));
    bool is_same_file =
        wf_equal(direct ? direct->url : NULL, choice->direct ? choice->direct->url : NULL);
    if (choice->is_chosen && !(is_same_file && still_serves(choice, &whole))) {
        choice->is_chosen = choice->is_prepared = false;
        if (++choice->changes > MOST_CHANGES)
            return wf_fail(s, WHEELFIT_MISFIT,
                           "each version of %s leads to another%s\nhint: name a version of it",
                           whole.name, wf_demands_text(s, choice));
    }
    if (!is_same_file)
        choice->direct = direct;
    choice->requirement = whole;
    return WHEELFIT_OK;
}

void wf_demands_retract(const wf_choice *by)
{
    WF_EACH (needed, by->dependencies)
        WF_KEEP_IF(demand, (*needed)->demands, demand->by != by);
}

static bool is_demanded(const wf_choice *choice)
{
    WF_EACH (demand, choice->demands)
        if (demand->by != choice)
            return true;
    return false;
}

int wf_demands_review(wf_scope *s, wf_choices *choices, const wf_job *job,
                      const wf_choices *changed)
{
    WF_EACH (item, *changed) {
        wf_choice *choice = *item;
        if (is_demanded(choice)) {
            WF_TRY(wf_demands_meet(s, choice, job));
            continue;
        }
        wf_choices orphans = choice->dependencies;
        WF_KEEP_IF(other, *choices, *other != choice);
        wf_demands_retract(choice);
        choice->dependencies = (wf_choices){0};
        WF_TRY(wf_demands_review(s, choices, job, &orphans));
    }
    return WHEELFIT_OK;
}

const char *wf_demands_text(wf_scope *s, const wf_choice *choice)
{
    wf_buffer text = {0};
    WF_EACH (demand, choice->demands) {
        const wf_choice *by = demand->by;
        if (by && by != choice)
            wf_append(s, &text,
                      wf_format(s, "; %s%s%s requires %s", by->requirement.name,
                                by->version ? " " : "",
                                by->version ? wf_version_public_text(s, by->version) : "",
                                wf_requirement_text(s, &demand->requirement)));
    }
    return wf_buffer_text(&text);
}
