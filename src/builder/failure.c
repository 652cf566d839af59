#include "builder/failure.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "builder/source.h"
#include "install/import.h"
#include "toolchain/diagnostics.h"
#include "toolchain/toolchain.h"

enum { ERROR_LINES = 12 };

/* gcc, clang and nvcc each have their own words, and their own quotation marks. */
#define LACKS "(has no member|no member named|is not a member of|not been declared|not name a type)"
#define UNDECLARED "(is undefined|was not declared|undeclared identifier)"

typedef struct {
    const char *log, *excerpt, *error; /* `error` is the excerpt's first line */
    const char *context;               /* as much of the log as may have led to that error */
    const char *project;
    const wf_host *host;
} failed_build;

static const char *empty_submodule(wf_scope *s, const char *project)
{
    WF_EACH (path, wf_submodule_paths(s, project))
        if (!wf_folder_list(s, wf_path_join(s, project, *path)).count)
            return *path;
    return NULL;
}

wf_failure wf_failure_of_missing_file(wf_scope *s, const char *path, const char *project)
{
    const char *submodule = empty_submodule(s, project);
    wf_skip(&path, wf_format(s, "%s/", project));
    wf_failure failure = {WHEELFIT_MISFIT, .cause = wf_format(s, "its source lacks %s", path),
                          .excerpt = ""};
    if (submodule)
        failure.cause = wf_format(s, "%s, and its submodule %s is empty", failure.cause, submodule);
    if (submodule && wf_exists(wf_path_join(s, project, ".git")))
        failure.hint = "run `git submodule update --init --recursive` in its folder";
    return failure;
}

static void blame_source(wf_scope *s, wf_failure *failure, const char *path, const failed_build *e)
{
    *failure = wf_failure_of_missing_file(s, path, e->project);
    failure->excerpt = e->excerpt;
}

static bool lacks_source_file(wf_scope *s, wf_failure *failure, const failed_build *e)
{
    const char *path = wf_capture(s, e->error, "^ninja: error: '([^']+)', needed by");
    if (!path)
        path = wf_capture(s, e->error,
                          "^[a-z0-9+]+: [a-z ]*error: ([^ ]+\\.(c|cc|cpp|cu)): No such file");
    if (!path)
        path = wf_capture(s, e->excerpt, "Cannot find source file:[[:space:]]+([^[:space:]]+)");
    /* setup.py may read a README or a requirements.txt that the sdist was made without. */
    if (!path)
        path = wf_capture(s, e->error, "No such file or directory: '([^']*[./][^']*)'$");
    if (!path || (*path == '/' && !wf_path_is_inside(path, e->project)))
        return false;
    wf_skip(&path, e->project);
    /* A missing object or library is no gap in the source: an earlier step failed to make it. */
    if (wf_capture(s, path, "((^|/)build/|\\.(so|a|o)$)"))
        return false;
    blame_source(s, failure, path + (*path == '/'), e);
    return true;
}

static bool is_for_other_torch(wf_scope *s, wf_failure *failure, const failed_build *e)
{
    bool is_torchs =
        wf_capture(s, e->error, "(error: (ATen|c10|caffe2|THC?|torch)/[^ ]+: No such file)") ||
        (wf_capture(s, e->error, LACKS) &&
         wf_capture(s, e->error, "error.*[^[:alnum:]_:/](at|c10|torch)(::|[^[:alnum:]_/ ])")) ||
        (wf_capture(s, e->error, UNDECLARED) &&
         wf_capture(s, e->error, "error.*[^[:alnum:]_](AT_|C10_|THC|TORCH_)")) ||
        wf_capture(
            s, e->error,
            "^(AttributeError: module|ImportError: .* from|ModuleNotFoundError: .*) 'torch['.]");
    if (!is_torchs || !e->host->torch.version)
        return false;
    failure->cause = wf_format(s,
                               "its source uses a part of torch that %s does not have, so it is "
                               "too old for this torch, or else too new",
                               e->host->torch.version->text);
    failure->hint = WF_NEWER_SOURCE;
    return true;
}

