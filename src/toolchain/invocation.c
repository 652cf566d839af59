#include "toolchain/invocation.h"

#include "base/file.h"

enum { DEEPEST_OPTION_FILE = 8 };

static const char query_flags[] =
    "-E --preprocess -M -MM --generate-dependencies --version -V -dryrun --dryrun -### -dump* "
    "-print-* --list-gpu-* -code-ls -arch-ls -clean --clean-targets --help *CMake*CompilerId* "
    "*cmTC_*";

/* These read or write files that no dependency list names, or depend on the CPU or the GPU. */
static const char opaque_flags[] =
    "*-gsplit-dwarf* *-coverage* *-fprofile* *-fauto-profile* *-save-temps* -keep* --keep* "
    "*-Wp,-M* *-pch* *-fpch* *-fplugin* *-fmodule* *-specs* *-fsanitize-*list* *-m*=native* "
    "*-ftime-trace* *-fstack-usage* *-fdump-* -MJ* -S -ptx --ptx -cubin --cubin -fatbin --fatbin "
    "-optix-ir --optix-ir -ltoir --ltoir -cuda --cuda *-fdevice-syntax-only "
    "*-fdevice-time-trace* @*";

static const char *const source_patterns[] = {"*.cu",  "*.hip", "*.c", "*.cc", "*.cpp",
                                              "*.cxx", "*.c++", "*.C", NULL};

const char *wf_take_flag(const char *const **cursor, const char *flags)
{
    const char *argument = **cursor;
    for (size_t length; (length = strcspn(flags, " ")); flags += length + (flags[length] == ' ')) {
        if (strncmp(argument, flags, length) != 0)
            continue;
        const char *rest = argument + length;
        if (!*rest && (*cursor)[1])
            return (*cursor += 2)[-1];
        if (*rest == '=' || (*rest && flags[1] >= 'A' && flags[1] < 'X')) {
            ++*cursor;
            return rest + (*rest == '=');
        }
    }
    return NULL;
}

const char *wf_take_passed_value(const char *const **cursor)
{
    return wf_take_flag(cursor, "-Xcompiler --compiler-options -Xptxas --ptxas-options -Xlinker "
                                "--linker-options -Xnvlink --nvlink-options -Xarchive "
                                "--archive-options -run-args --run-args -Xcudafe -Xcicc -Xfatbin "
                                "-Xclang -Xpreprocessor -mllvm -include");
}

wf_strings wf_split_words(wf_scope *s, const char *text)
{
    wf_strings words = {0};
    while (text && *(text += strspn(text, WF_SPACES))) {
        wf_buffer word = {0};
        for (char quote = 0; *text && (quote || !wf_is_one_of(*text, WF_SPACES)); text++) {
            if (quote ? *text == quote : wf_is_one_of(*text, "'\"")) {
                quote = (char)(quote ? 0 : *text);
                continue;
            }
            text += *text == '\\' && text[1] && quote != '\'';
            wf_append_bytes(s, &word, text, 1);
        }
        WF_PUSH(s, &words, wf_buffer_text(&word));
    }
    return words;
}

static void expand(wf_scope *s, wf_strings *expanded, wf_dialect dialect,
                   const char *const *arguments, int depth)
{
    for (const char *const *at = arguments; at && *at;) {
        const char *const *start = at;
        const char *files = dialect == WF_NVCC ? wf_take_flag(&at, "--options-file -optf") : NULL;
        wf_strings paths = wf_split(s, files, ",");
        if (!files && **at++ == '@')
            WF_PUSH(s, &paths, *start + 1);
        bool is_readable =
            paths.count && depth < DEEPEST_OPTION_FILE && WF_ALL(path, paths, wf_is_file(*path));
        if (is_readable)
            WF_EACH (path, paths)
                expand(s, expanded, dialect, wf_split_words(s, wf_file_peek(s, *path)).items,
                       depth + 1);
        else
            wf_strings_add_all(s, expanded, start, (size_t)(at - start));
    }
}

static wf_work classify(wf_scope *s, wf_invocation *call)
{
    wf_strings queries = wf_split(s, query_flags, " "), opaque = wf_split(s, opaque_flags, " ");
    size_t sources = 0;
    bool compiles_only = false, is_opaque = false;
    for (const char *const *at = call->arguments.items; at && *at;) {
        const char *header = wf_equal(*at, "-include") ? at[1] : NULL;
        const char *value = wf_take_passed_value(&at);
        const char *argument = value ? value : *at++;
        is_opaque |= wf_strings_match(&opaque, argument) ||
                     (header && wf_exists(wf_format(s, "%s.gch", header)));
        if (value)
            continue;
        if (wf_strings_match(&queries, argument))
            return WF_QUERY;
        compiles_only |=
            wf_matches_any(argument, (const char *[]){"-c", "--compile", "-dc", "--device-c", "-dw",
                                                      "--device-w", NULL});
        if (*argument != '-' && wf_matches_any(argument, source_patterns) && !sources++)
            call->source = argument;
    }
    if (!sources)
        return WF_LINK;
    return compiles_only && sources == 1 && !is_opaque ? WF_OBJECT : WF_OPAQUE;
}

