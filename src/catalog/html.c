/* The links of an HTML page, with the attributes of PEP 503, 592, 658 and 714. */
#include "base/unicode.h"
#include "catalog/listing.h"
#include "net/url.h"

#include <strings.h>

struct attribute {
    const char *name, *value;
};

typedef WF_LIST(struct attribute) attributes;

static const char *unescape(wf_scope *s, const char *text)
{
    static const char *const entities[][2] = {
        {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}, {"&amp;", "&"}};
    wf_buffer plain = {0};
    while (*text) {
        size_t named = 0;
        while (*text == '&' && named < WF_COUNT(entities) &&
               !wf_starts_with(text, entities[named][0]))
            named++;
        char *end = NULL;
        bool numeric = wf_starts_with(text, "&#"), hex = numeric && wf_is_one_of(text[2], "xX");
        unsigned long number = numeric ? strtoul(text + 2 + hex, &end, hex ? 16 : 10) : 0;
        if (*text == '&' && named < WF_COUNT(entities)) {
            wf_append(s, &plain, entities[named][1]);
            text += strlen(entities[named][0]);
        } else if (number > 0 && number < 0xD800 && *end == ';') {
            const wchar_t character[] = {(wchar_t)number, 0};
            const char *own =
                wf_decode(s, (wf_bytes){(const char *)character, sizeof *character}, "WCHAR_T");
            wf_append(s, &plain, own ? own : "?");
            text = end + 1;
        } else {
            size_t length = 1 + strcspn(text + 1, "&");
            wf_append_bytes(s, &plain, text, length);
            text += length;
        }
    }
    return wf_buffer_text(&plain);
}

static const char *skip_value(wf_scope *s, const char **cursor)
{
    *cursor += strspn(*cursor, WF_SPACES);
    if (!wf_skip(cursor, "="))
        return "";
    *cursor += strspn(*cursor, WF_SPACES);
    const char *quote = wf_skip(cursor, "\"") ? "\"" : wf_skip(cursor, "'") ? "'" : NULL;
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
    WF_EACH (attribute, *tag)
        if (strcasecmp(attribute->name, name) == 0)
            return attribute->value;
    return NULL;
}

static void add_link(wf_scope *s, wf_listing *listing, const char *base, const attributes *tag)
{
    const char *link = value_of(tag, "href"), *yanked = value_of(tag, "data-yanked");
    wf_candidate *file = link ? wf_listing_add(s, listing, base, link) : NULL;
    if (!file)
        return;
    file->needs.python = wf_specifier_parse(s, value_of(tag, "data-requires-python"));
    wf_listing_set_yanked(s, file, yanked);
    file->has_metadata_file =
        value_of(tag, "data-core-metadata") || value_of(tag, "data-dist-info-metadata");
}

void wf_list_html(wf_scope *s, wf_listing *listing, const char *base, const char *page)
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
        if (strcasecmp(name, "a") == 0) {
            add_link(s, listing, base, &tag);
        } else if (strcasecmp(name, "base") == 0 && value_of(&tag, "href")) {
            const char *other = wf_url_resolve(s, base, value_of(&tag, "href"));
            base = other && !wf_starts_with(other, "file:") ? other : base;
        }
    }
}
