#include "install/import.h"

#include <signal.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/path.h"
#include "host/python.h"
#include "pep/name.h"

static const char *request_text(wf_scope *s, const wf_import_request *request)
{
    wf_json document = wf_json_new(s);
    wf_strings extensions = {0};
    WF_EACH (library, *request->libraries) {
        const char *module = wf_copy_until(s, library->name, ".");
        if (!strchr(library->name, '/') && !library->is_optional && library->loads == WF_YES &&
            wf_elf_defines(&library->elf, wf_format(s, "PyInit_%s", module), NULL))
            wf_strings_add_once(s, &extensions, module);
    }
    wf_json_add_text(document, "name", request->name);
    wf_json_add_path(document, "site", request->site);
    wf_json_add_paths(document, "entries", &request->entries);
    wf_json_add_texts(document, "wanted", &request->wanted);
    wf_json_add_texts(document, "extensions", &extensions);
    return wf_json_print_line(document);
}

/* For a child that gave no answer. It names each module before it imports it. */
static wf_import read_death(wf_scope *s, const wf_process *child)
{
    const char *module = NULL, *next = wf_buffer_text(&child->output);
    while ((next = wf_after(next, "\nwheelfit imports ")))
        module = wf_copy_until(s, next, "\n");
    const char *how = child->timed_out ? "it did not end in time"
                      : child->status > 128
                          ? wf_format(s, "Python died: %s", strsignal(child->status - 128))
                          : wf_format(s, "Python exited with status %d", child->status);
    bool is_own = module && !child->timed_out && child->status != 128 + SIGKILL;
    return (wf_import){.outcome = is_own ? WF_SMOKE_FAILED : WF_SMOKE_INCONCLUSIVE,
                       .is_unusable = module,
                       .message = wf_format(s, "`import %s`: %s", module ? module : "torch", how)};
}

int wf_import_run(wf_scope *s, wf_import *import, const wf_python *python,
                  const wf_import_request *request)
{
    wf_process *child;
    WF_TRY(wf_run_on_staged(s, &child, python, request->entries.count ? NULL : request->site,
                            "src/install/import_test.py",
                            (const char *[]){request_text(s, request), NULL}));
    const cJSON *answer = wf_python_answer(s, child);
    if (!answer) {
        *import = read_death(s, child);
        return WHEELFIT_OK;
    }
    const char *message = wf_json_text(answer, "message");
    *import = (wf_import){
        .outcome = !message                                      ? WF_SMOKE_PASSED
                   : cJSON_IsTrue(wf_json_get(answer, "is_own")) ? WF_SMOKE_FAILED
                                                                 : WF_SMOKE_INCONCLUSIVE,
        .message = message,
        .is_unusable = wf_json_get(answer, "is_own"),
        .missing = wf_json_text(answer, "missing"),
    };
    return wf_json_read_texts(s, &import->used, answer, "used");
}

bool wf_import_finds_all(wf_scope *s, const wf_python *python, const wf_strings *used)
{
    WF_SCOPE(scratch, s);
    wf_strings sites = {0};
    WF_ADD(scratch, &sites, python->scheme.purelib, python->scheme.platlib);
    wf_strings_extend(scratch, &sites, python->path.items);
    WF_EACH (entry, *used) {
        bool is_found = false;
        WF_EACH (site, sites)
            is_found = is_found || wf_exists(wf_path_join(scratch, *site, *entry));
        if (!is_found)
            return false;
    }
    return true;
}

const char *wf_project_of_module(wf_scope *s, const char *module)
{
    const cJSON *facts = NULL;
    wf_json_parse(s, &facts, wf_bytes_of(wf_embedded_text("index/modules.json")));
    const char *project = wf_json_text(wf_json_get(facts, "projects"), module);
    return project ? project : wf_name_normalize(s, module);
}