static bool is_for_other_cuda(wf_scope *s, wf_failure *failure, const failed_build *e)
{
    if (!wf_capture(s, e->error, LACKS) ||
        !wf_capture(s, e->error, "error.*[^[:alnum:]_/](cub|thrust|cudaDeviceProp)[^[:alnum:]_/]"))
        return false;
    failure->cause = "its source uses a part of CUDA that this toolkit does not have, so it is too "
                     "old for this CUDA, or else too new";
    failure->hint = WF_NEWER_SOURCE;
    return true;
}

/* A build that searches a folder which the source lacks expects a bundled library there. */
static bool searches_missing_folder(wf_scope *s, const failed_build *e)
{
    const char *flag = wf_format(s, "-I%s/", e->project);
    for (const char *at = e->log; (at = wf_after(at, flag));)
        if (!wf_exists(wf_path_join(s, e->project, wf_copy_until(s, at, WF_SPACES "'\""))))
            return true;
    return false;
}

/* The end of a hint, which names the variable's folders that the compilers cannot have found. */
static const char *faults_of_search_path(wf_scope *s, const char *variable)
{
    wf_strings faults = {0};
    WF_EACH (folder, wf_split(s, getenv(variable), ":"))
        if (!wf_is_folder(*folder))
            WF_PUSHF(s, &faults, "; its `%s` does not exist", *folder);
        else if (!wf_path_is_absolute(*folder))
            WF_PUSHF(s, &faults, "; its `%s` is a relative path", *folder);
    return wf_join(s, &faults, "");
}

static bool lacks_header(wf_scope *s, wf_failure *failure, const failed_build *e)
{
    const char *header =
        wf_capture(s, e->error, "error: '?([^ :']+)(: No such file|' file not found)");
    if (!header)
        return false;
    failure->cause = wf_format(s, "the compiler cannot find the header %s", header);
    WF_EACH (library, wf_cuda_libraries_find(s, &e->host->torch))
        if (wf_starts_with(header, library->extra)) {
            failure->hint = wf_format(
                s, "the toolkit lacks it: install its %s, or name a whole toolkit with --toolkit",
                library->conda);
            return true;
        }
    bool is_own = strstr(e->excerpt, wf_format(s, "\"%s\"", header)) ||
                  empty_submodule(s, e->project) || searches_missing_folder(s, e);
    if (is_own)
        blame_source(s, failure, header, e);
    if (!failure->hint)
        failure->hint = wf_format(s,
                                  "if %s is a library's, install that library's development "
                                  "package, or add its folder's absolute path to CPATH%s",
                                  header, faults_of_search_path(s, "CPATH"));
    return true;
}

static bool lacks_library(wf_scope *s, wf_failure *failure, const failed_build *e)
{
    const char *name = wf_capture(s, e->error, "ld: cannot find -l([^ :]+)");
    if (!name)
        return false;
    failure->cause = wf_format(s, "the linker finds no lib%s.so", name);
    failure->hint = wf_format(s,
                              "install that library's development package, or add its folder's "
                              "absolute path to LIBRARY_PATH%s",
                              faults_of_search_path(s, "LIBRARY_PATH"));
    return true;
}

static bool needs_other_cmake(wf_scope *s, wf_failure *failure, const failed_build *e)
{
    /* CMake knows C++20 for CUDA from 3.26 on, and CMake 4 refuses projects older than 3.5. */
    static const char usual[] = "cmake>=3.26,<4";
    const char *least =
        wf_capture(s, e->excerpt, "CMake ([0-9]+\\.[0-9]+)[0-9.]* or higher is required");
    if (least) {
        failure->cause = wf_format(s, "it needs CMake %s or later", least);
        failure->tool = wf_format(s, "cmake>=%s", least);
    } else if (wf_capture(
                   s, e->excerpt,
                   "(requires the language[[:space:]]+dialect|dialect[[:space:]]+\"(CUDA|CXX)2)")) {
        failure->cause = "this CMake is too old for the C++ standard that torch asks for";
    } else if (wf_capture(s, e->excerpt, "(Compatibility with CMake < 3.5 has been removed)")) {
        failure->cause = "this CMake is too new for it";
    } else if (wf_capture(s, e->context,
                          "(cmake: (command )?not found|No such file or directory: 'cmake')")) {
        failure->cause = "it needs CMake";
    } else {
        return false;
    }
    failure->tool = failure->tool ? failure->tool : usual;
    failure->hint = wf_format(s, "put a CMake that meets %s first on PATH", failure->tool);
    return true;
}

