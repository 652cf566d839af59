#include "cli/terminal.h"

#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 16, USUAL_COLUMNS = 80 };

static const double BAR_SECONDS = 0.1, PLAIN_SECONDS = 15;

static struct {
    bool quiet, verbose, color, has_bars, bar_is_shown;
    double last_output;
} terminal;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void terminal_open(const command_line *line)
{
    const char *term = getenv("TERM"), *no_color = getenv("NO_COLOR");
    bool is_terminal = isatty(STDERR_FILENO) && !(term && strcmp(term, "dumb") == 0);
    terminal.quiet = line->quiet;
    terminal.verbose = line->verbose;
    terminal.has_bars = is_terminal && !(line->command && line->command->runs_command);
    terminal.color = line->color == COLOR_ALWAYS ||
                     (line->color == COLOR_AUTO && is_terminal && !(no_color && *no_color));
    terminal.last_output = now();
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

__attribute__((format(printf, 2, 0))) static void put_formatted(FILE *stream, const char *format,
                                                                va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return;
    put_clean(stream, text, SIZE_MAX);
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
}

static void draw_bar(const wheelfit_event *event)
{
    struct winsize size;
    size_t room =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_COLUMNS;
    fputc('\r', stderr);
    if (event->total && room >= USUAL_COLUMNS) {
        int filled = (int)(BAR_WIDTH * (event->done < event->total ? event->done : event->total) /
                           event->total);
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
    if (now() < terminal.last_output + (terminal.has_bars ? BAR_SECONDS : PLAIN_SECONDS))
        return;
    terminal.last_output = now();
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
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

int terminal_ask(const char *question, void *user)
{
    (void)user;
    char answer[64];
    terminal_end_progress();
    put_clean(stderr, question, SIZE_MAX);
    fputs(" [y/N] ", stderr);
    fflush(stderr);
    /* Unlike a read, poll is never restarted, so Ctrl-C ends the wait. */
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1) > 0 &&
           fgets(answer, sizeof answer, stdin) && (*answer == 'y' || *answer == 'Y');
}
