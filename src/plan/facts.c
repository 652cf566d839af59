#include "plan/facts.h"

#include "plan/plan.h"
#include "plan/trim.h"

static const char *dry_run_key(wf_scope *s, const wf_question *question)
{
    wf_strings parts =
        WF_TEXTS(s, requirement, question->requirements, wf_requirement_text(s, requirement));
    wf_strings_extend(s, &parts, question->lines.items);
    WF_ADD(s, &parts, question->is_alone ? "alone" : NULL);
    WF_EACH (choice, question->planned)
        WF_ADD(s, &parts, "\n", (*choice)->package->name, wf_version_text((*choice)->release));
    return wf_join(s, &parts, " ");
}

static const char *subject_of(wf_scope *s, const wf_question *question)
{
    switch (question->topic) {
    case WF_ASK_PACKAGE:
        return wf_format(s, "%s %d", question->name, question->is_root);
    case WF_ASK_LOCATION:
        return wf_requirement_text(s, question->requirements.items);
    case WF_ASK_TRUST:
        return question->file->publisher;
    case WF_ASK_REPOSITORY:
        return wf_format(s, "%s %s", question->name, question->version->text);
    case WF_ASK_TOOLKITS:
        return wf_format(s, "%s %p", question->name, (const void *)question->variant);
    case WF_ASK_TORCH_BUILD:
    case WF_ASK_TORCH_CONTENTS:
        return wf_format(s, "%p %s", (const void *)question->file, question->version->text);
    case WF_ASK_TORCHES:
        return wf_format(s, "%s %s", question->name, dry_run_key(s, question));
    case WF_ASK_SOURCE_NEEDS:
    case WF_ASK_PERMISSION:
    case WF_ASK_SHARED:
    case WF_ASK_DESCRIPTION:
        /* The key is the listed file itself, since two indexes may differ about one URL. */
        return wf_format(s, "%p", (const void *)question->file);
    case WF_ASK_TORCH_DRY_RUN:
    case WF_ASK_DRY_RUN:
        return dry_run_key(s, question);
    default:
        return question->name;
    }
}

static wf_bytes key_of(wf_scope *s, const wf_question *question)
{
    return wf_bytes_of(wf_format(s, "%u %s", question->topic, subject_of(s, question)));
}

void wf_facts_record(wf_scope *s, const wf_question *question, const void *answer)
{
    WF_SCOPE(scratch, s);
    const void **place = wf_table_at(s, &(bool){false}, &question->facts->answers,
                                     key_of(scratch, question), sizeof *place);
    *place = answer;
}

const void *wf_facts_recall(wf_scope *s, const wf_facts *facts, const wf_question *question)
{
    const void *const *place = wf_table_find(&facts->answers, key_of(s, question));
    return place ? *place : NULL;
}

const wf_evidence *wf_facts_evidence(wf_scope *s, const wf_facts *facts, const wf_candidate *file)
{
    return wf_facts_recall(s, facts, &(wf_question){WF_ASK_DESCRIPTION, .file = file});
}

bool wf_is_extension(const wf_plan_request *request, const wf_facts *facts, const char *name)
{
    return wf_strings_have(&facts->extensions, name) || wf_strings_have(&request->extensions, name);
}

const wf_recipe *wf_facts_recipe(const wf_facts *facts, const char *name)
{
    WF_EACH (recipe, facts->recipes)
        if (wf_equal((*recipe)->name, name))
            return *recipe;
    return NULL;
}

const char *wf_root_name(wf_scope *s, const wf_facts *facts, const wf_root *root)
{
    const wf_evidence *evidence = root->file ? wf_facts_evidence(s, facts, root->file) : NULL;
    return evidence && evidence->name ? evidence->name : root->requirement.name;
}

/* Returns the recipe with only the variants of that name, or whole if it has none. */
static const wf_recipe *narrowed(wf_scope *s, const wf_recipe *recipe, const char *name)
{
    if (!recipe || !name)
        return recipe;
    wf_recipe *copy = WF_CLONE(s, wf_recipe, recipe);
    copy->variants = WF_FILTER(s, variant, recipe->variants, wf_equal(variant->name, name));
    return copy->variants.count ? copy : recipe;
}

/* --build always is a flag, and so outranks the installer's settings. */
static wf_build_policy policy_for(const wf_plan_request *request, const wf_package *package)
{
    if (request->build == WF_BUILD_ALWAYS && package->is_requested)
        return WF_BUILD_ALWAYS;
    if (!wf_policy_allows_source(&request->policy, package->name))
        return WF_BUILD_NEVER;
    if (!wf_policy_allows_wheel(&request->policy, package->name))
        return WF_BUILD_ALWAYS;
    return request->build == WF_BUILD_ALWAYS ? WF_BUILD_AUTO : request->build;
}

/* A file must be in both lists. If none can be, an empty list would mean that any will do. */
static wf_strings common_hashes(wf_scope *s, const wf_strings *own, const wf_strings *constrained)
{
    wf_strings common =
        WF_FILTER(s, hash, *constrained, !own->count || wf_strings_have(own, *hash));
    WF_ADD(s, &common, common.count ? NULL : "none");
    return common;
}

/* A dependent that the plan replaces too will state its own requirements. */
static const wf_repeat *beside_other_roots(wf_scope *s, const wf_repeat *repeat,
                                           const wf_plan_request *request)
{
    wf_repeat *copy = WF_CLONE(s, wf_repeat, repeat);
    copy->required_by = WF_FILTER(s, each, repeat->required_by, !wf_is_root(request, each->by));
    return copy;
}

wf_package *wf_package_new(wf_scope *s, const wf_plan_request *request, const wf_facts *facts,
                           const char *name)
{
    wf_package *package = WF_MAKE(s, wf_package, wf_copy(s, name), .without = request->without,
                                  .variant = request->variant, .verdict.allowed = request->allowed);
    wf_host host = *request->host;
    bool is_plain = false;
    WF_EACH (root, request->roots) {
        if (!wf_equal(wf_root_name(s, facts, root), name))
            continue;
        package->is_requested |= !root->is_dependency;
        package->without = root->without;
        package->settings = root->settings.count ? root->settings : package->settings;
        is_plain = is_plain || (root->file && root->file->is_plain);
        package->variant = wf_either(root->variant, package->variant);
        if (root->repeat)
            package->repeat = beside_other_roots(s, root->repeat, request);
        wf_strings_extend(s, &package->hashes, root->hashes.items);
    }
    WF_EACH (constraint, request->hashed_constraints)
        if (wf_equal(constraint->requirement.name, name))
            package->hashes = common_hashes(s, &package->hashes, &constraint->hashes);
    wf_criteria *criteria = &package->criteria;
    criteria->recipe = narrowed(s, wf_facts_recipe(facts, name), package->variant);
    package->without = wf_omitted_by_recipe(s, package, request);
    criteria->allowed = request->allowed;
    criteria->is_incidental = is_plain || (!package->is_requested && !criteria->recipe);
    wf_strings_extend(s, &criteria->ignored_pins, request->ignored_pins.items);
    if (package->repeat)
        WF_EACH (pinned, package->repeat->ignored_pins)
            wf_strings_add_once(s, &criteria->ignored_pins, *pinned);
    package->build = policy_for(request, package);
    if (package->repeat && package->repeat->gpus.count)
        host.gpus = package->repeat->gpus;
    criteria->gpus = wf_judge_package(s, &package->verdict, criteria->recipe, &host);
    return package;
}
