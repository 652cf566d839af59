/* Extras that are asked of a package that does not have them. pip and uv warn, and go on. */
#include "driver/planning.h"
#include "pep/metadata.h"

/* Some tools write no Provides-Extra, and their extras show only in markers. */
static wf_strings extras_of(wf_scope *s, const char *metadata)
{
    wf_strings extras = {0};
    WF_EACH (name, wf_metadata_all(s, metadata, "Provides-Extra"))
        wf_strings_add_once(s, &extras, wf_name_normalize(s, *name));
    WF_EACH (text, wf_metadata_all(s, metadata, "Requires-Dist")) {
        const char *rest = wf_after(*text, ";");
        while ((rest = wf_after(rest, "extra"))) {
            rest += strspn(rest, " =\"'");
            const char *name = wf_copy_while(s, rest, WF_NAME_CHARACTERS);
            rest += strlen(name);
            if (*name)
                wf_strings_add_once(s, &extras, wf_name_normalize(s, name));
        }
    }
    return extras;
}

static void warn_of_unknown(wf_scope *s, const wf_requirement *requirement, const char *metadata)
{
    if (!metadata || !requirement->extras.count)
        return;
    wf_strings known = extras_of(s, metadata);
    WF_EACH (extra, requirement->extras) {
        if (wf_strings_have(&known, *extra))
            continue;
        const char *nearest = wf_nearest(&known, *extra);
        wf_warn(s, "%s has no extra `%s`%s", requirement->name, *extra,
                nearest ? wf_format(s, "; did you mean `%s`?", nearest) : "");
    }
}

void wf_warn_of_planned_extras(wf_scope *s, const wf_choices *choices, const wf_policy *policy)
{
    WF_EACH (choice, *choices)
        if ((*choice)->evidence)
            warn_of_unknown(s, &(*choice)->requirement,
                            wf_policy_metadata(policy, (*choice)->package->name, (*choice)->release,
                                               (*choice)->evidence->inspection.metadata));
}

void wf_warn_of_installed_extras(wf_scope *s, const wf_plan *plan, const wf_plan_request *request)
{
    wf_requirements asked = {0};
    WF_EACH (line, request->lines)
        if (line->root.requirement.name)
            WF_PUSH(s, &asked, line->root.requirement);
    WF_EXTEND(s, &asked, plan->for_pip);
    WF_KEEP_IF(each, asked, each->extras.count && !wf_choices_find(&plan->choices, each->name));
    if (!asked.count)
        return;
    wf_dists dists = wf_dists_list(s, &request->host->python);
    WF_EACH (requirement, asked) {
        const wf_dist *dist = wf_dists_find(&dists, requirement->name);
        if (dist)
            warn_of_unknown(s, requirement, wf_dist_info(s, dist, "METADATA"));
    }
}
