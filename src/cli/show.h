/* How each command shows its document to people. */
#ifndef WF_CLI_SHOW_H
#define WF_CLI_SHOW_H

#include "cli/cli.h"

/* These print any result, and return whether that has explained a failure. */
bool show_forecast(const cJSON *result, int status);
bool show_install(const cJSON *result, int status);
bool show_uninstall(const cJSON *result, int status);
bool show_switch(const cJSON *result, int status);
bool show_probe(const cJSON *host, int status);
bool show_inspect(const cJSON *result, int status);
bool show_check(const cJSON *result, int status);
bool show_fetch(const cJSON *result, int status);
bool show_checked(const cJSON *result, int status);

/* These print the result of a command that has succeeded. */
void show_lock(const cJSON *result);
void show_built(const cJSON *result);
void show_index_list(const cJSON *result);
void show_folder(const cJSON *result);
void show_entries(const cJSON *result);
void show_pruned(const cJSON *result);

#endif
