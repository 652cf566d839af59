#include "artifact/receipt.h"

#include "artifact/source.h"
#include "base/hash.h"
#include "builder/reads.h"
#include "install/damage.h"

/* Writes "NAME=value" pairs, but only the name where the value may be a secret. */
static void add_assignments(wf_json object, const char *key, const wf_strings *assignments)
{
    wf_scope *s = object.scope;
    wf_strings plain = {0}, withheld = {0};
    WF_EACH (each, *assignments)
        if (wf_may_be_secret(s, *each))
            WF_PUSH(s, &withheld, wf_copy_until(s, *each, "="));
        else
            WF_PUSH(s, &plain, *each);
    wf_json_add_paths(object, key, &plain);
    wf_json_add_paths(object, wf_format(s, "withheld_%s", key), &withheld);
}

static const char *options_key(wf_scope *s, const wf_strings *settings, const wf_strings *tools)
{
    return wf_key_of(s, wf_format(s, "%s %s", wf_key(s, settings), wf_key(s, tools)));
}

static void add_build(wf_json object, const wf_choice *choice)
{
    wf_scope *s = object.scope;
    const wf_compilation *build = wf_artifact_of(choice)->build;
    const wf_build_request *request = &build->request;
    const wf_reads *reads = build->result.reads;
    wf_build_context context = wf_build_context_of(request);
    wf_strings variables = wf_reads_variables(s, reads ? reads : &(wf_reads){0}, &context);
    const wf_recipe *recipe = choice->package->criteria.recipe;
    wf_strings tools =
        WF_TEXTS(s, tool, request->tools, wf_drop_passwords(wf_drop_tokens(wf_copy(s, *tool))));
    add_assignments(object, "settings", &request->settings);
    add_assignments(object, "variables", &variables);
    wf_json_add_text(object, "key", options_key(s, &request->settings, &request->tools));
    if (reads)
        wf_reads_write(wf_json_add_object(object, "reads"), reads);
    wf_json_add_texts(object, "tools", &tools);
    if (request->no_repair)
        wf_json_add_bool(object, "no_repair", true);
    if (request->no_shortcuts)
        wf_json_add_bool(object, "no_shortcuts", true);
    if (build->lifted_pins.count || build->tool_pins.lifted.count)
        wf_json_add_texts(object, "ignored_pins", &choice->package->criteria.ignored_pins);
    wf_json_add_bool(object, "always",
                     choice->package->build == WF_BUILD_ALWAYS ||
                         (choice->package->repeat && choice->package->repeat->must_compile));
    wf_listing_address_write(object, "recipe", recipe ? recipe->listed_at : NULL);
}

const char *wf_receipt_text(wf_scope *s, const wf_choice *choice, const wf_host *host)
{
    wf_json receipt = wf_json_new_document(s), source = wf_json_add_object(receipt, "source");
    wf_strings allowed = wf_code_set_names(s, choice->verdict.overruled);
    wf_json_add_text(source, "url", wf_url_without_tokens(s, choice->file->url));
    wf_json_add_text(source, "sha256", choice->file->sha256);
    wf_listing_address_write(source, "listed_at", choice->file->listed_at);
    wf_json_add_bool(receipt, "built", choice->action == WF_BUILD);
    wf_json_add_text(receipt, "sha256", choice->evidence->sha256);
    wf_json_add_known(receipt, "origin", choice->evidence->origin);
    wf_json_add_known(receipt, "torch", wf_version_text(host->torch.version));
    wf_needs_write(wf_json_add_object(receipt, "needs"), &choice->evidence->inspection.needs);
    wf_json_add_texts(receipt, "without", &choice->evidence->inspection.build.without);
    if (choice->evidence->inspection.build.repairs.count)
        wf_json_add_texts(receipt, "repairs", &choice->evidence->inspection.build.repairs);
    wf_json_add_texts(receipt, "allowed", &allowed);
    wf_json_add_known(receipt, "variant", choice->package->variant);
    if (choice->action == WF_BUILD)
        add_build(wf_json_add_object(receipt, "build"), choice);
    if (choice->file->editable && choice->evidence->inspection.build.exists)
        wf_editable_record(receipt, &wf_artifact_of(choice)->wheel, choice->file->editable,
                           &host->python);
    return wf_json_print(receipt);
}

bool wf_receipt_is_stale(wf_scope *s, const cJSON *receipt, const wf_job *job,
                         const wf_package *package)
{
    const cJSON *build = wf_json_get(receipt, "build");
    bool is_named = wf_json_text(receipt, "origin");
    /* Whoever installs one package says nothing of how its dependencies from an index are built. */
    if (!build || (!package->is_requested && !is_named))
        return false;
    if (job->options.no_repair ? wf_json_get(receipt, "repairs") : wf_json_get(build, "no_repair"))
        return true;
    if (job->options.no_shortcuts && !wf_json_get(build, "no_shortcuts"))
        return true;
    const wf_reads *reads = wf_reads_read(s, wf_json_get(build, "reads"));
    wf_build_additions additions = wf_additions_to(s, job, package);
    wf_build_context context = {package->name, &job->environment, &job->store, additions.variables,
                                wf_job_destination(job)->host->python.prefix};
    wf_strings settings = package->settings;
    wf_strings_extend(s, &settings, additions.settings.items);
    /* An update of the system is no reason to replace a release that still fits. */
    return !wf_equal(wf_json_text(build, "key"),
                     options_key(s, &settings, &additions.requirements)) ||
           !wf_reads_hold(s, is_named ? reads : wf_reads_portable(s, reads), &context);
}
