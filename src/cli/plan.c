#include "cli/render.h"

static void show_rejected(const cJSON *package)
{
    int count = cJSON_GetArraySize(member(package, "rejected"));
    if (count && !is_verbose())
        print("  passed over %d %s; --verbose says why\n", count, count > 1 ? "files" : "file");
    EACH (file, is_verbose() ? package : NULL, "rejected") {
        print("  passed over %s\n", text_or(file, "url", ""));
        EACH (problem, file, "problems")
            print("    %s\n", text_or(problem, "message", ""));
    }
}

static void show_package(const cJSON *package, const char *gpu_source)
{
    const char *version = text_or(package, "version", NULL), *url = text_or(package, "url", NULL);
    print("%s %s%s%s\n", text_or(package, "action", ""), text_or(package, "name", ""),
          version ? " " : "", version ? version : "");
    if (url)
        print("  from %s\n", url);
    bool is_build = has_text(package, "action", "build");
    if (print_list("  for ", package, "targets"))
        print("%s%s\n", is_build ? ", from " : "", is_build ? gpu_source : "");
    if (is_build && member(package, "variant") && !has_text(package, "variant", "default"))
        print("  as the %s variant\n", text_or(package, "variant", ""));
    if (print_list("  without ", package, "without"))
        print("\n");
    print_verdict(package);
    show_rejected(package);
}

static bool show(const cJSON *result, int status)
{
    EACH (package, result, "packages")
        show_package(package, text_or(result, "gpu_source", ""));
    return status == WHEELFIT_MISFIT;
}

const command plan_command = {
    .name = "plan",
    .operands = "REQ...",
    .summary = "Say what install would do, and why",
    .run = wheelfit_plan,
    .most_operands = SIZE_MAX,
    .show = show,
};
