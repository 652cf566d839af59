/*
 * A conda channel's list of files for one platform. It is hundreds of megabytes of JSON, so it is
 * read as a stream, and the cache keeps only the records that depend on torch. Private to catalog/.
 */
#ifndef WF_CATALOG_REPODATA_H
#define WF_CATALOG_REPODATA_H

#include "net/http.h"
#include "store/store.h"

typedef struct {
    const char *url;
    uint64_t fresh_for; /* seconds for which the server is not asked again */
    bool is_optional;
} wf_repodata_request;

/* `extract` is NULL if we are offline with no copy. An old copy serves if the server fails. */
int wf_repodata_fetch(wf_scope *s, const char **extract, wf_net *net, const wf_store *store,
                      const wf_repodata_request *request);

/* Each record's `string` is its file's name. */
typedef WF_LIST(const cJSON *) wf_conda_records;

/* Adds the records of a package, by its normalised name. */
void wf_repodata_find(wf_scope *s, wf_conda_records *records, const char *extract,
                      const char *name);

#endif
