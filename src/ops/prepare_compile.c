#include "execute/sbatch.h"
#include "ops/prepare.h"

#include "build/build.h"
#include "ops/choose.h"
#include "ops/dependencies.h"
#include "wheel/cache.h"

typedef struct {
    wf_choice *choice;
    wf_choices *choices;
    wf_job *job;
} order;

/* An error's hint becomes the choice's. */
static int refuse(wf_scope *s, wf_choice *choice, wf_code code)
{
    const wf_error *error = wf_error_save(s);
    wf_findings_add(s, &choice->reading.verdict.problems, code,
                    wf_copy_until(s, error->message, "\n"));
    WF_EACH_HINT (hint, error)
        WF_PUSH(s, &choice->hints, hint);
    choice->action = WF_REFUSE;
    return wf_choice_check(s, choice);
}

static bool uses_toolkit(const wf_choice *choice)
{
    return choice->toolkits.count || choice->supply.version;
}

/* Dependencies that cannot be had should stop us before the compile, not after it. */
static int approve(wf_scope *s, void *context, const char *metadata)
{
    const order *o = context;
    wf_dependencies dependencies;
    if (uses_toolkit(o->choice) && wf_is_on_login_node(s, o->job)) {
        wf_set_error(s, "must be compiled, and this is a login node");
        wf_add_hint(s, "%s", wf_sbatch_hint(s, o->job));
        return refuse(s, o->choice, WF_CODE_LOGIN_NODE);
    }
    WF_TRY(wf_dependencies_read(s, &dependencies, o->job, o->choice, metadata));
    int status = wf_dependencies_check(s, &dependencies, o->job, o->choices);
    WF_TRY(status == WHEELFIT_MISFIT ? refuse(s, o->choice, WF_CODE_DEPENDENCY) : status);
    WF_TRY(wf_dependencies_adopt(s, o->choice, o->choices, o->job, &dependencies));
    WF_EACH (needed, o->choice->dependencies) {
        if (!(*needed)->is_prepared && *needed != o->choice)
            WF_TRY(wf_choose(s, *needed, o->job));
        WF_TRY(wf_choice_check(s, *needed));
    }
    return WHEELFIT_OK;
}

static void announce_hints(wf_scope *s, wf_choice *choice)
{
    WF_EACH (hint, choice->hints)
        wf_note(s, "%s: %s", choice->requirement.name, *hint);
    choice->hints.count = 0;
}

static void announce(wf_scope *s, wf_choice *choice, const wf_job *job)
{
    const wf_recipe *recipe = wf_catalog_recipe(job->catalog, choice->requirement.name);
    announce_hints(s, choice);
    if (choice->role.gpus.count && uses_toolkit(choice))
        wf_note(s, "The target is %s, from %s", wf_targets_text(s, &choice->role.gpus),
                job->host.gpu_source);
    if (recipe && recipe->variants.count > 1 && choice->reading.variant)
        wf_note(s, "Using the %s variant", choice->reading.variant->name);
}

static int admit(wf_scope *s, wf_candidate **built, const wf_job *job, const char *path)
{
    *built = wf_catalog_adopt(s, job->catalog, path);
    if (!*built || !(*built)->file.is_wheel)
        return wf_fail(s, WHEELFIT_COMPILE, "the build made %s, which is not named as a wheel is",
                       path);
    return wf_admit_archive(s, *built, &job->store);
}

static int review_wheel(wf_scope *s, wf_review *review, void *context, const char *path)
{
    const order *o = context;
    wf_candidate *built;
    wf_wheel wheel;
    wf_reading reading;
    WF_TRY(admit(s, &built, o->job, path));
    WF_TRY(wf_fetch_wheel(s, &wheel, o->job->net, &o->job->store, built));
    WF_TRY(wf_gate_wheel(s, &reading, o->job, &o->choice->role, built, &wheel));
    /* A unit may hold only calls to CUDA's libraries, and so no code of its own. */
    *review = (wf_review){wf_fits(&reading.verdict) && !reading.verdict.overruled,
                          reading.needs.gpu_code.count || reading.build.gpu_units,
                          reading.compiles_at_first_use};
    return WHEELFIT_OK;
}

static int adopt_wheel(wf_scope *s, wf_choice *choice, const wf_job *job, const char *path)
{
    WF_TRY(admit(s, &choice->built, job, path));
    const wf_candidate *built = choice->built;
    /* The name of a folder or a repository was a guess. */
    if (!choice->file->file.version && !choice->requirement.url) {
        choice->requirement.name = built->file.name;
        if (!choice->role.recipe || !wf_equal(choice->role.recipe->name, built->file.name))
            choice->role.recipe = wf_catalog_recipe(job->catalog, built->file.name);
    }
    if (!wf_equal(built->file.name, choice->requirement.name) ||
        wf_environment_holds(&job->environment, built->file.name))
        return wf_fail(s, WHEELFIT_INVALID, "%s built a wheel of %s", choice->file->filename,
                       built->file.name);
    choice->version = built->file.version;
    return WHEELFIT_OK;
}

static int choose_toolchain(wf_scope *s, wf_toolchain *toolchain, wf_choice *choice,
                            const wf_job *job)
{
    wf_code cause;
    if (choice->supply.version)
        announce_hints(s, choice);
    int status = wf_toolchain_obtain(s, toolchain, &cause, &choice->supply, job, &choice->toolkits,
                                     choice->reading.variant, &choice->role.gpus);
    return status == WHEELFIT_MISFIT ? refuse(s, choice, cause) : status;
}

int wf_prepare_compile(wf_scope *s, wf_choice *choice, wf_choices *choices, wf_job *job)
{
    wf_toolchain toolchain;
    WF_TRY(choose_toolchain(s, &toolchain, choice, job));
    announce(s, choice, job);
    WF_TRY(wf_source_fetch(s, &choice->source, job->net, &job->store, choice->file));

    WF_TRY(wf_choice_check_hash(s, choice, choice->source.identity));

    wf_build_result *result = WF_NEW(s, wf_build_result);
    wf_build_request request = {
        .name = choice->requirement.name,
        .source = &choice->source,
        .variant = choice->reading.variant,
        .gpus = choice->role.gpus,
        .without = choice->without,
        .toolchain = &toolchain,
        .allowed = job->allowed,
        .installer = &job->installer,
        .store = &job->store,
        .helper = job->helper,
        .build_dir = job->options.build_dir,
        .limits = wf_job_limits(s, job, &toolchain),
        .approve = approve,
        .review = review_wheel,
        .context = &(order){choice, choices, job},
    };
    int status = wf_build(s, result, &request);
    WF_TRY(status == WHEELFIT_MISFIT && choice->action != WF_REFUSE
               ? refuse(s, choice, result->cause)
               : status);
    choice->summary = result->was_cached ? NULL : &result->summary;
    return adopt_wheel(s, choice, job, result->wheel);
}
