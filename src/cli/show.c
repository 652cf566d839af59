#include "cli/show.h"

#include "cli/terminal.h"

#include <limits.h>
#include <time.h>

static void show_miss(const cJSON *file, const char *label)
{
    print("      %s\n", label);
    int shown = 0;
    EACH (problem, file, "problems") {
        /* A note tells the rest of a chain of dependencies. */
        const char *message = text_or(problem, "message", ""), *chain = strstr(message, ":\n");
        if (shown++ < 2 || is_verbose())
            print("        %.*s\n", chain ? (int)(chain - message) : INT_MAX, message);
    }
}

static void print_cause(const char *code)
{
    static const char *const others[][2] = {
        {"platform", "system or CPU"}, {"python", "Python"}, {"torch", "torch"},
        {"torch-abi", "C++ ABI"},      {"cuda", "CUDA"},     {"gpu", "GPU"}};
    for (size_t i = 0; i < WF_COUNT(others); i++)
        if (strcmp(code, others[i][0]) == 0) {
            print(" for another %s", others[i][1]);
            return;
        }
    print(" with the problem `%s`", code);
}

/* Whether a problem or a hint of the package already gives the first reason against the file. */
static bool is_told(const cJSON *package, const cJSON *file)
{
    const char *reason = text_or(first_of(file, "problems"), "message", "");
    EACH (problem, package, "problems")
        if (strstr(text_or(problem, "message", ""), reason))
            return true;
    EACH (hint, package, "hints")
        if (strstr(hint->valuestring, reason))
            return true;
    return false;
}

static void show_rejected(const cJSON *package)
{
    enum { MOST_EXAMPLES = 3 };
    int place = 0;
    if (first_of(package, "misses"))
        print("  rejected%s:\n", is_verbose() ? "" : " (--verbose shows each)");
    EACH (group, package, "misses") {
        print_count("    ", number_of(group, "count"), "file", "files");
        print_cause(text_or(group, "code", ""));
        bool has_example = place++ < MOST_EXAMPLES && !is_verbose() && !is_told(package, group);
        print("%s\n", has_example ? "; the nearest is" : "");
        if (has_example)
            show_miss(group, text_or(group, "file", ""));
    }
    EACH (file, is_verbose() ? package : NULL, "rejected")
        show_miss(file, text_or(file, "url", ""));
}

static void show_package(const cJSON *package, const char *gpu_source)
{
    const char *version = text_or(package, "version", NULL), *url = text_or(package, "url", NULL);
    print("%s %s%s%s%s\n", text_or(package, "action", ""), text_or(package, "name", ""),
          version ? " " : "", version ? version : "",
          cJSON_IsFalse(member(package, "confirmed")) ? " (unconfirmed)" : "");
    if (url)
        print("  from %s\n", url);
    bool is_build = has_text(package, "action", "build");
    if (print_list("  for ", package, "targets"))
        print("%s%s\n", is_build ? ", from " : "", is_build ? gpu_source : "");
    if (is_build && member(package, "variant") && !has_text(package, "variant", "default"))
        print("  as the %s variant\n", text_or(package, "variant", ""));
    if (print_list("  without ", package, "without"))
        print("\n");
    EACH (repair, package, "repairs")
        print("  %s %s%s%s\n",
              cJSON_IsTrue(member(repair, "mended")) ? "repairing" : "not repairing",
              text_or(repair, "text", ""), member(repair, "place") ? ", at " : "",
              text_or(repair, "place", ""));
    if (member(package, "estimate"))
        print("  in about %s, with nothing cached\n",
              text_or(member(package, "estimate"), "text", ""));
    print_findings(package);
    print_skipped(package, false);
    show_rejected(package);
    print_hints(package);
}

static bool show_plan(const cJSON *result, int status)
{
    bool has_refusal = false;
    EACH (package, result, "packages") {
        show_package(package, text_or(result, "gpu_source", ""));
        has_refusal |= has_text(package, "action", "refuse");
    }
    if (print_list("pip or uv adds ", result, "dependencies"))
        print("\n");
    return status == WHEELFIT_MISFIT && has_refusal;
}

