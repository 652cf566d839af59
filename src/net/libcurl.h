/*
 * libcurl, loaded when it is first needed. A distribution's build brings thirty other libraries,
 * which would add 10 ms to every run, and so to every unit of a compile. Private to net/.
 */
#ifndef WF_NET_LIBCURL_H
#define WF_NET_LIBCURL_H

#include "base/report.h"

#include <curl/curl.h>

// clang-format off
#define WF_LIBCURL_FUNCTIONS(X) \
    X(global_init) X(free) X(slist_append) X(slist_free_all) \
    X(url) X(url_set) X(url_get) X(url_cleanup) \
    X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_strerror) X(easy_cleanup) \
    X(multi_init) X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) \
    X(multi_poll) X(multi_perform) X(multi_info_read) X(multi_cleanup)
// clang-format on

#define WF_LIBCURL_MEMBER(name) __typeof__(curl_##name) *name; // NOLINT(bugprone-macro-parentheses)

/* Filled once, by the first wf_libcurl_load. */
extern struct wf_libcurl {
    WF_LIBCURL_FUNCTIONS(WF_LIBCURL_MEMBER)
} wf_curl;

int wf_libcurl_load(wf_scope *s);

#endif
