#include "base/json.h"

#include "base/file.h"

#include <errno.h>
#include <inttypes.h>

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

static size_t line_of(const char *text, const char *place)
{
    size_t line = 1;
    for (; place && text < place && *text; text++)
        line += *text == '\n';
    return line;
}

/* cJSON cuts a string short at \u0000 or a malformed \u, so that two readers would disagree. */
static const char *find_cutting_escape(const char *text)
{
    for (; (text = strchr(text, '\\')) && text[1]; text += 2)
        if (text[1] == 'u' &&
            (strspn(text + 2, WF_HEX_DIGITS) < 4 || wf_starts_with(text + 2, "0000")))
            return text;
    return NULL;
}

/* Turns each \udc80 to \udcff that is not half of a pair into its byte. */
static const char *unescape_bytes(wf_scope *s, const char *text)
{
    if (!strstr(text, "\\udc"))
        return text;
    wf_buffer plain = {0};
    for (const char *at; (at = strchr(text, '\\')) && at[1];) {
        long unit = at[1] == 'u' ? strtol(wf_copy_bytes(s, at + 2, 4), NULL, 16) : 0;
        bool is_byte = unit >= 0xDC80 && unit <= 0xDCFF,
             is_pair = unit >= 0xD800 && unit < 0xDC00 && wf_starts_with(at + 6, "\\u");
        const char *end = at + (is_byte ? 6 : 2);
        if (is_pair)
            end = at + 12;
        wf_append_bytes(s, &plain, text, (size_t)((is_byte ? at : end) - text));
        if (is_byte)
            wf_append_bytes(s, &plain, &(unsigned char){(unsigned char)unit}, 1);
        text = end;
    }
    wf_append(s, &plain, text);
    return plain.data;
}

/* The other way round; or, unless `is_exact`, with a question mark for each such byte. */
static const char *escape_bytes(wf_scope *s, const char *text, bool is_exact)
{
    wf_buffer escaped = {0};
    const char *end = text + strlen(text);
    for (size_t span; text + (span = wf_utf8_span((wf_bytes){text, (size_t)(end - text)})) < end;
         text += span + 1) {
        wf_append_bytes(s, &escaped, text, span);
        wf_append(s, &escaped,
                  is_exact ? wf_format(s, "\\udc%02x", (unsigned char)text[span]) : "?");
    }
    if (!escaped.data)
        return text;
    wf_append(s, &escaped, text);
    return escaped.data;
}

/* Counts the open brackets. Those in strings count too, which is near enough for a message. */
static long depth_at(const char *text, const char *place)
{
    long depth = 0;
    for (; text < place; text++)
        depth += wf_is_one_of(*text, "[{") - wf_is_one_of(*text, "]}");
    return depth;
}

/* JSON's own syntax is all ASCII, so another character is the cause, and may be invisible. */
static int refuse_syntax(wf_scope *s, const char *text, const char *stop)
{
    if (!stop || !(*stop & 0x80))
        return wf_fail(s, WHEELFIT_USAGE, "not valid JSON at line %zu", line_of(text, stop));
    while (stop > text && stop[-1] & 0x80)
        stop--;
    return wf_fail(s, WHEELFIT_USAGE, "not valid JSON at line %zu, which has `%s`",
                   line_of(text, stop), wf_copy_until(s, stop, "\" \r\n"));
}

int wf_json_parse(wf_scope *s, const cJSON **value, wf_bytes content)
{
    *value = NULL;
    const char *text = wf_decode(s, content, "UTF-8"), *marked = wf_marked_charset(content);
    if (!text) {
        /* Windows PowerShell's `>` writes UTF-16, and marks it. */
        if (marked && !wf_equal(marked, "UTF-8"))
            wf_set_error(s, "it is %s text, and JSON must be UTF-8", marked);
        else
            wf_set_error(s, "line %zu is not UTF-8 text",
                         line_of(content.data, content.data + wf_utf8_span(content)));
        return wf_hint(s, WHEELFIT_USAGE, "save it as UTF-8");
    }
    if (!text[strspn(text, WF_SPACES)])
        return wf_fail(s, WHEELFIT_USAGE, "it is empty, where JSON was expected");

    const char *stop = find_cutting_escape(text);
    if (!stop)
        text = unescape_bytes(s, text);
    errno = 0;
    cJSON *tree = stop ? NULL : cJSON_ParseWithLengthOpts(text, strlen(text) + 1, &stop, true);
    /* cJSON reports a lack of memory as a mistake, and a peek would take the file for absent. */
    if (!tree && errno == ENOMEM)
        wf_require(s, NULL);
    if (!tree && stop && depth_at(text, stop) >= CJSON_NESTING_LIMIT)
        return wf_fail(s, WHEELFIT_USAGE, "it is nested deeper than the limit of %d",
                       CJSON_NESTING_LIMIT);
    if (!tree)
        return refuse_syntax(s, text, stop);
    wf_defer(s, delete_tree, tree);
    *value = tree;
    return WHEELFIT_OK;
}

