#include "cli/terminal.h"

#include "os/file.h"
#include "os/process.h"
#include "os/system.h"

#include <stdarg.h>

enum { BAR_WIDTH = 16, USUAL_COLUMNS = 80 };

static const double BAR_SECONDS = 0.1, PLAIN_SECONDS = 15;

static struct {
    bool quiet, verbose, color, has_bars, bar_is_shown;
    double last_output;
} terminal;

void terminal_open(const command_line *line)
{
    const char *term = getenv("TERM"), *no_color = getenv("NO_COLOR");
    bool is_terminal = wf_os_is_terminal(WF_STDERR) && !(term && strcmp(term, "dumb") == 0);
    terminal.quiet = line->quiet;
    terminal.verbose = line->verbose;
    terminal.has_bars = is_terminal && !(line->command && line->command->runs_command);
    terminal.color = line->color == COLOR_ALWAYS ||
                     (line->color == COLOR_AUTO && is_terminal && !(no_color && *no_color));
    terminal.last_output = wf_now();
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
}

bool is_verbose(void)
{
    return terminal.verbose;
}

static void put_clean(FILE *stream, const char *text, size_t most)
{
    for (const unsigned char *c = (const unsigned char *)text; *c && most; c++, most--) {
        bool is_c1 = c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;
        bool is_control = (*c < ' ' && *c != '\n' && *c != '\t') || *c == 0x7f || is_c1;
        fputc(is_control ? '?' : *c, stream);
        c += is_c1;
    }
}

void run_out_of_memory(void)
{
    fputs("error: out of memory\n", stderr);
    fflush(stdout);
    _Exit(WHEELFIT_RESOURCES);
}

__attribute__((format(WF_PRINTF_STYLE, 2, 0))) static void
put_formatted(FILE *stream, const char *format, va_list arguments)
{
    char line[512];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(line, sizeof line, format, again);
    va_end(again);
    /* This may run in the middle of an install, so without memory a long text is only cut short. */
    char *text = length < (int)sizeof line ? NULL : malloc((size_t)length + 1);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, arguments);
    if (length >= 0)
        put_clean(stream, text ? text : line, SIZE_MAX);
    free(text);
}

void terminal_end_progress(void)
{
    if (terminal.bar_is_shown)
        fputs("\r\033[K", stderr);
    terminal.bar_is_shown = false;
    fflush(stderr);
}

void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(stdout, format, arguments);
    va_end(arguments);
}

