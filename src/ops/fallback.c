#include "ops/choose.h"

#include "fit/toolkit.h"
#include "ops/demands.h"
#include "ops/sbatch.h"

static void refuse_unlisted(wf_scope *s, wf_choice *choice, const wf_job *job)
{
    const wf_requirement *asked = &choice->requirement;
    wf_verdict *verdict = &choice->reading.verdict;
    const wf_version *newest = choice->direct ? choice->direct->file.version : NULL;
    if (choice->offer)
        WF_EACH (file, choice->offer->files)
            newest = wf_version_newer(newest, (*file)->file.version);
    const char *nearest = wf_nearest(wf_catalog_names(job->catalog), asked->name);
    const wf_recipe *recipe = choice->role.recipe;
    bool is_bare = !asked->specifier || !asked->specifier->clauses.count;
    if (newest && is_bare && recipe && recipe->oldest) {
        wf_refuse(s, verdict, WF_CODE_NO_SOURCE,
                  "the newest version listed is %s, and those before %s are not what the name "
                  "means today",
                  wf_version_public_text(s, newest), recipe->oldest->text);
        WF_PUSH(s, &choice->hints, "name a version to take an older one");
    } else if (newest) {
        wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "no version matches %s; the newest is %s%s",
                  is_bare ? "" : asked->specifier->text, wf_version_public_text(s, newest),
                  wf_demands_text(s, choice));
    } else {
        wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "no index lists a package of this name%s",
                  wf_demands_text(s, choice));
        if (recipe && job->options.no_default_index)
            WF_PUSH(s, &choice->hints,
                    "its publishers were not asked, since --no-default-index is set");
        else if (nearest && !recipe)
            WF_PUSH(s, &choice->hints, wf_format(s, "did you mean %s?", nearest));
    }
}

static wf_candidate *first_source(wf_scope *s, wf_choice *choice, const wf_job *job,
                                  const wf_candidates *candidates)
{
    const wf_version *python = job->host.python.version;
    const wf_role *role = &choice->role;
    WF_EACH (item, *candidates) {
        wf_candidate *file = *item;
        if (file->file.is_wheel || file->is_rejected)
            continue;
        wf_verdict verdict = wf_job_verdict(job);
        const wf_variant *variant = wf_recipe_variant(role->recipe, file->file.version,
                                                      job->host.torch.stack.kind, &role->gpus);
        wf_judge_provenance(s, &verdict, file, choice, job);
        if (python && !wf_specifier_allows(file->needs.python, python))
            wf_refuse(s, &verdict, WF_CODE_PYTHON, "needs Python %s, this one is %s",
                      file->needs.python->text, python->text);
        if (role->recipe && !variant) {
            wf_refuse(s, &verdict, WF_CODE_GPU, "this version does not support %s",
                      role->gpus.count ? wf_targets_text(s, &role->gpus) : "this torch");
            variant = wf_recipe_variant(role->recipe, file->file.version,
                                        job->host.torch.stack.kind, &(wf_targets){0});
        }
        if (wf_fits(&verdict)) {
            wf_verdict_merge(s, &choice->reading.verdict, &verdict);
            choice->reading.variant = variant;
            return file;
        }
        wf_choice_reject(s, choice, file, verdict.problems);
    }
    return NULL;
}

static void judge_targets(wf_scope *s, wf_choice *choice)
{
    wf_verdict *verdict = &choice->reading.verdict;
    const wf_variant *variant = choice->reading.variant;
    const wf_targets *gpus = &choice->role.gpus;
    if (!gpus->count) {
        wf_refuse(s, verdict, WF_CODE_NO_GPU_TARGET,
                  "must be compiled, and no GPU is visible or named");
        WF_PUSH(s, &choice->hints, "name the GPU that it will run on, as in --gpu sm_90");
    }
    wf_strings names = wf_targets_names(s, gpus);
    if (variant && gpus->count > 1)
        WF_EACH (gpu, variant->solitary)
            if (wf_strings_have(&names, gpu->name)) {
                wf_refuse(s, verdict, WF_CODE_GPU,
                          "cannot be compiled for %s in one build, as %s needs its own",
                          wf_targets_text(s, gpus), gpu->name);
                WF_PUSH(s, &choice->hints, "choose one with --gpu");
            }
}

static void choose_features(wf_scope *s, wf_choice *choice, const wf_strings *unwanted,
                            const wf_version *version)
{
    choice->without = (wf_strings){0};
    WF_EACH (name, *unwanted) {
        const wf_feature *feature = wf_variant_feature(choice->reading.variant, *name);
        if (feature && (!version || wf_specifier_allows(feature->versions, version)))
            WF_PUSH(s, &choice->without, *name);
        else if (choice->is_requested)
            wf_doubt(s, &choice->reading.verdict, WF_CODE_TRIMMED,
                     "keeps %s, which this version or variant cannot leave out", *name);
    }
}

