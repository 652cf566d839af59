#include "throttle/channel.h"

#include "base/file.h"
#include "base/process.h"

#include <stdio.h>

int wf_channel_listen(wf_scope *s, int *listener, const char **name)
{
    *name = wf_format(s, "wheelfit-%s-%d-%.9f", WHEELFIT_VERSION, wf_os_own_pid(), wf_now());
    if ((*listener = wf_os_listen(*name)) < 0)
        return wf_fail_errno(s, "cannot open a socket for the compiler shims");
    wf_close_with(s, *listener);
    return WHEELFIT_OK;
}

int wf_channel_connect(wf_scope *s, const char *variable)
{
    const char *name = wf_getenv(variable);
    int channel = name ? wf_os_connect(name) : -1;
    wf_close_with(s, channel);
    return channel;
}

bool wf_channel_send(int channel, wf_message_kind kind, uint64_t number, const char *text)
{
    wf_message message = {.kind = kind, .number = number};
    snprintf(message.text, sizeof message.text, "%s", text ? text : "");
    return wf_os_send(channel, &message, sizeof message, true) > 0;
}

bool wf_channel_receive(int channel, wf_message *message)
{
    ptrdiff_t size = wf_os_receive(channel, message, sizeof *message);
    message->text[sizeof message->text - 1] = '\0';
    return size == sizeof *message;
}

bool wf_channel_has_news(int channel)
{
    return wf_os_wait_readable(&(wf_watch){.fd = channel}, 1, 0);
}
