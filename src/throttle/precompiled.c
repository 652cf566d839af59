#include "throttle/precompiled.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/units.h"
#include "toolchain/preprocessed.h"

/* A header is about 45 times its text, and must leave the build most of the disk. */
enum { FREE_DISK_PER_BYTE = 400 };

wf_strings wf_precompiled_launcher(wf_scope *s, const char *helper, const wf_invocation *call,
                                   bool may_make)
{
    /* Debug information would lose its macros and columns; the rest change how the text is read. */
    static const char *const unsuited[] = {
        "-g*", "-x*", "-X*", "-Wp,*", "-P", "-C", "-d*", "-finput-charset*", NULL};
    const char *folder = wf_getenv(WF_HEADERS_VARIABLE);
    wf_strings words = {0};
    if (folder && (may_make || wf_exists(folder)) && !wf_ends_with(call->source, ".c") &&
        !WF_ANY(flag, call->arguments, wf_matches_any(*flag, unsuited) && !wf_equal(*flag, "-g0")))
        WF_ADD(s, &words, helper, WF_PRECOMPILED_COMMAND, may_make ? "make" : "use");
    return words;
}

/* The compiler runs in our own process group, which the supervisor measures and pauses. */
static bool succeeds(wf_scope *s, wf_strings argv, const char *const *more)
{
    wf_process *process;
    wf_strings_extend(s, &argv, more);
    wf_command command = {.argv = argv.items, .output = WF_OUTPUT_MERGED, .is_foreground = true};
    if (wf_process_run(s, &process, &command) != WHEELFIT_OK || process->status != 0)
        return false;
    wf_write_all(WF_STDERR, wf_buffer_text(&process->output), process->output.size);
    return true;
}

static wf_strings command_for_preprocessed(wf_scope *s, const char *compiler,
                                           const wf_invocation *call)
{
    wf_strings argv = {0};
    WF_ADD(s, &argv, compiler, "-fpreprocessed");
    for (const char *const *at = call->arguments.items; *at;) {
        if (wf_take_flag(&at, "-D -U -I -isystem -iquote -idirafter -include -imacros"))
            continue;
        if (!wf_equal(*at, call->source))
            WF_PUSH(s, &argv, *at);
        at++;
    }
    return argv;
}

/* Of all the processes that ask about this event, only the first gets true. */
static bool is_first(wf_scope *s, const char *header, const char *event)
{
    return wf_os_make_folder(wf_format(s, "%s.%s", header, event), 0777);
}

/* A header costs as much as it saves two units, so it is made only for a start seen before. */
static bool make_header(wf_scope *s, const char *header, wf_strings command, const char *start,
                        const char *unit)
{
    const char *folder = wf_path_parent(s, header), *source = wf_format(s, "%s.h", unit),
               *draft = wf_format(s, "%s.draft", header);
    if (wf_folder_make(s, folder) != WHEELFIT_OK || is_first(s, header, "seen"))
        return false;
    if (wf_os_disk(folder).free / FREE_DISK_PER_BYTE < strlen(start) ||
        !is_first(s, header, "begun"))
        return false;
    return wf_file_write_text(s, source, start) == WHEELFIT_OK &&
           succeeds(s, command, (const char *[]){"-x", "c++-header", source, "-o", draft, NULL}) &&
           wf_file_move(s, header, draft) == WHEELFIT_OK;
}

static bool replace_start(wf_scope *s, const char *unit, wf_strings command, bool may_make)
{
    WF_SCOPE(scratch, s);
    wf_bytes text;
    wf_cut cut;
    if (wf_file_read(scratch, &text, unit, WF_GIB) != WHEELFIT_OK ||
        !wf_cut_after_torch(scratch, &cut, text))
        return false;
    wf_strings fields = command;
    WF_PUSH(scratch, &fields, cut.start);
    const char *header =
        wf_format(scratch, "%s/%s.gch", wf_getenv(WF_HEADERS_VARIABLE), wf_key(scratch, &fields));
    return (wf_exists(header) ||
            (may_make && make_header(scratch, header, command, cut.start, unit))) &&
           wf_file_write_text(scratch, unit, wf_cut_rest(scratch, &cut, header)) == WHEELFIT_OK;
}

bool wf_compile_precompiled(wf_scope *s, const char *compiler, const wf_invocation *call,
                            bool may_make)
{
    WF_SCOPE(work, s);
    const char *folder;
    if (wf_folder_temporary(work, &folder, NULL) != WHEELFIT_OK)
        return false;
    const char *unit = wf_path_join(work, folder, "unit.ii");
    wf_strings preprocess = {0}, command = command_for_preprocessed(work, compiler, call);
    WF_ADD(work, &preprocess, compiler, "-E", "-MD", "-MF", call->depfile, "-o", unit);
    return succeeds(work, preprocess, call->arguments.items) &&
           replace_start(work, unit, command, may_make) &&
           succeeds(work, command, (const char *[]){unit, "-o", call->output, NULL});
}
