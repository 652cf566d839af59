#include "host/profile.h"

#include "fit/judge.h"
#include "host/python.h"

#include <inttypes.h>

/* People write "Linux" and "AMD64", as Python's platform module does. */
static int read_word(wf_scope *s, const char **word, const cJSON *object, const char *key)
{
    const char *text = NULL;
    WF_TRY(wf_json_read_text(s, &text, object, key));
    if (!text)
        return WHEELFIT_OK;
    *word = wf_lower(s, wf_trim(s, text));
    if (!wf_made_of(*word, WF_LETTERS WF_DIGITS "_"))
        return wf_fail(s, WHEELFIT_USAGE, "\"%s\" cannot be \"%s\"", key, text);
    return WHEELFIT_OK;
}

static int read_gpu(wf_scope *s, wf_gpu *gpu, const cJSON *object)
{
    const char *target;
    WF_TRY(wf_json_need_text(s, &target, object, "target"));
    WF_TRY(wf_read_target(s, &gpu->target, target));
    if (gpu->target.kind != WF_GFX)
        gpu->target = wf_target_cuda(s, WF_CUBIN, gpu->target.sm, 0);
    wf_targets asked = {0};
    WF_TRY(wf_read_gpus(s, &asked, object, "compile"));
    WF_EACH (same, asked)
        if (wf_equal(same->name, gpu->target.name))
            gpu->target = *same;
    WF_TRY(wf_json_read_text(s, &gpu->name, object, "name"));
    WF_TRY(wf_json_read_count(s, &gpu->memory, object, "memory"));
    WF_TRY(wf_json_read_text(s, &gpu->test, object, "test"));
    return wf_json_read_bool(s, &gpu->integrated, object, "integrated");
}

int wf_profile_read_gpus(wf_scope *s, wf_host *host, const cJSON *profile)
{
    const cJSON *driver, *problem, *gpus;
    WF_TRY(wf_json_read_object(s, &driver, profile, "driver"));
    WF_TRY(wf_about(s, "driver", wf_read_version(s, &host->driver.cuda, driver, "cuda")));
    if (wf_json_get(profile, "driver"))
        host->driver.usable = wf_maybe_of(driver);
    WF_TRY(wf_json_read_object(s, &problem, profile, "driver_problem"));
    WF_TRY(wf_json_read_text(s, &host->driver.status, problem, "code"));
    WF_TRY(wf_json_read_text(s, &host->driver.message, problem, "message"));

    WF_TRY(wf_json_read_objects(s, &gpus, profile, "gpus"));
    WF_JSON_EACH (item, gpus) {
        wf_gpu gpu = {0};
        WF_TRY(wf_about(s, "gpus", read_gpu(s, &gpu, item)));
        WF_PUSH(s, &host->gpus, gpu);
    }
    return WHEELFIT_OK;
}

static int read_python(wf_scope *s, wf_host *host, const cJSON *object)
{
    wf_python *python = &host->python;
    WF_TRY(wf_read_version(s, &python->version, object, "version"));
    WF_TRY(read_word(s, &python->abi, object, "abi"));
    if (!python->version)
        return WHEELFIT_OK;
    if (!python->abi)
        python->abi = wf_format(s, "cp3%" PRIu64, wf_version_part(python->version, 1));

    bool windows = wf_equal(host->os, "windows");
    python->markers = (wf_marker_environment){
        .values = {
            [WF_PYTHON_VERSION] = wf_version_minor_text(s, python->version),
            [WF_PYTHON_FULL_VERSION] = python->version->text,
            [WF_IMPLEMENTATION_VERSION] = python->version->text,
            [WF_IMPLEMENTATION_NAME] = "cpython",
            [WF_PLATFORM_PYTHON_IMPLEMENTATION] = "CPython",
            [WF_OS_NAME] = windows ? "nt" : "posix",
            [WF_PLATFORM_MACHINE] =
                windows && wf_equal(host->arch, "x86_64") ? "AMD64" : host->arch,
            [WF_PLATFORM_SYSTEM] = windows ? "Windows" : "Linux",
            [WF_SYS_PLATFORM] = windows ? "win32" : "linux",
        }};
    return WHEELFIT_OK;
}

