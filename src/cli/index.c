#include "cli/render.h"

static bool show_built(const cJSON *result, int status)
{
    if (status == WHEELFIT_OK)
        print("Wrote %s: %.0f files read, %.0f known already\n", text_or(result, "index", ""),
              number_of(result, "read"), number_of(result, "reused"));
    return false;
}

static bool show_checked(const cJSON *result, int status)
{
    EACH (fault, result, "faults")
        print("%s\n", fault->valuestring);
    if (status == WHEELFIT_OK)
        print("The index is valid, and agrees with its %.0f files.\n", number_of(result, "files"));
    return false;
}

static bool show_list(const cJSON *result, int status)
{
    if (status != WHEELFIT_OK)
        return false;
    print("Packages:\n");
    EACH (package, result, "packages") {
        print("  %s", text_or(package, "name", ""));
        if (cJSON_GetArraySize(member(package, "variants")) > 1)
            print_list("\n    --variant: ", package, "variants");
        print_list("\n    --without: ", package, "features");
        print("\n");
    }
    print("\nPublishers (--trust lets a community one compete):\n");
    EACH (publisher, result, "publishers") {
        print("  %-15s%-11s", text_or(publisher, "name", ""), text_or(publisher, "trust", ""));
        print("%s\n", print_list("", publisher, "packages") ? "" : "any package");
    }
    return false;
}

static int check(wheelfit *wf, const char *const *operands)
{
    return wheelfit_index_check(wf, operands[0]);
}

const command index_build_command = {
    .name = "index build",
    .operands = "LOCATION... -o FILE",
    .summary = "Write a JSON index of folders or listings",
    .run = wheelfit_index_build,
    .most_operands = SIZE_MAX,
    .show = show_built,
};

const command index_check_command = {
    .name = "index check",
    .operands = "FILE",
    .summary = "Check an index and the files that it lists",
    .run = check,
    .most_operands = 1,
    .show = show_checked,
};

const command index_list_command = {
    .name = "index list",
    .operands = "",
    .summary = "List the known packages and publishers",
    .run_alone = wheelfit_index_list,
    .show = show_list,
};
