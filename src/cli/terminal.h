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
__attribute__((format(printf, 1, 2))) void print(const char *format, ...);
__attribute__((format(printf, 2, 3))) void complain(const char *label, const char *format, ...);

bool is_verbose(void);

#endif
