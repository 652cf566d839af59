/* What shims and their supervisor say to each other, over a local socket. */
#ifndef WF_THROTTLE_CHANNEL_H
#define WF_THROTTLE_CHANNEL_H

#include "base/text.h"

/* Holds the socket's name. It is not WHEELFIT_*, which are options. */
#define WF_SUPERVISOR_VARIABLE "_WHEELFIT_SUPERVISOR"

typedef enum {
    WF_MSG_EXPECT,   /* the unit `text` will run `number` more times. Answer: WF_MSG_DURATION */
    WF_MSG_ASK,      /* may `text`, of wf_unit_type `number`, run? Answer: WF_MSG_GO */
    WF_MSG_STARTED,  /* the compiler runs as the process group `number` */
    WF_MSG_DONE,     /* a complete object exists */
    WF_MSG_CACHED,   /* the unit `text` did not need to run */
    WF_MSG_FAILED,   /* the compiler gave the error `text`, as a retry would */
    WF_MSG_KILLED,   /* answered by WF_MSG_GO, or by hanging up */
    WF_MSG_WARNING,  /* `text` is for the user */
    WF_MSG_NOTE,     /* the same, and no cause for worry */
    WF_MSG_NATIVE,   /* a unit is compiled with -march=native */
    WF_MSG_GOING_ON, /* the build carries on, so earlier failures are not fatal */
    WF_MSG_DURATION, /* `number` milliseconds, or 0 if unknown */
    WF_MSG_GO,       /* the unit may run, on `number` threads at most */
} wf_message_kind;

typedef enum { WF_HOST_UNIT, WF_GPU_UNIT, WF_THREADED_GPU_UNIT } wf_unit_type;

typedef struct {
    uint64_t kind, number;
    char text[496];
} wf_message;

int wf_channel_listen(wf_scope *s, int *listener, const char **name);

/* Connects to the socket that the variable names. Returns -1 if there is none, or it has gone. */
int wf_channel_connect(wf_scope *s, const char *variable);

/* Both return false once the other side has hung up. `text` may be NULL. */
bool wf_channel_send(int channel, wf_message_kind kind, uint64_t number, const char *text);
bool wf_channel_receive(int channel, wf_message *message);
/* Whether a receive would return at once, with a message or a hang-up. */
bool wf_channel_has_news(int channel);

#endif
