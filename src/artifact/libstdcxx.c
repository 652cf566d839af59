/* A Python that loads an older libstdc++ than the compiler's, as many a conda environment does. */
#include "artifact/compilers.h"
#include "base/file.h"
#include "base/process.h"

#include <inttypes.h>

#define SONAME "libstdc++.so.6"
#define FAMILY "GLIBCXX_3.4."

typedef struct {
    const char *path;
    uint64_t level; /* the 30 of GLIBCXX_3.4.30; 0 if it is unknown */
} runtime;

static uint64_t level_of(const wf_elf *elf)
{
    uint64_t newest = 0;
    WF_EACH (version, elf->versions)
        if (!version->library)
            newest = WF_MAX(newest, wf_number_after(version->name, FAMILY));
    return newest;
}

static runtime of_compiler(wf_scope *s, const wf_toolchain *toolchain)
{
    WF_SCOPE(mapped, s);
    const char *said =
        wf_process_ask(s, (const char *[]){toolchain->host.cxx, "-print-file-name=" SONAME, NULL});
    const char *path = said && *said == '/' ? wf_path_real(s, wf_trim(s, said)) : NULL;
    wf_elf elf;
    return (runtime){path,
                     path && wf_elf_open(mapped, &elf, path) == WHEELFIT_OK ? level_of(&elf) : 0};
}

static runtime of_python(const wf_environment *environment)
{
    const wf_process_model *model = wf_environment_runtime(environment);
    const wf_loader *process = model ? model->objects : NULL;
    const wf_object *object = process ? wf_loader_find(process, SONAME) : NULL;
    return object ? (runtime){object->path, level_of(&object->elf)} : (runtime){0};
}

/* The first gcc whose library has that level. conda numbers its package by gcc. */
static const char *gcc_with(wf_scope *s, uint64_t level)
{
    static const char *const older[] = {"9", "9.2", "9.3", "11", "12", "13", "13.2"};
    enum { FIRST_LISTED = 26, LEVEL_OF_GCC_14 = 33 };
    if (level >= LEVEL_OF_GCC_14)
        return wf_format(s, "%" PRIu64, level - LEVEL_OF_GCC_14 + 14);
    return older[level > FIRST_LISTED ? level - FIRST_LISTED : 0];
}

/* conda is often only a function of the shell, and so not on PATH. */
static const char *conda_program(wf_scope *s)
{
    if (wf_getenv("CONDA_EXE") || wf_path_find_program(s, "conda"))
        return "conda";
    if (wf_path_find_program(s, "mamba"))
        return "mamba";
    return wf_getenv("MAMBA_EXE") || wf_path_find_program(s, "micromamba") ? "micromamba" : "conda";
}

static const char *remedy(wf_scope *s, runtime loaded, runtime wanted)
{
    const char *real = wf_path_real(s, loaded.path),
               *prefix = wf_path_parent(s, wf_path_parent(s, real ? real : loaded.path));
    wf_strings words = {0};
    if (!wf_is_folder(wf_path_join(s, prefix, "conda-meta")))
        return wf_format(s,
                         "put the compiler's library first: export "
                         "LD_LIBRARY_PATH=%s\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"",
                         wf_shell_quote(s, wf_path_parent(s, wanted.path)));
    WF_ADD(s, &words, conda_program(s), "install", "-p", prefix, "-c", "conda-forge",
           wf_format(s, "libstdcxx-ng>=%s", gcc_with(s, wanted.level)));
    return wf_format(s, "update it: %s", wf_command_text(s, &words));
}

static bool is_older(runtime loaded, runtime wanted)
{
    return loaded.level && loaded.level < wanted.level;
}

void wf_warn_of_old_libstdcxx(wf_scope *s, const wf_environment *environment,
                              const wf_toolchain *toolchain)
{
    runtime loaded = of_python(environment),
            wanted = loaded.level ? of_compiler(s, toolchain) : loaded;
    if (is_older(loaded, wanted))
        wf_warn(s,
                "this Python loads %s, which ends at " FAMILY "%" PRIu64 ", and code from %s may "
                "need " FAMILY "%" PRIu64 "; to be safe, %s",
                wf_path_absolute(s, loaded.path), loaded.level, toolchain->host.name, wanted.level,
                remedy(s, loaded, wanted));
}

const char *wf_libstdcxx_hint(wf_scope *s, const wf_environment *environment,
                              const wf_toolchain *toolchain)
{
    runtime loaded = of_python(environment), wanted = of_compiler(s, toolchain);
    return is_older(loaded, wanted)
               ? wf_format(s, "this Python's libstdc++ is older than the compiler's; %s",
                           remedy(s, loaded, wanted))
               : NULL;
}
