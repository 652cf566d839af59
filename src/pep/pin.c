#include "pep/pin.h"

#include "pep/metadata.h"

static bool is_cap(const wf_clause *clause)
{
    return clause->op != WF_AT_LEAST && clause->op != WF_ABOVE && clause->op != WF_NOT_EQUAL;
}

bool wf_is_pin(const wf_requirement *requirement)
{
    return requirement->specifier &&
           WF_ANY(clause, requirement->specifier->clauses, is_cap(clause));
}

/* Returns the clause without its upper bound, or NULL if nothing is left of it. */
static const char *uncapped_text(wf_scope *s, const wf_clause *clause)
{
    if (clause->op == WF_AT_MOST || clause->op == WF_BELOW || !clause->version)
        return NULL;
    if (clause->op == WF_NOT_EQUAL)
        return wf_format(s, "!=%s%s", clause->version->text, clause->wildcard ? ".*" : "");
    return wf_format(
        s, "%s%s", clause->op == WF_ABOVE ? ">" : ">=", wf_version_public_text(s, clause->version));
}

static bool ends_before(const wf_clause *end, const wf_clause *start)
{
    if (end->wildcard || start->wildcard || start->op == WF_IDENTICAL ||
        (end->op != WF_EQUAL && end->op != WF_AT_MOST && end->op != WF_BELOW) ||
        start->op == WF_NOT_EQUAL || start->op == WF_AT_MOST || start->op == WF_BELOW)
        return false;
    int order = wf_version_compare_public(end->version, start->version);
    return order < 0 || (order == 0 && (end->op == WF_BELOW || start->op == WF_ABOVE));
}

bool wf_is_below(const wf_requirement *low, const wf_requirement *high)
{
    return low->specifier && high->specifier &&
           WF_ANY(end, low->specifier->clauses,
                  WF_ANY(start, high->specifier->clauses, ends_before(end, start)));
}

wf_requirement wf_unpinned(wf_scope *s, const wf_requirement *requirement)
{
    wf_requirement unpinned = *requirement;
    wf_strings clauses = {0};
    if (!requirement->specifier)
        return unpinned;
    WF_EACH (clause, requirement->specifier->clauses)
        WF_ADD(s, &clauses, uncapped_text(s, clause));
    unpinned.specifier = wf_specifier_parse(s, wf_join(s, &clauses, ","));
    return unpinned;
}

bool wf_is_pin_among(wf_scope *s, const wf_requirement *requirement, const wf_strings *names)
{
    return wf_is_pin(requirement) &&
           WF_ANY(name, *names,
                  wf_equal(*name, ":all:") ||
                      wf_equal(wf_name_normalize(s, *name), requirement->name));
}

const char *wf_metadata_unpinned(wf_scope *s, wf_strings *lifted, const char *metadata,
                                 const wf_strings *names)
{
    wf_buffer text = {0};
    const char *rest = metadata;
    bool has_changed = false;
    for (size_t length; names->count && rest && (length = wf_header_length(rest)); rest += length) {
        const char *header = wf_copy_bytes(s, rest, length),
                   *value = wf_metadata_get(s, header, "Requires-Dist");
        wf_requirement pin;
        if (!value || wf_requirement_parse(s, &pin, value) != WHEELFIT_OK ||
            !wf_is_pin_among(s, &pin, names)) {
            wf_append(s, &text, header);
            continue;
        }
        wf_requirement unpinned = wf_unpinned(s, &pin);
        wf_appendf(s, &text, "Requires-Dist: %s%s%s\n", wf_requirement_text(s, &unpinned),
                   pin.marker ? "; " : "", pin.marker ? pin.marker : "");
        has_changed = true;
        if (lifted)
            wf_strings_add_once(s, lifted, wf_requirement_text(s, &pin));
    }
    return has_changed ? wf_format(s, "%s%s", wf_buffer_text(&text), rest) : metadata;
}
