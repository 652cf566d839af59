/*
 * The program's manifest makes UTF-8 its code page. So its arguments and getenv() are in UTF-8, and
 * so are the paths that libcurl, libarchive and minizip pass to Windows.
 */
#include "os/system.h"
#include "os/windows.h"

#include <bcrypt.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static UINT console_code_page;

static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(console_code_page);
}

const char *wf_os_start(void)
{
    if (GetACP() != CP_UTF8)
        return "wheelfit needs Windows 10 version 1903, Windows Server 2022, or later";
    /* A DLL that cannot be loaded must be an error, here and in our children, and not a dialog. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    for (int fd = WF_STDOUT; fd <= WF_STDERR; fd++) {
        DWORD mode;
        if (GetConsoleMode(wf_handle_of(fd), &mode))
            SetConsoleMode(wf_handle_of(fd), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        _setmode(fd, _O_BINARY);
    }
    /* The code page is the console's, and so would outlast us. */
    if ((console_code_page = GetConsoleOutputCP()) && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
    return NULL;
}

wf_machine wf_os_machine(void)
{
    wf_machine machine = {.system = WF_THIS_SYSTEM};
    SYSTEM_INFO hardware;
    /* The manifest names Windows 10, or this would answer with the version of Windows 8. */
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    GetComputerNameA(machine.name, &(DWORD){sizeof machine.name});
    GetNativeSystemInfo(&hardware);
    if (hardware.wProcessorArchitecture == PROCESSOR_ARCHITECTURE_AMD64)
        strcpy(machine.arch, "x86_64");
    if (GetVersionExW(&version))
        snprintf(machine.kernel, sizeof machine.kernel, "%lu.%lu.%lu", version.dwMajorVersion,
                 version.dwMinorVersion, version.dwBuildNumber);
    return machine;
}

size_t wf_os_cpu_count(void)
{
    DWORD_PTR own, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != all)
        return (size_t)__builtin_popcountll(own);
    /* A mask covers only one group of 64. */
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

uint64_t wf_os_unused_memory(void)
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? memory.ullAvailPhys : 0;
}

void wf_os_trim_memory(void)
{
    _heapmin();
}

bool wf_os_random(void *bytes, size_t size)
{
    errno = EIO;
    return BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}

double wf_now(void)
{
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}

uint64_t wf_os_time(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return wf_from_file_time(now);
}

uint64_t wf_os_file_time(void)
{
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return wf_from_file_time(now);
}

void wf_os_sleep(int milliseconds)
{
    Sleep((DWORD)milliseconds);
}

/* Only the system's folder is searched, and not a folder of downloads that we may be run from. */
void *wf_os_library_open(const char *name)
{
    return LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
}

void *wf_os_library_find(void *library, const char *function)
{
    FARPROC address = GetProcAddress(library, function);
    void *found;
    memcpy(&found, &address, sizeof found);
    return found;
}

const char *wf_os_library_error(bool *is_absent, const char *name)
{
    static char text[128];
    *is_absent = GetLastError() == ERROR_MOD_NOT_FOUND;
    snprintf(text, sizeof text, "%s cannot be loaded: Windows error %lu", name, GetLastError());
    return text;
}

/* Every file has this owner too. */
unsigned wf_os_user(void)
{
    return 0;
}

const char *wf_os_own_program(void)
{
    static char path[WF_PATH_SIZE];
    wchar_t wide[WF_PATH_SIZE];
    return GetModuleFileNameW(NULL, wide, WF_PATH_SIZE) && wf_narrow_path(path, wide) ? path : "";
}

const void *wf_os_launcher(size_t *size, bool has_console)
{
    HRSRC resource = FindResourceA(NULL, has_console ? "CONSOLE" : "WINDOWED", "LAUNCHER");
    *size = resource ? SizeofResource(NULL, resource) : 0;
    return resource ? LockResource(LoadResource(NULL, resource)) : NULL;
}

const char *wf_os_null_device(void)
{
    return "nul";
}

/* Windows has a store instead, which this program's libcurl is built to read. */
const char *wf_os_ca_bundle(void)
{
    return NULL;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *wf_os_temporary_folder(bool is_lasting)
{
    static _Thread_local char path[WF_PATH_SIZE];
    wchar_t wide[WF_PATH_SIZE];
    (void)is_lasting;
    return GetTempPathW(WF_PATH_SIZE, wide) && wf_narrow_path(path, wide) ? path : ".";
}

const char *wf_os_user_folder(const char **below, wf_user_folder_kind kind)
{
    static const char *const variables[] = {[WF_USER_CACHE] = "LOCALAPPDATA",
                                            [WF_USER_CONFIG] = "APPDATA",
                                            [WF_USER_STATE] = "LOCALAPPDATA",
                                            [WF_USER_HOME] = "USERPROFILE"};
    *below = "";
    return variable(variables[kind]);
}

const char *wf_os_config_folders(void)
{
    return variable("ProgramData") ? variable("ProgramData") : "C:/ProgramData";
}

const char *const *wf_os_environment(void)
{
    return (const char *const *)_environ;
}

void wf_os_set_variable(const char *name, const char *value)
{
    _putenv_s(name, value ? value : "");
}

/* _isatty would take the null device for one too. */
bool wf_os_is_terminal(int fd)
{
    return GetConsoleMode(wf_handle_of(fd), &(DWORD){0});
}

size_t wf_os_terminal_columns(int fd)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(wf_handle_of(fd), &screen))
        return 0;
    return (size_t)screen.srWindow.Right - (size_t)screen.srWindow.Left + 1;
}

int wf_os_divert_stdout(void)
{
    int saved = _dup(WF_STDOUT);
    if (saved >= 0)
        _dup2(WF_STDERR, WF_STDOUT);
    return saved;
}

void wf_os_restore_stdout(int saved)
{
    if (saved < 0)
        return;
    _dup2(saved, WF_STDOUT);
    _close(saved);
}

/* The whole process has that charset already. */
void *wf_os_utf8_begin(void)
{
    return NULL;
}

void wf_os_utf8_end(void *previous)
{
    (void)previous;
}
