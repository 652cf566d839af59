#include <time.h>

#include "cli/render.h"

static bool show_folder(const cJSON *result, int status)
{
    if (status == WHEELFIT_OK)
        print("%s\n", text_or(result, "folder", ""));
    return false;
}

static void print_entry(const cJSON *entry)
{
    char day[16];
    time_t used = (time_t)number_of(entry, "used");
    strftime(day, sizeof day, "%F", localtime_r(&used, &(struct tm){0}));
    print("%s  %-10s %s, ", day, text_or(entry, "kind", ""),
          text_or(entry, "name", text_or(entry, "path", "")));
    print_size(number_of(entry, "size"));
    print("\n");
}

static bool show_entries(const cJSON *result, int status)
{
    double others = 0;
    if (status != WHEELFIT_OK)
        return false;
    EACH (entry, result, "entries") {
        if (member(entry, "name") || is_verbose())
            print_entry(entry);
        else
            others += number_of(entry, "size");
    }
    if (others > 0) {
        print("Objects, sources, tools and listings (--verbose shows each): ");
        print_size(others);
        print("\n");
    }
    print_size(number_of(result, "size"));
    print(" in %s\n", text_or(result, "folder", ""));
    return false;
}

static bool show_pruned(const cJSON *result, int status)
{
    if (status != WHEELFIT_OK)
        return false;
    print("Removed %.0f entries and freed ", number_of(result, "removed"));
    print_size(number_of(result, "freed"));
    print("; ");
    print_size(number_of(result, "size"));
    print(" is left\n");
    return false;
}

const command cache_dir_command = {
    .name = "cache dir",
    .operands = "",
    .summary = "Print the cache's folder",
    .run_alone = wheelfit_cache_dir,
    .show = show_folder,
};

const command cache_list_command = {
    .name = "cache list",
    .operands = "",
    .summary = "List what the cache holds",
    .run_alone = wheelfit_cache_list,
    .show = show_entries,
};

const command cache_prune_command = {
    .name = "cache prune",
    .operands = "",
    .summary = "Remove old entries, or bound the cache's size",
    .run_alone = wheelfit_cache_prune,
    .show = show_pruned,
};
