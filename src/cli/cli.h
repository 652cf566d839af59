/* The command line. It reaches the library through wheelfit.h alone, and renders its documents. */
#ifndef WF_CLI_CLI_H
#define WF_CLI_CLI_H

#include "base/text.h"
#include "wheelfit.h"

#include <cJSON.h>
#include <stdio.h>

typedef struct {
    const char *name, *operands, *summary, *examples;
    /* It has one of these, by how many operands it takes. */
    int (*run)(wheelfit *wf, const char *const *operands);
    int (*run_on_one)(wheelfit *wf, const char *operand);
    int (*run_alone)(wheelfit *wf);
    /* The first prints any result for people, and returns whether that has explained a failure. */
    bool (*show)(const cJSON *result, int status);
    void (*show_success)(const cJSON *result);

    bool runs_command; /* options end at its first operand, and its output shares our terminal */
} command;

/* The commands, in the order of the help. An entry with no name ends them. */
extern const command commands[];

typedef enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } color_choice;

typedef struct {
    const command *command;
    const char **operands; /* ends with NULL */
    bool json, quiet, verbose, help, version;
    color_choice color;
    char ignored[256]; /* the flags that are for other commands */
    char error[1024], hint[256];
} command_line;

/* Hands the library its options, from the flags and from WHEELFIT_* variables. Reorders `argv`. */
bool parse_command_line(command_line *line, wheelfit *wf, int argc, char **argv);

/* The options that are the program's own, after the library's. */
const wheelfit_option *option_at(size_t index);
bool option_applies(const wheelfit_option *option, const command *to);

/* `topic` may be NULL. */
void show_help(FILE *stream, const command *topic);

#endif