static int read_torch(wf_scope *s, wf_host *host, const cJSON *object)
{
    WF_TRY(wf_read_version(s, &host->torch.version, object, "version"));
    host->torch.ngc = wf_torch_ngc(s, host->torch.version);
    WF_TRY(wf_read_version(s, &host->torch.ngc, object, "ngc"));
    WF_TRY(wf_read_stack(s, &host->torch.stack, object));
    return wf_read_maybe(s, &host->torch.cxx11_abi, object, "cxx11_abi");
}

static int read_toolkit(wf_scope *s, wf_host *host, const cJSON *object)
{
    const char *kind, *version;
    wf_toolkit toolkit = {.path = ""};
    WF_TRY(wf_json_need_text(s, &kind, object, "kind"));
    WF_TRY(wf_json_need_text(s, &version, object, "version"));
    WF_TRY(wf_read_version(s, &toolkit.stack.version, object, "version"));
    WF_TRY(wf_json_read_text(s, &toolkit.path, object, "path"));
    toolkit.stack.kind = wf_equal(kind, "hipcc") ? WF_STACK_ROCM : WF_STACK_CUDA;
    if (wf_equal(kind, wf_stack_compiler(toolkit.stack.kind)))
        WF_PUSH(s, &host->toolkits, toolkit);
    return WHEELFIT_OK;
}

int wf_profile_read(wf_scope *s, wf_host *host, const cJSON *profile)
{
    const cJSON *member;
    WF_TRY(read_word(s, &host->os, profile, "os"));
    WF_TRY(read_word(s, &host->arch, profile, "arch"));
    /* Windows and Docker have their own names for these CPUs. */
    if (wf_equal(host->arch, "amd64"))
        host->arch = "x86_64";
    if (wf_equal(host->arch, "arm64") && wf_equal(host->os, "linux"))
        host->arch = "aarch64";
    WF_TRY(wf_json_read_count(s, &host->cpus, profile, "cpus"));
    WF_TRY(wf_json_read_count(s, &host->memory, profile, "memory"));
    WF_TRY(wf_json_read_object(s, &member, profile, "libc"));
    WF_TRY(wf_about(s, "libc", read_word(s, &host->libc, member, "kind")));
    WF_TRY(wf_about(s, "libc", wf_read_version(s, &host->libc_version, member, "version")));
    WF_TRY(wf_json_read_object(s, &member, profile, "python"));
    WF_TRY(wf_about(s, "python", read_python(s, host, member)));
    WF_TRY(wf_json_read_object(s, &member, profile, "torch"));
    WF_TRY(wf_about(s, "torch", read_torch(s, host, member)));
    if ((member = wf_json_get(profile, "torch")))
        host->torch.installed = wf_maybe_of(!cJSON_IsNull(member));
    WF_TRY(wf_json_read_objects(s, &member, profile, "toolkits"));
    WF_JSON_EACH (item, member)
        WF_TRY(wf_about(s, "toolkits", read_toolkit(s, host, item)));
    return wf_profile_read_gpus(s, host, profile);
}

int wf_profile_load(wf_scope *s, wf_host *host, const char *path)
{
    const cJSON *profile;
    *host = (wf_host){0};
    WF_TRY(wf_json_load(s, &profile, path));
    if (!wf_json_get(profile, "gpus") && !wf_json_get(profile, "python") &&
        !wf_json_get(profile, "os"))
        return wf_fail(s, WHEELFIT_USAGE,
                       "%s is not a host profile; `wheelfit probe --json` makes one", path);
    return wf_about(s, path, wf_profile_read(s, host, profile));
}

void wf_profile_write_gpus(wf_json document, const wf_host *host)
{
    const wf_driver *driver = &host->driver;
    if (driver->usable == WF_YES)
        wf_json_add_known(wf_json_add_object(document, "driver"), "cuda",
                          wf_version_text(driver->cuda));
    else if (driver->usable == WF_NO)
        wf_json_add_text(document, "driver", NULL);
    if (driver->status) {
        wf_json problem = wf_json_add_object(document, "driver_problem");
        wf_json_add_text(problem, "code", driver->status);
        wf_json_add_text(problem, "message", driver->message);
    }

    wf_json gpus = wf_json_add_array(document, "gpus");
    WF_EACH (gpu, host->gpus) {
        wf_json object = wf_json_add_object(gpus, NULL);
        wf_json_add_text(object, "target", gpu->target.name);
        wf_strings asked = wf_gpus_spelled(document.scope, WF_ONLY(wf_targets, gpu->target));
        if (asked.count > 1 || !wf_equal(*asked.items, gpu->target.name))
            wf_json_add_texts(object, "compile", &asked);
        wf_json_add_known(object, "name", gpu->name);
        if (gpu->name)
            wf_json_add_bool(object, "integrated", gpu->integrated);
        if (gpu->memory)
            wf_json_add_count(object, "memory", gpu->memory);
        wf_json_add_known(object, "test", gpu->test);
    }
}

