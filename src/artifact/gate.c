#include "artifact/gate.h"

#include "base/file.h"
#include "catalog/publisher.h"
#include "fit/judge.h"
#include "fit/kernels.h"
#include "host/audit.h"
#include "install/damage.h"

int wf_needs_add_metadata(wf_scope *s, wf_needs *needs, const char *metadata, const wf_host *host)
{
    const wf_specifier *python =
        wf_specifier_parse(s, wf_metadata_get(s, metadata, "Requires-Python"));
    wf_requirements requirements = {0};
    if (python)
        needs->python = python;
    WF_TRY(wf_metadata_requirements(s, &requirements, metadata, &host->python.markers, NULL));
    WF_EACH (requirement, requirements) {
        const wf_specifier *torch = requirement->specifier;
        if (wf_equal(requirement->name, "torch") && torch && torch->clauses.count &&
            !(needs->torch && strstr(needs->torch->text, torch->text)))
            needs->torch = wf_specifier_both(s, needs->torch, torch);
    }
    return WHEELFIT_OK;
}

static const wf_variant *variant_of(wf_stack_kind stack, const wf_criteria *criteria,
                                    const wf_version *version, const wf_inspection *inspection)
{
    if (criteria->recipe)
        WF_EACH (variant, criteria->recipe->variants)
            if (wf_equal(variant->name, inspection->build.variant))
                return variant;
    const wf_variant *variant =
        wf_recipe_variant(criteria->recipe, version, stack, &criteria->gpus);
    /* The binary says whether it serves the GPU, but it must still have that version's modules. */
    return variant ? variant
                   : wf_recipe_variant(criteria->recipe, version, stack, &(wf_targets){0});
}

/* What no binary shows: that the kernels, or everything, are absent. */
static void judge_contents(wf_scope *s, wf_inspection *inspection, const wf_host *host,
                           const wf_criteria *criteria, const wf_contents *contents)
{
    wf_verdict *verdict = &inspection->verdict;
    const wf_variant *variant = inspection->variant;
    if (!criteria->is_incidental && wf_contents_are_empty(s, contents) &&
        !wf_metadata_get(s, inspection->metadata, "Requires-Dist"))
        wf_refuse(s, verdict, WF_CODE_PLACEHOLDER, WF_IS_PLACEHOLDER);

    wf_needs read = wf_libraries_needs(s, &inspection->libraries);
    inspection->lacks_gpu_code =
        !inspection->libraries.count || (read.gpu_code_known && !read.gpu_code.count);
    if (!inspection->lacks_gpu_code || host->torch.stack.kind == WF_STACK_CPU || !wf_fits(verdict))
        return;
    inspection->compiles_at_first_use = wf_contents_can_compile(s, contents);
    /* A build that leaves out its source's GPU files is refused, unless that is allowed. */
    bool may_have_gpu_files = inspection->build.gpu_units || verdict->allowed & 1u << WF_CODE_GPU;
    if (inspection->compiles_at_first_use)
        wf_doubt(s, verdict, WF_CODE_FIRST_USE,
                 "has GPU sources but no GPU code: it compiles them at first use, with no limit on "
                 "memory");
    else if (inspection->build.gpus.count && !variant && may_have_gpu_files)
        wf_doubt(s, verdict, WF_CODE_GPU, "its build made no GPU code, although the target was %s",
                 wf_join(s, &inspection->build.gpus, ", "));
}

/* `inspection` comes with the claimed needs, the metadata and the libraries' names. */
static int judge(wf_scope *s, wf_inspection *inspection, const wf_environment *environment,
                 const wf_criteria *criteria, const wf_version *version, const char *build_record,
                 const wf_contents *contents)
{
    const wf_host *host = environment->host;
    WF_TRY(wf_build_record_parse(s, &inspection->build, build_record));
    wf_needs_overlay(&inspection->needs, &inspection->build.needs);
    WF_TRY(wf_needs_add_metadata(s, &inspection->needs, inspection->metadata, host));
    WF_TRY(wf_libraries_read(s, &inspection->libraries));
    inspection->variant = variant_of(host->torch.stack.kind, criteria, version, inspection);

    /* Other packages may well carry libraries that they never load. */
    bool is_extension = (!criteria->is_incidental && inspection->libraries.count) ||
                        WF_ANY(library, inspection->libraries, library->links_torch);
    wf_audit_context setting = {host, is_extension ? wf_environment_runtime(environment) : NULL,
                                inspection->variant, &criteria->gpus};
    wf_audit(s, &inspection->verdict, &inspection->needs, &inspection->libraries, &setting);
    wf_strings without = wf_sizes_in_order(s, &inspection->build.without);
    if (without.count)
        wf_doubt(s, &inspection->verdict, WF_CODE_TRIMMED, "was compiled without %s",
                 wf_join(s, &without, ", "));
    judge_contents(s, inspection, host, criteria, contents);
    return WHEELFIT_OK;
}

