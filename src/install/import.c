#include "install/import.h"

#include "base/file.h"
#include "base/module.h"

/* A first import from a cold network disk, and a driver compiling PTX, both take minutes. */
enum { SMOKE_SECONDS = 600, INCONCLUSIVE_STATUS = 75 };

const char *wf_smoke_outcome_name(wf_smoke_outcome outcome)
{
    static const char *const names[] = {NULL, "passed", "inconclusive", "failed"};
    return names[outcome];
}

/* Returns the exception that ends a traceback, without the general advice that CUDA appends. */
static const char *exception_in(wf_scope *s, const char *errors)
{
    wf_strings lines = wf_split(s, wf_after(errors, "Traceback ("), "\n");
    for (size_t i = 1; i < lines.count; i++)
        if (*lines.items[i] != ' ')
            return wf_format(s, "%.400s", lines.items[i]);
    return wf_format(s, "%.400s", wf_last_lines(s, errors, 1));
}

/* `staged` takes the place of the environment's site, unless it is NULL. */
static int run_on_staged(wf_scope *s, wf_process **child, const wf_python *python,
                         const char *staged, const char *module, const char *const *arguments)
{
    wf_strings argv = wf_module_command(s, python->executable, "-B", module), path = {0};
    WF_ADD(s, &argv, wf_either(staged, ""), python->scheme.purelib, python->scheme.platlib);
    wf_strings_extend(s, &argv, arguments);
    /* The package's dependencies are in the target folder, which is not on Python's path. */
    if (python->destination == WF_TARGET_FOLDER)
        WF_PUSH(s, &path, python->scheme.platlib);
    WF_ADD(s, &path, wf_getenv("PYTHONPATH"));
    wf_command command = {
        .argv = argv.items, .output = WF_OUTPUT_SEPARATE, .timeout = SMOKE_SECONDS};
    WF_PUSHF(s, &command.environment, "PYTHONPATH=%s", wf_join(s, &path, WF_SEARCH_SEPARATOR));
    WF_TRY(wf_process_run(s, child, &command));
    if ((*child)->errors.size)
        wf_detail(s, "%s", wf_buffer_text(&(*child)->errors));
    return WHEELFIT_OK;
}

int wf_smoke_run(wf_scope *s, wf_smoke *smoke, const wf_python *python, const char *site,
                 const wf_libraries *libraries, const char *test, const wf_targets *gpus)
{
    wf_strings arguments =
        WF_STRINGS(s, wf_either(test, ""), WF_JOIN(s, gpu, *gpus, gpu->name, " "));
    WF_EACH (library, *libraries)
        if (library->links_torch && library->loads == WF_YES)
            WF_PUSH(s, &arguments, wf_path_join(s, site, library->name));
    wf_process *child;
    WF_TRY(run_on_staged(s, &child, python, site, "smoke_test", arguments.items));

    const char *errors = wf_buffer_text(&child->errors);
    if (child->status == 0)
        *smoke = (wf_smoke){test ? WF_SMOKE_PASSED : WF_SMOKE_NOT_RUN, NULL};
    else if (child->timed_out)
        *smoke =
            (wf_smoke){WF_SMOKE_FAILED, wf_format(s, "it did not finish in %d s", SMOKE_SECONDS)};
    else if (child->status == INCONCLUSIVE_STATUS)
        *smoke = (wf_smoke){WF_SMOKE_INCONCLUSIVE, wf_last_lines(s, errors, 1)};
    else if (child->status > 128)
        *smoke = (wf_smoke){WF_SMOKE_FAILED, wf_format(s, "Python died: %s",
                                                       wf_os_signal_name(child->status - 128))};
    else
        *smoke = (wf_smoke){WF_SMOKE_FAILED, exception_in(s, errors)};
    return WHEELFIT_OK;
}

static const char *request_text(wf_scope *s, const wf_import_request *request)
{
    wf_json document = wf_json_new(s);
    wf_strings extensions = {0};
    WF_EACH (library, *request->libraries) {
        const char *module = wf_copy_until(s, library->name, ".");
        if (!library->is_optional && library->loads == WF_YES &&
            wf_library_defines(library, wf_format(s, "PyInit_%s", wf_path_name(module))))
            wf_strings_add_once(s, &extensions, wf_replace(s, module, "/", "."));
    }
    wf_json_add_text(document, "name", request->name);
    wf_json_add_path(document, "site", request->site);
    wf_json_add_paths(document, "entries", &request->entries);
    wf_json_add_texts(document, "wanted", &request->wanted);
    wf_json_add_texts(document, "extensions", &extensions);
    return wf_json_print_line(document);
}

/* The child prints each module's name before importing it, so the last one is to blame. */
static wf_import explain_no_answer(wf_scope *s, const wf_process *child)
{
    const char *module = NULL, *next = wf_buffer_text(&child->output);
    while ((next = wf_after(next, "\nwheelfit imports ")))
        module = wf_copy_until(s, next, "\n");
    const char *how = wf_format(s, "Python exited with status %d", child->status);
    if (child->timed_out)
        how = "it did not finish in time";
    else if (child->status > 128)
        how = wf_format(s, "Python died: %s", wf_os_signal_name(child->status - 128));
    bool is_own = module && !child->timed_out && child->status != 128 + WF_SIGKILL;
    return (wf_import){.outcome = is_own ? WF_SMOKE_FAILED : WF_SMOKE_INCONCLUSIVE,
                       .is_unusable = module,
                       .message = wf_format(s, "`import %s`: %s", wf_either(module, "torch"), how)};
}

int wf_import_run(wf_scope *s, wf_import *import, const wf_python *python,
                  const wf_import_request *request)
{
    wf_process *child;
    WF_TRY(run_on_staged(s, &child, python, request->staged, "import_test",
                         (const char *[]){request_text(s, request), NULL}));
    const cJSON *answer = wf_module_answer(s, child);
    if (!answer) {
        *import = explain_no_answer(s, child);
        return WHEELFIT_OK;
    }
    const char *message = wf_json_text(answer, "message");
    wf_smoke_outcome failure =
        wf_json_flag(answer, "is_own") ? WF_SMOKE_FAILED : WF_SMOKE_INCONCLUSIVE;
    *import = (wf_import){
        .outcome = message ? failure : WF_SMOKE_PASSED,
        .message = message,
        .is_unusable = wf_json_get(answer, "is_own"),
        .missing = wf_json_text(answer, "missing"),
    };
    return wf_json_read_texts(s, &import->used, answer, "used");
}

bool wf_import_finds_all(wf_scope *s, const wf_python *python, const char *staged,
                         const wf_strings *used)
{
    WF_SCOPE(scratch, s);
    wf_strings sites = WF_STRINGS(scratch, staged, python->scheme.purelib, python->scheme.platlib);
    wf_strings_extend(scratch, &sites, python->path.items);
    return WF_ALL(entry, *used,
                  WF_ANY(site, sites, wf_exists(wf_path_join(scratch, *site, *entry))));
}

const char *wf_project_of_module(wf_scope *s, const char *module)
{
    const char *project =
        wf_json_text(wf_embedded_json(s, "index/modules.json", "projects"), module);
    return wf_either(project, wf_name_normalize(s, module));
}
