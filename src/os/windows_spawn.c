/* Creating a process, from a program, arguments, variables and streams in wheelfit's form. */
#include "os/system.h"
#include "os/windows.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_COMMAND_LINE = 32767, STREAMS = 3 };

static int by_name(const void *a, const void *b)
{
    return _stricmp(*(const char *const *)a, *(const char *const *)b);
}

/* Windows wants the variables sorted, and one after another. The caller frees the block. */
static wchar_t *environment_block(const char *const *variables)
{
    size_t count = 0, size = 2;
    for (; variables[count]; count++)
        size += strlen(variables[count]) + 1;
    const char **sorted = calloc(count + 1, sizeof *sorted);
    char *block = calloc(1, size), *end = block;
    wchar_t *wide = NULL;
    if (sorted && block) {
        qsort(memcpy(sorted, variables, count * sizeof *sorted), count, sizeof *sorted, by_name);
        for (size_t i = 0; i < count; i++)
            end += sprintf(end, "%s", sorted[i]) + 1;
        wide = wf_widen(block, size);
    }
    free(sorted);
    free(block);
    return wide;
}

/* It has no long prefix, since a program that sees one in its own path often trips over it. */
static bool plain_path(wchar_t full[WF_PATH_SIZE], const char *path)
{
    wchar_t *given = wf_widen(path, strlen(path) + 1);
    DWORD length = given ? GetFullPathNameW(given, WF_PATH_SIZE, full, NULL) : 0;
    free(given);
    errno = ENAMETOOLONG;
    return length > 0 && length < WF_PATH_SIZE;
}

/* Left to itself, Windows would look for a bare name in the working folder first. */
static bool find_program(wchar_t program[WF_PATH_SIZE], const char *name)
{
    if (strpbrk(name, WF_PATH_SEPARATORS))
        return plain_path(program, name);
    const wchar_t *folders = _wgetenv(L"PATH");
    wchar_t *wide = wf_widen(name, strlen(name) + 1);
    DWORD length =
        wide && folders ? SearchPathW(folders, wide, L".exe", WF_PATH_SIZE, program, NULL) : 0;
    free(wide);
    errno = ENOENT;
    return length > 0 && length < WF_PATH_SIZE;
}

/* The caller frees the line. Its first word is the program's path, in Windows' own spelling. */
static wchar_t *line_for(const wchar_t *program, const char *const *argv)
{
    char path[WF_PATH_SIZE];
    size_t count = 1;
    while (argv[count - 1])
        count++;
    const char **words = malloc(count * sizeof *words);
    char *line = NULL;
    if (words && wf_narrow(path, program)) {
        memcpy(words, argv, count * sizeof *words);
        words[0] = path;
        /* Windows would hand a batch file to cmd.exe, which reads quotes by other rules. */
        if (wf_os_may_run(path))
            line = wf_command_line(words);
    }
    wchar_t *wide = line ? wf_widen(line, strlen(line) + 1) : NULL;
    free(words);
    free(line);
    if (!wide || wcslen(wide) < LONGEST_COMMAND_LINE)
        return wide;
    free(wide);
    errno = E2BIG;
    return NULL;
}

/* Makes a copy that a child can inherit. A stream that we lack becomes the null device. */
static HANDLE inheritable(int fd)
{
    HANDLE self = GetCurrentProcess(), copy;
    if (fd >= 0 && (intptr_t)wf_handle_of(fd) > 0 &&
        DuplicateHandle(self, wf_handle_of(fd), self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS))
        return copy;
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, WF_SHARE_ALL, &inherited,
                       OPEN_EXISTING, 0, NULL);
}

static void open_streams(HANDLE streams[STREAMS], const wf_spawn *child)
{
    bool shares = child->output < 0;
    streams[WF_STDIN] = inheritable(shares && child->input < 0 ? WF_STDIN : child->input);
    streams[WF_STDOUT] = inheritable(shares ? WF_STDOUT : child->output);
    streams[WF_STDERR] = inheritable(shares ? WF_STDERR : child->errors);
}

/* The child inherits only its streams, and no pipe that another thread has made for its own. */
static bool create(PROCESS_INFORMATION *created, const wf_spawn *child, const wchar_t *program,
                   const wchar_t *folder)
{
    HANDLE streams[STREAMS];
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    open_streams(streams, child);
    STARTUPINFOEXW start = {{.cb = sizeof start,
                             .dwFlags = STARTF_USESTDHANDLES,
                             .hStdInput = streams[WF_STDIN],
                             .hStdOutput = streams[WF_STDOUT],
                             .hStdError = streams[WF_STDERR]},
                            malloc(size)};
    /* Ctrl-C does not reach a group of its own. */
    DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                  (child->is_foreground ? 0 : CREATE_NEW_PROCESS_GROUP);
    wchar_t *variables = environment_block(child->variables),
            *line = line_for(program, child->argv);
    bool is_created = false;
    if (variables && line && start.lpAttributeList &&
        wf_succeeded(InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size))) {
        is_created = wf_succeeded(UpdateProcThreadAttribute(start.lpAttributeList, 0,
                                                            PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                                            streams, sizeof streams, NULL, NULL) &&
                                  CreateProcessW(program, line, NULL, NULL, TRUE, flags, variables,
                                                 folder, &start.StartupInfo, created));
        DeleteProcThreadAttributeList(start.lpAttributeList);
    }
    free(start.lpAttributeList);
    free(variables);
    free(line);
    for (size_t i = 0; i < STREAMS; i++)
        CloseHandle(streams[i]);
    return is_created;
}

bool wf_create_suspended(PROCESS_INFORMATION *created, const wf_spawn *child)
{
    wchar_t program[WF_PATH_SIZE], folder[WF_PATH_SIZE];
    return find_program(program, child->argv[0]) &&
           (!child->folder || plain_path(folder, child->folder)) &&
           create(created, child, program, child->folder ? folder : NULL);
}