/*
 * Returns a requirement only for a well-known package, or one that the source itself requires.
 * Anyone can register another name, such as a private module's, and its code would run here.
 */
static const char *package_with(wf_scope *s, const char *module, const failed_build *e)
{
    const char *project = wf_project_of_module(s, module);
    WF_JSON_EACH (known, wf_embedded_json(s, "index/modules.json", "build_tools"))
        if (wf_equal(known->valuestring, module))
            return project;
    const char *metadata = wf_file_peek_in(s, e->project, "PKG-INFO");
    wf_requirements own = {0};
    wf_metadata_requirements(s, &own, metadata, &e->host->python.markers, NULL);
    const wf_requirement *requirement = wf_requirements_find(&own, project);
    return requirement ? wf_requirement_text(s, requirement) : NULL;
}

static bool lacks_module(wf_scope *s, wf_failure *failure, const failed_build *e)
{
    const char *module =
        wf_capture(s, e->context, "^ModuleNotFoundError: No module named '([[:alnum:]_]+)");
    if (!module)
        return false;
    failure->tool = package_with(s, module, e);
    failure->cause = wf_format(s, "its build imports %s without declaring it", module);
    const char *package = wf_format(s, "the package that has %s", module);
    if (failure->tool)
        package = wf_shell_quote(s, failure->tool);
    failure->hint = wf_format(s, "install %s in this environment, and run this again", package);
    return true;
}

static bool wants_network(wf_scope *s, wf_failure *failure, const failed_build *e)
{
    if (!wf_capture(s, e->error,
                    "(urlopen error|URLError|HTTP Error|ConnectionError|ProxyError|gaierror)") &&
        !wf_capture(s, e->context,
                    "(Could not resolve host|fatal: unable to access|Each download failed|Retrying "
                    "\\(Retry\\(total=0)"))
        return false;
    failure->status = WHEELFIT_NETWORK;
    failure->cause = "its build downloads something of its own, and could not";
    failure->hint = "set https_proxy if this machine needs a proxy; otherwise run `wheelfit build` "
                    "on a machine with a network, and install its wheel here";
    return true;
}

/* Builds try things and carry on, so earlier lines count only if the error points back at them. */
static bool points_back(wf_scope *s, const char *error, const char *log)
{
    return wf_capture(
               s, error,
               "(CalledProcessError|CMake Error|^error: (command|Command)|exit (status|code))") ||
           (wf_capture(s, error, "^[[:alnum:]_.]*(Error|Exception):") &&
            strstr(log, "he above exception"));
}

typedef bool explainer(wf_scope *s, wf_failure *failure, const failed_build *e);

wf_failure wf_failure_read(wf_scope *s, const char *log, const char *project, const wf_host *host)
{
    static explainer *const of_compiler[] = {is_for_other_torch, is_for_other_cuda, lacks_header,
                                             NULL};
    static explainer *const of_build[] = {
        is_for_other_torch, needs_other_cmake, lacks_module, wants_network,
        lacks_source_file,  lacks_library,     NULL};
    const char *excerpt = wf_first_error(s, log, ERROR_LINES);
    const char *error = wf_copy_until(s, excerpt, "\n");
    failed_build e = {log,     excerpt, error, points_back(s, error, log) ? log : excerpt,
                      project, host};
    wf_failure failure = {WHEELFIT_COMPILE, .excerpt = excerpt};
    const char *own = wf_own_line_behind(s, log);
    if (own)
        failure.excerpt = wf_format(s, "%s leads to:\n%s", own, excerpt);
    if (strstr(excerpt, "No space left"))
        return (wf_failure){WHEELFIT_RESOURCES, "the disk is full", excerpt,
                            "choose another folder with --build-dir", NULL};
    for (explainer *const *explain = wf_blames_source(e.error) ? of_compiler : of_build; *explain;
         explain++)
        if ((*explain)(s, &failure, &e))
            return failure;
    failure.hint = "if the cause is on this machine, fix it; otherwise try another version, "
                   "or " WF_NEWER_SOURCE;
    return failure;
}
