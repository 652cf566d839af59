#include "toolchain/overlay.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/module.h"
#include "fit/needs.h"
#include "host/probe.h"
#include "repair/stand_ins.h"
#include "store/store.h"

static const char *shim_config_text(wf_scope *s, const wf_shim_config *config)
{
    wf_json document = wf_json_new_document(s);
    wf_strings gpus = wf_gpus_spelled(s, &config->gpus);
    if (config->helper) {
        wf_json_add_path(document, "helper", config->helper);
        wf_json_add_text(document, "digest", config->digest);
        wf_json_add_bool(document, "has_gcc", config->has_gcc);
        if (config->toolkit_compiler)
            wf_json_add_path(document, "toolkit_compiler", config->toolkit_compiler);
    }
    wf_json_add_text(document, "toolchain", config->toolchain);
    wf_json_add_path(document, "host_compiler", config->host_compiler);
    wf_json_add_known(document, "toolkit", wf_version_text(config->toolkit));
    wf_json_add_texts(document, "gpus", &gpus);
    wf_json_add_paths(document, "defines", &config->defines);
    if (config->includes.count)
        wf_json_add_paths(document, "includes", &config->includes);
    wf_json_add_path(document, "objects", config->objects);
    if (config->repairs)
        wf_json_add_path(document, "repairs", config->repairs);
    return wf_json_print(document);
}

int wf_shim_config_load(wf_scope *s, wf_shim_config *config, const char *path)
{
    const cJSON *document;
    *config = (wf_shim_config){.path = path};
    WF_TRY(wf_json_load(s, &document, path));
    WF_TRY(wf_json_need_text(s, &config->helper, document, "helper"));
    WF_TRY(wf_json_need_text(s, &config->toolchain, document, "toolchain"));
    config->has_gcc = wf_json_flag(document, "has_gcc");
    WF_TRY(wf_json_need_text(s, &config->digest, document, "digest"));
    WF_TRY(wf_json_need_text(s, &config->host_compiler, document, "host_compiler"));
    WF_TRY(wf_json_need_text(s, &config->objects, document, "objects"));
    config->toolkit_compiler = wf_json_text(document, "toolkit_compiler");
    config->repairs = wf_json_text(document, "repairs");
    WF_TRY(wf_read_version(s, &config->toolkit, document, "toolkit"));
    WF_TRY(wf_read_gpus(s, &config->gpus, document, "gpus"));
    WF_TRY(wf_json_read_texts(s, &config->includes, document, "includes"));
    return wf_json_read_texts(s, &config->defines, document, "defines");
}

const char *wf_shim_prefix(wf_scope *s, const char *helper, const char *config_path,
                           const char *kind)
{
    return wf_format(s, "%s " WF_SHIM_COMMAND " %s %s", wf_shell_quote(s, helper),
                     wf_shell_quote(s, config_path), kind);
}

int wf_overlay_bypass(wf_scope *s, wf_strings *arguments, const char *config_path)
{
    const char *root = wf_format(s, "%s/toolkit/", wf_path_parent(s, config_path));
    wf_shim_config config;
    if (!WF_ANY(argument, *arguments, strstr(*argument, root)))
        return WHEELFIT_OK;
    WF_TRY(wf_shim_config_load(s, &config, config_path));
    if (!config.toolkit_compiler)
        return WHEELFIT_OK;
    const char *real =
        wf_format(s, "%s/", wf_path_parent(s, wf_path_parent(s, config.toolkit_compiler)));
    /* A path that ends in a colon stays, since CMake will search for that text to replace it. */
    WF_EACH (argument, *arguments)
        if (!wf_ends_with(*argument, ":"))
            *argument = wf_replace(s, *argument, root, real);
    return WHEELFIT_OK;
}

typedef struct {
    const wf_overlay_settings *settings;
    const char *folder, *config;
} overlay;

static int write_shim(wf_scope *s, const overlay *self, const char *name, const char *kind,
                      const char *program)
{
    const char *script = wf_format(s, "#!/bin/sh\nexec %s %s \"$@\"\n",
                                   wf_shim_prefix(s, self->settings->helper, self->config, kind),
                                   wf_shell_quote(s, program));
    const char *path = wf_path_join(s, self->folder, name);
    /* CMake rebuilds everything when a compiler's time changes. */
    if (wf_equal(wf_file_peek(s, path), script))
        return WHEELFIT_OK;
    return wf_file_write(s, path, wf_bytes_of(script), 0777);
}

