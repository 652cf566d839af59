#include "ops/plan_document.h"

#include <stdlib.h>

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

/* Files count under the problem that no other change would get round. */
static wf_code cause_of(const wf_rejection *rejection)
{
    static const wf_code gravest[] = {WF_CODE_PLATFORM, WF_CODE_PYTHON, WF_CODE_CUDA};
    for (size_t i = 0; i < WF_COUNT(gravest); i++)
        if (wf_findings_have(&rejection->problems, gravest[i]))
            return gravest[i];
    return rejection->problems.items[0].code;
}

static void write_rejection(wf_json object, const wf_rejection *rejection)
{
    wf_json_add_text(object, "url", rejection->file->url);
    wf_findings_write(object, "problems", &rejection->problems);
}

typedef struct {
    const wf_rejection *nearest;
    size_t count;
} miss;

static int by_nearness(const void *left, const void *right)
{
    const wf_rejection *a = ((const miss *)left)->nearest, *b = ((const miss *)right)->nearest;
    if (!a || !b)
        return WF_ORDER(!a, !b);
    int order = WF_ORDER(wf_rejection_distance(a), wf_rejection_distance(b));
    return order ? order : WF_ORDER(a, b);
}

static void write_misses(wf_json object, const wf_choice *choice)
{
    miss misses[WF_CODES] = {0};
    WF_EACH (rejection, choice->rejected) {
        miss *group = &misses[cause_of(rejection)];
        if (!group->count++ ||
            wf_rejection_distance(rejection) < wf_rejection_distance(group->nearest))
            group->nearest = rejection;
    }
    qsort(misses, WF_CODES, sizeof *misses, by_nearness);
    wf_json groups = wf_json_add_array(object, "misses");
    for (const miss *group = misses; group < misses + WF_CODES && group->count; group++) {
        wf_json item = wf_json_add_object(groups, NULL);
        wf_json_add_text(item, "code", wf_code_name(cause_of(group->nearest)));
        wf_json_add_count(item, "count", group->count);
        wf_json_add_text(item, "file", group->nearest->file->filename);
        write_rejection(item, group->nearest);
    }
}

/* There may be a hundred thousand, so each is text at once, and never a tree. */
static void write_rejected(wf_json object, const wf_choice *choice)
{
    wf_json rejected = wf_json_add_array(object, "rejected");
    WF_EACH (rejection, choice->rejected) {
        WF_SCOPE(scratch, object.scope);
        wf_json item = wf_json_new(scratch);
        write_rejection(item, rejection);
        wf_json_add_printed(rejected, NULL, item);
    }
}

static void write_choice(wf_json object, const wf_choice *choice, bool is_brief)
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
    if (choice->supply.version) {
        wf_json toolkit = wf_json_add_object(object, "toolkit");
        wf_json_add_text(toolkit, "version", choice->supply.version->text);
        wf_json_add_text(toolkit, "from", choice->supply.wheels.count ? "wheels" : "conda");
        if (choice->supply.size)
            wf_json_add_count(toolkit, "size", choice->supply.size);
    }
    write_outcome(object, choice);

    write_misses(object, choice);
    if (!is_brief)
        write_rejected(object, choice);
}

void wf_choices_write(wf_json document, const wf_choices *choices, const wf_job *job)
{
    wf_json_add_text(document, "gpu_source", job->host.gpu_source);
    wf_json packages = wf_json_add_array(document, "packages");
    WF_EACH (choice, *choices)
        if ((*choice)->action != WF_REFUSE || !wf_fits(&(*choice)->reading.verdict))
            write_choice(wf_json_add_object(packages, NULL), *choice, job->options.brief);
}
