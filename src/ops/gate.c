#include "ops/gate.h"

#include "base/path.h"
#include "catalog/label.h"
#include "fit/judge.h"
#include "host/audit.h"
#include "host/package_files.h"
#include "pep/metadata.h"

int wf_needs_add_metadata(wf_scope *s, wf_needs *needs, const char *metadata, const wf_host *host)
{
    const wf_specifier *python =
        wf_specifier_parse(s, wf_metadata_get(s, metadata, "Requires-Python"));
    wf_requirements requirements = {0};
    if (python)
        needs->python = python;
    WF_TRY(wf_metadata_requirements(s, &requirements, metadata, &host->python, NULL));
    WF_EACH (requirement, requirements) {
        const wf_specifier *torch = requirement->specifier;
        if (wf_equal(requirement->name, "torch") && torch && torch->clauses.count &&
            !(needs->torch && strstr(needs->torch->text, torch->text)))
            needs->torch = wf_specifier_both(s, needs->torch, torch);
    }
    return WHEELFIT_OK;
}

void wf_role_keep_variant(wf_scope *s, wf_role *role, const char *name)
{
    if (!role->recipe || !name)
        return;
    wf_recipe *narrowed = memcpy(WF_NEW(s, wf_recipe), role->recipe, sizeof *narrowed);
    memset(&narrowed->variants, 0, sizeof narrowed->variants);
    WF_EACH (variant, role->recipe->variants)
        if (wf_equal(variant->name, name))
            WF_PUSH(s, &narrowed->variants, *variant);
    if (narrowed->variants.count)
        role->recipe = narrowed;
}

static const wf_variant *variant_of(const wf_job *job, const wf_role *role,
                                    const wf_version *version, const wf_reading *reading)
{
    if (role->recipe)
        WF_EACH (variant, role->recipe->variants)
            if (wf_equal(variant->name, reading->build.variant))
                return variant;
    wf_stack_kind stack = job->host.torch.stack.kind;
    const wf_variant *variant = wf_recipe_variant(role->recipe, version, stack, &role->gpus);
    /* The binary says whether it serves the GPU, but it must still have that version's modules. */
    return variant ? variant : wf_recipe_variant(role->recipe, version, stack, &(wf_targets){0});
}

/* `reading` comes with the claimed needs, the metadata and the libraries' names. */
static int judge(wf_scope *s, wf_reading *reading, wf_job *job, const wf_role *role,
                 const wf_version *version, const char *build_record)
{
    WF_TRY(wf_build_record_parse(s, &reading->build, build_record));
    wf_needs_overlay(&reading->needs, &reading->build.needs);
    WF_TRY(wf_needs_add_metadata(s, &reading->needs, reading->metadata, &job->host));
    WF_TRY(wf_libraries_read(s, &reading->libraries));
    reading->variant = variant_of(job, role, version, reading);

    /* Other packages may well carry libraries that they never load. */
    bool is_extension = !role->is_incidental && reading->libraries.count;
    WF_EACH (library, reading->libraries)
        is_extension |= library->links_torch;
    wf_audit_setting setting = {&job->host, is_extension ? wf_job_runtime(job) : NULL,
                                reading->variant, &role->gpus};
    /* We do not read Windows binaries. */
    if (wf_equal(job->host.os, "windows"))
        wf_judge(s, &reading->verdict, &reading->needs, &job->host, &role->gpus);
    else
        wf_audit(s, &reading->verdict, &reading->needs, &reading->libraries, &setting);
    if (reading->build.without.count)
        wf_doubt(s, &reading->verdict, WF_CODE_TRIMMED, "was compiled without %s",
                 wf_join(s, &reading->build.without, ", "));
    return WHEELFIT_OK;
}

int wf_gate_wheel(wf_scope *s, wf_reading *reading, wf_job *job, const wf_role *role,
                  const wf_candidate *file, const wf_wheel *wheel)
{
    const char *site = job->host.python.scheme.platlib;
    *reading = (wf_reading){
        .metadata = wf_wheel_info(s, wheel, "METADATA"),
        .libraries = wf_wheel_libraries(s, wheel, site ? site : wheel->folder),
        .needs = file->needs,
        .verdict = wf_job_verdict(job),
    };
    return wf_about(
        s, file->filename,
        judge(s, reading, job, role, file->file.version, wf_wheel_info(s, wheel, WF_BUILD_RECORD)));
}

static int judge_dist(wf_scope *s, wf_reading *reading, wf_job *job, const wf_role *role,
                      const wf_dist *dist)
{
    const cJSON *receipt = wf_json_peek(s, wf_path_join(s, dist->info, WF_RECEIPT));
    wf_needs recorded;
    wf_strings allowed = {0};
    WF_TRY(wf_needs_read(s, &recorded, wf_json_get(receipt, "needs")));
    wf_needs_overlay(&reading->needs, &recorded);
    /* What was allowed for one torch is not allowed for the next. */
    if (wf_equal(wf_json_text(receipt, "torch"), wf_version_text(job->host.torch.version)))
        WF_TRY(wf_json_read_texts(s, &allowed, receipt, "allowed"));
    WF_TRY(wf_code_set_parse(s, &reading->verdict.allowed, &allowed));
    return judge(s, reading, job, role, dist->version, wf_dist_info(s, dist, WF_BUILD_RECORD));
}

wf_reading wf_gate_dist(wf_scope *s, wf_job *job, const wf_role *role, const wf_dist *dist)
{
    wf_reading reading = {
        .metadata = wf_dist_info(s, dist, "METADATA"),
        .libraries = wf_dist_libraries(s, dist),
        .needs = wf_label_read(s, dist->version->local, WF_UNDOTTED_UNKNOWN),
        .verdict = wf_job_verdict(job),
    };
    wf_recipe_widen(s, &reading.needs, role->recipe, dist->version);
    if (judge_dist(s, &reading, job, role, dist) != WHEELFIT_OK) {
        reading.libraries.count = 0;
        wf_refuse(s, &reading.verdict, WF_CODE_DAMAGED, "%s", wf_error(s));
    }
    return reading;
}

void wf_reading_write(wf_json object, const wf_reading *reading)
{
    wf_json_add_bool(object, "fits", wf_fits(&reading->verdict));
    wf_needs_write(wf_json_add_object(object, "needs"), &reading->needs);
    wf_libraries_write(object, &reading->libraries);
    wf_verdict_write(object, &reading->verdict);
}