void complain(const char *label, const char *format, ...)
{
    terminal_end_progress();
    fflush(stdout);
    const char *color = label && strcmp(label, "error") == 0 ? "1;31" : "1;33";
    if (label && terminal.color)
        fprintf(stderr, "\033[%sm%s:\033[0m ", color, label);
    else if (label)
        fprintf(stderr, "%s: ", label);
    va_list arguments;
    va_start(arguments, format);
    put_formatted(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    /* Windows' C library takes line buffering for full buffering. */
    fflush(stderr);
}

static void draw_bar(const wheelfit_event *event)
{
    size_t room = wf_os_terminal_columns(WF_STDERR);
    if (!room)
        room = USUAL_COLUMNS;
    fputc('\r', stderr);
    if (event->total && room >= USUAL_COLUMNS) {
        int filled = (int)(BAR_WIDTH * WF_MIN(event->done, event->total) / event->total);
        fprintf(stderr, "[%-*.*s] ", BAR_WIDTH, filled, "################");
        room -= BAR_WIDTH + 3;
    }
    put_clean(stderr, event->message, room - 1);
    fputs("\033[K", stderr);
    fflush(stderr);
    terminal.bar_is_shown = true;
}

static void show_progress(const wheelfit_event *event)
{
    if (wf_now() < terminal.last_output + (terminal.has_bars ? BAR_SECONDS : PLAIN_SECONDS))
        return;
    terminal.last_output = wf_now();
    if (terminal.has_bars)
        draw_bar(event);
    else
        complain(NULL, "  %s", event->message);
}

void terminal_event(const wheelfit_event *event, void *user)
{
    (void)user;
    if (event->kind == WHEELFIT_EVENT_WARNING)
        complain("warning", "%s", event->message);
    else if (event->kind == WHEELFIT_EVENT_PROGRESS && !terminal.quiet)
        show_progress(event);
    else if (*event->message &&
             (event->kind == WHEELFIT_EVENT_NOTE ? !terminal.quiet : terminal.verbose))
        complain(NULL, "%s", event->message);
}

bool terminal_can_ask(void)
{
    return wf_os_is_terminal(WF_STDIN) && wf_os_is_terminal(WF_STDERR);
}

int terminal_ask(const char *question, void *user)
{
    (void)user;
    char answer[64];
    terminal_end_progress();
    put_clean(stderr, question, SIZE_MAX);
    fputs(" [y/N] ", stderr);
    fflush(stderr);
    /* Ctrl-C ends this wait, where a read would be restarted. */
    return wf_os_wait_readable(&(wf_watch){.fd = WF_STDIN}, 1, -1) &&
           fgets(answer, sizeof answer, stdin) && (*answer == 'y' || *answer == 'Y');
}

const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

const cJSON *first_of(const cJSON *object, const char *key)
{
    const cJSON *list = member(object, key);
    return list ? list->child : NULL;
}

const char *text_or(const cJSON *object, const char *key, const char *otherwise)
{
    return wf_either(cJSON_GetStringValue(member(object, key)), otherwise);
}

double number_of(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(member(object, key));
}

bool has_text(const cJSON *object, const char *key, const char *expected)
{
    return strcmp(text_or(object, key, ""), expected) == 0;
}

bool has_warning(const cJSON *verdict, const char *code)
{
    EACH (warning, verdict, "warnings")
        if (has_text(warning, "code", code))
            return true;
    return false;
}

bool print_list(const char *before, const cJSON *object, const char *key)
{
    EACH (item, object, key)
        print("%s%s", item == first_of(object, key) ? before : ", ", item->valuestring);
    return first_of(object, key);
}

void print_size(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (bytes /= 1024; bytes >= 1024 && unit + 1 < WF_COUNT(units); bytes /= 1024)
        unit++;
    print("%.1f %s", bytes, units[unit]);
}

void print_count(const char *before, double count, const char *one, const char *many)
{
    print("%s%.0f %s", before, count, count == 1 ? one : many);
}

void print_warnings(const cJSON *plan)
{
    EACH (package, plan, "packages")
        EACH (warning, package, "warnings")
            complain("warning", "%s: %s", text_or(package, "name", ""),
                     text_or(warning, "message", ""));
}

/* Torch needs the driver anyway, symbols show the ABI, and an import shows what loading needs. */
static bool matters(const char *check, const cJSON *verdict)
{
    bool is_about_loading = WF_IS_AMONG(check, "torch", "symbol", "library", "glibc", "libstdc++");
    return !WF_IS_AMONG(check, "driver", "torch-abi") &&
           !(is_about_loading && has_text(verdict, "import", "passed"));
}

/* Checks that were skipped for the same reason share a line. */
void print_skipped(const cJSON *verdict, bool wants_all)
{
    const char *reason = NULL;
    EACH (check, first_of(verdict, "problems") ? NULL : verdict, "skipped_because") {
        if (!wants_all && !is_verbose() && !matters(check->string, verdict))
            continue;
        bool shares = reason && strcmp(reason, check->valuestring) == 0;
        if (reason && !shares)
            print(" (%s)\n", reason);
        print("%s%s", shares ? ", " : "  not checked: ", check->string);
        reason = check->valuestring;
    }
    if (reason)
        print(" (%s)\n", reason);
}

void print_findings(const cJSON *verdict)
{
    EACH (problem, verdict, "problems")
        print("  %s: %s\n", text_or(problem, "code", ""), text_or(problem, "message", ""));
    EACH (warning, verdict, "warnings")
        print("  warning: %s\n", text_or(warning, "message", ""));
}

void print_hints(const cJSON *verdict)
{
    const cJSON *step = first_of(verdict, "problems") ? first_of(verdict, "hints") : NULL;
    EACH (hint, verdict, "hints")
        if (hint != step)
            print("  note: %s\n", hint->valuestring);
    if (step)
        print("  hint: %s\n", step->valuestring);
}

void print_failure(const cJSON *error)
{
    const char *message = text_or(error, "message", "");
    const cJSON *step = first_of(error, "hints");
    char first[256];
    /* The message ends with a line for each hint, and those are printed apart. */
    snprintf(first, sizeof first, "\nhint: %s", step ? step->valuestring : "");
    const char *end = step ? strstr(message, first) : NULL;
    complain("error", "%.*s", (int)(end ? (size_t)(end - message) : strlen(message)), message);
    for (const cJSON *other = step ? step->next : NULL; other; other = other->next)
        complain("note", "%s", other->valuestring);
    if (step)
        complain("hint", "%s", step->valuestring);
}

void print_installed(const cJSON *plan)
{
    if (print_list("Installed dependencies: ", plan, "dependencies"))
        print("\n");
    EACH (package, plan, "packages") {
        const char *name = text_or(package, "name", ""), *version = text_or(package, "version", "");
        bool is_kept = has_text(package, "action", "keep");
        if (!is_kept && !cJSON_IsTrue(member(package, "installed")))
            continue;
        EACH (warning, package, "warnings")
            complain("warning", "%s: %s", name, text_or(warning, "message", ""));
        EACH (hint, package, "hints")
            complain("note", "%s: %s", name, hint->valuestring);
        if (is_kept) {
            print("keep %s %s: it is installed and fits%s\n", name, version,
                  has_warning(package, "compiles-at-first-use") ? ", with no GPU code" : "");
            continue;
        }
        print("Installed %s %s from %s", name, version,
              has_text(package, "action", "build") ? "source" : "a wheel");
        if (!print_list(" for ", package, "targets") && member(package, "targets"))
            print(", with no GPU code");
        print("%s", has_text(package, "import", "passed") ? "; it imports" : "");
        print("%s\n", has_text(package, "smoke_test", "passed") ? "; its smoke test passed" : "");
        print_skipped(package, false);
    }
}
