#include "catalog/listing.h"

#include "base/file.h"
#include "base/hash.h"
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

static void skip_entry(wf_scope *s, wf_listing *listing, const char *fault, const char *link)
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

/*
 * Adds a hash to the latest file. A NULL `hex` or an unknown algorithm counts as no hash. A
 * malformed one drops the file, and then this returns false.
 */
static bool add_hash(wf_scope *s, wf_listing *listing, wf_candidate *file, const char *algorithm,
                     const char *hex)
{
    if (!hex || !wf_digest_is_supported(algorithm, hex) ||
        wf_candidate_add_hash(s, file, algorithm, hex) == WHEELFIT_OK)
        return true;
    listing->found.items[--listing->found.count] = NULL;
    skip_entry(s, listing, "has a malformed hash", file->url);
    return false;
}

static bool add_link_hashes(wf_scope *s, wf_listing *listing, wf_candidate *file, const char *link)
{
    /* Nearly every link of a long page has just this, which needs no parsing. */
    const char *sha256 = wf_after(link, "#sha256=");
    if ((file->sha256 = wf_sha256_parse(s, sha256)))
        return true;
    wf_url_fields fields = wf_url_fragment(s, link);
    return WF_ALL(field, fields, add_hash(s, listing, file, field->key, field->value));
}

/* With a NULL `filename`, the link's last part names the file. */
static wf_candidate *add_file(wf_scope *s, wf_listing *listing, const char *base, const char *link,
                              const char *filename)
{
    const char *url = wf_url_resolve(s, base, link);
    if (!filename)
        filename = wf_url_filename(s, wf_either(url, link));
    wf_filename file;
    /* A server has no business naming files on this machine. */
    bool is_reachable = url && (!wf_starts_with(url, "file:") || wf_starts_with(base, "file:"));
    if (!is_reachable || !wf_filename_parse_next(s, &file, &listing->parts, filename)) {
        if (wf_ends_with(filename, ".whl"))
            skip_entry(s, listing,
                       is_reachable ? "is not named as a wheel is" : "has a bad address", link);
        return NULL;
    }
    listing->seen++;
    if (listing->name && !wf_equal(file.name, listing->name))
        return NULL;

    wf_candidate *candidate = WF_MAKE(s, wf_candidate, wf_net_adopt(listing->net, url), filename,
                                      file, .listed_at = listing->listed_at,
                                      .publisher = listing->publisher, .order = listing->order);
    WF_PUSH(s, &listing->found, candidate);
    return add_link_hashes(s, listing, candidate, link) ? candidate : NULL;
}

wf_candidate *wf_listing_add(wf_scope *s, wf_listing *listing, const char *base, const char *link)
{
    return add_file(s, listing, base, link, NULL);
}

void wf_list_folder(wf_scope *s, wf_listing *listing, const char *path)
{
    WF_EACH (name, wf_folder_list(s, path))
        wf_listing_add(s, listing, "file:", wf_url_from_location(s, wf_path_join(s, path, *name)));
}

/* Entries with the same needs share one copy, so that those are judged once. */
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
        skip_entry(s, listing, "is not a wheel or an sdist", link);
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
        if (read_file(s, &alone, base, entry) != WHEELFIT_OK)
            WF_PUSHF(s, faults, "files[%zu]: %s", place, wf_error_message(s));
        else if (alone.first_skipped)
            WF_PUSHF(s, faults, "files[%zu]: %s", place, alone.first_skipped);
        place++;
    }
    WF_JSON_EACH (recipe, packages)
        if (wf_recipes_add(s, &(wf_recipes){0}, recipe) != WHEELFIT_OK)
            WF_PUSHF(s, faults, "packages: %s", wf_error_message(s));
}

/* The rest of this file reads a server's list of files: HTML, PEP 691 or GitHub's releases. */

struct attribute {
    const char *name, *value;
};

typedef WF_LIST(struct attribute) attributes;

/* Decodes the character reference at the cursor and moves past it, or returns NULL. */
static const char *skip_entity(wf_scope *s, const char **cursor)
{
    static const char *const entities[][2] = {
        {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}};
    const char *at = *cursor;
    for (size_t i = 0; i < WF_COUNT(entities); i++)
        if (wf_skip(cursor, entities[i][0]))
            return entities[i][1];
    if (!wf_skip(&at, "&#"))
        return NULL;
    char *end;
    bool is_hex = wf_is_one_of(*at, "xX");
    unsigned long number = strtoul(at + is_hex, &end, is_hex ? 16 : 10);
    if (!number || number >= 0xD800 || *end != ';')
        return NULL;
    const char unit[] = {(char)(number >> 8), (char)number, '\0'};
    const char *character = wf_decode(s, (wf_bytes){unit, 2}, "UTF-16BE");
    *cursor = end + 1;
    return character ? character : "?";
}

