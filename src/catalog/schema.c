#include "catalog/schema.h"

#include <regex.h>

#include "base/embedded.h"

typedef struct {
    const cJSON *definitions;
    wf_strings *faults;
} checker;

static bool is_of_type(const cJSON *value, const char *type)
{
    if (cJSON_IsNumber(value))
        return wf_equal(type, "integer") && value->valuedouble > -1e18 &&
               value->valuedouble < 1e18 &&
               value->valuedouble == (double)(int64_t)value->valuedouble;
    return wf_equal(type, cJSON_IsObject(value)   ? "object"
                          : cJSON_IsArray(value)  ? "array"
                          : cJSON_IsString(value) ? "string"
                          : cJSON_IsBool(value)   ? "boolean"
                                                  : "null");
}

static bool has_type(const cJSON *value, const cJSON *types)
{
    WF_JSON_EACH (type, types)
        if (is_of_type(value, type->valuestring))
            return true;
    return is_of_type(value, types->valuestring);
}

static bool is_among(const cJSON *value, const cJSON *choices)
{
    WF_JSON_EACH (choice, choices)
        if (cJSON_Compare(value, choice, true))
            return true;
    return false;
}

static bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

/* Whether the value keeps a rule that is about it alone, and not about its parts. */
static bool keeps(const cJSON *value, const cJSON *rule)
{
    const char *keyword = rule->string;
    if (wf_equal(keyword, "type"))
        return has_type(value, rule);
    if (wf_equal(keyword, "const"))
        return cJSON_Compare(value, rule, true);
    if (wf_equal(keyword, "enum"))
        return is_among(value, rule);
    if (wf_equal(keyword, "pattern"))
        return !cJSON_IsString(value) || matches(value->valuestring, rule->valuestring);
    return !wf_equal(keyword, "minimum") || !cJSON_IsNumber(value) ||
           value->valuedouble >= rule->valuedouble;
}

static void check(wf_scope *s, const checker *c, const cJSON *value, const cJSON *schema,
                  const char *place)
{
    const char *reference = wf_after(wf_json_text(schema, "$ref"), "#/$defs/");
    if (reference)
        check(s, c, value, wf_json_get(c->definitions, reference), place);
    WF_JSON_EACH (rule, schema)
        if (!keeps(value, rule))
            WF_PUSH(s, c->faults,
                    wf_format(s, "%s must have the %s %s", place, rule->string,
                              wf_json_print_line((wf_json){s, (cJSON *)rule})));
    WF_JSON_EACH (key, wf_json_get(schema, "required"))
        if (cJSON_IsObject(value) && !wf_json_get(value, key->valuestring))
            WF_PUSH(s, c->faults,
                    wf_format(s, "%s lacks \"%s\"", *place ? place : "it", key->valuestring));

    size_t count = 0;
    WF_JSON_EACH (part, schema ? value : NULL) {
        if (cJSON_IsArray(value)) {
            check(s, c, part, wf_json_get(schema, "items"),
                  wf_format(s, "%s[%zu]", place, count++));
            continue;
        }
        const cJSON *own = wf_json_get(wf_json_get(schema, "properties"), part->string);
        check(s, c, part, own ? own : wf_json_get(schema, "additionalProperties"),
              wf_format(s, "%s%s%s", place, *place ? "." : "", part->string));
    }
}

int wf_schema_check(wf_scope *s, wf_strings *faults, const cJSON *index)
{
    const char *text = wf_embedded_text("index/schema.json");
    const cJSON *schema;
    WF_TRY(wf_json_parse(s, &schema, wf_bytes_of(text)));
    check(s, &(checker){wf_json_get(schema, "$defs"), faults}, index, schema, "");
    return WHEELFIT_OK;
}
