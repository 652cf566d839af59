#include "pep/marker.h"

#include "pep/metadata.h"
#include "pep/version.h"

enum { DEPTH_LIMIT = 64, LITERAL = WF_MARKER_VARIABLES };

const char *const wf_marker_names[WF_MARKER_VARIABLES] = {
    [WF_PYTHON_VERSION] = "python_version",
    [WF_PYTHON_FULL_VERSION] = "python_full_version",
    [WF_IMPLEMENTATION_VERSION] = "implementation_version",
    [WF_PLATFORM_RELEASE] = "platform_release",
    [WF_IMPLEMENTATION_NAME] = "implementation_name",
    [WF_OS_NAME] = "os_name",
    [WF_PLATFORM_MACHINE] = "platform_machine",
    [WF_PLATFORM_PYTHON_IMPLEMENTATION] = "platform_python_implementation",
    [WF_PLATFORM_SYSTEM] = "platform_system",
    [WF_PLATFORM_VERSION] = "platform_version",
    [WF_SYS_PLATFORM] = "sys_platform",
    [WF_EXTRA] = "extra",
};

/* The marker is evaluated as it is parsed. */
struct parser {
    wf_scope *s;
    const char *at;
    const wf_marker_environment *environment;
    bool malformed, undefined;
};

struct operand {
    const char *value;
    int variable; /* or LITERAL */
};

static void skip_spaces(struct parser *p)
{
    p->at += strspn(p->at, " \t");
}

static bool skip_word(struct parser *p, const char *word)
{
    skip_spaces(p);
    return strspn(p->at, WF_LETTERS WF_DIGITS "_") == strlen(word) && wf_skip(&p->at, word);
}

static struct operand parse_operand(struct parser *p)
{
    skip_spaces(p);
    const char *end = wf_is_one_of(*p->at, "'\"") ? strchr(p->at + 1, *p->at) : NULL;
    if (end) {
        const char *value = wf_copy_bytes(p->s, p->at + 1, (size_t)(end - p->at - 1));
        p->at = end + 1;
        return (struct operand){value, LITERAL};
    }

    /* PEP 345 spelled some names differently. */
    const char *name = wf_replace(p->s, wf_copy_while(p->s, p->at, WF_LETTERS "_."), ".", "_");
    p->at += strlen(name);
    if (wf_equal(name, "python_implementation"))
        name = wf_marker_names[WF_PLATFORM_PYTHON_IMPLEMENTATION];
    for (int i = 0; i < WF_MARKER_VARIABLES; i++)
        if (wf_equal(name, wf_marker_names[i]))
            return (struct operand){p->environment->values[i] ? p->environment->values[i] : "", i};
    p->malformed = true;
    return (struct operand){"", LITERAL};
}

static bool compare(struct parser *p, struct operand left, wf_operator op, struct operand right)
{
    int variable = left.variable == LITERAL ? right.variable : left.variable;
    if (variable == WF_EXTRA) {
        left.value = wf_name_normalize(p->s, left.value);
        right.value = wf_name_normalize(p->s, right.value);
    }
    wf_clause clause;
    if (variable <= WF_LAST_VERSION_VARIABLE && wf_clause_parse(p->s, &clause, op, right.value)) {
        wf_specifier specifier = {.clauses = {.items = &clause, .count = 1}};
        return wf_specifier_allows_text(p->s, &specifier, left.value);
    }

    /* Strings have no order. */
    p->undefined |= op == WF_IDENTICAL || op == WF_COMPATIBLE;
    if (op == WF_BELOW || op == WF_ABOVE)
        return false;
    return wf_equal(left.value, right.value) != (op == WF_NOT_EQUAL);
}

static bool parse_comparison(struct parser *p)
{
    struct operand left = parse_operand(p);
    bool negated = skip_word(p, "not");
    if (skip_word(p, "in"))
        return (strstr(parse_operand(p).value, left.value) != NULL) != negated;
    wf_operator op;
    if (negated || !wf_operator_skip(&p->at, &op)) {
        p->malformed = true;
        return false;
    }
    return compare(p, left, op, parse_operand(p));
}

static bool parse_any(struct parser *p, int depth);

static bool parse_term(struct parser *p, int depth)
{
    skip_spaces(p);
    if (depth == DEPTH_LIMIT || !wf_skip(&p->at, "("))
        return parse_comparison(p);
    bool holds = parse_any(p, depth + 1);
    p->malformed |= !wf_skip(&p->at, ")");
    return holds;
}

static bool parse_any(struct parser *p, int depth)
{
    bool any = false;
    do {
        bool all = true;
        do
            all &= parse_term(p, depth);
        while (!p->malformed && skip_word(p, "and"));
        any |= all;
    } while (!p->malformed && skip_word(p, "or"));
    return any;
}

bool wf_marker_is_valid(wf_scope *s, const char *marker)
{
    WF_SCOPE(scratch, s);
    struct parser p = {.s = scratch, .at = marker, .environment = &(wf_marker_environment){{0}}};
    parse_any(&p, 0);
    return !p.malformed && !*p.at;
}

int wf_marker_evaluate(wf_scope *s, bool *holds, const char *marker,
                       const wf_marker_environment *environment)
{
    WF_SCOPE(scratch, s);
    struct parser p = {.s = scratch, .at = marker, .environment = environment};
    *holds = parse_any(&p, 0);
    if (p.malformed || *p.at)
        return wf_fail(s, WHEELFIT_USAGE, "`%s` is not a valid marker", marker);
    if (p.undefined)
        return wf_fail(s, WHEELFIT_USAGE, "the marker `%s` compares text as a version", marker);
    return WHEELFIT_OK;
}
