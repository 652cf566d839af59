#include "toolchain/shim_config.h"

#include "fit/fields.h"

const char *wf_shim_config_text(wf_scope *s, const wf_shim_config *config)
{
    wf_json document = wf_json_new_document(s);
    wf_strings gpus = wf_targets_names(s, &config->gpus);
    if (config->helper)
        wf_json_add_path(document, "helper", config->helper);
    wf_json_add_text(document, "toolchain", config->toolchain);
    wf_json_add_path(document, "host_compiler", config->host_compiler);
    wf_json_add_known(document, "toolkit", wf_version_text(config->toolkit));
    wf_json_add_texts(document, "gpus", &gpus);
    wf_json_add_paths(document, "defines", &config->defines);
    wf_json_add_paths(document, "includes", &config->includes);
    wf_json_add_path(document, "objects", config->objects);
    return wf_json_print(document);
}

int wf_shim_config_load(wf_scope *s, wf_shim_config *config, const char *path)
{
    const cJSON *document;
    wf_strings gpus = {0};
    *config = (wf_shim_config){0};
    WF_TRY(wf_json_load(s, &document, path));
    WF_TRY(wf_json_need_text(s, &config->helper, document, "helper"));
    WF_TRY(wf_json_need_text(s, &config->toolchain, document, "toolchain"));
    WF_TRY(wf_json_need_text(s, &config->host_compiler, document, "host_compiler"));
    WF_TRY(wf_json_need_text(s, &config->objects, document, "objects"));
    WF_TRY(wf_read_version(s, &config->toolkit, document, "toolkit"));
    WF_TRY(wf_json_read_texts(s, &gpus, document, "gpus"));
    WF_EACH (gpu, gpus)
        WF_TRY(wf_gpus_parse(s, &config->gpus, *gpu));
    WF_TRY(wf_json_read_texts(s, &config->includes, document, "includes"));
    return wf_json_read_texts(s, &config->defines, document, "defines");
}

const char *wf_shim_prefix(wf_scope *s, const char *helper, const char *config_path,
                           const char *kind)
{
    return wf_format(s, "%s " WF_SHIM_COMMAND " %s %s", wf_shell_quote(s, helper),
                     wf_shell_quote(s, config_path), kind);
}
