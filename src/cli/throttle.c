#include "cli/cli.h"

const command throttle_command = {
    .name = "throttle",
    .operands = "-- COMMAND...",
    .summary = "Run any build inside a memory limit",
    .run = wheelfit_throttle,
    .most_operands = SIZE_MAX,
    .runs_command = true,
};