static int choose_toolkits(wf_scope *s, wf_choice *choice, const wf_job *job)
{
    wf_verdict *verdict = &choice->reading.verdict, installed = wf_job_verdict(job);
    const wf_variant *variant = choice->reading.variant;
    choice->toolkits = wf_judge_toolkits(s, &installed, &job->host, variant, &choice->role.gpus);
    if (!choice->toolkits.count)
        WF_TRY(wf_toolkit_supply_plan(s, &choice->supply, job, variant, &choice->role.gpus));
    if (!choice->supply.version)
        wf_verdict_merge(s, verdict, &installed);
    if (choice->supply.hint)
        WF_PUSH(s, &choice->hints, choice->supply.hint);
    else if (!choice->toolkits.count)
        WF_PUSH(s, &choice->hints,
                wf_format(s,
                          "install a toolkit for %s that knows the GPU, or name one with --toolkit",
                          wf_stack_text(s, &job->host.torch.stack)));
    return WHEELFIT_OK;
}

static int judge_compile(wf_scope *s, wf_choice *choice, wf_job *job, const wf_version *version)
{
    wf_verdict *verdict = &choice->reading.verdict;
    const wf_variant *variant = choice->reading.variant;
    const wf_stack *torch = &job->host.torch.stack;
    choice->toolkits = (wf_toolkits){0};
    choice->supply = (wf_toolkit_supply){0};
    choose_features(s, choice, &choice->unwanted, version);
    if (wf_equal(job->host.os, "windows"))
        wf_refuse(s, verdict, WF_CODE_PLATFORM,
                  "must be compiled, and wheelfit compiles on Linux only");
    if ((variant && !variant->compiles) || torch->kind == WF_STACK_CPU)
        return WHEELFIT_OK;

    judge_targets(s, choice);
    if (!choice->role.gpus.count && wf_is_on_login_node(s, job))
        WF_PUSH(s, &choice->hints, wf_sbatch_hint(s, job));
    WF_TRY(wf_job_find_toolkits(job));
    return choose_toolkits(s, choice, job);
}

static bool had_conflict(const wf_choice *choice)
{
    WF_EACH (rejection, choice->rejected)
        if (wf_findings_have(&rejection->problems, WF_CODE_DEPENDENCY))
            return true;
    return false;
}

/* Puts the reasons why no file would do before whatever stops a compile. */
static void refuse_with(wf_scope *s, wf_choice *choice, const wf_rejection *nearest)
{
    wf_findings *problems = &choice->reading.verdict.problems, all = {0};
    if (nearest)
        WF_EACH (problem, nearest->problems)
            wf_findings_add(s, &all, problem->code,
                            wf_format(s, "%s%s: %s",
                                      choice->direct || !nearest->file->file.is_wheel
                                          ? ""
                                          : "no wheel fits; the nearest is ",
                                      nearest->file->filename, problem->message));
    WF_EACH (problem, *problems)
        wf_findings_add(s, &all, problem->code, problem->message);
    *problems = all;
}

int wf_choose_source(wf_scope *s, wf_choice *choice, wf_job *job, const wf_candidates *candidates)
{
    wf_verdict *verdict = &choice->reading.verdict;
    if (!candidates->count && !choice->rejected.count) {
        refuse_unlisted(s, choice, job);
        return WHEELFIT_OK;
    }
    /* A compile would meet the same conflict, an hour later. */
    wf_candidate *source = had_conflict(choice) ? NULL : first_source(s, choice, job, candidates);
    const wf_rejection *nearest = wf_choice_nearest_miss(choice);
    if (source && job->options.build == WF_BUILD_NEVER) {
        if (!nearest)
            wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "has no wheel, and compiling is ruled out");
        WF_PUSH(s, &choice->hints,
                job->purpose == WF_TO_FETCH ? "pass --build auto to compile it"
                                            : "leave out --build never to compile it");
    } else if (source) {
        WF_TRY(judge_compile(s, choice, job, source->file.version));
    } else if (!nearest && choice->rejected.count) {
        nearest = choice->rejected.items;
    } else if (!choice->direct && !had_conflict(choice)) {
        wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "there is no source to compile");
    }
    if (!source || job->options.build == WF_BUILD_NEVER || !wf_fits(verdict)) {
        refuse_with(s, choice, nearest);
        return WHEELFIT_OK;
    }
    choice->action = WF_BUILD;
    choice->file = source;
    choice->version = source->file.version;
    if (nearest)
        WF_PUSH(s, &choice->hints,
                wf_format(s, "no wheel fits; the nearest is %s", wf_rejection_text(s, nearest)));
    else if (!choice->direct && job->options.build != WF_BUILD_ALWAYS)
        WF_PUSH(s, &choice->hints, "no index has a wheel of it");
    return WHEELFIT_OK;
}
