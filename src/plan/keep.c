/* Whether an installed package may stay, and which release is wanted if it may not. */
#include "plan/solver.h"
#include "plan/trim.h"

bool wf_is_installed(const wf_chooser *self, const char *sha256)
{
    return sha256 && self->installed && wf_equal(self->installed->sha256, sha256);
}

static bool is_part(const wf_recipe *recipe, const char *name)
{
    return recipe &&
           WF_ANY(variant, recipe->variants,
                  wf_variant_feature(variant, name) && wf_variant_feature(variant, name)->group);
}

/* Whether it lacks what is wanted now. Only --keep and --for-model speak for a dependency. */
static bool lacks_feature(wf_scope *s, const wf_build_record *build, const wf_package *package,
                          const wf_plan_request *request)
{
    wf_strings unwanted = wf_omitted_by_name(s, package, request, &build->kernels);
    return WF_ANY(name, build->without,
                  !wf_strings_have(&unwanted, *name) &&
                      (package->is_requested || request->model ||
                       (request->keep.count && (wf_strings_have(&build->kernels, *name) ||
                                                is_part(package->criteria.recipe, *name)))));
}

/* Whether an installed version is what the compile options ask for. */
static bool is_built_as_asked(wf_scope *s, const wf_evidence *installed, const wf_package *package,
                              const wf_plan_request *request)
{
    const wf_build_record *build = &installed->inspection.build;
    wf_strings gpus = wf_gpus_spelled(s, &package->criteria.gpus);
    if (request->variant && build->exists && !wf_equal(build->variant, request->variant))
        return false;
    if (installed->is_stale || lacks_feature(s, build, package, request))
        return false;
    wf_strings unwanted = wf_omitted_by_name(s, package, request, &build->kernels);
    return request->build != WF_BUILD_ALWAYS || !package->is_requested ||
           (build->exists && wf_equal(wf_join(s, &build->gpus, " "), wf_join(s, &gpus, " ")) &&
            wf_equal(wf_join(s, &build->without, " "), wf_join(s, &unwanted, " ")));
}

bool wf_can_keep(wf_scope *s, wf_chooser *self)
{
    wf_choice *choice = self->choice;
    const wf_evidence *installed = self->installed;
    if (!installed->version ||
        (choice->direct && !wf_is_installed(self, choice->direct->sha256) && !self->is_unchanged) ||
        !wf_specifier_allows(choice->requirement.specifier, installed->version))
        return false;
    const wf_verdict *verdict = &installed->inspection.verdict;
    if (wf_fits(verdict))
        return is_built_as_asked(s, installed, choice->package, self->solver->request) &&
               !wf_conflict_of(s, self, installed->version);
    WF_PUSHF(s, &choice->hints, "the installed %s does not fit: %s", installed->version->text,
             verdict->problems.items->message);
    return false;
}

void wf_prefer_installed_release(wf_scope *s, wf_chooser *self, bool upgrades)
{
    wf_choice *choice = self->choice;
    const wf_repeat *repeat = choice->package->repeat;
    const wf_evidence *installed = self->installed;
    if (repeat) {
        self->preferred = repeat->origin.version;
        self->was_built = repeat->was_built;
        return;
    }
    if (!installed || !installed->version || !wf_fits(&installed->inspection.verdict))
        return;
    bool is_trimmed =
        lacks_feature(s, &installed->inspection.build, choice->package, self->solver->request);
    if (!is_trimmed && !installed->is_stale)
        return;
    self->preferred = upgrades ? NULL : installed->version;
    self->was_built = !upgrades;
    WF_PUSHF(s, &choice->hints, "the installed %s was compiled %s", installed->version->text,
             is_trimmed ? "without features that are wanted now"
                        : "with other variables, settings, packages or files");
}
