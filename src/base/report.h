/*
 * The error convention: a function that can fail returns a WHEELFIT_* status and takes its scope,
 * then its outputs, then its inputs. The error is set where the failure happens and passed up; its
 * text is for people, and is never parsed. Parsers of a single value, whose callers know better
 * what to say, return NULL or false instead. No message keeps the password of a URL that it quotes.
 */
#ifndef WF_BASE_REPORT_H
#define WF_BASE_REPORT_H

#include "base/scope.h"
#include "os/platform.h"

#define WF_PRINTF(at) __attribute__((format(WF_PRINTF_STYLE, at, (at) + 1)))

#define WF_TRY(call)                                                                               \
    do {                                                                                           \
        int status_ = (call);                                                                      \
        if (status_ != WHEELFIT_OK)                                                                \
            return status_;                                                                        \
    } while (0)

/* Starts a new error and yields the status. Arguments may include wf_error_message(s). */
#define wf_fail(s, status, ...) (wf_set_error(s, __VA_ARGS__), (status))

/* The same with errno's text appended. A full disk is WHEELFIT_RESOURCES. */
#define wf_fail_errno(s, ...)                                                                      \
    (wf_set_errno_error(s, __VA_ARGS__) ? WHEELFIT_RESOURCES : WHEELFIT_FAILED)

/* These change one part of the error that has been set, and yield the status. */
#define wf_reword(s, status, ...) (wf_set_message(s, __VA_ARGS__), (status))
#define wf_hint(s, status, ...) (wf_add_hint(s, __VA_ARGS__), (status))

#define wf_set_error(s, ...) (wf_set_message(s, __VA_ARGS__), wf_keep_only_message(s))
#define wf_set_errno_error(s, ...) (wf_set_message(s, __VA_ARGS__), wf_add_errno(s))

/* It leaves errno as it is. */
WF_PRINTF(2) void wf_set_message(wf_scope *s, const char *format, ...);
WF_PRINTF(2) void wf_add_hint(wf_scope *s, const char *format, ...);
void wf_keep_only_message(wf_scope *s);
/* Appends errno's text, and returns whether that tells of a lack of disk or memory. */
bool wf_add_errno(wf_scope *s);
/* The package that the error is about, unless it has one. May be NULL. */
void wf_set_subject(wf_scope *s, const char *subject);
/* `problem` must be a constant. */
void wf_set_problem(wf_scope *s, const char *problem);

/* Returns the latest error's message, without its hints. */
const char *wf_error_message(const wf_scope *s);

#define WF_EACH_HINT(hint, error)                                                                  \
    for (const char *hint = (error)->hints; *hint; hint += strlen(hint) + 1)

/* For people: the message, then a line for each hint. */
enum { WF_ERROR_TEXT_SIZE = sizeof(wf_error) + 256 };
const char *wf_error_format(char text[WF_ERROR_TEXT_SIZE], const wf_error *error);

/* Returns a copy of the latest error, to fail with once other things have been tried. */
const wf_error *wf_error_save(wf_scope *s);

static inline int wf_fail_with(wf_scope *s, int status, const wf_error *error)
{
    wf_scope_caller(s)->error = *error;
    return status;
}

/* If `status` is a failure, puts "SUBJECT: " before its message. Returns `status`. */
static inline int wf_about(wf_scope *s, const char *subject, int status)
{
    return status ? wf_reword(s, status, "%s: %s", subject, wf_error_message(s)) : WHEELFIT_OK;
}

/* If `status` is a failure, gives it this subject unless it has one. Returns `status`. */
static inline int wf_concerning(wf_scope *s, const char *subject, int status)
{
    if (status)
        wf_set_subject(s, subject);
    return status;
}

/* Fails once the caller has cancelled. Every loop that waits calls it. */
int wf_check_cancel(wf_scope *s);

WF_PRINTF(3) void wf_emit(wf_scope *s, wheelfit_event_kind kind, const char *format, ...);
#define wf_detail(s, ...) wf_emit(s, WHEELFIT_EVENT_DETAIL, __VA_ARGS__)
#define wf_note(s, ...) wf_emit(s, WHEELFIT_EVENT_NOTE, __VA_ARGS__)
#define wf_warn(s, ...) wf_emit(s, WHEELFIT_EVENT_WARNING, __VA_ARGS__)

void wf_progress(wf_scope *s, uint64_t done, uint64_t total, const char *message);

#endif
