#include "base/report.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void set_error(wf_caller *caller, const char *format,
                                                            va_list arguments)
{
    char message[sizeof caller->error];
    vsnprintf(message, sizeof message, format, arguments);
    wf_drop_passwords(message);
    memcpy(caller->error, message, strlen(message) + 1);
}

void wf_set_error(wf_scope *s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(wf_scope_caller(s), format, arguments);
    va_end(arguments);
}

bool wf_set_errno_error(wf_scope *s, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    set_error(wf_scope_caller(s), format, arguments);
    va_end(arguments);
    wf_set_error(s, "%s: %s", wf_error(s), strerror(cause));
    errno = cause;
    return cause == ENOSPC || cause == EDQUOT || cause == ENOMEM;
}

const char *wf_error(const wf_scope *s)
{
    return wf_scope_caller(s)->error;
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
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    deliver(s, &(wheelfit_event){.kind = kind, .message = wf_drop_passwords(message)});
}

void wf_progress(wf_scope *s, uint64_t done, uint64_t total, const char *message)
{
    deliver(s, &(wheelfit_event){WHEELFIT_EVENT_PROGRESS, message, done, total});
}
