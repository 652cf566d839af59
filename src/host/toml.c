#include "host/toml.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/units.h"

/* As toml_to_json.py exits. */
enum { MALFORMED = 2 };

int wf_toml_parse(wf_scope *s, const cJSON **document, const char *text, const char *python)
{
    WF_SCOPE(scratch, s);
    wf_strings pythons = {0};
    const char *path;
    WF_TRY(wf_write_private(scratch, &path, "text.toml", text));
    /* Before 3.11, only a Python with pip has a parser. */
    WF_ADD(scratch, &pythons, python, wf_path_find_program(scratch, "python3"));
    WF_EACH (each, pythons) {
        const char *argv[] = {*each,  "-Xint_max_str_digits=0",
                              "-IBc", wf_embedded_text("src/host/toml_to_json.py"),
                              path,   NULL};
        wf_process *child;
        WF_TRY(wf_process_run(scratch, &child, &(wf_command){argv, .output = WF_OUTPUT_SEPARATE}));
        const char *answer = wf_after(wf_buffer_text(&child->output), "\nwheelfit:");
        if (answer && child->status == MALFORMED)
            return wf_fail(s, WHEELFIT_USAGE, "it is not valid TOML: %s", wf_trim(scratch, answer));
        if (answer)
            return wf_json_parse(s, document, wf_bytes_of(answer));
    }
    wf_set_error(s, "there is nothing to read TOML with");
    return wf_hint(s, WHEELFIT_FAILED, "install tomli or pip, or use Python 3.11 or later");
}

const char *wf_toml_decode(wf_scope *s, wf_bytes content)
{
    const char *marked = wf_marked_charset(content);
    return wf_decode(s, content, marked ? marked : "UTF-8");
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
