/* A conda channel's list of files for one platform. */
#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
#include "catalog/conda.h"
#include "pep/metadata.h"
#include "wheel/stream.h"

#define PACKED_LIMIT (512 * WF_MIB)
#define UNPACKED_LIMIT (8192 * WF_MIB)
#define RECORD_LIMIT WF_MIB

/*
 * The records lie in {"packages.conda": {"NAME.conda": {...}}} and, since CEP 48, also in
 * {"v3": {"conda": {"NAME": {...}}}}. This only cuts them out, for cJSON to parse the few that
 * matter, and passes over every other section without keeping any of it.
 */
typedef struct {
    wf_buffer key, text; /* `text` is the record, or else the text since the last punctuation */
    wf_buffer extract;   /* for each, a line break, its package's name, a tab and {"FILE": {...}} */
    size_t depth, list_depth; /* the latter is that of the list that we are in, or 0 */
    bool in_string, is_escaped, in_v3, has_ended;
} splitter;

static bool is_in_record(const splitter *self)
{
    return self->list_depth && self->depth > self->list_depth;
}

static void keep_if_wanted(wf_scope *s, splitter *self)
{
    const char *text = self->text.data;
    if (!strstr(text, "\"pytorch") && !strstr(text, "\"libtorch"))
        return;
    WF_SCOPE(scratch, s);
    const char *name = wf_json_text(wf_json_peek_text(scratch, text), "name");
    const char *file = cJSON_GetStringValue(
        wf_json_peek_text(scratch, wf_copy_until(scratch, self->key.data, ":")));
    if (!name || !file || !wf_name_is_valid(name))
        return;
    wf_json line = wf_json_new(scratch);
    wf_json_add_printed(line, self->in_v3 ? wf_format(scratch, "%s.conda", file) : file,
                        wf_replace(scratch, text, "\n", " "));
    wf_append(
        s, &self->extract,
        wf_format(scratch, "\n%s\t%s", wf_name_normalize(scratch, name), wf_json_print_line(line)));
}

/* An object or an array begins outside any record, and the text so far has its key. */
static void enter(wf_scope *s, splitter *self)
{
    const char *key = self->text.data;
    self->key.size = 0;
    wf_append(s, &self->key, key);
    if (self->depth == 1)
        self->in_v3 = strstr(key, "\"v3\"");
    if (self->depth == (self->in_v3 ? 2 : 1) &&
        strstr(key, self->in_v3 ? "\"conda\"" : "\"packages.conda\""))
        self->list_depth = self->depth + 1;
}

/* Takes a bracket or a comma that is neither in a string nor inside a record. */
static void take_punctuation(wf_scope *s, splitter *self, char mark)
{
    if (mark == '{' || mark == '[') {
        enter(s, self);
        self->depth++;
    } else if (mark != ',') {
        self->has_ended = --self->depth == 0;
        if (self->depth < self->list_depth) {
            self->list_depth = 0;
        } else if (self->list_depth) {
            wf_append_bytes(s, &self->text, &mark, 1);
            keep_if_wanted(s, self);
        }
    }
    self->text.size = 0;
    wf_append_bytes(s, &self->text, &mark, is_in_record(self));
}

static int split(wf_scope *s, splitter *self, wf_bytes block)
{
    const char *start = block.data, *end = block.data + block.size;
    for (const char *at = start; at != end; at++) {
        char c = *at;
        if (self->in_string) {
            self->in_string = self->is_escaped || c != '"';
            self->is_escaped = !self->is_escaped && c == '\\';
        } else if (!self->depth && (c != '{' || self->has_ended)) {
            if (!wf_is_one_of(c, WF_SPACES))
                return wf_fail(s, WHEELFIT_INVALID, "it is not a JSON object");
        } else if (c == '"') {
            self->in_string = true;
        } else if (c == '{' || c == '[' || c == ',' || c == '}' || c == ']') {
            bool opens = c == '{' || c == '[', closes = !opens && c != ',';
            if (is_in_record(self) && self->depth - closes > self->list_depth) {
                self->depth = self->depth + opens - closes;
                continue;
            }
            wf_append_bytes(s, &self->text, start, (size_t)(at - start));
            take_punctuation(s, self, c);
            start = at + 1;
        }
    }
    wf_append_bytes(s, &self->text, start, (size_t)(end - start));
    if (self->text.size > RECORD_LIMIT)
        return wf_fail(s, WHEELFIT_INVALID, "a record is too long");
    return WHEELFIT_OK;
}

