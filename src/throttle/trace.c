#include "throttle/trace.h"

#include "base/file.h"
#include "base/process.h"

/* The lines go in one write, so that those of two compilers cannot mix. */
static int append_lines(wf_scope *s, const char *lines)
{
    const char *trace = wf_getenv(WF_TRACE_VARIABLE);
    int fd;
    if (!trace || !*lines)
        return WHEELFIT_OK;
    WF_TRY(wf_file_open(s, &fd, trace, WF_OPEN_APPEND));
    if (!wf_write_all(fd, lines, strlen(lines)))
        return wf_fail_errno(s, "cannot write %s", trace);
    return WHEELFIT_OK;
}

static int append(wf_scope *s, const char *kind, const wf_strings *paths)
{
    wf_buffer lines = {0};
    WF_EACH (path, *paths)
        wf_appendf(s, &lines, "%s %s\n", kind, wf_path_absolute(s, *path));
    return append_lines(s, wf_buffer_text(&lines));
}

int wf_trace_repair(wf_scope *s, const char *name)
{
    return append_lines(s, wf_format(s, "repair %s\n", name));
}

int wf_trace_files(wf_scope *s, const wf_strings *paths)
{
    return append(s, "file", paths);
}

static void add_libraries(wf_scope *s, wf_strings *files, const char *name,
                          const wf_strings *folders)
{
    wf_strings names = {0};
    if (wf_skip(&name, ":"))
        WF_PUSH(s, &names, name);
    else
        WF_ADD(s, &names, wf_format(s, "lib%s.so", name), wf_format(s, "lib%s.a", name));
    WF_EACH (folder, *folders)
        WF_EACH (file, names)
            WF_PUSH(s, files, wf_path_join(s, *folder, *file));
}

int wf_trace_command(wf_scope *s, const wf_invocation *call)
{
    wf_strings files = {0}, libraries = {0}, folders = wf_split(s, getenv("LIBRARY_PATH"), ":");
    if (!wf_getenv(WF_TRACE_VARIABLE))
        return WHEELFIT_OK;
    for (const char *const *at = call->arguments.items; at && *at;) {
        const char *value;
        if (wf_take_flag(&at, "-o --output-file -MF"))
            continue;
        if ((value = wf_take_flag(&at, "-L --library-path")))
            wf_strings_extend(s, &folders, wf_split(s, value, ",").items);
        else if ((value = wf_take_flag(&at, "-l --library")))
            WF_PUSH(s, &libraries, value);
        else if (wf_starts_with(*at, "-l"))
            WF_PUSH(s, &libraries, *at++ + strlen("-l"));
        else
            wf_strings_extend(s, &files, wf_split(s, *at++, ",=").items);
    }
    WF_EACH (library, libraries)
        add_libraries(s, &files, *library, &folders);
    WF_KEEP_IF(file, files, wf_is_file(*file));
    WF_TRY(wf_trace_files(s, &files));
    wf_strings searched = call->source ? wf_invocation_search_path(s, call) : (wf_strings){0};
    return append(s, "folder", &searched);
}
