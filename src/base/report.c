#include "base/report.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static wf_error *error_of(const wf_scope *s)
{
    return &wf_scope_caller(s)->error;
}

void wf_set_message(wf_scope *s, const char *format, ...)
{
    int cause = errno;
    char message[sizeof error_of(s)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    wf_spell_invisible(error_of(s)->message, sizeof message, wf_drop_passwords(message));
    errno = cause;
}

void wf_keep_only_message(wf_scope *s)
{
    wf_error *error = error_of(s);
    error->hints[0] = error->subject[0] = '\0';
    error->problem = NULL;
}

bool wf_add_errno(wf_scope *s)
{
    int cause = errno;
    wf_set_error(s, "%s: %s", wf_error_message(s), strerror(cause));
    if (cause == EFBIG)
        wf_add_hint(s, "raise the limit on a file's size, which `ulimit -f` shows");
    errno = cause;
    return cause == ENOSPC || cause == WF_EDQUOT || cause == ENOMEM || cause == EFBIG;
}

/* A hint that does not fit is dropped whole, since half a command is worse than none. */
void wf_add_hint(wf_scope *s, const char *format, ...)
{
    wf_error *error = error_of(s);
    char *end = error->hints;
    while (*end)
        end += strlen(end) + 1;
    size_t room = sizeof error->hints - (size_t)(end - error->hints) - 1;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(end, room, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= room)
        *end = '\0';
    else
        end[strlen(wf_drop_passwords(end)) + 1] = '\0';
}

void wf_set_subject(wf_scope *s, const char *subject)
{
    wf_error *error = error_of(s);
    if (subject && !*error->subject)
        snprintf(error->subject, sizeof error->subject, "%s", subject);
}

void wf_set_problem(wf_scope *s, const char *problem)
{
    error_of(s)->problem = problem;
}

const char *wf_error_message(const wf_scope *s)
{
    return error_of(s)->message;
}

const char *wf_error_format(char text[WF_ERROR_TEXT_SIZE], const wf_error *error)
{
    snprintf(text, WF_ERROR_TEXT_SIZE, "%s", error->message);
    WF_EACH_HINT (hint, error)
        snprintf(text + strlen(text), WF_ERROR_TEXT_SIZE - strlen(text), "\nhint: %s", hint);
    return text;
}

const wf_error *wf_error_save(wf_scope *s)
{
    return WF_CLONE(s, wf_error, error_of(s));
}

int wf_check_cancel(wf_scope *s)
{
    return wf_scope_caller(s)->cancelled ? wf_fail(s, WHEELFIT_FAILED, "interrupted") : WHEELFIT_OK;
}

static void deliver(const wf_scope *s, const wheelfit_event *event)
{
    const wf_caller *caller = wf_scope_caller(s);
    if (caller->on_event)
        caller->on_event(event, caller->user);
}

void wf_emit(wf_scope *s, wheelfit_event_kind kind, const char *format, ...)
{
    char message[4096], shown[sizeof message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *text = wf_drop_passwords(message);
    if (kind == WHEELFIT_EVENT_WARNING)
        text = wf_spell_invisible(shown, sizeof shown, text);
    deliver(s, &(wheelfit_event){.kind = kind, .message = text});
}

void wf_progress(wf_scope *s, uint64_t done, uint64_t total, const char *message)
{
    deliver(s, &(wheelfit_event){WHEELFIT_EVENT_PROGRESS, message, done, total});
}