static int condense(wf_scope *s, const char **extract, wf_bytes packed)
{
    WF_SCOPE(scratch, s);
    splitter self = {0};
    wf_stream *stream;
    wf_bytes block;
    uint64_t size = 0;
    WF_TRY(wf_stream_open_zstd(scratch, &stream, packed));
    do {
        WF_TRY(wf_stream_read(scratch, &block, stream));
        WF_TRY(split(scratch, &self, block));
        if ((size += block.size) > UNPACKED_LIMIT)
            return wf_fail(s, WHEELFIT_INVALID, "it is too long");
    } while (block.size);
    if (!self.has_ended)
        return wf_fail(s, WHEELFIT_INVALID, "it is truncated");
    *extract = wf_copy(s, wf_buffer_text(&self.extract));
    return WHEELFIT_OK;
}

/* In the cache, the extract follows a line of JSON that describes it. */
typedef struct {
    const char *extract, *etag;
    uint64_t time;
} cached_extract;

static cached_extract recall(wf_scope *s, const char *path)
{
    wf_bytes content;
    if (!wf_is_file(path) || wf_file_read(s, &content, path, WF_JSON_LIMIT) != WHEELFIT_OK)
        return (cached_extract){0};
    const char *line = wf_copy_until(s, content.data, "\n"), *extract = content.data + strlen(line);
    const cJSON *head = wf_json_peek_text(s, line);
    if (!head || wf_json_count(head, "size") != strlen(extract))
        return (cached_extract){0};
    return (cached_extract){extract, wf_json_text(head, "etag"), wf_json_count(head, "time")};
}

static void remember(wf_scope *s, const char *path, const cached_extract *latest)
{
    WF_SCOPE(scratch, s);
    wf_json head = wf_json_new_document(scratch);
    wf_json_add_known(head, "etag", latest->etag);
    wf_json_add_count(head, "time", latest->time);
    wf_json_add_count(head, "size", strlen(latest->extract));
    const char *text = wf_format(scratch, "%s%s", wf_json_print_line(head), latest->extract);
    if (wf_file_write_text(scratch, path, text) != WHEELFIT_OK)
        wf_detail(s, "Not cached: %s", wf_error_message(s));
}

static int renew(wf_scope *s, cached_extract *known, wf_net *net,
                 const wf_repodata_request *request)
{
    WF_SCOPE(scratch, s);
    wf_response response;
    wf_emit(s, request->is_optional ? WHEELFIT_EVENT_DETAIL : WHEELFIT_EVENT_NOTE, "Reading %s",
            request->url);
    WF_TRY(wf_net_get(scratch, &response, net,
                      &(wf_request){.url = request->url,
                                    .etag = known->etag,
                                    .limit = PACKED_LIMIT,
                                    .is_optional = request->is_optional}));
    if (response.outcome == WF_UNCHANGED && known->extract)
        return WHEELFIT_OK;
    int status = condense(s, &known->extract, response.body);
    if (status == WHEELFIT_INVALID)
        return wf_about(s, request->url, wf_response_blame(s, &response, WHEELFIT_NETWORK));
    known->etag = response.etag ? wf_copy(s, response.etag) : NULL;
    return status;
}

int wf_repodata_fetch(wf_scope *s, const char **extract, wf_net *net, const wf_store *store,
                      const wf_repodata_request *request)
{
    const char *path = wf_store_path(s, store, "channels", wf_key_of(s, request->url)), *local;
    cached_extract known = recall(s, path);
    uint64_t now = wf_os_time() / WF_SECOND;
    *extract = known.extract;
    if (wf_net_locate(s, &local, net, request->url) != WHEELFIT_OK ||
        (!local && known.extract && now - known.time < request->fresh_for))
        return WHEELFIT_OK;
    int status = renew(s, &known, net, request);
    if (status == WHEELFIT_NETWORK && known.extract) {
        wf_emit(s, request->is_optional ? WHEELFIT_EVENT_DETAIL : WHEELFIT_EVENT_WARNING,
                "%s; using the cached listing", wf_error_message(s));
        return WHEELFIT_OK;
    }
    WF_TRY(status);
    known.time = now;
    remember(s, path, &known);
    *extract = known.extract;
    return WHEELFIT_OK;
}

void wf_repodata_find(wf_scope *s, wf_conda_records *records, const char *extract, const char *name)
{
    const char *mark = wf_format(s, "\n%s\t", name);
    for (const char *at = extract; (at = wf_after(at, mark));) {
        const cJSON *line = wf_json_peek_text(s, wf_copy_until(s, at, "\n"));
        if (cJSON_IsObject(line) && line->child)
            WF_PUSH(s, records, line->child);
    }
}