int wf_json_check_format(wf_scope *s, const cJSON *document)
{
    uint64_t format = 0;
    WF_TRY(wf_json_read_count(s, &format, document, "format"));
    if (format == 0)
        return wf_fail(s, WHEELFIT_USAGE, "expected an object with \"format\": %d", WF_JSON_FORMAT);
    if (format > WF_JSON_FORMAT)
        return wf_fail(s, WHEELFIT_USAGE,
                       "it has format %" PRIu64 ", and this wheelfit reads format %d; upgrade it",
                       format, WF_JSON_FORMAT);
    return WHEELFIT_OK;
}

int wf_json_parse_document(wf_scope *s, const cJSON **document, wf_bytes content)
{
    WF_TRY(wf_json_parse(s, document, content));
    return wf_json_check_format(s, *document);
}

int wf_json_load(wf_scope *s, const cJSON **document, const char *path)
{
    wf_bytes content;
    if (wf_file_read(s, &content, path, WF_JSON_LIMIT) != WHEELFIT_OK)
        return WHEELFIT_USAGE;
    return wf_about(s, path, wf_json_parse_document(s, document, content));
}

const cJSON *wf_json_peek(wf_scope *s, const char *path)
{
    const cJSON *document;
    return wf_is_file(path) && wf_json_load(s, &document, path) == WHEELFIT_OK ? document : NULL;
}

const cJSON *wf_json_peek_text(wf_scope *s, const char *text)
{
    const cJSON *value;
    return text && wf_json_parse(s, &value, wf_bytes_of(text)) == WHEELFIT_OK ? value : NULL;
}

const cJSON *wf_json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *wf_json_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(wf_json_get(object, key));
}

static cJSON_bool is_count(const cJSON *value)
{
    return cJSON_IsNumber(value) && value->valuedouble >= 0 && value->valuedouble <= 0x1p53 &&
           (double)(uint64_t)value->valuedouble >= value->valuedouble;
}

uint64_t wf_json_count(const cJSON *object, const char *key)
{
    const cJSON *value = wf_json_get(object, key);
    return is_count(value) ? (uint64_t)value->valuedouble : 0;
}

bool wf_json_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(wf_json_get(object, key));
}

const cJSON *wf_json_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

typedef cJSON_bool type_test(const cJSON *);

static int read_member(wf_scope *s, const cJSON **member, const cJSON *object, const char *key,
                       type_test *is_right, const char *expected)
{
    const cJSON *value = wf_json_get(object, key);
    *member = cJSON_IsNull(value) ? NULL : value;
    if (*member && !is_right(value))
        return wf_fail(s, WHEELFIT_USAGE, "\"%s\" must be %s", key, expected);
    return WHEELFIT_OK;
}

static bool is_array_of(const cJSON *array, type_test *is_right)
{
    WF_JSON_EACH (item, array)
        if (!is_right(item))
            return false;
    return cJSON_IsArray(array);
}

static cJSON_bool is_texts(const cJSON *value)
{
    return is_array_of(value, cJSON_IsString);
}

static cJSON_bool is_objects(const cJSON *value)
{
    return is_array_of(value, cJSON_IsObject);
}

int wf_json_read_text(wf_scope *s, const char **text, const cJSON *object, const char *key)
{
    const cJSON *member;
    WF_TRY(read_member(s, &member, object, key, cJSON_IsString, "a string, in double quotes"));
    if (member)
        *text = member->valuestring;
    return WHEELFIT_OK;
}

int wf_json_need_text(wf_scope *s, const char **text, const cJSON *object, const char *key)
{
    *text = NULL;
    WF_TRY(wf_json_read_text(s, text, object, key));
    return *text ? WHEELFIT_OK : wf_fail(s, WHEELFIT_USAGE, "\"%s\" is missing", key);
}

