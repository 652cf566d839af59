#include "net/libcurl.h"

#include "base/dynamic.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

struct wf_libcurl wf_curl;

static char failure[WF_LOAD_FAILURE_SIZE];

#ifdef WF_LINK_LIBCURL

static void find_functions(void)
{
#define FIND(name) wf_curl.name = curl_##name;
    WF_LIBCURL_FUNCTIONS(FIND)
}

#else

static void find_functions(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    /* Debian's name for the build that uses GnuTLS. */
    if (!library)
        library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
#define FIND(name) *(void **)&wf_curl.name = wf_dynamic_find(failure, library, "curl_" #name);
    WF_LIBCURL_FUNCTIONS(FIND)
}

#endif

static void load(void)
{
    find_functions();
    CURLcode result = *failure ? CURLE_OK : wf_curl.global_init(CURL_GLOBAL_DEFAULT);
    if (result != CURLE_OK)
        snprintf(failure, sizeof failure, "%s", wf_curl.easy_strerror(result));
}

int wf_libcurl_load(wf_scope *s)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return *failure ? wf_fail(s, WHEELFIT_FAILED, "cannot load libcurl: %s", failure) : WHEELFIT_OK;
}
