#include "pep/requirement.h"

#include "pep/metadata.h"
#include "pep/name.h"

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, WF_SPACES);
}

static bool skip_extras(wf_scope *s, wf_strings *extras, const char **cursor)
{
    if (!wf_skip(cursor, "["))
        return true;
    const char *inside = wf_copy_until(s, *cursor, "]");
    wf_strings names = wf_split(s, wf_trim(s, inside), ",");
    WF_EACH (name, names) {
        const char *extra = wf_trim(s, *name);
        if (!wf_name_is_valid(extra))
            return false;
        WF_PUSH(s, extras, wf_name_normalize(s, extra));
    }
    *cursor += strlen(inside);
    return wf_skip(cursor, "]");
}

static bool skip_source(wf_scope *s, wf_requirement *requirement, const char **cursor)
{
    if (wf_skip(cursor, "@")) {
        *cursor = skip_spaces(*cursor);
        requirement->url = wf_copy_until(s, *cursor, WF_SPACES);
        *cursor += strlen(requirement->url);
        return *requirement->url;
    }
    bool bracketed = wf_skip(cursor, "(");
    const char *clauses = wf_copy_until(s, *cursor, ");");
    *cursor += strlen(clauses);
    requirement->specifier = wf_specifier_parse(s, clauses);
    return requirement->specifier && (!bracketed || wf_skip(cursor, ")"));
}

static bool parse(wf_scope *s, wf_requirement *requirement, const char *text)
{
    const char *at = wf_trim(s, text), *name = wf_copy_while(s, at, WF_NAME_CHARACTERS);
    *requirement = (wf_requirement){.name = wf_name_normalize(s, name)};
    at = skip_spaces(at + strlen(name));
    if (!wf_name_is_valid(name) || !skip_extras(s, &requirement->extras, &at))
        return false;
    at = skip_spaces(at);
    if (!skip_source(s, requirement, &at))
        return false;
    at = skip_spaces(at);
    if (!wf_skip(&at, ";"))
        return !*at;
    requirement->marker = skip_spaces(at);
    return wf_marker_is_valid(s, requirement->marker);
}

int wf_requirement_parse(wf_scope *s, wf_requirement *requirement, const char *text)
{
    if (!parse(s, requirement, text))
        return wf_fail(s, WHEELFIT_USAGE,
                       "`%s` is not a valid requirement; write NAME, NAME==1.2 or NAME>=1.2", text);
    return WHEELFIT_OK;
}

const char *wf_requirement_text(wf_scope *s, const wf_requirement *requirement)
{
    const char *name = requirement->name;
    if (requirement->extras.count)
        name = wf_format(s, "%s[%s]", name, wf_join(s, &requirement->extras, ","));
    if (requirement->url)
        return wf_format(s, "%s @ %s", name, requirement->url);
    return wf_format(s, "%s%s", name, requirement->specifier ? requirement->specifier->text : "");
}

static int applies(wf_scope *s, bool *holds, const char *marker, wf_marker_environment environment,
                   const wf_strings *extras)
{
    WF_TRY(wf_marker_evaluate(s, holds, marker, &environment));
    for (size_t i = 0; extras && i < extras->count && !*holds; i++) {
        environment.values[WF_EXTRA] = extras->items[i];
        WF_TRY(wf_marker_evaluate(s, holds, marker, &environment));
    }
    return WHEELFIT_OK;
}

int wf_requirements_select(wf_scope *s, wf_requirements *selected, const wf_strings *texts,
                           const wf_marker_environment *environment, const wf_strings *extras)
{
    WF_EACH (text, *texts) {
        wf_requirement requirement;
        bool holds = true;
        WF_TRY(wf_requirement_parse(s, &requirement, *text));
        if (requirement.marker)
            WF_TRY(applies(s, &holds, requirement.marker, *environment, extras));
        if (holds)
            WF_PUSH(s, selected, requirement);
    }
    return WHEELFIT_OK;
}

int wf_metadata_requirements(wf_scope *s, wf_requirements *requirements, const char *metadata,
                             const wf_marker_environment *environment, const wf_strings *extras)
{
    wf_strings texts = wf_metadata_all(s, metadata, "Requires-Dist");
    if (wf_requirements_select(s, requirements, &texts, environment, extras) != WHEELFIT_OK)
        return wf_about(s, "Requires-Dist", WHEELFIT_INVALID);
    return WHEELFIT_OK;
}

const wf_requirement *wf_requirements_find(const wf_requirements *requirements, const char *name)
{
    WF_EACH (requirement, *requirements)
        if (wf_equal(requirement->name, name))
            return requirement;
    return NULL;
}
