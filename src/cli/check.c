#include "cli/render.h"

static bool show(const cJSON *result, int status)
{
    bool tried_to_fix = false;
    EACH (package, result, "packages") {
        print("%s %s %s\n", text_or(package, "name", ""), text_or(package, "version", ""),
              !cJSON_IsTrue(member(package, "fits"))          ? "does not fit"
              : has_warning(package, "compiles-at-first-use") ? "fits, with no GPU code"
                                                              : "fits");
        if (has_text(package, "import", "passed"))
            print("  it imports\n");
        print_verdict(package);
        print_installed(member(package, "fix"));
        tried_to_fix |= member(package, "fixed") != NULL;
    }
    if (status == WHEELFIT_OK && !first_of(result, "packages"))
        print("No torch extension is installed.\n");
    return status == WHEELFIT_MISFIT && !tried_to_fix;
}

const command check_command = {
    .name = "check",
    .operands = "[NAME...]",
    .summary = "Audit the installed torch extensions",
    .run = wheelfit_check,
    .most_operands = SIZE_MAX,
    .show = show,
};
