#include "net/head.h"

#include <strings.h>

#include "base/bytes.h"
#include "base/units.h"

static void keep_header(char *value, size_t room, const char *name, wf_bytes line)
{
    size_t length = strlen(name);
    if (line.size <= length || strncasecmp(line.data, name, length) != 0)
        return;
    while (length < line.size && (line.data[length] == ' ' || line.data[length] == '\t'))
        length++;
    size_t kept = WF_MIN(line.size - length, room - 1);
    memcpy(value, line.data + length, kept);
    value[kept] = '\0';
    value[strcspn(value, "\r\n")] = '\0';
}

static void read_sizes(wf_head *head, wf_bytes line)
{
    char range[128] = "", length[32] = "";
    keep_header(range, sizeof range, "content-range:", line);
    keep_header(length, sizeof length, "content-length:", line);
    const char *first = wf_after(range, " "),
               *total = head->is_part ? wf_after(range, "/") : length;
    if (first && head->is_part)
        wf_skip_number(&first, &head->first);
    if (total && *total)
        wf_skip_number(&total, &head->total_size);
}

void wf_head_read_line(wf_head *head, long status, wf_bytes line)
{
    char location[sizeof "http:"] = "";
    if (wf_bytes_start_with(line, "HTTP/"))
        *head = (wf_head){0};
    head->is_part = status == 206;
    keep_header(head->etag, sizeof head->etag, "etag:", line);
    keep_header(head->modified, sizeof head->modified, "last-modified:", line);
    keep_header(head->link, sizeof head->link, "link:", line);
    keep_header(head->type, sizeof head->type, "content-type:", line);
    keep_header(head->quota, sizeof head->quota, "x-ratelimit-remaining:", line);
    keep_header(head->quota_reset, sizeof head->quota_reset, "x-ratelimit-reset:", line);
    keep_header(location, sizeof location, "location:", line);
    read_sizes(head, line);
    head->redirects_to_http |= status / 100 == 3 && strcasecmp(location, "http:") == 0;
}
