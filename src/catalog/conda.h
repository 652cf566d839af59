/* conda's packages as candidates: their names, and what their records say they need. */
#ifndef WF_CATALOG_CONDA_H
#define WF_CATALOG_CONDA_H

#include "catalog/listing.h"
#include "catalog/publisher.h"
#include "store/store.h"

/* Reads a channel's record or an index.json. There are no tags unless it is for one CPython. */
wf_needs wf_conda_needs(wf_scope *s, const cJSON *record);

/* Adds the files of one channel, for the host's platform. `is_uncached` is for --offline. */
int wf_conda_list(wf_scope *s, wf_listing *listing, bool *is_uncached, const wf_store *store,
                  const wf_publisher *publisher, const wf_host *host, bool is_trusted,
                  bool refresh);

/* Returns NULL unless the name is NAME-VERSION-BUILD.conda. That is too little to give needs. */
wf_candidate *wf_conda_adopt(wf_scope *s, const wf_publishers *publishers, const char *url);

/*
 * A conda channel's list of files for one platform. It is hundreds of megabytes of JSON, so it is
 * read as a stream, and the cache keeps only the records that depend on torch.
 */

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
