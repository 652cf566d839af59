#include "host/toml.h"

#include "base/file.h"
#include "base/module.h"
#include "base/units.h"

int wf_toml_parse(wf_scope *s, const cJSON **document, const char *text, const char *python)
{
    WF_SCOPE(scratch, s);
    const char *path;
    wf_process *child;
    WF_TRY(wf_write_private(scratch, &path, "text.toml", text));
    wf_strings argv = wf_module_command(scratch, wf_either(python, WF_PYTHON_NAME), "-ISB", "toml");
    WF_PUSH(scratch, &argv, path);
    WF_TRY(
        wf_process_run(scratch, &child, &(wf_command){argv.items, .output = WF_OUTPUT_SEPARATE}));
    const cJSON *answer = wf_module_answer(s, child);
    if (!answer)
        return wf_fail(s, WHEELFIT_FAILED, "reading TOML needs a working Python 3.8 or later");
    *document = wf_json_get(answer, "document");
    if (!*document)
        return wf_fail(s, WHEELFIT_USAGE, "it is not valid TOML: %s",
                       wf_json_text(answer, "error"));
    return WHEELFIT_OK;
}

const char *wf_toml_decode(wf_scope *s, wf_bytes content)
{
    return wf_decode(s, content, wf_either(wf_marked_charset(content), "UTF-8"));
}

int wf_toml_load(wf_scope *s, const cJSON **document, const char *path, const char *python)
{
    wf_bytes content;
    if (wf_file_read(s, &content, path, 16 * WF_MIB) != WHEELFIT_OK)
        return WHEELFIT_USAGE;
    const char *text = wf_toml_decode(s, content);
    if (!text)
        return wf_fail(s, WHEELFIT_USAGE, "%s is not UTF-8 text", path);
    return wf_about(s, path, wf_toml_parse(s, document, text, python));
}
