#include "cli/render.h"

static bool show(const cJSON *result, int status)
{
    EACH (package, status == WHEELFIT_OK ? result : NULL, "packages")
        EACH (warning, package, "warnings")
            complain("warning", "%s: %s", text_or(package, "name", ""),
                     text_or(warning, "message", ""));
    EACH (path, result, "wheels")
        print("%s\n", path->valuestring);
    return false;
}

const command build_command = {
    .name = "build",
    .operands = "REQ... -o DIR",
    .summary = "Compile wheels into a folder, with an index.json",
    .run = wheelfit_build,
    .most_operands = SIZE_MAX,
    .show = show,
};
