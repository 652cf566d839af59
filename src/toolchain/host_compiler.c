#include "toolchain/host_compiler.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/process.h"
#include "host/dist.h"

#include <inttypes.h>

static const struct {
    const char *cxx, *cc;
} pairs[] = {{"clang++", "clang"}, {"g++", "gcc"}, {"nvc++", "nvc"}, {"c++", "cc"}};

/* The C++ compiler beside a C one, or the other way round; or NULL. */
static const char *partner(wf_scope *s, const char *path, bool wants_cxx)
{
    const char *name = wf_path_name(path);
    for (size_t i = 0; i < WF_COUNT(pairs); i++) {
        const char *from = wants_cxx ? pairs[i].cc : pairs[i].cxx;
        const char *to = wants_cxx ? pairs[i].cxx : pairs[i].cc;
        if (strstr(name, from))
            return wf_path_find_program(
                s, wf_path_join(s, wf_path_parent(s, path), wf_replace(s, name, from, to)));
    }
    return NULL;
}

/* The compiler in a value such as "ccache g++ -m64"; or NULL. */
static const char *named_by(wf_scope *s, const char *variable)
{
    wf_strings words = wf_split(s, getenv(variable), WF_SPACES);
    WF_EACH (word, words)
        if (!wf_ends_with(*word, "ccache") && !wf_ends_with(*word, "distcc"))
            return wf_path_find_program(s, *word);
    return NULL;
}

static void add(wf_scope *s, wf_strings *paths, const char *path)
{
    if (path)
        wf_strings_add_once(s, paths, path);
}

static int newest_first(const void *a, const void *b)
{
    return strverscmp(wf_path_name(*(const char *const *)b), wf_path_name(*(const char *const *)a));
}

static void add_matching(wf_scope *s, wf_strings *paths, const wf_strings *folders,
                         const char *pattern)
{
    WF_EACH (folder, *folders) {
        wf_strings found = wf_glob(s, wf_path_join(s, *folder, pattern));
        WF_SORT(found, newest_first);
        WF_EACH (path, found)
            add(s, paths, wf_path_find_program(s, *path));
    }
}

wf_strings wf_host_compiler_candidates(wf_scope *s, const wf_host *host)
{
    static const char *const patterns[] = {
        "g++", "c++", "g++-[0-9]*", "*-conda-linux-gnu-g++", "clang++", "clang++-[0-9]*"};
    wf_strings paths = {0}, folders = wf_split(s, getenv("PATH"), ":");
    const char *cc = named_by(s, "CC");
    add(s, &paths, named_by(s, "CXX"));
    add(s, &paths, named_by(s, "CUDAHOSTCXX"));
    add(s, &paths, named_by(s, "NVCC_CCBIN"));
    add(s, &paths, cc ? partner(s, cc, true) : NULL);
    if (host->python.prefix)
        WF_PUSH(s, &folders, wf_path_join(s, host->python.prefix, "bin"));
    WF_PUSH(s, &folders, "/opt/rh/*toolset-*/root/usr/bin");
    for (size_t i = 0; i < WF_COUNT(patterns); i++)
        add_matching(s, &paths, &folders, patterns[i]);
    return paths;
}

/* The number after `marker`, or 0. */
static uint64_t number_after(const char *text, const char *marker)
{
    uint64_t number = 0;
    const char *at = wf_after(text, marker);
    return at && wf_skip_number(&at, &number) ? number : 0;
}

/* A header of torch's enforces it until C++20. Since then only its README, in METADATA, says it. */
static const wf_version *oldest_gcc_for(wf_scope *s, const wf_host *host)
{
    if (!host->torch.folder)
        return NULL;
    const char *header =
        wf_file_peek(s, wf_path_join(s, host->torch.folder, "include/c10/util/C++17.h"));
    const char *floor = wf_after(header, "__GNUC__ < ");
    if (floor)
        return wf_version_parse_start(s, floor);
    wf_dists dists = wf_dists_list(s, &host->python);
    const wf_dist *torch = wf_dists_find(&dists, "torch");
    const char *readme = torch ? wf_dist_info(s, torch, "METADATA") : NULL;
    return wf_version_parse_start(s, wf_after(readme, "(gcc "));
}

static const char *stamp_of_part(wf_scope *s, const char *cxx, const char *part)
{
    const char *said =
        wf_process_ask(s, (const char *[]){cxx, wf_format(s, "-print-prog-name=%s", part), NULL});
    const char *path = said ? wf_path_find_program(s, wf_trim(s, said)) : NULL;
    return path ? wf_file_stamp(s, path) : "";
}

int wf_host_compiler_examine(wf_scope *s, wf_host_compiler *compiler, uint64_t *wanted_gcc,
                             const char *cxx, const wf_host *host)
{
    const char *macros =
        wf_process_ask(s, (const char *[]){cxx, "-dM", "-E", "-x", "c++", "/dev/null", NULL});
    uint64_t gcc = number_after(macros, "#define __GNUC__ ");
    uint64_t clang = number_after(macros, "#define __clang_major__ ");
    if (!macros)
        return wf_fail(s, WHEELFIT_MISFIT, "%s does not compile C++", cxx);
    /* Both pose as gcc. */
    if (!gcc || strstr(macros, "__NVCOMPILER") || strstr(macros, "__INTEL_"))
        return wf_fail(s, WHEELFIT_MISFIT, "%s is neither gcc nor clang, as torch needs", cxx);
    const wf_version *oldest = oldest_gcc_for(s, host);
    const wf_version *own =
        wf_version_parse(s, wf_format(s, "%" PRIu64 ".%" PRIu64, gcc,
                                      number_after(macros, "#define __GNUC_MINOR__ ")));
    if (!clang && oldest && wf_version_compare(own, oldest) < 0) {
        *wanted_gcc = wf_version_part(oldest, 0);
        return wf_fail(s, WHEELFIT_MISFIT, "%s is gcc %s, and torch needs gcc %s or later", cxx,
                       own->text, oldest->text);
    }
    const char *cc = partner(s, cxx, false);
    *compiler = (wf_host_compiler){
        .cxx = cxx,
        .cc = cc ? cc : cxx,
        .is_clang = clang,
        .name = wf_format(s, "%s %" PRIu64, clang ? "clang" : "gcc", clang ? clang : gcc),
        .identity =
            wf_format(s, "%s %s %s %s %s", cxx, wf_file_stamp(s, cxx),
                      stamp_of_part(s, cxx, "cc1plus"), stamp_of_part(s, cxx, "as"), macros),
    };
    return WHEELFIT_OK;
}
