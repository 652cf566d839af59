#include "install/smoke.h"

#include "base/embedded.h"
#include "base/path.h"

/* A first import from a cold network disk, and a driver compiling PTX, both take minutes. */
enum { SMOKE_SECONDS = 600, INCONCLUSIVE_STATUS = 75 };

const char *wf_smoke_outcome_name(wf_smoke_outcome outcome)
{
    static const char *const names[] = {NULL, "passed", "inconclusive", "failed"};
    return names[outcome];
}

/* The exception that ends a traceback; CUDA's are followed by lines of general advice. */
static const char *exception_in(wf_scope *s, const char *errors)
{
    wf_strings lines = wf_split(s, wf_after(errors, "Traceback ("), "\n");
    for (size_t i = 1; i < lines.count; i++)
        if (*lines.items[i] != ' ')
            return wf_format(s, "%.400s", lines.items[i]);
    return wf_format(s, "%.400s", wf_last_lines(s, errors, 1));
}

int wf_run_on_staged(wf_scope *s, wf_process **child, const wf_python *python, const char *site,
                     const char *script, const char *const *arguments)
{
    wf_strings argv = {0}, path = {0};
    WF_ADD(s, &argv, python->executable, "-B", "-c", wf_embedded_text(script));
    wf_strings_extend(s, &argv, arguments);
    if (site)
        WF_PUSH(s, &path, site);
    /* Its dependencies have gone there. */
    if (python->destination == WF_TARGET_FOLDER)
        WF_PUSH(s, &path, python->scheme.platlib);
    if (wf_getenv("PYTHONPATH"))
        WF_PUSH(s, &path, wf_getenv("PYTHONPATH"));
    wf_command command = {
        .argv = argv.items, .output = WF_OUTPUT_SEPARATE, .timeout = SMOKE_SECONDS};
    WF_PUSH(s, &command.environment, wf_format(s, "PYTHONPATH=%s", wf_join(s, &path, ":")));
    WF_TRY(wf_process_run(s, child, &command));
    if ((*child)->errors.size)
        wf_detail(s, "%s", wf_buffer_text(&(*child)->errors));
    return WHEELFIT_OK;
}

int wf_smoke_run(wf_scope *s, wf_smoke *smoke, const wf_python *python, const char *site,
                 const wf_libraries *libraries, const char *test, const wf_targets *gpus)
{
    wf_strings arguments = {0}, names = wf_targets_names(s, gpus);
    WF_ADD(s, &arguments, test ? test : "", wf_join(s, &names, " "));
    WF_EACH (library, *libraries)
        if (library->links_torch && library->loads == WF_YES)
            WF_PUSH(s, &arguments, wf_path_join(s, site, library->name));
    wf_process *child;
    WF_TRY(wf_run_on_staged(s, &child, python, site, "src/install/smoke_test.py", arguments.items));

    const char *errors = wf_buffer_text(&child->errors);
    if (child->status == 0)
        *smoke = (wf_smoke){test ? WF_SMOKE_PASSED : WF_SMOKE_NOT_RUN, NULL};
    else if (child->timed_out)
        *smoke = (wf_smoke){WF_SMOKE_FAILED, wf_format(s, "it did not end in %d s", SMOKE_SECONDS)};
    else if (child->status == INCONCLUSIVE_STATUS)
        *smoke = (wf_smoke){WF_SMOKE_INCONCLUSIVE, wf_last_lines(s, errors, 1)};
    else if (child->status > 128)
        *smoke = (wf_smoke){WF_SMOKE_FAILED,
                            wf_format(s, "Python died: %s", strsignal(child->status - 128))};
    else
        *smoke = (wf_smoke){WF_SMOKE_FAILED, exception_in(s, errors)};
    return WHEELFIT_OK;
}
