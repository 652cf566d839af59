#include "base/report.h"
#include "cli/terminal.h"
#include "helper/helper.h"
#include "os/file.h"
#include "os/process.h"
#include "os/system.h"

#include <signal.h>

static wheelfit *running;
static volatile sig_atomic_t caught;

static void cancel(int signal)
{
    caught = signal;
    wheelfit_cancel(running); // NOLINT(bugprone-signal-handler): it only sets a flag
}

/* An argument may be in any encoding, and JSON may not. */
static const char *keep_utf8(char *text)
{
    for (char *at = text; *(at += wf_utf8_span(wf_bytes_of(at)));)
        *at = '?';
    return text;
}

#define HINT_LINE "\nhint: "

static int refuse_usage(const command_line *line)
{
    char cause[sizeof line->error], message[sizeof cause + sizeof HINT_LINE + sizeof line->hint];
    snprintf(message, sizeof message, "%s%s%s",
             wf_spell_invisible(cause, sizeof cause, line->error), *line->hint ? HINT_LINE : "",
             line->hint);
    complain("error", "%s", message);
    if (!line->json)
        return WHEELFIT_USAGE;
    cJSON *document = cJSON_CreateObject();
    cJSON_AddNumberToObject(document, "format", 1);
    cJSON *error = cJSON_AddObjectToObject(document, "error");
    cJSON_AddStringToObject(error, "code", "usage");
    cJSON_AddStringToObject(error, "message", keep_utf8(message));
    cJSON_AddNullToObject(error, "problem");
    cJSON_AddNullToObject(error, "subject");
    cJSON *hints = cJSON_AddArrayToObject(error, "hints");
    if (*line->hint)
        cJSON_AddItemToArray(hints, cJSON_CreateString(line->hint));
    char *text = cJSON_Print(document);
    if (text)
        puts(text);
    cJSON_free(text);
    cJSON_Delete(document);
    return WHEELFIT_USAGE;
}

static int perform(wheelfit *wf, const command_line *line)
{
    if (line->command->run_alone)
        return line->command->run_alone(wf);
    if (line->command->run_on_one)
        return line->command->run_on_one(wf, line->operands[0]);
    /* The document must be alone on stdout, so a command that we run gets stderr. */
    int saved = line->json && line->command->runs_command ? wf_os_divert_stdout() : -1;
    int status = line->command->run(wf, line->operands);
    wf_os_restore_stdout(saved);
    return status;
}

static int run(wheelfit *wf, const command_line *line)
{
    char self[WF_PATH_SIZE];
    if (wf_os_real_path(self, wf_os_own_program()) &&
        wheelfit_set_helper(wf, self) == WHEELFIT_RESOURCES)
        run_out_of_memory();
    wheelfit_on_event(wf, terminal_event, NULL);
    if (terminal_can_ask())
        wheelfit_on_question(wf, terminal_ask, NULL);
    running = wf;
    wf_os_disregard(WF_SIGPIPE);
    wf_relay_allow();
    wf_os_on_interrupt(cancel);
    if (!line->json && !line->verbose && wheelfit_set(wf, "brief", "1") != WHEELFIT_OK)
        run_out_of_memory();
    if (line->command->run != wheelfit_run)
        wf_helper_begin_work(line->command->runs_command);
    int status = perform(wf, line);
    wf_helper_end_work();
    wf_os_on_interrupt(NULL);
    terminal_end_progress();

    cJSON *result =
        line->json && !line->command->runs_command ? NULL : cJSON_Parse(wheelfit_result(wf));
    if (!result && (!line->json || line->command->runs_command))
        run_out_of_memory();
    bool is_explained = false;
    if (line->json)
        puts(wheelfit_result(wf));
    else if (line->command->show)
        is_explained = line->command->show(result, status);
    else if (line->command->show_success && status == WHEELFIT_OK)
        line->command->show_success(result);
    if (status != WHEELFIT_OK && (!is_explained || line->quiet) && member(result, "error"))
        print_failure(member(result, "error"));
    else if (status != WHEELFIT_OK && (!is_explained || line->quiet))
        complain("error", "%s", wheelfit_error(wf));
    const cJSON *unit = member(result, "failed_unit");
    if (unit) {
        complain("error", "%s did not compile:\n%s", text_or(unit, "name", ""),
                 text_or(unit, "error", ""));
        complain("hint",
                 "fix that error and run the command again; the units that have compiled are kept");
    }
    if (status == WHEELFIT_OK && line->command->runs_command)
        status = (int)cJSON_GetNumberValue(member(result, "status"));
    if (!line->json && cJSON_IsNumber(member(result, "signal")))
        caught = member(result, "signal")->valueint;
    cJSON_Delete(result);
    return status;
}

static int dispatch(wheelfit *wf, int argc, char **argv)
{
    command_line line = {0};
    bool is_valid = parse_command_line(&line, wf, argc, argv);
    terminal_open(&line);
    if (!is_valid)
        return refuse_usage(&line);
    if (line.version) {
        printf("wheelfit %s\n", wheelfit_version());
        return WHEELFIT_OK;
    }
    if (line.help || !line.command) {
        show_help(line.help ? stdout : stderr, line.command);
        return line.help ? WHEELFIT_OK : WHEELFIT_USAGE;
    }
    if (*line.ignored)
        complain("warning", "`%s` ignores %s", line.command->name, line.ignored);
    return run(wf, &line);
}

int main(int argc, char **argv)
{
    const char *obstacle = wf_os_start();
    if (obstacle) {
        fprintf(stderr, "error: %s\n", obstacle);
        return WHEELFIT_FAILED;
    }
    if (argc < 1)
        return WHEELFIT_USAGE;
    wf_helper_dispatch(argv);
    if (!wf_helper_read_arguments(&argc, &argv))
        return WHEELFIT_USAGE;
    /* So that a write past the limit on a file's size fails, and can be reported. */
    wf_os_disregard(WF_SIGXFSZ);
    wheelfit *wf = wheelfit_new();
    if (!wf)
        run_out_of_memory();
    int status = dispatch(wf, argc, argv);
    wheelfit_free(wf);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == WHEELFIT_OK) {
        complain("error", "cannot write the result");
        status = WHEELFIT_FAILED;
    }
    /* So our parent sees how we, or the user's command, ended, and a shell's loop stops too. */
    if (caught)
        wf_os_die_of(caught);
    return status;
}
