/* The options, as wheelfit_set stores them. Each member is named after its flag. */
#ifndef WF_OPS_OPTIONS_H
#define WF_OPS_OPTIONS_H

#include "base/text.h"

typedef enum { WF_BUILD_AUTO, WF_BUILD_NEVER, WF_BUILD_ALWAYS } wf_build_policy;

typedef struct {
    const char *python, *gpu, *driver_cuda, *host;
    uint64_t driver_timeout;

    wf_strings index, extra_index_url, find_links, only, mirror;
    const char *index_url;
    bool no_default_index, require_hashes, offline;

    bool no_deps, upgrade, reinstall, test, break_system_packages, fix, deep;
    wf_strings allow;

    wf_build_policy build;
    uint64_t memory, jobs;
    const char *toolkit, *build_dir, *variant;
    wf_strings without;

    const char *output, *cache_dir;
    bool no_cache;
} wf_options;

int wf_options_set(wf_scope *s, wf_options *options, const char *name, const char *value);

#endif
