/* The commands, with their help and the functions that run and show each. */
#include "cli/cli.h"
#include "cli/show.h"

const command commands[] = {
    {"install", "REQ... | -r FILE", "Install a wheel that fits, or compile one",
     "  wheelfit install flash-attn\n"
     "  wheelfit install flash-attn --gpu sm_90 --memory 16G --keep hdim128,bf16\n"
     "  wheelfit install -r requirements.txt\n"
     "  wheelfit install ./cloned-repository\n"
     "  wheelfit install -e '.[train]'\n",
     .run = wheelfit_install, .show = show_install},
    {"uninstall", "NAME... | -r FILE", "Remove packages, all of them or none",
     "  wheelfit uninstall flash-attn\n", .run = wheelfit_uninstall, .show = show_uninstall},
    {"switch", "TORCH | --for NAME...", "Change torch and all its extensions together",
     "  wheelfit switch torch==2.16.0 --dry-run\n"
     "  wheelfit switch --for flash-attn\n",
     .run = wheelfit_switch, .show = show_switch},
    {"plan", "REQ...", "Show what install would do, and why",
     "  wheelfit plan flash-attn\n"
     "  wheelfit plan -r requirements.txt --host h100.json\n",
     .run = wheelfit_plan, .show = show_forecast},
    {"probe", "", "Describe this machine and environment",
     "  wheelfit probe\n"
     "  wheelfit probe --json > h100.json\n",
     .run_alone = wheelfit_probe, .show = show_probe},
    {"inspect", "FILE", "Show what a wheel or .so file needs, and whether it fits",
     "  wheelfit inspect build/_C.so --gpu sm_120\n", .run_on_one = wheelfit_inspect,
     .show = show_inspect},
    {"check", "[NAME...]", "Find installed extensions that no longer fit, or fix them",
     "  wheelfit check\n"
     "  wheelfit check --test flash-attn\n"
     "  wheelfit check --fix\n",
     .run = wheelfit_check, .show = show_check},
    {"fetch", "REQ... -o DIR", "Download verified wheels to a folder, for offline installs",
     "  wheelfit fetch flash-attn --host h100.json -o wheels\n", .run = wheelfit_fetch,
     .show = show_fetch},
    {"build", "REQ... -o DIR", "Compile wheels into a folder, with an index.json",
     "  wheelfit build ./my-extension --gpu sm_90 -o dist\n", .run = wheelfit_build,
     .show = show_fetch},
    {"run", "-- COMMAND...", "Run pip, uv or a script, handling its installs and builds",
     "  wheelfit run -- pip install -r requirements.txt\n"
     "  wheelfit run -- uv sync\n"
     "  wheelfit run -- bash install.sh\n"
     "  wheelfit run --memory 16G -- python train.py\n",
     .run = wheelfit_run, .runs_command = true},
    {"throttle", "-- COMMAND...", "Run any build command within a memory limit",
     "  wheelfit throttle --memory 16G -- make -j\n", .run = wheelfit_throttle,
     .runs_command = true},
    {"lock", "REQ... -o FILE", "Write a lock file of extensions for one kind of machine",
     "  wheelfit lock flash-attn --host h100.json -o wheelfit.lock\n", .run = wheelfit_lock,
     .show_success = show_lock},
    {"index build", "LOCATION... -o FILE", "Write a JSON index of folders or listings",
     "  wheelfit index build wheels -o wheels/index.json\n", .run = wheelfit_index_build,
     .show_success = show_built},
    {"index check", "FILE", "Check an index and the files that it lists",
     "  wheelfit index check wheels/index.json\n", .run_on_one = wheelfit_index_check,
     .show = show_checked},
    {"index list", "", "List the known packages and publishers", "  wheelfit index list\n",
     .run_alone = wheelfit_index_list, .show_success = show_index_list},
    {"cache dir", "", "Print the cache's folder", "  wheelfit cache dir\n",
     .run_alone = wheelfit_cache_dir, .show_success = show_folder},
    {"cache list", "", "List what the cache holds", "  wheelfit cache list --verbose\n",
     .run_alone = wheelfit_cache_list, .show_success = show_entries},
    {"cache prune", "", "Remove old entries, or limit the cache's size",
     "  wheelfit cache prune --max-size 20G\n", .run_alone = wheelfit_cache_prune,
     .show_success = show_pruned},
    {0},
};
