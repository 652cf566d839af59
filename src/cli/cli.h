/* The command line. It reaches the library through wheelfit.h alone, and renders its documents. */
#ifndef WF_CLI_CLI_H
#define WF_CLI_CLI_H

#include "wheelfit.h"

#include <cJSON.h>
#include <stdbool.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct {
    const char *name, *operands, *summary, *examples;
    int (*run)(wheelfit *wf, const char *const *operands);
    int (*run_alone)(wheelfit *wf); /* in its place, for a command with no operands */
    size_t most_operands;

    /* Prints the result for people. Returns whether that has explained a failure. */
    bool (*show)(const cJSON *result, int status);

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