static int link_entries(wf_scope *s, const char *folder, const char *original, const char *except)
{
    WF_TRY(wf_folder_make(s, folder));
    WF_EACH (name, wf_folder_list(s, original))
        if (!wf_equal(*name, except))
            WF_TRY(wf_file_link(s, folder, *name, wf_path_join(s, original, *name)));
    return WHEELFIT_OK;
}

static int overlay_toolkit(wf_scope *s, wf_strings *environment, const overlay *self)
{
    const wf_toolchain *toolchain = self->settings->toolchain;
    const wf_toolkit *toolkit = toolchain->toolkit;
    const char *name = wf_stack_compiler(toolkit->stack.kind),
               *real = wf_toolkit_compiler(s, toolkit);
    const char *root = wf_path_join(s, self->folder, "toolkit");
    const char *shim = wf_format(s, "%s/bin/%s", root, name);
    WF_TRY(link_entries(s, root, toolkit->path, "bin"));
    WF_TRY(
        link_entries(s, wf_path_join(s, root, "bin"), wf_path_join(s, toolkit->path, "bin"), name));
    WF_TRY(write_shim(s, self, shim, name, real));
    WF_TRY(write_shim(s, self, wf_format(s, "bin/%s", name), name, real));

    bool is_rocm = toolkit->stack.kind == WF_STACK_ROCM;
    if (self->settings->gpus.count)
        WF_PUSHF(s, environment, "%s=%s", is_rocm ? "PYTORCH_ROCM_ARCH" : "TORCH_CUDA_ARCH_LIST",
                 wf_gpus_for_torch(s, &self->settings->gpus));
    /* Where there is no driver, -lcuda finds the stub. */
    const char *stubs = wf_path_join(s, toolkit->path, "lib64/stubs"),
               *own = self->settings->library_path;
    own = own && *own ? own : wf_getenv("LIBRARY_PATH");
    if (wf_is_folder(stubs))
        WF_PUSHF(s, environment, "LIBRARY_PATH=%s%s%s", own ? own : "", own ? ":" : "", stubs);
    if (is_rocm)
        WF_PUSHF(s, environment, "ROCM_HOME=%s", root);
    else
        WF_ADD(s, environment, wf_format(s, "CUDA_HOME=%s", root),
               wf_format(s, "CUDA_PATH=%s", root), wf_format(s, "CUDACXX=%s", shim),
               wf_format(s, "CUDAHOSTCXX=%s", toolchain->host.cxx));
    return WHEELFIT_OK;
}

static int overlay_host_compiler(wf_scope *s, wf_strings *environment, const overlay *self)
{
    const wf_host_compiler *host = &self->settings->toolchain->host;
    /* torch tells gcc from clang by the program's name. */
    const char *cxx = host->is_clang ? "bin/clang++" : "bin/g++";
    const char *cc = host->is_clang ? "bin/clang" : "bin/gcc";
    WF_TRY(write_shim(s, self, cxx, "host", host->cxx));
    WF_TRY(write_shim(s, self, cc, "host", host->cc));
    WF_TRY(write_shim(s, self, "bin/c++", "host", host->cxx));
    WF_TRY(write_shim(s, self, "bin/cc", "host", host->cc));
    WF_TRY(write_shim(s, self, WF_PRUNING_COMPILER, WF_PRUNING_KIND, host->cxx));
    WF_ADD(s, environment, wf_format(s, "CXX=%s/%s", self->folder, cxx),
           wf_format(s, "CC=%s/%s", self->folder, cc));
    return WHEELFIT_OK;
}

static int overlay_python(wf_scope *s, wf_strings *environment, const overlay *self)
{
    const wf_overlay_settings *settings = self->settings;
    wf_strings path = {0}, gpus = wf_targets_names(s, &settings->gpus);
    if (settings->toolchain->toolkit && gpus.count && !settings->are_visible) {
        WF_PUSH(s, &path, wf_path_join(s, self->folder, "python"));
        WF_TRY(wf_module_write_hook(s, *path.items, "_wheelfit_gpu", "target_gpu"));
        WF_PUSHF(s, environment, "_WHEELFIT_GPUS=%s", wf_join(s, &gpus, " "));
    }
    wf_strings_extend(s, &path, settings->python_folders.items);
    WF_EACH (folder, wf_split(s, getenv("PYTHONPATH"), ":"))
        WF_PUSH(s, &path, wf_path_absolute(s, *folder));
    if (path.count)
        WF_PUSHF(s, environment, "PYTHONPATH=%s", wf_join(s, &path, ":"));
    return WHEELFIT_OK;
}

