/* Publishers, and what a file's name and URL claim about it; index/schema.json has the fields. */
#ifndef WF_CATALOG_PUBLISHER_H
#define WF_CATALOG_PUBLISHER_H

#include "fit/candidate.h"

/* Whether a publisher's "torch210" is 2.10 or 2.1.0. */
typedef enum { WF_UNDOTTED_UNKNOWN, WF_UNDOTTED_MINOR, WF_UNDOTTED_PATCH } wf_undotted;

/* Reads a local version such as "cu12torch2.8cxx11abitrue", which may be NULL. */
wf_needs wf_label_read(wf_scope *s, const char *local, wf_undotted undotted);
/* Labels that have been read already, so that the files of a long listing share them. */
typedef struct {
    wf_table labels[WF_UNDOTTED_PATCH + 1], channels, glibcs;
} wf_label_cache;

/* Reads the tags, the local version, and the channel in the URL. */
wf_needs wf_label_read_file(wf_scope *s, wf_label_cache *cache, const wf_filename *file,
                            const char *url, wf_undotted undotted);

typedef enum {
    WF_LISTING_PIP, /* whatever pip is configured with */
    WF_LISTING_GITHUB,
    WF_LISTING_SIMPLE,
    WF_LISTING_LINKS,
    WF_LISTING_CONDA,
} wf_listing_kind;

extern const char *const wf_listing_kinds[WF_LISTING_CONDA + 1];

/* A rule applies to the files that meet its conditions, any of which may be NULL. */
typedef struct {
    const char *package, *url_pattern;
    const wf_specifier *versions, *built_with;
    wf_needs needs;
    const char *tag; /* for guesses, with `cuda_labels` */
    wf_strings cuda_labels;
} wf_publisher_rule;

typedef struct {
    const char *name;
    bool is_community;
    wf_listing_kind kind;
    wf_strings urls;   /* of its listings, with {placeholders} */
    wf_strings files;  /* the prefixes of its files' URLs */
    const char *guess; /* a file's URL, for when the listing is not to be had; or NULL */
    wf_strings packages;
    const cJSON *aliases;  /* from its own normalised names to PyPI's; or NULL */
    const char *os, *arch; /* the only ones it serves, or NULL */
    bool is_rocm;
    wf_undotted undotted;
    unsigned order;
    WF_LIST(wf_publisher_rule) rules;
} wf_publisher;

typedef WF_LIST(wf_publisher) wf_publishers;

int wf_publishers_add(wf_scope *s, wf_publishers *publishers, const cJSON *object);
/* The publisher that keeps its files at such a URL, or NULL. */
const wf_publisher *wf_publisher_of(const wf_publishers *publishers, const char *url);

/* Combines a wheel's label with its publisher's rules. The publisher is found by the URL. */
wf_needs wf_publishers_needs(wf_scope *s, wf_label_cache *cache, const wf_publishers *publishers,
                             const wf_candidate *wheel);

/* Returns the publisher's listings that could hold something for this host. */
wf_strings wf_publisher_listings(wf_scope *s, const wf_publisher *publisher, const wf_host *host);
/* Returns the URLs at which the publisher might keep this version for this host. */
wf_strings wf_publisher_guesses(wf_scope *s, const wf_publisher *publisher, const wf_host *host,
                                const wf_version *version);

#endif
