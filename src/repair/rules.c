#include "repair/rules.h"

#include "base/embedded.h"
#include "base/hash.h"
#include "base/text.h"

static wf_repair_level mends_of(const char *word)
{
    if (wf_equal(word, "unit"))
        return WF_MENDS_UNIT;
    if (wf_equal(word, "build"))
        return WF_MENDS_BUILD;
    return wf_equal(word, "python") ? WF_MENDS_PYTHON : WF_MENDS_NOTHING;
}

static wf_rule rule_of(wf_scope *s, const cJSON *object)
{
    wf_rule rule = {.name = wf_json_text(object, "name"),
                    .text = wf_json_text(object, "text"),
                    .mends = mends_of(wf_json_text(object, "mends")),
                    .since = wf_json_get(object, "since"),
                    .last_torch = wf_json_text(object, "last_torch"),
                    .error = wf_json_text(object, "error"),
                    .problem = wf_json_text(object, "problem"),
                    .then = wf_json_text(object, "then"),
                    .needs_sighting = wf_json_flag(object, "needs_sighting"),
                    .variables = wf_json_get(object, "variables"),
                    .names = wf_json_get(object, "names")};
    wf_json_read_texts(s, &rule.missing, object, "missing");
    wf_json_read_texts(s, &rule.uses, object, "uses");
    wf_json_read_texts(s, &rule.unless, object, "unless");
    wf_json_read_texts(s, &rule.flags, object, "flags");
    WF_JSON_EACH (name, rule.names)
        WF_PUSH(s, &rule.missing, name->string);
    return rule;
}

static wf_rule rule_to_include(wf_scope *s, const cJSON *headers, const char *header)
{
    wf_rule rule = {
        .name = wf_format(s, "include-%s", wf_replace(s, wf_copy_until(s, header, "."), "/", "-")),
        .text = wf_format(s, "a use of <%s>, which other headers no longer include", header),
        .mends = WF_MENDS_UNIT,
        .implied = header};
    wf_json_read_texts(s, &rule.missing, headers, header);
    return rule;
}

wf_rules wf_rules_load(wf_scope *s)
{
    const cJSON *document = wf_json_peek_text(s, wf_embedded_text("index/repairs.json"));
    const cJSON *headers = wf_json_get(document, "implied_headers");
    wf_rules rules = {0};
    WF_JSON_EACH (object, wf_json_get(document, "repairs"))
        WF_PUSH(s, &rules, rule_of(s, object));
    WF_JSON_EACH (header, headers)
        WF_PUSH(s, &rules, rule_to_include(s, headers, header->string));
    return rules;
}

const char *wf_rules_digest(wf_scope *s)
{
    wf_strings fields = {0};
    for (const wf_embedded_file *file = wf_embedded_files; file->path; file++)
        if (wf_starts_with(file->path, "index/repairs") ||
            wf_ends_with(file->path, "/old_names.py") ||
            wf_ends_with(file->path, "/repair_imports.py"))
            WF_ADD(s, &fields, file->path, file->content.data);
    return wf_key(s, &fields);
}

wf_rules wf_rules_shown_by(wf_scope *s, const char *output)
{
    wf_rules rules = wf_rules_load(s);
    wf_strings names = wf_missing_names(s, output);
    WF_KEEP_IF(rule, rules,
               WF_ANY(name, names, wf_strings_match(&rule->missing, *name)) ||
                   (rule->error && wf_match(s, output, rule->error).count));
    return rules;
}

wf_rules wf_rules_named(wf_scope *s, const wf_strings *names)
{
    wf_rules rules = names->count ? wf_rules_load(s) : (wf_rules){0};
    WF_KEEP_IF(rule, rules, wf_strings_have(names, rule->name));
    return rules;
}

bool wf_rules_have(const wf_rules *rules, const wf_rule *rule)
{
    return WF_ANY(each, *rules, wf_equal(each->name, rule->name));
}

bool wf_rule_is_due(wf_scope *s, const wf_rule *rule, const wf_host *host)
{
    const cJSON *since = wf_json_first(rule->since);
    if (!since)
        return true;
    const wf_stack *stack = &host->torch.stack;
    const wf_version *own = stack->kind == WF_STACK_CUDA ? stack->version : NULL;
    if (wf_equal(since->string, "torch"))
        own = host->torch.version;
    else if (wf_equal(since->string, "python"))
        own = host->python.version;
    /* A nightly counts as the release that it leads to. */
    return own && wf_version_compare(wf_version_parse(s, wf_version_minor_text(s, own)),
                                     wf_version_parse(s, since->valuestring)) >= 0;
}

const char *wf_rule_notice(wf_scope *s, const wf_rule *rule)
{
    return wf_format(s, "Repairing %s", rule->text);
}
