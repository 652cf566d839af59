/* The releases that a choice passes over because the rest of the plan has ruled them out. */
#include "plan/solver.h"

size_t wf_conflict_of(wf_scope *s, wf_chooser *self, const wf_version *release)
{
    wf_conflicts *conflicts = &self->choice->conflicts;
    const wf_candidate *direct = self->choice->direct;
    size_t value = wf_domain_value(self->domain, direct, release);
    if (wf_bitset_has(self->allowed, value))
        return 0;
    while (self->conflict_numbers.count <= value)
        WF_PUSH(s, &self->conflict_numbers, 0);
    size_t *number = &self->conflict_numbers.items[value];
    if (*number)
        return *number;
    if (direct)
        release = wf_release_at(self->domain, value)->version;
    /* The builds of one release come one after another, and share a conflict. */
    if (!conflicts->count ||
        wf_version_compare_public(conflicts->items[conflicts->count - 1].version, release) != 0)
        WF_PUSH(s, conflicts, (wf_conflict){release, .value = value});
    return *number = conflicts->count;
}

bool wf_reject_for_conflict(wf_scope *s, wf_chooser *self, const wf_candidate *file)
{
    static wf_finding unexplained = {WF_CODE_DEPENDENCY, ""};
    size_t number = wf_conflict_of(s, self, file->file.version);
    if (number)
        WF_PUSH(s, &self->choice->rejected,
                (wf_rejection){file, &file->needs, {&unexplained, 1, 0}, number});
    return number;
}
