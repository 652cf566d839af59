#include "cli/render.h"

static bool show(const cJSON *result, int status)
{
    if (status != WHEELFIT_OK)
        return false;
    print_warnings(result);
    EACH (package, result, "packages")
        print("Locked %s %s%s\n", text_or(package, "name", ""), text_or(package, "version", ""),
              has_text(package, "action", "build") ? ", to be compiled" : "");
    print("Wrote %s\n", text_or(result, "lock", ""));
    return false;
}

const command lock_command = {
    .name = "lock",
    .operands = "REQ... -o FILE",
    .summary = "Pin each file's URL and hash, for one kind of host",
    .run = wheelfit_lock,
    .most_operands = SIZE_MAX,
    .show = show,
};