int wf_json_read_bool(wf_scope *s, bool *value, const cJSON *object, const char *key)
{
    const cJSON *member;
    WF_TRY(read_member(s, &member, object, key, cJSON_IsBool, "true or false"));
    if (member)
        *value = cJSON_IsTrue(member);
    return WHEELFIT_OK;
}

int wf_json_read_count(wf_scope *s, uint64_t *value, const cJSON *object, const char *key)
{
    const cJSON *member;
    WF_TRY(read_member(s, &member, object, key, is_count, "a whole number"));
    if (member)
        *value = (uint64_t)member->valuedouble;
    return WHEELFIT_OK;
}

int wf_json_read_texts(wf_scope *s, wf_strings *texts, const cJSON *object, const char *key)
{
    const cJSON *member;
    WF_TRY(read_member(s, &member, object, key, is_texts, "a list of strings"));
    WF_JSON_EACH (item, member)
        WF_PUSH(s, texts, item->valuestring);
    return WHEELFIT_OK;
}

int wf_json_read_object(wf_scope *s, const cJSON **member, const cJSON *object, const char *key)
{
    return read_member(s, member, object, key, cJSON_IsObject, "an object");
}

int wf_json_read_objects(wf_scope *s, const cJSON **array, const cJSON *object, const char *key)
{
    return read_member(s, array, object, key, is_objects, "a list of objects");
}

wf_json wf_json_new(wf_scope *s)
{
    wf_json json = {s, wf_require(s, cJSON_CreateObject())};
    wf_defer(s, delete_tree, json.node);
    return json;
}

wf_json wf_json_new_document(wf_scope *s)
{
    wf_json document = wf_json_new(s);
    wf_json_add_count(document, "format", WF_JSON_FORMAT);
    return document;
}

static wf_json add(wf_json parent, const char *key, cJSON *node)
{
    bool added = key ? cJSON_AddItemToObject(parent.node, key, node)
                     : cJSON_AddItemToArray(parent.node, node);
    if (!added)
        cJSON_Delete(node);
    return (wf_json){parent.scope, wf_require(parent.scope, added ? node : NULL)};
}

wf_json wf_json_add_object(wf_json parent, const char *key)
{
    return add(parent, key, cJSON_CreateObject());
}

wf_json wf_json_add_array(wf_json parent, const char *key)
{
    return add(parent, key, cJSON_CreateArray());
}

void wf_json_add_path(wf_json parent, const char *key, const char *path)
{
    add(parent, key, path ? cJSON_CreateString(path) : cJSON_CreateNull());
}

void wf_json_add_paths(wf_json parent, const char *key, const wf_strings *paths)
{
    wf_json array = wf_json_add_array(parent, key);
    WF_EACH (path, *paths)
        wf_json_add_path(array, NULL, *path);
}

void wf_json_add_text(wf_json parent, const char *key, const char *text)
{
    wf_json_add_path(parent, key, text ? escape_bytes(parent.scope, text, false) : NULL);
}

void wf_json_add_known(wf_json parent, const char *key, const char *text)
{
    if (text)
        wf_json_add_text(parent, key, text);
}

void wf_json_add_texts(wf_json parent, const char *key, const wf_strings *texts)
{
    wf_json array = wf_json_add_array(parent, key);
    WF_EACH (text, *texts)
        wf_json_add_text(array, NULL, *text);
}

void wf_json_add_bool(wf_json parent, const char *key, bool value)
{
    add(parent, key, cJSON_CreateBool(value));
}

void wf_json_add_count(wf_json parent, const char *key, uint64_t value)
{
    add(parent, key, cJSON_CreateNumber((double)value));
}

static const char *keep(wf_scope *s, char *printed)
{
    wf_defer(s, cJSON_free, wf_require(s, printed));
    return escape_bytes(s, printed, true);
}

void wf_json_add_printed(wf_json parent, const char *key, const char *text)
{
    cJSON *value = wf_require(parent.scope, cJSON_CreateStringReference(text));
    value->type = cJSON_Raw | cJSON_IsReference;
    add(parent, key, value);
}

const char *wf_json_print(wf_json json)
{
    return keep(json.scope, cJSON_Print(json.node));
}

const char *wf_json_print_line(wf_json json)
{
    return keep(json.scope, cJSON_PrintUnformatted(json.node));
}

int wf_json_save(wf_json json, const char *path)
{
    return wf_file_write_text(json.scope, path, wf_format(json.scope, "%s\n", wf_json_print(json)));
}
