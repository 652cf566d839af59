/* Results go to stdout; messages and progress to stderr. */
#ifndef WF_CLI_TERMINAL_H
#define WF_CLI_TERMINAL_H

#include "cli/cli.h"

void terminal_open(const command_line *line);
void terminal_event(const wheelfit_event *event, void *user);
void terminal_end_progress(void);
bool terminal_can_ask(void);
int terminal_ask(const char *question, void *user);

/* Both replace control characters, since names and messages come from indexes and wheels. */
WF_PRINTF(1) void print(const char *format, ...);
WF_PRINTF(2) void complain(const char *label, const char *format, ...);
/* Ends the program. It is for before and after the library's work, which reports that itself. */
_Noreturn void run_out_of_memory(void);

bool is_verbose(void);

/* Reading the library's documents, and the parts that several commands print. */

#define EACH(item, parent, key)                                                                    \
    for (const cJSON *item = first_of(parent, key); item; item = item->next)

const cJSON *member(const cJSON *object, const char *key);
const cJSON *first_of(const cJSON *object, const char *key);
const char *text_or(const cJSON *object, const char *key, const char *otherwise);
double number_of(const cJSON *object, const char *key);
bool has_warning(const cJSON *verdict, const char *code);
bool has_text(const cJSON *object, const char *key, const char *expected);

/* Prints "BEFOREa, b" and returns true, unless the list is empty. */
bool print_list(const char *before, const cJSON *object, const char *key);

void print_size(double bytes);
/* Prints "BEFORE1 file" or "BEFORE2 files". */
void print_count(const char *before, double count, const char *one, const char *many);

/* Each package's warnings, to stderr. */
void print_warnings(const cJSON *plan);
/* Problems, warnings, skipped checks and hints, indented. */
void print_findings(const cJSON *verdict);
void print_skipped(const cJSON *verdict, bool wants_all);
/* These two end with the first hint, which is the next step. */
void print_hints(const cJSON *verdict);
void print_failure(const cJSON *error);

/* A line for each package that an install has dealt with. Warnings and hints go to stderr. */
void print_installed(const cJSON *plan);

#endif
