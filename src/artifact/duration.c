/* How long a compile will take. */
#include "artifact/artifact.h"
#include "artifact/source.h"
#include "fit/recipe.h"

static const char *subject_of(wf_scope *s, const wf_job *job, const wf_choice *choice)
{
    const char *name = choice->evidence->name ? choice->evidence->name : choice->package->name;
    return wf_format(s, "%s %zu %s %llu", name, choice->package->criteria.gpus.count,
                     wf_join(s, &choice->without, ","), (unsigned long long)job->host.cpus);
}

static uint64_t estimate_by_recipe(const wf_job *job, const wf_choice *choice)
{
    const wf_variant *variant = choice->variant;
    const wf_options *options = &job->options;
    if (!variant ||
        (variant->counted_versions &&
         !(choice->version && wf_specifier_allows(variant->counted_versions, choice->version))))
        return 0;
    return wf_estimate(variant, &choice->without, choice->package->criteria.gpus.count,
                       WF_MIN(job->host.cpus, options->jobs ? options->jobs : UINT64_MAX),
                       WF_MIN(job->host.memory, options->memory ? options->memory : UINT64_MAX));
}

uint64_t wf_compile_estimate(wf_scope *s, const wf_job *job, const wf_choice *choice)
{
    if (choice->shared || job->options.slurm)
        return 0;
    uint64_t seconds = estimate_by_recipe(job, choice);
    if (seconds || !choice->package->repeat)
        return seconds;
    return wf_json_count(wf_store_recall(s, &job->store, "durations", subject_of(s, job, choice)),
                         "seconds");
}

void wf_remember_duration(wf_scope *s, const wf_job *job, const wf_question *question)
{
    const wf_choice *choice = question->choice;
    const wf_build_summary *summary = &wf_artifact_of(choice)->build->result.summary;
    /* A build that found objects in the cache says little of one that will find none. */
    if (summary->cached || job->options.slurm)
        return;
    /* The summary is of all that were compiled together, so each gets a share, and the sum is
     * right. */
    size_t together = 0;
    WF_EACH (other, question->planned)
        together +=
            (*other)->action == WF_BUILD && !wf_artifact_of(*other)->build->result.was_cached;
    wf_json note = wf_json_new_document(s);
    wf_json_add_count(note, "seconds", (uint64_t)summary->seconds / WF_MAX(together, 1) + 1);
    wf_store_remember(note, &job->store, "durations", subject_of(s, job, choice));
}
