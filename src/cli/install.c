#include "cli/render.h"

static bool show(const cJSON *result, int status)
{
    (void)status;
    print_installed(result);
    return false;
}

const command install_command = {
    .name = "install",
    .operands = "REQ... | -r FILE",
    .summary = "Install a wheel that fits, or compile one",
    .run = wheelfit_install,
    .most_operands = SIZE_MAX,
    .show = show,
};