/* Each ninja has a folder of its own, so that builds with different ones can share the overlay. */
static int overlay_path(wf_scope *s, wf_strings *environment, const overlay *self)
{
    wf_strings path = self->settings->tool_folders;
    wf_strings_extend(s, &path, wf_split(s, getenv("PATH"), ":").items);
    const char *ninja = NULL, *folders = wf_path_join(s, self->folder, "bin");
    WF_EACH (folder, path)
        if ((ninja = wf_path_find_program(s, wf_path_join(s, *folder, "ninja"))))
            break;
    if (ninja) {
        const char *folder = wf_key_of(s, ninja);
        WF_TRY(write_shim(s, self, wf_format(s, "%s/ninja", folder), "ninja", ninja));
        folders = wf_format(s, "%s:%s/%s", folders, self->folder, folder);
    }
    WF_PUSHF(s, environment, "PATH=%s:%s", folders, wf_join(s, &path, ":"));
    return WHEELFIT_OK;
}

int wf_overlay_make(wf_scope *s, wf_strings *environment, const wf_store *store,
                    const wf_overlay_settings *settings)
{
    const wf_toolchain *toolchain = settings->toolchain;
    wf_store plain = wf_store_by_plain_path(s, store);
    wf_shim_config config = {
        .toolchain = toolchain->identity,
        .digest = toolchain->digest,
        .has_gcc = !toolchain->host.is_clang,
        .host_compiler = toolchain->host.cxx,
        .toolkit = toolchain->toolkit ? toolchain->toolkit->stack.version : NULL,
        .toolkit_compiler = toolchain->toolkit ? wf_toolkit_compiler(s, toolchain->toolkit) : NULL,
        .gpus = settings->gpus,
        .defines = settings->defines,
        .includes = toolchain->includes,
        .objects = wf_path_join(s, store->root, "objects"),
    };
    if (settings->repairs) {
        config.repairs = wf_store_path(s, &plain, "repairs", wf_rules_digest(s));
        WF_TRY(wf_stand_ins_write(s, config.repairs));
        wf_store_touch(config.repairs);
    }
    /* The key leaves out the helper and ninja, which may move without changing what is compiled. */
    const char *key = wf_key_of(s, shim_config_text(s, &config));
    overlay self = {settings, wf_store_path(s, &plain, "toolchains", key), NULL};
    self.config = wf_path_join(s, self.folder, "shim.json");
    config.helper = settings->helper;
    WF_TRY(wf_file_write_text(s, self.config, shim_config_text(s, &config)));
    WF_TRY(overlay_host_compiler(s, environment, &self));
    if (toolchain->toolkit)
        WF_TRY(overlay_toolkit(s, environment, &self));
    WF_TRY(overlay_python(s, environment, &self));
    WF_TRY(write_shim(s, &self, "bin/wheelfit-announce", "announce", "/bin/true"));

    WF_TRY(overlay_path(s, environment, &self));
    /* The preflight has tested the pair; torch's own table of gcc versions is coarser. */
    WF_ADD(s, environment, "TORCH_DONT_CHECK_COMPILER_ABI=1", "TORCH_NO_COMPILER_WRAPPER=1",
           "PYTORCH_NVCC", "NVCC_THREADS=1", WF_NESTED_VARIABLE,
           settings->is_copy ? WF_COPY_VARIABLE "=1" : WF_COPY_VARIABLE,
           settings->splits_whole ? WF_SPLIT_WHOLE_VARIABLE "=1" : WF_SPLIT_WHOLE_VARIABLE,
           settings->no_shortcuts ? WF_NO_SHORTCUTS_VARIABLE "=1" : WF_NO_SHORTCUTS_VARIABLE,
           wf_shared_cache_variable(s, settings->shared));
    return WHEELFIT_OK;
}
