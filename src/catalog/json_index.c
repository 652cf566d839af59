#include "base/hash.h"
#include "catalog/listing.h"

/* Entries that state the same share it, so that they are judged once. */
static int read_needs(wf_scope *s, wf_needs *needs, wf_listing *listing, const cJSON *object)
{
    char text[1024];
    bool is_new;
    if (!cJSON_PrintPreallocated((cJSON *)object, text, sizeof text, false))
        return wf_needs_read(s, needs, object);
    wf_needs *shared = wf_table_at(s, &is_new, &listing->stated, wf_bytes_of(text), sizeof *shared);
    if (is_new)
        WF_TRY(wf_needs_read(s, shared, object));
    *needs = *shared;
    return WHEELFIT_OK;
}

static int read_file(wf_scope *s, wf_listing *listing, const char *base, const cJSON *entry)
{
    const char *link, *sha256 = NULL;
    const cJSON *needs;
    WF_TRY(wf_json_need_text(s, &link, entry, "url"));
    size_t skipped = listing->skipped;
    wf_candidate *file = wf_listing_add(s, listing, base, link);
    if (!file && !listing->name && listing->skipped == skipped)
        wf_listing_skip(s, listing, "is not a wheel or an sdist", link);
    if (!file)
        return WHEELFIT_OK;
    WF_TRY(wf_json_read_text(s, &sha256, entry, "sha256"));
    if (sha256 && !(file->sha256 = wf_sha256_parse(s, sha256)))
        return wf_fail(s, WHEELFIT_USAGE, "\"sha256\" must be 64 hexadecimal digits");
    WF_TRY(wf_json_read_count(s, &file->size, entry, "size"));
    WF_TRY(wf_json_read_object(s, &needs, entry, "needs"));
    return needs ? wf_about(s, "needs", read_needs(s, &file->needs, listing, needs)) : WHEELFIT_OK;
}

static int read_parts(wf_scope *s, const cJSON **files, const cJSON **packages, const cJSON *index)
{
    WF_TRY(wf_json_read_objects(s, files, index, "files"));
    WF_TRY(wf_json_read_objects(s, packages, index, "packages"));
    if (!*files && !*packages)
        return wf_fail(s, WHEELFIT_USAGE, "it has neither \"files\" nor \"packages\"");
    return WHEELFIT_OK;
}

int wf_list_json_index(wf_scope *s, wf_listing *listing, wf_recipes *recipes, const char *base,
                       const cJSON *index)
{
    const cJSON *files, *packages;
    WF_TRY(read_parts(s, &files, &packages, index));
    size_t place = 0;
    WF_JSON_EACH (entry, files) {
        if (read_file(s, listing, base, entry) != WHEELFIT_OK)
            return wf_about(s, wf_format(s, "files[%zu]", place), WHEELFIT_USAGE);
        place++;
    }
    WF_JSON_EACH (recipe, recipes ? packages : NULL)
        WF_TRY(wf_about(s, "packages", wf_recipes_add(s, recipes, recipe)));
    return WHEELFIT_OK;
}

void wf_json_index_check(wf_scope *s, wf_strings *faults, wf_net *net, const char *base,
                         const cJSON *index)
{
    const cJSON *files = NULL, *packages = NULL;
    if (read_parts(s, &files, &packages, index) != WHEELFIT_OK ||
        wf_json_read_count(s, &(uint64_t){0}, index, "generated") != WHEELFIT_OK)
        WF_PUSH(s, faults, wf_copy(s, wf_error_message(s)));
    size_t place = 0;
    WF_JSON_EACH (entry, files) {
        wf_listing alone = {.net = net};
        const char *fault = read_file(s, &alone, base, entry) == WHEELFIT_OK ? alone.first_skipped
                                                                             : wf_error_message(s);
        if (fault)
            WF_PUSH(s, faults, wf_format(s, "files[%zu]: %s", place, fault));
        place++;
    }
    WF_JSON_EACH (recipe, packages)
        if (wf_recipes_add(s, &(wf_recipes){0}, recipe) != WHEELFIT_OK)
            WF_PUSH(s, faults, wf_format(s, "packages: %s", wf_error_message(s)));
}
