/* What one build of torch is for. */
#include "artifact/artifact.h"
#include "artifact/torch.h"
#include "base/embedded.h"
#include "base/path.h"
#include "catalog/publisher.h"
#include "net/url.h"
#include "wheel/archive.h"

/* A wheel with no label shows its CUDA version by the runtime that it requires here. */
static int read_runtime(wf_scope *s, wf_stack *stack, const wf_host *host, const char *metadata)
{
    wf_requirements required = {0};
    WF_TRY(wf_metadata_requirements(s, &required, metadata, &host->python.markers, NULL));
    WF_JSON_EACH (name, wf_embedded_json(s, WF_TORCH_FACTS, "runtimes")) {
        const wf_requirement *runtime = wf_requirements_find(&required, name->valuestring);
        const wf_clause *pin =
            runtime && runtime->specifier ? wf_specifier_pin(runtime->specifier) : NULL;
        if (pin && pin->version)
            *stack = (wf_stack){WF_STACK_CUDA,
                                wf_version_parse(s, wf_version_minor_text(s, pin->version))};
        else if (!stack->version && metadata &&
                 strstr(metadata, wf_format(s, "Requires-Dist: %s", name->valuestring)))
            stack->kind = WF_STACK_CPU;
    }
    return WHEELFIT_OK;
}

int wf_torch_describe(wf_scope *s, wf_torch_build *build, const wf_job *job,
                      const wf_version *version, const wf_candidate *file)
{
    const char *metadata;
    const wf_version *since =
        wf_version_parse(s, wf_embedded_json(s, WF_TORCH_FACTS, "cxx11_abi_since")->valuestring);
    /* This torch is not installed, so `installed` must not say that it is. */
    *build = (wf_torch_build){.file = file, .torch = {.installed = WF_UNKNOWN, .version = version}};
    wf_torch *torch = &build->torch;
    torch->cxx11_abi = wf_version_compare_public(version, since) >= 0 ? WF_YES : WF_UNKNOWN;
    torch->stack = wf_label_read(s, version->local, WF_UNDOTTED_UNKNOWN).stack;
    if (torch->stack.kind != WF_STACK_UNKNOWN || !file)
        return WHEELFIT_OK;
    WF_TRY(wf_find_metadata(s, &metadata, job->net, &job->store, file));
    return read_runtime(s, &torch->stack, &job->host, metadata);
}

/* From a line of torch/version.py such as "cuda: Optional[str] = '12.8'"; NULL for None. */
static const wf_version *assigned_version(wf_scope *s, const char *script, const char *name)
{
    WF_EACH (line, wf_split(s, script, "\n")) {
        const char *value = strpbrk(*line, "'\"");
        if (value && wf_equal(wf_copy_until(s, *line, ": ="), name))
            return wf_version_parse(s, wf_copy_while(s, value + 1, WF_DIGITS "."));
    }
    return NULL;
}

int wf_torch_look_inside(wf_scope *s, wf_torch_build *build, const wf_job *job)
{
    wf_stack *stack = &build->torch.stack;
    wf_archive archive;
    wf_zip zip;
    const char *metadata, *script;
    if (stack->kind != WF_STACK_UNKNOWN || !build->file)
        return WHEELFIT_OK;
    archive.path = wf_url_local_path(s, build->file->url);
    if (!archive.path)
        WF_TRY(wf_fetch_archive(s, &archive, job->net, &job->store, build->file));
    WF_TRY(wf_zip_open_file(s, &zip, archive.path));
    /* The metadata is read again here, since a server with no ranges has not shown it before. */
    WF_TRY(wf_wheel_read_info(s, &metadata, &zip, "METADATA"));
    WF_TRY(read_runtime(s, stack, &job->host, metadata));
    if (stack->kind != WF_STACK_UNKNOWN || !wf_zip_find(&zip, "torch/version.py"))
        return WHEELFIT_OK;
    WF_TRY(wf_zip_read_text(s, &script, &zip, "torch/version.py"));
    const wf_version *cuda = assigned_version(s, script, "cuda"),
                     *hip = assigned_version(s, script, "hip");
    if (cuda || hip)
        *stack = cuda ? (wf_stack){WF_STACK_CUDA, cuda} : (wf_stack){WF_STACK_ROCM, hip};
    build->is_custom = true;
    return WHEELFIT_OK;
}
