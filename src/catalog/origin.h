/*
 * Finding a package again where it came from. A name alone does not identify a project, since any
 * index may have another of the same name.
 */
#ifndef WF_CATALOG_ORIGIN_H
#define WF_CATALOG_ORIGIN_H

#include "catalog/catalog.h"

/* What is known of the file that a package was installed from. All but the version may be NULL. */
typedef struct {
    const wf_version *version;
    const char *url, *sha256;
    const wf_listing_address *listed_at;
} wf_origin;

/* Like wf_catalog_find, with only the files that belong to the same project as the origin. */
int wf_catalog_find_again(wf_scope *s, wf_lookup *lookup, const wf_catalog *catalog,
                          const char *name, const wf_specifier *wanted, const wf_origin *origin);

/* Takes the package's recipe from that JSON index, unless the options name one that has it. */
int wf_catalog_restore_recipe(wf_scope *s, wf_catalog *catalog, const char *name,
                              const wf_listing_address *index);

/* A NULL address is left out, and one that is missing or malformed is read as NULL. */
void wf_listing_address_write(wf_json parent, const char *key, const wf_listing_address *address);
const wf_listing_address *wf_listing_address_read(wf_scope *s, const cJSON *object);

#endif
