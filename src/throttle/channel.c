#include "throttle/channel.h"

#include "base/file.h"
#include "base/process.h"
#include "base/units.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* An abstract name has no path to outgrow sun_path, and leaves no file behind. */
static struct sockaddr_un address_of(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    return address;
}

static int open_socket(wf_scope *s, int flags)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
    if (fd >= 0)
        wf_close_with(s, fd);
    return fd;
}

int wf_channel_listen(wf_scope *s, int *listener, const char **name)
{
    *name = wf_format(s, "wheelfit-%s-%d-%.9f", WHEELFIT_VERSION, getpid(), wf_now());
    struct sockaddr_un address = address_of(*name);
    *listener = open_socket(s, SOCK_NONBLOCK);
    if (*listener < 0 || bind(*listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(*listener, SOMAXCONN) != 0)
        return wf_fail_errno(s, "cannot open a socket for the compiler shims");
    return WHEELFIT_OK;
}

int wf_channel_accept(int listener)
{
    int channel;
    /* Anyone can reach an abstract socket, and a shim names processes for us to kill. */
    while ((channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
        struct ucred peer;
        socklen_t size = sizeof peer;
        if (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
            peer.uid == geteuid())
            break;
        close(channel);
    }
    return channel;
}

int wf_channel_connect(wf_scope *s, const char *variable)
{
    const char *name = wf_getenv(variable);
    if (!name)
        return -1;
    struct sockaddr_un address = address_of(name);
    int channel = open_socket(s, 0);
    return connect(channel, (struct sockaddr *)&address, sizeof address) == 0 ? channel : -1;
}

bool wf_channel_send(int channel, wf_say say, uint64_t number, const char *text)
{
    wf_message message = {.say = say, .number = number};
    snprintf(message.text, sizeof message.text, "%s", text ? text : "");
    return TEMP_FAILURE_RETRY(send(channel, &message, sizeof message, MSG_NOSIGNAL)) > 0;
}

bool wf_channel_receive(int channel, wf_message *message)
{
    ssize_t size = TEMP_FAILURE_RETRY(recv(channel, message, sizeof *message, 0));
    message->text[sizeof message->text - 1] = '\0';
    return size == sizeof *message;
}

bool wf_channel_has_news(int channel)
{
    return poll(&(struct pollfd){channel, POLLIN, 0}, 1, 0) > 0;
}