static const char *unescape(wf_scope *s, const char *text)
{
    wf_buffer plain = {0};
    for (const char *at; (at = strchr(text, '&'));) {
        wf_append_bytes(s, &plain, text, (size_t)(at - text));
        const char *character = skip_entity(s, &at);
        wf_append(s, &plain, character ? character : "&");
        text = character ? at : at + 1;
    }
    wf_append(s, &plain, text);
    return wf_buffer_text(&plain);
}

static const char *skip_value(wf_scope *s, const char **cursor)
{
    *cursor += strspn(*cursor, WF_SPACES);
    if (!wf_skip(cursor, "="))
        return "";
    *cursor += strspn(*cursor, WF_SPACES);
    const char *quote = wf_is_one_of(**cursor, "\"'") ? wf_copy_bytes(s, (*cursor)++, 1) : NULL;
    const char *value = wf_copy_until(s, *cursor, quote ? quote : WF_SPACES ">");
    *cursor += strlen(value);
    if (quote)
        wf_skip(cursor, quote);
    return unescape(s, value);
}

static attributes skip_attributes(wf_scope *s, const char **cursor)
{
    attributes found = {0};
    while (*(*cursor += strspn(*cursor, WF_SPACES "/=")) && **cursor != '>') {
        const char *name = wf_copy_until(s, *cursor, WF_SPACES "/=>");
        *cursor += strlen(name);
        WF_PUSH(s, &found, (struct attribute){name, skip_value(s, cursor)});
    }
    return found;
}

static const char *value_of(const attributes *tag, const char *name)
{
    const struct attribute *found = WF_FIRST(each, *tag, wf_equal_any_case(each->name, name));
    return found ? found->value : NULL;
}

static void add_link(wf_scope *s, wf_listing *listing, const char *base, const attributes *tag)
{
    const char *link = value_of(tag, "href"), *yanked = value_of(tag, "data-yanked");
    wf_candidate *file = link ? wf_listing_add(s, listing, base, link) : NULL;
    if (!file)
        return;
    file->needs.python = wf_specifier_parse(s, value_of(tag, "data-requires-python"));
    file->yanked = yanked ? on_one_line(s, yanked) : NULL;
    file->has_metadata_file =
        value_of(tag, "data-core-metadata") || value_of(tag, "data-dist-info-metadata");
}

/* Reads the links of a page, with the attributes of PEP 503, 592, 658 and 714. */
static void list_html(wf_scope *s, wf_listing *listing, const char *base, const char *page)
{
    while ((page = wf_after(page, "<"))) {
        if (wf_skip(&page, "!--")) {
            page = wf_after(page, "-->");
            continue;
        }
        WF_SCOPE(scratch, s);
        const char *name = wf_copy_while(scratch, page, WF_LETTERS WF_DIGITS);
        page += strlen(name);
        attributes tag = *name ? skip_attributes(scratch, &page) : (attributes){0};
        if (wf_equal_any_case(name, "a")) {
            add_link(s, listing, base, &tag);
        } else if (wf_equal_any_case(name, "base") && value_of(&tag, "href")) {
            const char *other = wf_url_resolve(s, base, value_of(&tag, "href"));
            base = other && !wf_starts_with(other, "file:") ? other : base;
        }
    }
}

static bool is_truthy(const cJSON *value)
{
    return value && !cJSON_IsFalse(value) && !cJSON_IsNull(value);
}

static wf_candidate *add_entry(wf_scope *s, wf_listing *listing, const char *base,
                               const cJSON *entry, const char *key)
{
    const char *link = wf_json_text(entry, key);
    if (!link)
        skip_entry(s, listing, "it has no URL", NULL);
    const char *filename = wf_json_text(entry, "filename");
    if (filename)
        filename = wf_copy(s, wf_path_name(filename));
    wf_candidate *file = link ? add_file(s, listing, base, link, filename) : NULL;
    if (file)
        file->size = wf_json_count(entry, "size");
    return file;
}

