#include "catalog/listing.h"

#include "base/folder.h"
#include "base/hash.h"
#include "base/path.h"
#include "net/url.h"

/* A line break would let a listing write a message of its own. */
static const char *on_one_line(wf_scope *s, const char *text)
{
    char *line = wf_format(s, "%.200s", text);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    return line;
}

void wf_listing_skip(wf_scope *s, wf_listing *listing, const char *fault, const char *link)
{
    listing->seen++;
    if (listing->skipped++ == 0)
        listing->first_skipped =
            link ? wf_format(s, "`%s` %s", on_one_line(s, wf_url_filename(s, link)), fault) : fault;
}

void wf_listing_warn(wf_scope *s, wf_listing *listing, const char *url)
{
    if (listing->skipped)
        wf_warn(s, "skipping %s of %s: %s",
                wf_counted(s, listing->skipped, "bad entry", "bad entries"), url,
                listing->first_skipped);
    listing->skipped = 0;
}

wf_candidate *wf_listing_add(wf_scope *s, wf_listing *listing, const char *base, const char *link)
{
    const char *url = wf_url_resolve(s, base, link),
               *filename = wf_url_filename(s, url ? url : link);
    wf_filename file;
    /* A server has no business naming files on this machine. */
    bool is_reachable = url && (!wf_starts_with(url, "file:") || wf_starts_with(base, "file:"));
    if (!is_reachable || !wf_filename_parse_next(s, &file, &listing->parts, filename)) {
        if (wf_ends_with(filename, ".whl"))
            wf_listing_skip(s, listing,
                            is_reachable ? "is not named as a wheel is" : "has a bad address",
                            link);
        return NULL;
    }
    listing->seen++;
    if (listing->name && !wf_equal(file.name, listing->name))
        return NULL;

    wf_candidate *candidate = WF_NEW(s, wf_candidate);
    *candidate = (wf_candidate){.url = wf_net_adopt(listing->net, url),
                                .filename = filename,
                                .file = file,
                                .publisher = listing->publisher,
                                .order = listing->order};
    WF_PUSH(s, &listing->found, candidate);
    const char *hash = wf_after(link, "#sha256=");
    size_t skipped = listing->skipped;
    wf_listing_set_hash(s, listing, candidate, hash ? wf_copy_until(s, hash, "&") : NULL);
    return listing->skipped == skipped ? candidate : NULL;
}

void wf_listing_set_hash(wf_scope *s, wf_listing *listing, wf_candidate *file, const char *text)
{
    if (!text || (file->sha256 = wf_sha256_parse(s, text)))
        return;
    listing->found.items[--listing->found.count] = NULL;
    wf_listing_skip(s, listing, "has a malformed hash", file->url);
}

void wf_listing_set_yanked(wf_scope *s, wf_candidate *file, const char *reason)
{
    file->yanked = reason ? on_one_line(s, reason) : NULL;
}

void wf_list_folder(wf_scope *s, wf_listing *listing, const char *path)
{
    wf_strings names = wf_folder_list(s, path);
    WF_EACH (name, names)
        wf_listing_add(s, listing, "file:", wf_url_from_location(s, wf_path_join(s, path, *name)));
}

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
            WF_PUSHF(s, faults, "files[%zu]: %s", place, fault);
        place++;
    }
    WF_JSON_EACH (recipe, packages)
        if (wf_recipes_add(s, &(wf_recipes){0}, recipe) != WHEELFIT_OK)
            WF_PUSHF(s, faults, "packages: %s", wf_error_message(s));
}