static bool show_changes(const cJSON *result, int status)
{
    if (member(result, "dry_run"))
        return show_plan(result, status);
    print_installed(result);
    return false;
}

/* A plan has no `dependencies` at all if pip or uv could not be asked. */
static void show_if_satisfied(const cJSON *result, int status)
{
    if (status == WHEELFIT_OK && !first_of(result, "packages") && member(result, "dependencies") &&
        !first_of(result, "dependencies"))
        print("There is nothing to install\n");
}

bool show_forecast(const cJSON *result, int status)
{
    show_if_satisfied(result, status);
    return show_plan(result, status);
}

bool show_install(const cJSON *result, int status)
{
    show_if_satisfied(result, status);
    return show_changes(result, status);
}

bool show_uninstall(const cJSON *result, int status)
{
    (void)status;
    EACH (package, result, "removed")
        print("%s %s\n", member(result, "dry_run") ? "Would remove" : "Removed",
              package->valuestring);
    return false;
}

static void show_compile_time(const cJSON *estimate)
{
    bool has_some = member(estimate, "text");
    if (has_some)
        print("Compiling would take about %s, with nothing cached\n",
              text_or(estimate, "text", ""));
    if (print_list("It is not known how long it takes to compile ", estimate, "unknown"))
        print("\n");
    else if (!has_some)
        print("Nothing would be compiled\n");
}

bool show_switch(const cJSON *result, int status)
{
    const char *old = text_or(result, "previous_torch", ""),
               *chosen = text_or(member(result, "torch"), "version", "another");
    bool is_dry = member(result, "dry_run"),
         changes = cJSON_IsTrue(member(result, "changes_torch"));
    if (status == WHEELFIT_OK && !changes)
        print("keep torch %s: it is installed already\n", old);
    if (changes && is_dry)
        print("switch torch %s to %s\n", old, chosen);
    show_changes(result, status);
    if (print_list("Removed what only the old torch required: ", result, "removed"))
        print("\n");
    if (changes && is_dry)
        show_compile_time(member(result, "estimate"));
    else if (changes)
        print("Switched torch from %s to %s\n", old, chosen);
    return false;
}

static double gibibytes(const cJSON *object)
{
    return number_of(object, "memory") / (1 << 30);
}

static const char *if_set(const cJSON *object, const char *key, const char *text)
{
    return cJSON_IsTrue(member(object, key)) ? text : "";
}

static bool is_windows(const cJSON *host)
{
    return strcmp(text_or(host, "os", ""), "windows") == 0;
}

static void show_torch(const cJSON *host)
{
    const cJSON *torch = member(host, "torch");
    if (!cJSON_IsObject(torch)) {
        print("torch    not installed\n");
        return;
    }
    const char *cuda = text_or(torch, "cuda", NULL), *hip = text_or(torch, "hip", NULL);
    const cJSON *abi = member(torch, "cxx11_abi");
    print("torch    %s for ", text_or(torch, "version", "of an unknown version"));
    if (cuda || hip)
        print("%s %s", cuda ? "CUDA" : "ROCm", cuda ? cuda : hip);
    else
        print("the CPU only");
    if (abi)
        print(", %s ABI\n", cJSON_IsTrue(abi) ? "C++11" : "old C++");
    else
        print("%s\n", is_windows(host) ? "" : ", unknown C++ ABI");
    if (cJSON_IsTrue(member(torch, "snapshot")))
        print("         a snapshot%s%s, not the release of that number\n",
              member(torch, "ngc") ? " from NGC " : "", text_or(torch, "ngc", ""));
}

static void show_gpus(const cJSON *host)
{
    const char *cuda = text_or(member(host, "driver"), "cuda", NULL);
    const char *problem = text_or(member(host, "driver_problem"), "message", NULL);
    if (cuda)
        print("driver   supports CUDA %s\n", cuda);
    if (problem || !cuda)
        print("driver   %s\n", problem ? problem : "not known");
    EACH (gpu, host, "gpus") {
        print("GPU      %s", text_or(gpu, "target", ""));
        if (member(gpu, "name"))
            print(", %s%s", text_or(gpu, "name", ""), if_set(gpu, "integrated", ", integrated"));
        else
            print(", from %s", text_or(host, "gpu_source", ""));
        if (member(gpu, "memory"))
            print(", %.1f GiB", gibibytes(gpu));
        print("%s%s\n", member(gpu, "test") ? "; test: " : "", text_or(gpu, "test", ""));
    }
}

