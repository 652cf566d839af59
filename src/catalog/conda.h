/* conda's packages as candidates: their names, and what their records say they need. */
#ifndef WF_CATALOG_CONDA_H
#define WF_CATALOG_CONDA_H

#include "catalog/listing.h"
#include "catalog/publisher.h"
#include "store/store.h"

/* From a record of a channel, or a package's index.json. No tags: it is not for one CPython. */
wf_needs wf_conda_needs(wf_scope *s, const cJSON *record);

/* Adds the files of one channel, for the host's platform. `is_uncached` is for --offline. */
int wf_conda_list(wf_scope *s, wf_listing *listing, bool *is_uncached, const wf_store *store,
                  const wf_publisher *publisher, const wf_host *host, bool is_trusted,
                  bool refresh);

/* With no needs, since its name says too little. NULL unless it is NAME-VERSION-BUILD.conda. */
wf_candidate *wf_conda_adopt(wf_scope *s, const wf_publishers *publishers, const char *url);

#endif
