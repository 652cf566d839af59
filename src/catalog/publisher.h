/* A place that publishes wheels, and what is known of its files. */
#ifndef WF_CATALOG_PUBLISHER_H
#define WF_CATALOG_PUBLISHER_H

#include "fit/candidate.h"

typedef enum { WF_LISTING_PIP, WF_LISTING_GITHUB } wf_listing_kind;

typedef struct {
    const char *package;
    const wf_specifier *versions;
    wf_needs needs;
} wf_publisher_rule;

typedef struct {
    const char *name;
    wf_listing_kind kind;
    const char *url;     /* of its listing */
    const char *files;   /* the prefix of its files' URLs */
    wf_strings packages; /* none: any */
    unsigned order;
    WF_LIST(wf_publisher_rule) rules;
} wf_publisher;

typedef WF_LIST(wf_publisher) wf_publishers;

int wf_publishers_add(wf_scope *s, wf_publishers *publishers, const cJSON *object);

/* What the rules say of a wheel. They go by its URL, wherever it was listed. */
wf_needs wf_publishers_needs(const wf_publishers *publishers, const wf_candidate *wheel);

#endif