static bool show_host(const cJSON *host)
{
    const cJSON *libc = member(host, "libc"), *python = member(host, "python");
    if (!python)
        return false;
    print("wheelfit %s\n", text_or(host, "wheelfit", ""));
    if (member(host, "model"))
        print("machine  %s\n", text_or(host, "model", ""));
    print("kernel   %s%s%s\n", text_or(host, "kernel", "unknown"),
          if_set(host, "wsl", ", under WSL"), if_set(host, "jetson", ", on a Jetson"));
    print("system   %s on %s", text_or(host, "distribution", "Linux"), text_or(host, "arch", ""));
    if (member(libc, "kind"))
        print(", %s %s", text_or(libc, "kind", ""), text_or(libc, "version", ""));
    print("\n");
    print_count("usable   ", number_of(host, "cpus"), "core", "cores");
    print(", %.1f GiB\n", gibibytes(host));
    print("Python   %s (%s%s%s), %s\n", text_or(python, "version", ""), text_or(python, "abi", ""),
          if_set(python, "conda", ", conda"), if_set(python, "embedded", ", embedded"),
          text_or(python, "executable", ""));
    show_torch(host);
    show_gpus(host);
    return true;
}

bool show_probe(const cJSON *host, int status)
{
    (void)status;
    if (!show_host(host))
        return false;
    EACH (toolkit, host, "toolkits")
        print("%-8s %s in %s\n", text_or(toolkit, "kind", ""), text_or(toolkit, "version", ""),
              text_or(toolkit, "path", ""));
    if (!first_of(host, "toolkits") && !is_windows(host))
        print("toolkit  none found; a compile will try to fetch one\n");
    return false;
}

static void show_needs(const cJSON *needs)
{
    static const struct {
        const char *key, *label;
    } rows[] = {{"arch", "CPU"},        {"python", "Python"}, {"torch", "torch"},
                {"cuda", "CUDA"},       {"hip", "ROCm"},      {"glibc", "glibc"},
                {"glibcxx", "GLIBCXX"}, {"cxxabi", "CXXABI"}};
    for (size_t i = 0; i < WF_COUNT(rows); i++)
        if (text_or(needs, rows[i].key, NULL))
            print("%-9s%s\n", rows[i].label, text_or(needs, rows[i].key, ""));
    const cJSON *abi = member(needs, "cxx11_abi");
    if (abi)
        print("C++ ABI  %s\n", cJSON_IsTrue(abi) ? "C++11" : "old");
    if (!print_list("GPU code ", needs, "targets"))
        print("GPU code %s", member(needs, "targets") ? "none" : "unknown");
    print("\n");
}

bool show_inspect(const cJSON *result, int status)
{
    if (!member(result, "needs"))
        return false;
    if (status != WHEELFIT_OK)
        print("It does not fit.\n");
    else
        print("It fits%s.\n", first_of(result, "skipped") ? ", as far as could be checked" : "");
    print_findings(result);
    print_skipped(result, true);
    print("\n");
    show_needs(member(result, "needs"));
    EACH (library, result, "libraries") {
        print("library  %s%s\n", text_or(library, "path", ""),
              cJSON_IsFalse(member(library, "loads")) ? " (does not load by itself)" : "");
        if (is_verbose() && print_list("           needs ", library, "needed"))
            print("\n");
    }
    if (status != WHEELFIT_OK)
        print("hint: `wheelfit plan NAME` finds a wheel that fits%s\n",
              WF_ON_WINDOWS ? "" : ", or a source to compile");
    return true;
}

