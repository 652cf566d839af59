#include "pep/specifier.h"

#include <strings.h>

bool wf_operator_skip(const char **cursor, wf_operator *op)
{
    static const char *const spellings[] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">"};
    for (size_t i = 0; i < WF_COUNT(spellings); i++)
        if (wf_skip(cursor, spellings[i])) {
            *op = (wf_operator)i;
            return true;
        }
    return false;
}

bool wf_clause_parse(wf_scope *s, wf_clause *clause, wf_operator op, const char *operand)
{
    char *text = wf_trim(s, operand);
    *clause = (wf_clause){.op = op, .operand = text};
    if (strpbrk(text, WF_SPACES ";)"))
        return false;
    bool is_equality = op == WF_EQUAL || op == WF_NOT_EQUAL;
    clause->wildcard = is_equality && wf_ends_with(text, ".*");
    const wf_version *version = clause->version =
        wf_version_parse(s, clause->wildcard ? wf_copy_bytes(s, text, strlen(text) - 2) : text);
    if (op == WF_IDENTICAL)
        return true;
    if (!version || (version->local && !is_equality))
        return false;
    if (clause->wildcard)
        return !wf_version_is_prerelease(version) && !version->is_post && !version->local;
    return op != WF_COMPATIBLE || version->release.count >= 2;
}

static bool is_equal(const wf_clause *clause, const wf_version *version)
{
    if (clause->wildcard)
        return wf_version_shares(version, clause->version, clause->version->release.count);
    if (clause->version->local)
        return wf_version_compare(version, clause->version) == 0;
    return wf_version_compare_public(version, clause->version) == 0;
}

/* <V leaves out V's own pre-releases, unless V is one. */
static bool is_below(const wf_version *version, const wf_version *bound)
{
    wf_version earliest = *bound;
    if (!wf_version_is_prerelease(bound))
        earliest.is_dev = true;
    return wf_version_compare_public(version, &earliest) < 0;
}

/* >V leaves out V's own post-releases, unless V is one. */
static bool is_above(const wf_version *version, const wf_version *bound)
{
    wf_version base = *version;
    if (version->is_post && !bound->is_post && !bound->is_dev) {
        base.is_post = base.is_dev = false;
        base.post = base.dev = 0;
    }
    return wf_version_compare_public(&base, bound) > 0;
}

bool wf_clause_allows(const wf_clause *clause, const wf_version *version)
{
    const wf_version *bound = clause->version;
    switch (clause->op) {
    case WF_IDENTICAL:
        return strcasecmp(clause->operand, version->text) == 0;
    case WF_EQUAL:
        return is_equal(clause, version);
    case WF_NOT_EQUAL:
        return !is_equal(clause, version);
    case WF_COMPATIBLE:
        return wf_version_compare_public(version, bound) >= 0 &&
               wf_version_shares(version, bound, bound->release.count - 1);
    case WF_AT_MOST:
        return wf_version_compare_public(version, bound) <= 0;
    case WF_AT_LEAST:
        return wf_version_compare_public(version, bound) >= 0;
    case WF_BELOW:
        return is_below(version, bound);
    case WF_ABOVE:
        return is_above(version, bound);
    }
    return false;
}

const wf_specifier *wf_specifier_parse(wf_scope *s, const char *text)
{
    if (!text)
        return NULL;
    wf_specifier *specifier = WF_NEW(s, wf_specifier);
    wf_strings pieces = wf_split(s, text, ","), kept = {0};
    WF_EACH (piece, pieces) {
        const char *start = *piece + strspn(*piece, WF_SPACES), *operand = start;
        wf_operator op;
        wf_clause clause;
        if (!*start)
            continue;
        if (!wf_operator_skip(&operand, &op) || !wf_clause_parse(s, &clause, op, operand))
            return NULL;
        WF_PUSH(s, &specifier->clauses, clause);
        WF_PUSHF(s, &kept, "%.*s%s", (int)(operand - start), start, clause.operand);
    }
    specifier->text = wf_join(s, &kept, ",");
    return specifier;
}

bool wf_specifier_allows(const wf_specifier *specifier, const wf_version *version)
{
    if (specifier)
        WF_EACH (clause, specifier->clauses)
            if (!wf_clause_allows(clause, version))
                return false;
    return true;
}

bool wf_specifier_allows_text(wf_scope *s, const wf_specifier *specifier, const char *text)
{
    const wf_version *version = wf_version_parse(s, text);
    WF_EACH (clause, specifier->clauses)
        if (clause->op == WF_IDENTICAL ? strcasecmp(clause->operand, text) != 0
                                       : !version || !wf_clause_allows(clause, version))
            return false;
    return true;
}

const wf_specifier *wf_specifier_both(wf_scope *s, const wf_specifier *a, const wf_specifier *b)
{
    if (!a || !b || wf_equal(a->text, b->text))
        return a ? a : b;
    return wf_specifier_parse(s, wf_format(s, "%s,%s", a->text, b->text));
}

bool wf_specifier_names_prerelease(const wf_specifier *specifier)
{
    if (specifier)
        WF_EACH (clause, specifier->clauses)
            if (clause->op != WF_NOT_EQUAL && clause->version &&
                wf_version_is_prerelease(clause->version))
                return true;
    return false;
}

const wf_clause *wf_specifier_pin(const wf_specifier *specifier)
{
    if (specifier)
        WF_EACH (clause, specifier->clauses)
            if ((clause->op == WF_EQUAL || clause->op == WF_IDENTICAL) && clause->version)
                return clause;
    return NULL;
}
