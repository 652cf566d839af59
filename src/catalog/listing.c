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
        wf_warn(s, "skipping %zu bad %s of %s: %s", listing->skipped,
                listing->skipped > 1 ? "entries" : "entry", url, listing->first_skipped);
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
