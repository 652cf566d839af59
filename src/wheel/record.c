#include "wheel/record.h"

#include "base/hash.h"

static const char *skip_field(wf_scope *s, const char **cursor)
{
    if (!wf_skip(cursor, "\"")) {
        const char *field = wf_copy_until(s, *cursor, ",\r\n");
        *cursor += strlen(field);
        return field;
    }
    wf_buffer field = {0};
    for (const char *quote; (quote = strchr(*cursor, '"'));) {
        bool doubled = quote[1] == '"';
        wf_append_bytes(s, &field, *cursor, (size_t)(quote - *cursor) + doubled);
        *cursor = quote + 1 + doubled;
        if (!doubled)
            return field.data;
    }
    return NULL;
}

int wf_record_parse(wf_scope *s, wf_record *record, const char *text)
{
    *record = (wf_record){0};
    while (*(text += strspn(text, "\r\n"))) {
        wf_record_row row = {.path = skip_field(s, &text)};
        row.hash = wf_skip(&text, ",") ? skip_field(s, &text) : "";
        row.size = wf_skip(&text, ",") ? skip_field(s, &text) : "";
        if (!row.path || !*row.path || !row.hash || !row.size ||
            (*text && !wf_is_one_of(*text, "\r\n")))
            return wf_fail(s, WHEELFIT_INVALID, "row %zu of RECORD is malformed",
                           record->count + 1);
        WF_PUSH(s, record, row);
    }
    WF_SORT(*record, wf_by_string);
    return WHEELFIT_OK;
}

const char *wf_record_text(wf_scope *s, const wf_record *record)
{
    wf_buffer text = {0};
    WF_EACH (row, *record) {
        const char *path = row->path;
        if (strpbrk(path, ",\"\r\n"))
            path = wf_format(s, "\"%s\"", wf_replace(s, path, "\"", "\"\""));
        wf_append(s, &text, wf_format(s, "%s,%s,%s\n", path, row->hash, row->size));
    }
    return wf_buffer_text(&text);
}

wf_record_row wf_record_row_for(wf_scope *s, const char *path, wf_bytes content)
{
    wf_hash *hash = wf_sha256_start(s);
    wf_hash_add(hash, content.data, content.size);
    return (wf_record_row){path, wf_format(s, "sha256=%s", wf_hash_base64(s, hash)),
                           wf_format(s, "%zu", content.size)};
}
