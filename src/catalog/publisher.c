#include "catalog/publisher.h"

#include "fit/fields.h"

static int read_rule(wf_scope *s, wf_publisher_rule *rule, const cJSON *object)
{
    const cJSON *needs;
    WF_TRY(wf_json_need_text(s, &rule->package, object, "package"));
    WF_TRY(wf_read_specifier(s, &rule->versions, object, "versions"));
    WF_TRY(wf_json_read_object(s, &needs, object, "needs"));
    return wf_needs_read(s, &rule->needs, needs);
}

int wf_publishers_add(wf_scope *s, wf_publishers *publishers, const cJSON *object)
{
    wf_publisher publisher = {.order = (unsigned)wf_json_count(object, "order")};
    const char *kind;
    const cJSON *rules;
    WF_TRY(wf_json_need_text(s, &publisher.name, object, "name"));
    WF_TRY(wf_json_need_text(s, &kind, object, "listing"));
    WF_TRY(wf_json_need_text(s, &publisher.url, object, "url"));
    WF_TRY(wf_json_need_text(s, &publisher.files, object, "files"));
    WF_TRY(wf_json_read_texts(s, &publisher.packages, object, "packages"));
    if (!wf_equal(kind, "pip") && !wf_equal(kind, "github"))
        return wf_fail(s, WHEELFIT_USAGE, "\"listing\" must be \"pip\" or \"github\"");
    publisher.kind = wf_equal(kind, "pip") ? WF_LISTING_PIP : WF_LISTING_GITHUB;

    WF_TRY(wf_json_read_objects(s, &rules, object, "rules"));
    WF_JSON_EACH (item, rules) {
        wf_publisher_rule rule = {0};
        WF_TRY(wf_about(s, "rules", read_rule(s, &rule, item)));
        WF_PUSH(s, &publisher.rules, rule);
    }
    WF_PUSH(s, publishers, publisher);
    return WHEELFIT_OK;
}

wf_needs wf_publishers_needs(const wf_publishers *publishers, const wf_candidate *wheel)
{
    wf_needs needs = {0};
    WF_EACH (publisher, *publishers) {
        if (!wf_starts_with(wheel->url, publisher->files))
            continue;
        WF_EACH (rule, publisher->rules)
            if (wf_equal(rule->package, wheel->file.name) &&
                wf_specifier_allows(rule->versions, wheel->file.version))
                wf_needs_overlay(&needs, &rule->needs);
    }
    return needs;
}
