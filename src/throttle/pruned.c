#include "throttle/pruned.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
#include "prune/prune.h"
#include "throttle/places.h"

/* The source's text is no part of the name, so that an edit does not cost the failed try again. */
static const char *mark_path(wf_scope *s, const wf_shim_config *config, const char *compiler,
                             const wf_invocation *call)
{
    wf_strings fields = wf_places_of(s, compiler, call).command;
    WF_ADD(s, &fields, config->digest, WHEELFIT_VERSION);
    return wf_format(s, "%s/%s.whole", config->objects, wf_key(s, &fields));
}

bool wf_may_prune(wf_scope *s, const wf_shim_config *config, const char *compiler,
                  const wf_invocation *call)
{
    /* These put off making code until the link, which is too late for a missed function to show. */
    static const char *const deferring[] = {"*-flto*",           "*-dlto", "*-lto",
                                            "*--dlink-time-opt", "*lto_*", NULL};
    /* These change how the text is read, or keep what nothing uses. */
    static const char *const unsuited[] = {"-x*",
                                           "-Xpreprocessor",
                                           "*-Wp,*",
                                           "-P",
                                           "-C",
                                           "-CC",
                                           "-d[DMNIU]",
                                           "*-g3*",
                                           "*-ggdb3*",
                                           "*-finput-charset*",
                                           "*-fdirectives-only*",
                                           "*-fkeep-*",
                                           NULL};
    /* gcc cannot raise some warnings once the macros are expanded, and these must fail for them. */
    static const char *const strict[] = {
        "*-Werror",      "*-Werror[!=-]*",  "*-Werror=all*",      "*-Werror=extra*",
        "*-Werror=mis*", "*-Werror=multi*", "*-pedantic-errors*", NULL};
    wf_strings folders = wf_invocation_search_path(s, call);
    if (call->work != WF_OBJECT || call->dialect == WF_HIPCC || !config->has_gcc ||
        wf_getenv(WF_NO_SHORTCUTS_VARIABLE) || wf_ends_with(call->source, ".c") ||
        !WF_ANY(folder, folders, strstr(*folder, "/torch/include")))
        return false;
    WF_EACH (flag, call->arguments)
        if (wf_matches_any(*flag, deferring) || wf_matches_any(*flag, strict) ||
            (wf_matches_any(*flag, unsuited) && !(call->dialect == WF_NVCC && (*flag)[1] == 'x')))
            return false;
    return !wf_exists(mark_path(s, config, compiler, call));
}

void wf_remember_unprunable(wf_scope *s, const wf_shim_config *config, const char *compiler,
                            const wf_invocation *call, const char *error)
{
    wf_file_write_text(s, mark_path(s, config, compiler, call),
                       wf_format(s, "%s\n%s\n", call->source, error));
}

void wf_make_pruning(wf_scope *s, wf_command *command, const wf_shim_config *config,
                     wf_dialect dialect)
{
    const char *script = wf_path_join(s, wf_path_parent(s, config->path), WF_PRUNING_COMPILER);
    wf_strings argv = {0};
    if (dialect != WF_NVCC)
        WF_ADD(s, &argv, config->helper, WF_SHIM_COMMAND, config->path, WF_PRUNING_KIND);
    for (const char *const *word = command->argv; *word; word++) {
        bool is_host_compiler = word != command->argv && wf_equal(word[-1], "-ccbin") &&
                                wf_equal(*word, config->host_compiler);
        WF_PUSH(s, &argv, is_host_compiler ? script : *word);
    }
    /* gcc would spend a quarter of so small a compile in collecting garbage, and free little. */
    WF_PUSHF(s, &argv, "%s--param=ggc-min-heapsize=524288",
             dialect == WF_NVCC ? "-Xcompiler=" : "");
    /* Huge pages spare the compilers most of their page faults. */
    if (!wf_getenv("GLIBC_TUNABLES"))
        WF_PUSH(s, &command->environment, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1");
    command->argv = argv.items;
}

/* The compiler runs in our own process group, which the supervisor measures and pauses. */
static int run(wf_scope *s, int *status, wf_strings argv, const char *const *more)
{
    wf_process *process;
    wf_strings_extend(s, &argv, more);
    WF_TRY(wf_process_run(
        s, &process,
        &(wf_command){argv.items, .output = WF_OUTPUT_INHERIT, .is_foreground = true}));
    *status = process->status;
    return WHEELFIT_OK;
}

/* Leaves the file as it is, and returns false, if it cannot be pruned. */
static bool prune_file(wf_scope *s, const char *path)
{
    WF_SCOPE(scratch, s);
    wf_bytes text, pruned;
    return wf_file_read(scratch, &text, path, WF_GIB) == WHEELFIT_OK &&
           wf_prune(scratch, &pruned, text) &&
           wf_file_write(scratch, path, pruned, 0666) == WHEELFIT_OK;
}

static int compile_pruned(wf_scope *s, bool *is_done, int *status, const char *compiler,
                          const wf_invocation *call)
{
    /* The shim has given us a folder of our own, which it removes. */
    const char *text = wf_path_join(s, wf_either(wf_getenv("TMPDIR"), "."), "unit.ii");
    wf_strings preprocess = {0}, compile = {0};
    WF_ADD(s, &preprocess, compiler, "-E", "-MD", "-MF", call->depfile, "-o", text);
    WF_TRY(run(s, status, preprocess, call->arguments.items));
    *is_done = *status != 0 || prune_file(s, text);
    if (*status != 0 || !*is_done)
        return WHEELFIT_OK;
    wf_os_trim_memory();
    WF_PUSH(s, &compile, compiler);
    for (const char *const *at = call->arguments.items; *at;)
        if (!wf_take_flag(&at, "-D -U -I -isystem -iquote -idirafter -include -imacros") &&
            !wf_equal(*at++, call->source))
            WF_PUSH(s, &compile, at[-1]);
    return run(s, status, compile, (const char *[]){text, "-o", call->output, NULL});
}

int wf_run_pruning(wf_scope *s, bool *is_done, int *status, const char *compiler,
                   const char *const *arguments)
{
    wf_invocation call = wf_invocation_parse(s, WF_HOST_COMPILER, arguments);
    const char *output = NULL;
    /* nvcc never asks its host compiler for a depfile, and the shim always does. */
    if (call.depfile)
        return compile_pruned(s, is_done, status, compiler, &call);
    for (const char *const *at = arguments; *at && !(output = wf_take_flag(&at, "-o"));)
        at++;
    *is_done = wf_strings_have(&call.arguments, "-E") && output && wf_ends_with(output, ".ii");
    if (!*is_done)
        return WHEELFIT_OK;
    wf_strings argv = {0};
    WF_PUSH(s, &argv, compiler);
    WF_TRY(run(s, status, argv, arguments));
    if (*status == 0)
        prune_file(s, output);
    return WHEELFIT_OK;
}
