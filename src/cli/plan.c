#include "cli/render.h"

static void show_miss(const cJSON *file, const char *label)
{
    print("      %s\n", label);
    EACH (problem, file, "problems")
        print("        %s\n", text_or(problem, "message", ""));
}

static void show_rejected(const cJSON *package)
{
    enum { MOST_EXAMPLES = 3 };
    int place = 0;
    if (first_of(package, "misses"))
        print("  passed over%s:\n", is_verbose() ? "" : " (--verbose shows each)");
    EACH (group, package, "misses") {
        print("    %.0f for %s%s\n", number_of(group, "count"), text_or(group, "code", ""),
              place < MOST_EXAMPLES && !is_verbose() ? "; the nearest is" : "");
        if (place++ < MOST_EXAMPLES && !is_verbose())
            show_miss(group, text_or(group, "file", ""));
    }
    EACH (file, is_verbose() ? package : NULL, "rejected")
        show_miss(file, text_or(file, "url", ""));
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
    bool has_refusal = false;
    EACH (package, result, "packages") {
        show_package(package, text_or(result, "gpu_source", ""));
        has_refusal |= has_text(package, "action", "refuse");
    }
    if (print_list("pip or uv adds ", result, "dependencies"))
        print("\n");
    return status == WHEELFIT_MISFIT && has_refusal;
}

const command plan_command = {
    .name = "plan",
    .operands = "REQ...",
    .summary = "Say what install would do, and why",
    .run = wheelfit_plan,
    .most_operands = SIZE_MAX,
    .show = show,
};
