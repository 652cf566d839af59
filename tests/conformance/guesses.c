/* Each real URL of a publisher that has a guess must be guessed, for the host that it names. */
#include "base/embedded.h"
#include "base/file.h"
#include "catalog/publisher.h"
#include "net/url.h"

#include <stdio.h>
#include <strings.h>

/* 0 if it is not a CPython 3.8+ wheel with a label; else 1 if it is guessed, and -1 if not. */
static int check(wf_scope *s, const wf_publisher *publisher, const char *url)
{
    wf_filename file;
    if (!wf_filename_parse(s, &file, wf_url_filename(s, url)) || !file.version->local ||
        strstr(url, "-cp37"))
        return 0;
    wf_needs label = wf_label_read(s, file.version->local, WF_UNDOTTED_UNKNOWN);
    wf_host host = {
        .os = "linux",
        .arch = wf_after(*file.tags->platforms.items, "linux_"),
        .python = {.abi = *file.tags->abis.items},
        .torch = {.version = wf_version_parse_start(s, wf_after(file.version->local, "torch")),
                  .stack = label.stack,
                  .cxx11_abi = label.cxx11_abi},
    };
    wf_strings guesses = wf_publisher_guesses(s, publisher, &host, file.version);
    /* Some users have spelt FALSE in lower case. */
    return WF_ANY(guess, guesses, strcasecmp(*guess, url) == 0) ? 1 : -1;
}

int main(int argc, char **argv)
{
    static wf_caller caller;
    static int passed, failed;
    wf_publishers publishers = {0};
    wf_bytes table;
    if (argc != 2 || setjmp(caller.exhausted))
        return 2;
    wf_scope *s = wf_scope_root(&caller);
    if (wf_file_read(s, &table, argv[1], WF_JSON_LIMIT) != WHEELFIT_OK)
        return 2;
    for (const wf_embedded_file *file = wf_embedded_files; file->path; file++)
        if (wf_starts_with(file->path, "index/publishers/"))
            wf_publishers_add(s, &publishers, wf_json_peek_text(s, file->content.data));
    WF_EACH (line, wf_split(s, table.data, "\n")) {
        const char *url = wf_url_decode(s, wf_copy_until(s, *line, "\t#"));
        const wf_publisher *publisher =
            WF_FIRST(each, publishers, each->guess && wf_starts_with(url, *each->files.items));
        int outcome = publisher ? check(s, publisher, url) : 0;
        if (outcome < 0)
            printf("FAIL %s\n", url);
        passed += outcome > 0;
        failed += outcome < 0;
    }
    wf_scope_close(s);
    printf("guesses: %d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
