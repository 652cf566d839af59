#include "cli/render.h"

static bool show(const cJSON *result, int status)
{
    if (status == WHEELFIT_OK)
        print_warnings(result);
    EACH (path, result, "wheels")
        print("%s\n", path->valuestring);
    return false;
}

const command fetch_command = {
    .name = "fetch",
    .operands = "REQ... -o DIR",
    .summary = "Put verified wheels in a folder, with an index.json",
    .run = wheelfit_fetch,
    .most_operands = SIZE_MAX,
    .show = show,
};

const command build_command = {
    .name = "build",
    .operands = "REQ... -o DIR",
    .summary = "Compile wheels into a folder, with an index.json",
    .run = wheelfit_build,
    .most_operands = SIZE_MAX,
    .show = show,
};
