/* cJSON, made strict when reading and unable to fail when writing. */
#ifndef WF_BASE_JSON_H
#define WF_BASE_JSON_H

#include "base/text.h"

#include <cJSON.h>

enum { WF_JSON_FORMAT = 1 };

#define WF_JSON_LIMIT ((size_t)128 << 20)

/* Every failure to read is WHEELFIT_USAGE. Strings that are read live as long as the scope. */
int wf_json_parse(wf_scope *s, const cJSON **value, wf_bytes content);

/* A document is an object with a "format" that this release can read. */
int wf_json_parse_document(wf_scope *s, const cJSON **document, wf_bytes content);
int wf_json_check_format(wf_scope *s, const cJSON *document);
int wf_json_load(wf_scope *s, const cJSON **document, const char *path);

/* For files that we wrote and can do without: NULL if absent or damaged. */
const cJSON *wf_json_peek(wf_scope *s, const char *path);
const cJSON *wf_json_peek_text(wf_scope *s, const char *text);

/* Lenient access, for documents from programs. A member of another type counts as absent. */
const cJSON *wf_json_get(const cJSON *object, const char *key);
const char *wf_json_text(const cJSON *object, const char *key);
uint64_t wf_json_count(const cJSON *object, const char *key);
bool wf_json_flag(const cJSON *object, const char *key);

#define WF_JSON_EACH(item, parent)                                                                 \
    for (const cJSON *item = wf_json_first(parent); item; item = item->next)

const cJSON *wf_json_first(const cJSON *parent);

/*
 * Checked access, for documents from people. A missing or null member leaves the output as it is;
 * one of another type is an error that names the key. Lists are appended to.
 */
int wf_json_read_text(wf_scope *s, const char **text, const cJSON *object, const char *key);
int wf_json_read_bool(wf_scope *s, bool *value, const cJSON *object, const char *key);
int wf_json_read_count(wf_scope *s, uint64_t *value, const cJSON *object, const char *key);
int wf_json_read_texts(wf_scope *s, wf_strings *texts, const cJSON *object, const char *key);
int wf_json_read_object(wf_scope *s, const cJSON **member, const cJSON *object, const char *key);
int wf_json_read_objects(wf_scope *s, const cJSON **array, const cJSON *object, const char *key);

/* Like wf_json_read_text, for a member that must be there. */
int wf_json_need_text(wf_scope *s, const char **text, const cJSON *object, const char *key);

/* A place in a document being written. Pass a NULL key to append to an array. */
typedef struct {
    wf_scope *scope;
    cJSON *node;
} wf_json;

wf_json wf_json_new(wf_scope *s);
wf_json wf_json_new_document(wf_scope *s);
wf_json wf_json_add_object(wf_json parent, const char *key);
wf_json wf_json_add_array(wf_json parent, const char *key);

/*
 * For people and other programs: a byte that is not UTF-8 becomes a question mark. A NULL text is
 * written as null by add, and left out by add_known.
 */
void wf_json_add_text(wf_json parent, const char *key, const char *text);
void wf_json_add_known(wf_json parent, const char *key, const char *text);
void wf_json_add_texts(wf_json parent, const char *key, const wf_strings *texts);
void wf_json_add_bool(wf_json parent, const char *key, bool value);
void wf_json_add_count(wf_json parent, const char *key, uint64_t value);

/*
 * For what we read back and act on: paths, arguments, variables. A byte that is not UTF-8 is
 * printed as Python does it, 0xE9 as \udce9, and parsed into that byte again. Many other readers
 * refuse that, so these are not for an operation's result.
 */
void wf_json_add_path(wf_json parent, const char *key, const char *path);
void wf_json_add_paths(wf_json parent, const char *key, const wf_strings *paths);

/* A value that is JSON already. It is not copied. */
void wf_json_add_printed(wf_json parent, const char *key, const char *text);

const char *wf_json_print(wf_json json);
const char *wf_json_print_line(wf_json json);
int wf_json_save(wf_json json, const char *path);

#endif