static bool take_output_flag(wf_scope *s, wf_invocation *call, bool *wants_depfile,
                             const char *const **at)
{
    static const char *const depend[] = {"-MD", "-MMD", "--generate-*dependencies-with-compile",
                                         NULL};
    const char *value;
    if ((value = wf_take_flag(at, "-o --output-file"))) {
        call->output = value;
    } else if ((value = wf_take_flag(at, "-MF --dependency-output"))) {
        call->depfile = value;
    } else if ((value = wf_take_flag(at, "-MT -MQ --dependency-target-name"))) {
        WF_PUSH(s, &call->depfile_targets, value);
    } else if (wf_matches_any(**at, depend)) {
        *wants_depfile = true;
        ++*at;
    } else if (wf_equal(**at, "-MP") || wf_equal(**at, "--generate-dependency-targets")) {
        call->phony_headers = true;
        ++*at;
    } else {
        return false;
    }
    return true;
}

static const char *with_suffix(wf_scope *s, const char *path, const char *suffix)
{
    const char *dot = strrchr(wf_path_name(path), '.');
    return wf_format(s, "%.*s%s", (int)(dot ? dot - path : (ptrdiff_t)strlen(path)), path, suffix);
}

/* Takes the output flags out of the arguments. An unusual output makes the call opaque. */
static void separate_outputs(wf_scope *s, wf_invocation *call)
{
    wf_invocation parted = *call;
    bool wants_depfile = false, is_plain = true;
    parted.arguments = (wf_strings){0};
    for (const char *const *at = call->arguments.items; *at;) {
        const char *const *start = at;
        if (!wf_take_passed_value(&at)) {
            if (take_output_flag(s, &parted, &wants_depfile, &at))
                continue;
            is_plain &=
                !wf_matches_any(*at++, (const char *[]){"-o*", "--output-directory*", NULL});
        }
        wf_strings_add_all(s, &parted.arguments, start, (size_t)(at - start));
    }
    if (!parted.output)
        parted.output = with_suffix(s, wf_path_name(call->source), ".o");
    if (!wants_depfile)
        parted.depfile = NULL;
    else if (!parted.depfile)
        parted.depfile = with_suffix(s, parted.output, ".d");
    if (is_plain && !wf_equal(parted.output, "-") && !wf_starts_with(parted.output, "/dev/null"))
        *call = parted;
    else
        call->work = WF_OPAQUE;
}

wf_invocation wf_invocation_parse(wf_scope *s, wf_dialect dialect, const char *const *arguments)
{
    wf_invocation call = {.dialect = dialect};
    if (dialect == WF_NVCC)
        expand(s, &call.arguments, dialect, wf_split_words(s, getenv("NVCC_PREPEND_FLAGS")).items,
               0);
    expand(s, &call.arguments, dialect, arguments, 0);
    if (dialect == WF_NVCC)
        expand(s, &call.arguments, dialect, wf_split_words(s, getenv("NVCC_APPEND_FLAGS")).items,
               0);
    call.work = classify(s, &call);
    call.is_gpu_code = dialect != WF_HOST_COMPILER;
    if (call.work == WF_OBJECT)
        separate_outputs(s, &call);
    return call;
}

const char *const wf_search_variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", NULL};

wf_strings wf_invocation_search_path(wf_scope *s, const wf_invocation *call)
{
    wf_strings folders = {0};
    WF_PUSH(s, &folders, wf_path_parent(s, call->source));
    for (const char *const *at = call->arguments.items; *at;) {
        const char *value =
            wf_take_flag(&at, "-I --include-path -isystem --system-include -iquote");
        wf_strings_extend(s, &folders, wf_split(s, value, ",").items);
        at += !value;
    }
    for (const char *const *variable = wf_search_variables; *variable; variable++)
        wf_strings_extend(s, &folders, wf_split(s, getenv(*variable), ":").items);
    return folders;
}

bool wf_invocation_is_native(const wf_invocation *call)
{
    static const char *const flags[] = {"-march=native", "-mcpu=native", NULL};
    return WF_ANY(argument, call->arguments, wf_contains_any(*argument, flags));
}
