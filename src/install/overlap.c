#include "install/overlap.h"

#include "base/file.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    wf_record leaving;  /* the installed version's files */
    wf_record arriving; /* sorted, with absolute paths */
    wf_strings displaced, words;
    wf_table spared;
} overlap_search;

/* Returns a word that any RECORD with this path contains, so that most need not be parsed. */
static const char *search_word(wf_scope *s, const wf_scheme *scheme, const char *path)
{
    const char *rest = path;
    if (!wf_skip(&rest, scheme->purelib) && !wf_skip(&rest, scheme->platlib))
        return wf_path_name(path);
    return *rest == '/' ? wf_copy_until(s, rest + 1, "/\"") : wf_path_name(path);
}

static bool may_overlap(wf_scope *s, const overlap_search *c, const wf_dist *other)
{
    const char *text = wf_dist_info(s, other, "RECORD");
    return text && WF_ANY(word, c->words, strstr(text, *word));
}

const char *wf_paths_text(wf_scope *s, const wf_strings *paths)
{
    if (paths->count == 1)
        return paths->items[0];
    return wf_format(s, "%s and %s", paths->items[0],
                     wf_counted(s, paths->count - 1, "more file", "more files"));
}

static void warn(wf_scope *s, const overlap_search *c, const wf_dist *other,
                 const wf_strings *paths, const char *verb)
{
    if (paths->count)
        wf_warn(s, "%s %s %s of %s %s; to restore that: %s", c->name, verb, wf_paths_text(s, paths),
                other->name, other->version->text, wf_dist_reinstall_advice(s, other));
}

static void compare(wf_scope *s, overlap_search *c, const wf_dist *other)
{
    WF_SCOPE(scratch, s);
    wf_record files;
    wf_strings overwritten = {0}, lost = {0};
    if (!may_overlap(scratch, c, other) || wf_dist_files(scratch, &files, other) != WHEELFIT_OK)
        return;
    WF_EACH (row, files) {
        const char **path = WF_FIND(c->displaced, &row->path, wf_by_string);
        if (!path)
            continue;
        const wf_record_row *next = WF_FIND(c->arriving, path, wf_by_string),
                            *old = WF_FIND(c->leaving, path, wf_by_string);
        const char *name = wf_path_relative(scratch, *path, other->site);
        if (next && !wf_equal(next->hash, row->hash))
            WF_PUSH(scratch, &overwritten, name);
        /* The file has the old version's content, and if it stayed nothing would show that. */
        else if (!next && old && !wf_equal(old->hash, row->hash) &&
                 !wf_record_row_holds(scratch, row))
            WF_PUSH(scratch, &lost, name);
        else if (!next)
            wf_table_add(s, &c->spared, *path);
    }
    warn(scratch, c, other, &overwritten, "overwrites");
    warn(scratch, c, other, &lost, "had overwritten, and now removes,");
}

void wf_spare_others(wf_scope *s, wf_strings *displaced, const wf_environment *environment,
                     const char *name, const wf_layout *layout)
{
    WF_SCOPE(scratch, s);
    const wf_python *python = &environment->host->python;
    overlap_search c = {.name = name};
    WF_EACH (path, *displaced) {
        /* Bytecode is not worth sparing, since Python makes it again. */
        if (strstr(*path, "/__pycache__/"))
            continue;
        WF_PUSH(scratch, &c.displaced, *path);
        wf_strings_add_once(scratch, &c.words, search_word(scratch, &python->scheme, *path));
    }
    if (!c.displaced.count)
        return;
    WF_SORT(c.displaced, wf_by_string);
    WF_EACH (file, *layout)
        WF_PUSH(scratch, &c.arriving, (wf_record_row){file->path, file->row.hash, file->row.size});
    WF_SORT(c.arriving, wf_by_string);
    const wf_dist *own = wf_environment_own(environment, name);
    if (own)
        wf_dist_files(scratch, &c.leaving, own);

    WF_EACH (other, environment->dists)
        if (!wf_equal(other->name, name) && wf_is_destination(python, other->site) &&
            !wf_environment_holds(environment, other->name))
            compare(scratch, &c, other);
    WF_KEEP_IF(path, *displaced, !wf_table_has(&c.spared, *path));
}

bool wf_is_stray_file(const char *path)
{
    return WF_MATCHES(path, "test/*", "tests/*", "doc/*", "docs/*", "example/*", "examples/*",
                      "benchmarks/*", "LICENSE*", "README*", "CHANGELOG*", "setup.py");
}

