/* Reading parts of a wheel that has not been downloaded. wheel/archive.h declares these. */
#include "base/file.h"
#include "base/units.h"
#include "wheel/archive.h"

#include <inttypes.h>

/* The directory and METADATA are near the end, so that one or two windows usually do. */
#define WINDOW (128 * WF_KIB)
#define LONGEST_WINDOW (16 * WF_MIB)
#define METADATA_LIMIT WF_PEEK_LIMIT

struct remote {
    wf_scope *scope, *held; /* the second has the window */
    wf_net *net;
    const char *url;
    uint64_t size, start;
    uint64_t wanted_end; /* of the member that is being read, or 0 */
    wf_bytes window;
};

/* Leaves the window empty if the server does not answer ranges. */
static int move_window(struct remote *remote, uint64_t start, uint64_t size)
{
    wf_scope_close(remote->held);
    remote->held = wf_scope_open(remote->scope);
    remote->window = (wf_bytes){"", 0};
    wf_request request = {
        .url = remote->url,
        .range = wf_format(remote->held, "%" PRIu64 "-%" PRIu64, start, start + size - 1),
        .limit = size,
    };
    wf_response response;
    WF_TRY(wf_net_get(remote->held, &response, remote->net, &request));
    remote->start = start;
    remote->window = response.outcome == WF_PART ? response.body : (wf_bytes){"", 0};
    remote->size = response.total_size;
    return WHEELFIT_OK;
}

static int read_remote(wf_scope *s, void *bytes, void *context, uint64_t offset, size_t size)
{
    struct remote *remote = context;
    if (!wf_bytes_hold(remote->window, offset - remote->start, size)) {
        uint64_t ahead =
            remote->wanted_end > offset ? WF_MIN(remote->wanted_end - offset, LONGEST_WINDOW) : 0;
        uint64_t length = WF_MIN(WF_MAX(WF_MAX(size, ahead), WINDOW), remote->size);
        WF_TRY(move_window(remote, WF_MIN(offset, remote->size - length), length));
    }
    if (!wf_bytes_hold(remote->window, offset - remote->start, size))
        return wf_fail(s, WHEELFIT_NETWORK, "the server sent another range than was asked for");
    memcpy(bytes, remote->window.data + (offset - remote->start), size);
    return WHEELFIT_OK;
}

/* Leaves it with no source if the server does not answer ranges. */
static int open_remote(wf_scope *s, wf_zip *zip, wf_net *net, const wf_candidate *wheel)
{
    struct remote *remote = WF_MAKE(s, struct remote, .scope = s, .net = net, .url = wheel->url);
    *zip = (wf_zip){0};
    /* Without a listed size, the first answer tells it. */
    WF_TRY(move_window(remote, wheel->size - WF_MIN(wheel->size, WINDOW),
                       wheel->size ? WF_MIN(wheel->size, WINDOW) : 1));
    if (!remote->window.size || !remote->size)
        return WHEELFIT_OK;
    return wf_zip_open(s, zip, (wf_zip_source){read_remote, remote, remote->size});
}

static int read_from_archive(wf_scope *s, const char **metadata, wf_net *net,
                             const wf_candidate *wheel)
{
    wf_zip zip;
    const char *path = wf_net_local_path(s, net, wheel->url);
    WF_TRY(path ? wf_zip_open_file(s, &zip, path) : open_remote(s, &zip, net, wheel));
    return zip.source.read ? wf_wheel_read_info(s, metadata, &zip, "METADATA") : WHEELFIT_OK;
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

int wf_wheel_fetch_part(wf_scope *s, wf_wheel *part, wf_net *net, const wf_candidate *wheel,
                        const char *folder, bool (*is_wanted)(const char *name), uint64_t most)
{
    wf_zip zip = {0};
    WF_LIST(const wf_zip_member *) wanted = {0};
    uint64_t cost = 0;
    *part = (wf_wheel){0};
    if (!wf_net_local_path(s, net, wheel->url))
        WF_TRY(open_remote(s, &zip, net, wheel));
    if (!zip.source.read)
        return WHEELFIT_OK;
    WF_TRY(wf_wheel_find_dist_info(s, &part->dist_info, &zip));
    WF_EACH (member, zip.members) {
        if (wf_ends_with(member->name, "/"))
            continue;
        WF_PUSH(s, &part->files, (wf_wheel_file){member->name, .size = member->size});
        if (is_wanted(member->name) || wf_path_is_inside(member->name, part->dist_info)) {
            WF_PUSH(s, &wanted, member);
            cost += member->packed_size;
        }
    }
    if (cost > (most ? most : zip.source.size / 2))
        return WHEELFIT_OK;
    wf_note(s, "Reading %s of %s", wf_size_text(s, cost), wheel->filename);
    struct remote *remote = zip.source.context;
    WF_EACH (member, wanted) {
        remote->wanted_end = (*member)->end;
        WF_TRY(wf_zip_extract_file(s, &zip, *member, wf_path_join(s, folder, (*member)->name)));
    }
    part->folder = folder;
    return WHEELFIT_OK;
}
