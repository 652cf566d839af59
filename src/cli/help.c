#include "cli/cli.h"

#include <string.h>

enum { FLAG_WIDTH = 36 };

static void show_options(FILE *stream, const command *topic)
{
    const char *group = "";
    const wheelfit_option *option;
    for (size_t i = 0; (option = option_at(i)); i++) {
        if (!option_applies(option, topic))
            continue;
        if (strcmp(option->group, group) != 0)
            fprintf(stream, "\n%s:\n", group = option->group);
        int width =
            fprintf(stream, "  --%s %s", option->name, option->argument ? option->argument : "");
        fprintf(stream, "%*s%s\n", width < FLAG_WIDTH ? FLAG_WIDTH - width : 1, "", option->help);
    }
    fputs("\nEach option has a variable: --cache-dir is WHEELFIT_CACHE_DIR.\n", stream);
}

void show_help(FILE *stream, const command *topic)
{
    if (topic) {
        fprintf(stream, "Usage: wheelfit %s [OPTION...] %s\n\n%s.\n", topic->name, topic->operands,
                topic->summary);
        show_options(stream, topic);
        return;
    }
    fputs("wheelfit installs compiled PyTorch extensions that fit this machine.\n\n"
          "Usage: wheelfit COMMAND [OPTION...]\n\n",
          stream);
    for (const command *const *known = commands; *known; known++) {
        int width = fprintf(stream, "  %s %s", (*known)->name, (*known)->operands);
        fprintf(stream, "%*s%s\n", FLAG_WIDTH - width, "", (*known)->summary);
    }
    fputs("\nREQ is a requirement such as 'flash-attn>=2.7', or the path or URL of a wheel, an\n"
          "sdist, a folder or a git repository. `wheelfit COMMAND --help` lists its options.\n",
          stream);
}