static void write_environment(wf_json object, const wf_host *host)
{
    const wf_python *python = &host->python;
    wf_strings tags = wf_host_tags(object.scope, host);
    wf_json_add_texts(object, "tags", &tags);
    wf_json_add_known(object, "executable", python->executable);
    wf_json_add_bool(object, "virtual", python->is_virtual);
    wf_json_add_bool(object, "conda", python->is_conda);
    if (python->is_embedded)
        wf_json_add_bool(object, "embedded", true);
    wf_json_add_bool(object, "externally_managed", python->externally_managed);
    wf_json paths = wf_json_add_object(object, "paths");
    wf_json_add_known(paths, "purelib", python->scheme.purelib);
    wf_json_add_known(paths, "platlib", python->scheme.platlib);
    wf_json_add_known(paths, "scripts", python->scheme.scripts);
    wf_json_add_known(paths, "headers", python->scheme.headers);
    wf_json_add_known(paths, "data", python->scheme.data);
}

static void write_torch(wf_json object, const wf_torch *torch, bool with_path)
{
    wf_json_add_known(object, "version", wf_version_text(torch->version));
    wf_write_stack(object, &torch->stack);
    wf_write_maybe(object, "cxx11_abi", torch->cxx11_abi);
    if (torch->version)
        wf_json_add_bool(object, "snapshot", wf_torch_is_snapshot(torch->version));
    wf_json_add_known(object, "ngc", torch->ngc ? wf_ngc_text(object.scope, torch->ngc) : NULL);
    wf_json_add_known(object, "path", with_path ? torch->folder : NULL);
}

static void write_capabilities(wf_json document, const wf_host *host, bool with_paths)
{
    wf_json_add_known(document, "os", host->os);
    wf_json_add_known(document, "arch", host->arch);
    wf_json libc = wf_json_add_object(document, "libc");
    wf_json_add_known(libc, "kind", host->libc);
    wf_json_add_known(libc, "version", wf_version_text(host->libc_version));
    wf_json python = wf_json_add_object(document, "python");
    wf_json_add_known(python, "version", wf_version_text(host->python.version));
    wf_json_add_known(python, "abi", host->python.abi);
    if (with_paths)
        write_environment(python, host);
    if (host->torch.installed == WF_YES)
        write_torch(wf_json_add_object(document, "torch"), &host->torch, with_paths);
    else if (host->torch.installed == WF_NO)
        wf_json_add_text(document, "torch", NULL);
    wf_profile_write_gpus(document, host);
}

void wf_profile_write_portable(wf_json object, const wf_host *host)
{
    write_capabilities(object, host, false);
}

void wf_profile_write(wf_json document, const wf_host *host)
{
    wf_json_add_text(document, "wheelfit", WHEELFIT_VERSION);
    wf_json_add_known(document, "distribution", host->distribution);
    wf_json_add_known(document, "kernel", host->kernel);
    wf_json_add_known(document, "model", host->model);
    wf_json_add_bool(document, "wsl", host->is_wsl);
    wf_json_add_bool(document, "jetson", host->is_jetson);
    write_capabilities(document, host, true);
    wf_json_add_known(document, "gpu_source", host->gpu_source);
    wf_json toolkits = wf_json_add_array(document, "toolkits");
    WF_EACH (toolkit, host->toolkits) {
        wf_json object = wf_json_add_object(toolkits, NULL);
        wf_json_add_text(object, "kind", wf_stack_compiler(toolkit->stack.kind));
        wf_json_add_text(object, "version", toolkit->stack.version->text);
        wf_json_add_text(object, "path", toolkit->path);
    }
    wf_json_add_count(document, "cpus", host->cpus);
    wf_json_add_count(document, "memory", host->memory);
}