bool show_check(const cJSON *result, int status)
{
    bool tried_to_fix = false, has_imported = false;
    if (show_host(member(result, "host")))
        print("\n");
    EACH (package, result, "packages") {
        has_imported |= member(package, "import") != NULL;
        bool fits = cJSON_IsTrue(member(package, "fits"));
        print("%s %s %s", text_or(package, "name", ""), text_or(package, "version", ""),
              fits ? "fits" : "does not fit");
        if (fits && has_warning(package, "compiles-at-first-use"))
            print(", with no GPU code");
        print(" (installed by %s)\n", text_or(package, "installer", "an unknown tool"));
        if (has_text(package, "import", "passed"))
            print("  it imports\n");
        print_findings(package);
        print_skipped(package, false);
        print_hints(package);
        print_installed(member(package, "fix"));
        tried_to_fix |= member(package, "fixed") != NULL;
    }
    if (status == WHEELFIT_OK && !first_of(result, "packages"))
        print("No torch extension is installed.\n");
    else if (status == WHEELFIT_OK && !has_imported && !tried_to_fix)
        print("Nothing was imported. If an import fails, run: wheelfit check --test\n");
    return status == WHEELFIT_MISFIT && !tried_to_fix && first_of(result, "packages");
}

bool show_fetch(const cJSON *result, int status)
{
    if (status == WHEELFIT_OK)
        print_warnings(result);
    EACH (path, result, "wheels")
        print("%s\n", path->valuestring);
    return false;
}

void show_lock(const cJSON *result)
{
    print_warnings(result);
    EACH (package, result, "packages")
        print("Locked %s %s%s\n", text_or(package, "name", ""), text_or(package, "version", ""),
              has_text(package, "action", "build") ? ", to be compiled" : "");
    print("Wrote %s\n", text_or(result, "lock", ""));
}

void show_built(const cJSON *result)
{
    print("Wrote %s", text_or(result, "index", ""));
    print_count(": ", number_of(result, "read"), "file", "files");
    print(" read, %.0f known already\n", number_of(result, "reused"));
}

bool show_checked(const cJSON *result, int status)
{
    EACH (fault, result, "faults")
        print("%s\n", fault->valuestring);
    if (status != WHEELFIT_OK)
        return false;
    print_count("The index is valid, and agrees with its ", number_of(result, "files"), "file",
                "files");
    print(".\n");
    return false;
}

void show_index_list(const cJSON *result)
{
    print("Packages:\n");
    EACH (package, result, "packages") {
        print("  %s", text_or(package, "name", ""));
        if (cJSON_GetArraySize(member(package, "variants")) > 1)
            print_list("\n    --variant: ", package, "variants");
        print_list("\n    --without: ", package, "features");
        print_list("\n    --keep: ", package, "kernels");
        print("\n");
    }
    print("\nPublishers (--trust lets a community one compete):\n");
    EACH (publisher, result, "publishers") {
        print("  %-15s%-11s", text_or(publisher, "name", ""), text_or(publisher, "trust", ""));
        print("%s\n", print_list("", publisher, "packages") ? "" : "any package");
    }
}

void show_folder(const cJSON *result)
{
    print("%s\n", text_or(result, "folder", ""));
}

static void print_entry(const cJSON *entry)
{
    char day[16] = "";
    time_t used = (time_t)number_of(entry, "used");
    const struct tm *date = localtime(&used);
    if (date)
        strftime(day, sizeof day, "%Y-%m-%d", date);
    print("%s  %-10s %s, ", day, text_or(entry, "kind", ""),
          text_or(entry, "name", text_or(entry, "path", "")));
    print_size(number_of(entry, "size"));
    print("\n");
}

void show_entries(const cJSON *result)
{
    double others = 0;
    EACH (entry, result, "entries") {
        if (member(entry, "name") || is_verbose())
            print_entry(entry);
        else
            others += number_of(entry, "size");
    }
    if (others > 0) {
        print("Objects, sources, tools and listings (--verbose shows each): ");
        print_size(others);
        print("\n");
    }
    print_size(number_of(result, "size"));
    print(" in %s\n", text_or(result, "folder", ""));
}

void show_pruned(const cJSON *result)
{
    print_count("Removed ", number_of(result, "removed"), "entry", "entries");
    print(" and freed ");
    print_size(number_of(result, "freed"));
    print("; ");
    print_size(number_of(result, "size"));
    print(" is left\n");
}
