#include "ops/choose.h"

#include "base/file.h"
#include "base/path.h"
#include "execute/repository.h"
#include "execute/sbatch.h"
#include "fit/toolkit.h"
#include "ops/demands.h"
#include "ops/source_search.h"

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
        WF_PUSH(s, &choice->hints,
                "name an exact version to take an older one, or to look for a newer one's tag");
        WF_PUSH(s, &choice->hints, "or " WF_HINT_NAME_REPOSITORY);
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
        if (recipe)
            WF_PUSH(s, &choice->hints, WF_HINT_NAME_REPOSITORY);
    }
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

/* Someone who cannot install packages may have named other headers to the compiler. */
static bool has_python_headers(wf_scope *s, const wf_python *python)
{
    wf_strings folders = wf_split(s, getenv("CPATH"), ":");
    wf_strings_extend(s, &folders, wf_split(s, getenv("CPLUS_INCLUDE_PATH"), ":").items);
    WF_PUSH(s, &folders, python->include);
    WF_EACH (folder, folders)
        if (wf_is_file(wf_path_join(s, *folder, "Python.h")))
            return true;
    return false;
}

static void judge_python_headers(wf_scope *s, wf_choice *choice, const wf_job *job)
{
    const wf_python *python = &job->host.python;
    if (!python->include || job->purpose == WF_TO_LOCK || has_python_headers(s, python))
        return;
    const char *minor = wf_version_minor_text(s, python->version);
    wf_refuse(s, &choice->reading.verdict, WF_CODE_COMPILER,
              "must be compiled, and this Python has no headers: there is no Python.h in %s",
              python->include);
    WF_PUSH(s, &choice->hints,
            wf_format(s,
                      "install python%s-dev on Debian and Ubuntu, or python%s-devel on RPM systems",
                      minor, minor));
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
    if (variant && !variant->compiles)
        return WHEELFIT_OK;
    judge_python_headers(s, choice, job);
    if (torch->kind == WF_STACK_CPU)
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

static void add_rejection(wf_scope *s, wf_findings *all, const wf_choice *choice,
                          const wf_rejection *rejection)
{
    bool is_example = !choice->direct && rejection->file->file.is_wheel;
    WF_EACH (problem, rejection->problems)
        wf_findings_add(s, all, problem->code,
                        wf_format(s, "%s%s: %s", is_example ? "no wheel fits; the nearest is " : "",
                                  rejection->file->filename, problem->message));
}

/* Puts the reasons why no file would do, with each source of `version`, before what stops a
 * compile. */
static void refuse_with(wf_scope *s, wf_choice *choice, const wf_rejection *nearest,
                        const wf_version *version)
{
    wf_findings *problems = &choice->reading.verdict.problems, all = {0};
    if (nearest)
        add_rejection(s, &all, choice, nearest);
    WF_EACH (rejection, choice->rejected)
        if (!rejection->file->file.is_wheel && wf_candidate_is_of(rejection->file, version))
            add_rejection(s, &all, choice, rejection);
    WF_EACH (problem, *problems)
        wf_findings_add(s, &all, problem->code, problem->message);
    *problems = all;
}

static void refuse_sourceless(wf_scope *s, wf_choice *choice, const wf_source_search *search)
{
    wf_verdict *verdict = &choice->reading.verdict;
    const wf_rejection *nearest = wf_choice_nearest_miss(choice);
    if (search->cause)
        wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "there is no source to compile: %s",
                  search->cause);
    else if (nearest && !choice->direct && !had_conflict(choice))
        wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "there is no source to compile");
    if (!nearest && !search->release && choice->rejected.count)
        nearest = choice->rejected.items;
    refuse_with(s, choice, nearest, search->release);
}

static void choose_compile(wf_scope *s, wf_choice *choice, const wf_job *job, wf_candidate *source)
{
    const wf_rejection *nearest = wf_choice_nearest_miss(choice);
    choice->action = WF_BUILD;
    choice->file = source;
    choice->version = source->file.version;
    if (nearest)
        WF_PUSH(s, &choice->hints,
                wf_format(s, "no wheel fits; the nearest is %s", wf_rejection_text(s, nearest)));
    else if (!choice->direct && job->options.build != WF_BUILD_ALWAYS)
        WF_PUSH(s, &choice->hints, "no index has a wheel of it");
}

int wf_choose_source(wf_scope *s, wf_choice *choice, wf_job *job, const wf_candidates *candidates)
{
    wf_verdict *verdict = &choice->reading.verdict;
    wf_source_search search = {0};
    bool is_listed = candidates->count || choice->rejected.count;
    /* A compile would meet the same conflict, an hour later. */
    if (!had_conflict(choice))
        WF_TRY(wf_search_source(s, &search, choice, job, candidates));
    wf_candidate *source = search.source;
    if (!source) {
        if (!is_listed)
            refuse_unlisted(s, choice, job);
        refuse_sourceless(s, choice, &search);
        return WHEELFIT_OK;
    }

    const wf_rejection *nearest = wf_choice_nearest_miss(choice);
    if (job->options.build == WF_BUILD_NEVER) {
        if (!nearest)
            wf_refuse(s, verdict, WF_CODE_NO_SOURCE, "has no wheel, and compiling is ruled out");
        WF_PUSH(s, &choice->hints,
                job->purpose == WF_TO_FETCH ? "pass --build auto to compile it"
                                            : "leave out --build never to compile it");
    } else {
        WF_TRY(judge_compile(s, choice, job, source->file.version));
    }
    if (job->options.build == WF_BUILD_NEVER || !wf_fits(verdict))
        refuse_with(s, choice, nearest, NULL);
    else
        choose_compile(s, choice, job, source);
    return WHEELFIT_OK;
}
