/*
 * The start of each script's .exe, since Windows knows no "#!". install/launcher.c appends a line
 * "#!PYTHON" and a zip archive that holds __main__.py. This runs that Python on its own file, and
 * Python finds the archive at the end. pip's launchers have the same layout.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { LONGEST = 32768, TAIL_SIZE = 65536 };
enum { END_SIZE = 22, DIRECTORY_SIZE_AT = 12, DIRECTORY_OFFSET_AT = 16 };

static wchar_t self[LONGEST], python[LONGEST], line[3 * LONGEST];
static char tail[TAIL_SIZE];

static size_t number_at(const char *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

static size_t read_tail(void)
{
    FILE *file = GetModuleFileNameW(NULL, self, LONGEST) ? _wfopen(self, L"rb") : NULL;
    if (!file)
        return 0;
    /* The seek fails for a shorter file, which is then read whole. */
    fseek(file, -TAIL_SIZE, SEEK_END);
    size_t size = fread(tail, 1, TAIL_SIZE, file);
    fclose(file);
    return size;
}

static BOOL find_python(void)
{
    size_t size = read_tail();
    if (size < END_SIZE)
        return FALSE;
    const char *record = tail + size - END_SIZE;
    size_t archive =
        END_SIZE + number_at(record + DIRECTORY_SIZE_AT) + number_at(record + DIRECTORY_OFFSET_AT);
    if (archive >= size)
        return FALSE;
    char *end = tail + size - archive - 1, *start = end;
    *end = '\0';
    while (start > tail && start[-1] != '\n')
        start--;
    return strncmp(start, "#!", 2) == 0 &&
           MultiByteToWideChar(CP_UTF8, 0, start + 2, -1, python, LONGEST);
}

/* The arguments are passed on as they were written, and so need no quoting again. */
static const wchar_t *arguments(void)
{
    const wchar_t *at = GetCommandLineW();
    for (BOOL is_quoted = FALSE; *at && (is_quoted || (*at != L' ' && *at != L'\t')); at++)
        is_quoted ^= *at == L'"';
    return at;
}

/* Python gets Ctrl-C too, and decides what it means. */
static BOOL WINAPI keep_waiting(DWORD event)
{
    (void)event;
    return TRUE;
}

/* Python ends with us if we are killed. What it starts may outlive both. */
static void tie_to_us(HANDLE process)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK};
    HANDLE job = CreateJobObjectW(NULL, NULL);
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, process);
}

int main(void)
{
    STARTUPINFOW start;
    PROCESS_INFORMATION child;
    DWORD status = EXIT_FAILURE;
    if (!find_python()) {
        fputs("This script is damaged; install its package again.\n", stderr);
        return EXIT_FAILURE;
    }
    _snwprintf(line, ARRAYSIZE(line) - 1, L"\"%ls\" \"%ls\"%ls", python, self, arguments());
    GetStartupInfoW(&start);
    SetConsoleCtrlHandler(keep_waiting, TRUE);
    if (!CreateProcessW(python, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
        fwprintf(stderr, L"Cannot start %ls: Windows error %lu\n", python, GetLastError());
        return EXIT_FAILURE;
    }
    tie_to_us(child.hProcess);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    return (int)status;
}