int wf_gate_wheel(wf_scope *s, wf_inspection *inspection, const wf_environment *environment,
                  const wf_criteria *criteria, const wf_candidate *file, const wf_wheel *wheel)
{
    const char *site = environment->host->python.scheme.platlib;
    const char *os = wf_wheel_system(file->file.tags, environment->host);
    *inspection = (wf_inspection){
        .metadata = wf_wheel_info(s, wheel, "METADATA"),
        .libraries = wf_wheel_libraries(s, wheel, site ? site : wheel->folder, os),
        .needs = file->needs,
        .verdict.allowed = criteria->allowed,
    };
    wf_contents contents = wf_wheel_contents(s, wheel);
    if (file->editable && !file->is_plain)
        inspection->libraries = wf_editable_libraries(
            s,
            &(wf_dist){.site = wheel->folder,
                       .info = wf_path_join(s, wheel->folder, wheel->dist_info)},
            file->editable);
    return wf_about(s, file->filename,
                    judge(s, inspection, environment, criteria, file->file.version,
                          wf_wheel_info(s, wheel, WF_BUILD_RECORD), &contents));
}

static wf_findings copy_findings(wf_scope *s, const wf_findings *findings)
{
    wf_findings copy = {0};
    WF_EACH (finding, *findings)
        WF_PUSH(s, &copy, (wf_finding){finding->code, wf_copy(s, finding->message)});
    return copy;
}

int wf_gate_candidate(wf_scope *s, wf_inspection *inspection, const wf_environment *environment,
                      const wf_criteria *criteria, const wf_candidate *file, const wf_wheel *wheel)
{
    wf_scope *held = wf_scope_open(s);
    WF_TRY(wf_gate_wheel(held, inspection, environment, criteria, file, wheel));
    if (wf_fits(&inspection->verdict))
        return WHEELFIT_OK;
    wf_inspection kept = {.metadata =
                              inspection->metadata ? wf_copy(s, inspection->metadata) : NULL,
                          .variant = inspection->variant,
                          .needs = file->needs,
                          .verdict = inspection->verdict};
    kept.verdict.problems = copy_findings(s, &kept.verdict.problems);
    kept.verdict.warnings = copy_findings(s, &kept.verdict.warnings);
    kept.verdict.skipped = copy_findings(s, &kept.verdict.skipped);
    wf_json written = wf_json_new(s);
    wf_needs needs;
    wf_needs_write(written, &inspection->needs);
    WF_TRY(wf_needs_read(s, &needs, written.node));
    wf_needs_overlay(&kept.needs, &needs);
    *inspection = kept;
    wf_scope_close(held);
    return WHEELFIT_OK;
}

static int judge_dist(wf_scope *s, wf_inspection *inspection, const wf_environment *environment,
                      const wf_criteria *criteria, const wf_dist *dist)
{
    const cJSON *receipt = wf_dist_receipt(s, dist);
    wf_needs recorded;
    wf_strings allowed = {0};
    WF_TRY(wf_needs_read(s, &recorded, wf_json_get(receipt, "needs")));
    wf_needs_overlay(&inspection->needs, &recorded);
    /* What was allowed for one torch is not allowed for the next. */
    if (wf_equal(wf_json_text(receipt, "torch"), wf_version_text(environment->host->torch.version)))
        WF_TRY(wf_json_read_texts(s, &allowed, receipt, "allowed"));
    WF_TRY(wf_code_set_parse(s, &inspection->verdict.allowed, &allowed));
    wf_contents contents = wf_dist_contents(s, dist);
    return judge(s, inspection, environment, criteria, dist->version,
                 wf_dist_info(s, dist, WF_BUILD_RECORD), &contents);
}

wf_inspection wf_gate_dist_as_it_is(wf_scope *s, const wf_environment *environment,
                                    const wf_criteria *criteria, const wf_dist *dist)
{
    wf_inspection inspection = {
        .metadata = wf_dist_info(s, dist, "METADATA"),
        .libraries = wf_dist_libraries(s, dist),
        .needs = wf_label_read(s, dist->version->local, WF_UNDOTTED_UNKNOWN),
        .verdict.allowed = criteria->allowed,
    };
    wf_recipe_widen(s, &inspection.needs, criteria->recipe, dist->version);
    wf_damage damage = wf_find_damage(s, &environment->dists, dist);
    wf_judge_damage(s, &inspection.verdict, &damage);
    bool is_damaged = !wf_fits(&inspection.verdict);
    /* What is left of an emptied package would only give false reasons. */
    if (!damage.emptied.count &&
        judge_dist(s, &inspection, environment, criteria, dist) == WHEELFIT_OK)
        return inspection;
    inspection.libraries.count = 0;
    if (!is_damaged)
        wf_refuse(s, &inspection.verdict, WF_CODE_DAMAGED, "%s", wf_error_message(s));
    return inspection;
}

wf_inspection wf_gate_dist(wf_scope *s, const wf_environment *environment,
                           const wf_criteria *criteria, const wf_dist *dist)
{
    wf_inspection inspection = wf_gate_dist_as_it_is(s, environment, criteria, dist);
    wf_judge_damage(s, &inspection.verdict, &(wf_damage){.changed = wf_editable_replaced(s, dist)});
    return inspection;
}

void wf_inspection_write(wf_json object, const wf_inspection *inspection)
{
    wf_json_add_bool(object, "fits", wf_fits(&inspection->verdict));
    wf_needs_write(wf_json_add_object(object, "needs"), &inspection->needs);
    wf_libraries_write(object, &inspection->libraries);
    wf_verdict_write(object, &inspection->verdict);
}
