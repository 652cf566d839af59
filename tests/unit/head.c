#include "harness.h"
#include "net/transfer.h"

static void read_lines(wf_scope *s, wf_head *head, long status, const char *text)
{
    wf_strings lines = wf_split(s, text, "\n");
    WF_EACH (line, lines)
        wf_head_read_line(head, status, wf_bytes_of(*line));
}

TEST(a_part_tells_the_size_of_the_whole)
{
    wf_head head = {0};
    read_lines(s, &head, 206,
               "HTTP/2 206\r\ncontent-range: bytes 10-19/300\r\nContent-Length: 10\r\n"
               "ETAG:\t \"a\"\r\n");
    CHECK(head.is_part && head.first == 10 && head.total_size == 300);
    CHECK_TEXT(head.etag, "\"a\"");
}

TEST(the_headers_of_a_redirect_do_not_describe_the_file)
{
    wf_head head = {0};
    read_lines(s, &head, 302, "HTTP/1.1 302\r\nLocation:\tHTTP://h/\r\nETag: \"a\"\r\nLink: b\r\n");
    CHECK(head.redirects_to_http);
    read_lines(s, &head, 302, "HTTP/1.1 302\r\nLocation: https://h/\r\nContent-Length: 5\r\n");
    CHECK(!head.redirects_to_http);
    read_lines(s, &head, 200, "HTTP/1.1 200\r\n");
    CHECK(!*head.etag && !*head.link && !head.total_size);
}
