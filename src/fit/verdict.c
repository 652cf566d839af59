#include "fit/verdict.h"

#define AS_NAME(code, name, may_be_allowed) name,
static const char *const code_names[] = {WF_EACH_CODE(AS_NAME)};

_Static_assert(WF_CODES <= 32, "a wf_code_set has a bit for each code");

#define AS_BIT(code, name, may_be_allowed) (wf_code_set)(may_be_allowed) << (code) |
static const wf_code_set ALLOWABLE = WF_EACH_CODE(AS_BIT) 0;

const char *wf_code_name(wf_code code)
{
    return code_names[code];
}

wf_strings wf_code_set_names(wf_scope *s, wf_code_set set)
{
    wf_strings names = {0};
    for (unsigned code = 0; code < WF_CODES; code++)
        if (set & 1u << code)
            WF_PUSH(s, &names, code_names[code]);
    return names;
}

int wf_code_set_parse(wf_scope *s, wf_code_set *set, const wf_strings *names)
{
    wf_strings allowable = wf_code_set_names(s, ALLOWABLE);
    WF_EACH (name, *names) {
        if (!wf_strings_have(&allowable, *name))
            return wf_fail(s, WHEELFIT_USAGE, "`%s` cannot be allowed; the codes that can are %s",
                           *name, wf_join(s, &allowable, ", "));
        *set |= 1u << WF_INDEX_OF(code_names, *name);
    }
    return WHEELFIT_OK;
}

void wf_findings_add(wf_scope *s, wf_findings *findings, wf_code code, const char *message)
{
    if (!WF_ANY(finding, *findings, finding->code == code && wf_equal(finding->message, message)))
        WF_PUSH(s, findings, (wf_finding){code, message});
}

bool wf_findings_have(const wf_findings *findings, wf_code code)
{
    return WF_ANY(finding, *findings, finding->code == code);
}

void wf_verdict_refuse(wf_scope *s, wf_verdict *verdict, wf_code code, const char *message)
{
    if (verdict->allowed & 1u << code) {
        verdict->overruled |= 1u << code;
        wf_doubt(s, verdict, code, "%s (allowed by --allow %s)", message, code_names[code]);
    } else {
        wf_findings_add(s, &verdict->problems, code, message);
    }
}

void wf_verdict_skip(wf_scope *s, wf_verdict *verdict, wf_code code, const char *reason)
{
    if (!wf_findings_have(&verdict->skipped, code))
        WF_PUSH(s, &verdict->skipped, (wf_finding){code, reason});
}

void wf_verdict_merge(wf_scope *s, wf_verdict *verdict, const wf_verdict *other)
{
    verdict->overruled |= other->overruled;
    WF_EACH (problem, other->problems)
        wf_verdict_refuse(s, verdict, problem->code, problem->message);
    WF_EACH (warning, other->warnings)
        wf_findings_add(s, &verdict->warnings, warning->code, warning->message);
    WF_EACH (check, other->skipped)
        wf_verdict_skip(s, verdict, check->code, check->message);
}

void wf_findings_write(wf_json parent, const char *key, const wf_findings *findings)
{
    wf_json array = wf_json_add_array(parent, key);
    WF_EACH (finding, *findings) {
        wf_json entry = wf_json_add_object(array, NULL);
        wf_json_add_text(entry, "code", code_names[finding->code]);
        wf_json_add_text(entry, "message", finding->message);
    }
}

void wf_verdict_write(wf_json object, const wf_verdict *verdict)
{
    wf_findings_write(object, "problems", &verdict->problems);
    wf_findings_write(object, "warnings", &verdict->warnings);
    wf_json codes = wf_json_add_array(object, "skipped");
    wf_json reasons = wf_json_add_object(object, "skipped_because");
    WF_EACH (check, verdict->skipped) {
        wf_json_add_text(codes, NULL, code_names[check->code]);
        wf_json_add_text(reasons, code_names[check->code], check->message);
    }
}
