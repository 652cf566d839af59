#include "wheel/remote.h"

#include "base/bytes.h"
#include "base/path.h"
#include "base/units.h"
#include "net/url.h"
#include "wheel/wheel.h"

#include <inttypes.h>

/* The directory and METADATA are near the end, so that one or two windows usually do. */
#define WINDOW (128 * WF_KIB)
#define METADATA_LIMIT (16 * WF_MIB)

struct remote {
    wf_scope *scope;
    wf_net *net;
    const char *url;
    uint64_t size, start;
    wf_bytes window;
};

/* Leaves the window empty if the server does not answer ranges. */
static int move_window(struct remote *remote, uint64_t start, uint64_t size)
{
    wf_request request = {
        .url = remote->url,
        .range = wf_format(remote->scope, "%" PRIu64 "-%" PRIu64, start, start + size - 1),
        .limit = size,
    };
    wf_response response;
    WF_TRY(wf_net_get(remote->scope, &response, remote->net, &request));
    remote->start = start;
    remote->window = response.outcome == WF_PART ? response.body : (wf_bytes){"", 0};
    remote->size = response.total_size;
    return WHEELFIT_OK;
}

static int read_remote(wf_scope *s, void *bytes, void *context, uint64_t offset, size_t size)
{
    struct remote *remote = context;
    if (!wf_bytes_hold(remote->window, offset - remote->start, size)) {
        uint64_t length = WF_MIN(WF_MAX(size, WINDOW), remote->size);
        WF_TRY(move_window(remote, WF_MIN(offset, remote->size - length), length));
    }
    if (!wf_bytes_hold(remote->window, offset - remote->start, size))
        return wf_fail(s, WHEELFIT_NETWORK, "the server sent another range than was asked for");
    memcpy(bytes, remote->window.data + (offset - remote->start), size);
    return WHEELFIT_OK;
}

static int read_from_archive(wf_scope *s, const char **metadata, wf_net *net,
                             const wf_candidate *wheel)
{
    wf_zip zip;
    struct remote remote = {.scope = s, .net = net, .url = wheel->url};
    const char *dist_info, *path = wf_url_local_path(s, wf_net_reveal(s, net, wheel->url));
    if (path) {
        WF_TRY(wf_zip_open_file(s, &zip, path));
    } else {
        /* Without a listed size, the first answer tells it. */
        WF_TRY(move_window(&remote, wheel->size - WF_MIN(wheel->size, WINDOW),
                           wheel->size ? WF_MIN(wheel->size, WINDOW) : 1));
        if (!remote.window.size || !remote.size)
            return WHEELFIT_OK;
        WF_TRY(wf_zip_open(s, &zip, (wf_zip_source){read_remote, &remote, remote.size}));
    }
    WF_TRY(wf_wheel_find_dist_info(s, &dist_info, &zip));
    return wf_zip_read_text(s, metadata, &zip, wf_path_join(s, dist_info, "METADATA"));
}

int wf_wheel_fetch_metadata(wf_scope *s, const char **metadata, wf_net *net,
                            const wf_candidate *wheel)
{
    WF_SCOPE(scratch, s);
    const char *text = NULL;
    if (wheel->has_metadata_file) {
        wf_response response;
        const char *path = wf_copy_until(scratch, wheel->url, "?");
        wf_request request = {
            .url = wf_format(scratch, "%s.metadata%s", path, wheel->url + strlen(path)),
            .limit = METADATA_LIMIT,
            .may_be_missing = true,
        };
        WF_TRY(wf_net_get(scratch, &response, net, &request));
        text = response.outcome == WF_WHOLE ? response.body.data : NULL;
    }
    if (!text)
        WF_TRY(wf_about(s, wheel->filename, read_from_archive(scratch, &text, net, wheel)));
    *metadata = text ? wf_copy(s, text) : NULL;
    return WHEELFIT_OK;
}