typedef WF_LIST(const wf_dist *) owners;

/* Returns the top-level name in a RECORD's row, or its whole path if that leaves the site. */
static wf_bytes top_of(const char *row)
{
    row += *row == '"';
    return (wf_bytes){row, strcspn(row, wf_starts_with(row, "../") ? ",\"\n" : "/,\"\n")};
}

/* Adds to `sharing` both this package and those that it shares a top-level name with. */
static void claim_tops(wf_scope *s, wf_table *tops, owners *sharing, const wf_dist *dist)
{
    WF_SCOPE(scratch, s);
    wf_bytes last = {"", 0};
    for (const char *row = wf_dist_info(scratch, dist, "RECORD"); row; row = wf_after(row, "\n")) {
        wf_bytes top = top_of(row);
        if (!top.size || (top.size == last.size && memcmp(top.data, last.data, top.size) == 0) ||
            wf_bytes_start_with(top, "__pycache__"))
            continue;
        last = top;
        const char *key = wf_format(s, "%s/%.*s", dist->site, (int)top.size, top.data);
        const wf_dist *both[] = {*WF_MEMO(s, tops, wf_bytes_of(key), dist), dist};
        for (size_t i = 0; both[0] != dist && i < WF_COUNT(both); i++)
            if (!WF_ANY(each, *sharing, *each == both[i]))
                WF_PUSH(s, sharing, both[i]);
    }
}

typedef struct {
    wf_record_row row; /* first, for sorting by its path */
    const wf_dist *dist;
} claim;

wf_clashes wf_find_clashes(wf_scope *s, const wf_dists *dists)
{
    /* Few packages share even a top-level name, and only the RECORDs of those are parsed. */
    wf_table tops = {0};
    owners sharing = {0};
    WF_EACH (dist, *dists)
        claim_tops(s, &tops, &sharing, dist);
    WF_LIST(claim) claims = {0};
    WF_EACH (dist, sharing) {
        wf_record files;
        if (wf_dist_files(s, &files, *dist) == WHEELFIT_OK)
            WF_EACH (row, files)
                if (*row->hash && !wf_ends_with(row->path, ".pyc"))
                    WF_PUSH(s, &claims, (claim){*row, *dist});
    }
    WF_SORT(claims, wf_by_string);
    wf_clashes clashes = {0};
    WF_EACH (a, claims)
        for (const claim *b = a + 1;
             b < claims.items + claims.count && wf_equal(a->row.path, b->row.path); b++)
            if (a->dist != b->dist && !wf_equal(a->row.hash, b->row.hash)) {
                WF_PUSH(s, &clashes, (wf_clash){a->dist, b->dist, a->row, b->row});
                WF_PUSH(s, &clashes, (wf_clash){b->dist, a->dist, b->row, a->row});
            }
    return clashes;
}

static bool has_size(wf_scope *s, const wf_record_row *row)
{
    return !*row->size || wf_equal(row->size, wf_format(s, "%" PRIu64, wf_file_size(row->path)));
}

static bool is_overwritten(wf_scope *s, const wf_clash *clash)
{
    if (!wf_exists(clash->row.path) || !has_size(s, &clash->other_row))
        return false;
    /* Sizes mostly tell the two apart, which spares hashing a large library. */
    return !has_size(s, &clash->row) ||
           (wf_record_row_holds(s, &clash->other_row) && !wf_record_row_holds(s, &clash->row));
}

wf_overwrites wf_find_overwritten(wf_scope *s, const wf_clashes *clashes, const wf_dist *dist)
{
    wf_overwrites all = {0};
    WF_EACH (clash, *clashes) {
        if (!wf_equal(clash->dist->info, dist->info) || !is_overwritten(s, clash))
            continue;
        if (!WF_ANY(each, all, each->by == clash->other))
            WF_PUSH(s, &all, (wf_overwrite){clash->other, .is_harmless = true});
        wf_overwrite *overwrite = WF_FIRST(each, all, each->by == clash->other);
        const char *path = wf_path_relative(s, clash->row.path, dist->site);
        WF_PUSH(s, &overwrite->paths, path);
        overwrite->is_harmless &= wf_equal(clash->row.size, "0") || wf_is_stray_file(path);
    }
    return all;
}

const char *wf_overwrite_text(wf_scope *s, const wf_overwrite *overwrite)
{
    return wf_format(s, "%s %s has overwritten %s", overwrite->by->name,
                     overwrite->by->version->text, wf_paths_text(s, &overwrite->paths));
}