/* A SHA-256 suffices, and is the one that a download works out anyway. */
static void add_listed_hashes(wf_scope *s, wf_listing *listing, wf_candidate *file,
                              const cJSON *hashes)
{
    bool has_sha256 = wf_json_text(hashes, "sha256");
    WF_JSON_EACH (hash, cJSON_IsObject(hashes) ? hashes : NULL)
        if ((!has_sha256 || wf_equal(hash->string, "sha256")) &&
            !add_hash(s, listing, file, hash->string, cJSON_GetStringValue(hash)))
            return;
}

static void list_pep691(wf_scope *s, wf_listing *listing, const char *base, const cJSON *files)
{
    WF_JSON_EACH (entry, files) {
        wf_candidate *file = add_entry(s, listing, base, entry, "url");
        if (!file)
            continue;
        file->needs.python = wf_specifier_parse(s, wf_json_text(entry, "requires-python"));
        if (is_truthy(wf_json_get(entry, "yanked")))
            file->yanked = on_one_line(s, wf_either(wf_json_text(entry, "yanked"), ""));
        file->has_metadata_file = is_truthy(wf_json_get(entry, "core-metadata")) ||
                                  is_truthy(wf_json_get(entry, "dist-info-metadata"));
        add_listed_hashes(s, listing, file, wf_json_get(entry, "hashes"));
    }
}

static void list_release(wf_scope *s, wf_listing *listing, const char *base, const cJSON *release)
{
    if (is_truthy(wf_json_get(release, "draft")))
        return;
    WF_JSON_EACH (asset, wf_json_get(release, "assets")) {
        wf_candidate *file = add_entry(s, listing, base, asset, "browser_download_url");
        if (file)
            add_hash(s, listing, file, "sha256",
                     wf_after(wf_json_text(asset, "digest"), "sha256:"));
    }
}

static int list_json(wf_scope *s, wf_listing *listing, const wf_response *page)
{
    WF_SCOPE(scratch, s);
    const cJSON *document;
    WF_TRY(wf_json_parse(scratch, &document, page->body));
    if (cJSON_IsArray(document))
        WF_JSON_EACH (release, document)
            list_release(s, listing, page->url, release);
    else if (wf_json_get(document, "assets"))
        list_release(s, listing, page->url, document);
    else if (wf_json_get(document, "files"))
        list_pep691(s, listing, page->url, wf_json_get(document, "files"));
    else
        return wf_fail(s, WHEELFIT_NETWORK, "it is JSON, but not a list of files");
    return WHEELFIT_OK;
}

static const char *charset_of(wf_scope *s, const wf_response *page)
{
    const char *marked = wf_marked_charset(page->body), *type = wf_either(page->type, "");
    const char *declared = wf_after(wf_lower(s, type), "charset=");
    if (marked || !declared)
        return wf_either(marked, "UTF-8");
    return wf_copy_while(s, declared + (*declared == '"'), WF_LETTERS WF_DIGITS "-_.");
}

/*
 * A page with no files must show that it is a listing, or a proxy's could lead to a compile. It has
 * PEP 629's mark, or a folder's link to its parent, or nothing at all.
 */
static bool is_empty_listing(wf_scope *s, const char *text)
{
    wf_strings words = wf_split(s, wf_lower(s, text), "<!/>" WF_SPACES);
    return WF_CONTAINS(text, "pypi:repository-version", "href=\"../\"") ||
           WF_ALL(word, words, WF_IS_AMONG(*word, "doctype", "html", "head", "body"));
}

/* The form goes by the content, since some servers send one whatever was asked for or declared. */
static int list_page(wf_scope *s, wf_listing *listing, const wf_response *page, bool must_be_json)
{
    WF_SCOPE(scratch, s);
    const char *charset = charset_of(scratch, page),
               *text = wf_decode(scratch, page->body, charset);
    if (!text)
        return wf_fail(s, WHEELFIT_NETWORK, "it cannot be read as %s text", charset);
    text += strspn(text, WF_SPACES);
    if (must_be_json || wf_is_one_of(*text, "[{"))
        return list_json(s, listing, page);
    size_t before = listing->seen;
    list_html(s, listing, page->url, text);
    if (listing->seen == before && page->code && !is_empty_listing(scratch, text))
        return wf_fail(s, WHEELFIT_NETWORK, "it is not a list of files");
    return WHEELFIT_OK;
}

int wf_list_page(wf_scope *s, wf_listing *listing, const char *url, const wf_response *page,
                 bool must_be_json)
{
    if (list_page(s, listing, page, must_be_json) == WHEELFIT_OK)
        return WHEELFIT_OK;
    return wf_about(s, url, wf_response_blame(s, page, WHEELFIT_NETWORK));
}
