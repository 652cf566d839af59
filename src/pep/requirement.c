#include "pep/requirement.h"

#include "pep/metadata.h"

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

static void skip_blanks(struct parser *p)
{
    p->at += strspn(p->at, " \t");
}

static bool skip_word(struct parser *p, const char *word)
{
    skip_blanks(p);
    return strspn(p->at, WF_LETTERS WF_DIGITS "_") == strlen(word) && wf_skip(&p->at, word);
}

static struct operand parse_operand(struct parser *p)
{
    skip_blanks(p);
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
    int variable = WF_INDEX_OF(wf_marker_names, name);
    if (variable >= 0)
        return (struct operand){wf_either(p->environment->values[variable], ""), variable};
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

    /* Text that is not a version has no order, so < and > are false, and <= and >= mean ==. */
    p->undefined |= op == WF_IDENTICAL || op == WF_COMPATIBLE;
    if (op == WF_BELOW || op == WF_ABOVE)
        return false;
    return wf_equal(left.value, right.value) != (op == WF_NOT_EQUAL);
}

static bool has_name(struct parser *p, const wf_strings *names, struct operand wanted)
{
    const char *normal = wf_name_normalize(p->s, wanted.value);
    p->malformed |= wanted.variable != LITERAL;
    return WF_ANY(name, *names, wf_equal(wf_name_normalize(p->s, *name), normal));
}

/* Whether what follows "in" holds `left`. */
static bool parse_container(struct parser *p, struct operand left)
{
    if (p->environment->extras && skip_word(p, "extras"))
        return has_name(p, p->environment->extras, left);
    if (p->environment->dependency_groups && skip_word(p, "dependency_groups"))
        return has_name(p, p->environment->dependency_groups, left);
    return strstr(parse_operand(p).value, left.value) != NULL;
}

static bool parse_comparison(struct parser *p)
{
    struct operand left = parse_operand(p);
    bool negated = skip_word(p, "not");
    if (skip_word(p, "in"))
        return parse_container(p, left) != negated;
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
    skip_blanks(p);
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
    struct parser p = {
        .s = scratch, .at = marker, .environment = &(wf_marker_environment){.extras = NULL}};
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

/* pip and uv take a no-break space between the parts of a requirement as they take a plain one. */
static const char *with_plain_spaces(wf_scope *s, const char *text)
{
    wf_buffer plain = {0};
    while (*text) {
        size_t space = wf_space_length(text);
        wf_append_bytes(s, &plain, space ? " " : text, 1);
        text += WF_MAX(space, 1);
    }
    return wf_buffer_text(&plain);
}

static bool skip_extras(wf_scope *s, wf_strings *extras, const char **cursor)
{
    if (!wf_skip(cursor, "["))
        return true;
    const char *inside = wf_copy_until(s, *cursor, "]");
    WF_EACH (name, wf_split(s, wf_trim_spaces(s, inside), ",")) {
        const char *extra = wf_trim_spaces(s, *name);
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
        *cursor = wf_skip_spaces(*cursor);
        requirement->url = wf_copy_until(s, *cursor, WF_SPACES);
        *cursor += strlen(requirement->url);
        return *requirement->url;
    }
    bool bracketed = wf_skip(cursor, "(");
    const char *clauses = wf_copy_until(s, *cursor, ");");
    *cursor += strlen(clauses);
    requirement->specifier = wf_specifier_parse(s, with_plain_spaces(s, clauses));
    return requirement->specifier && (!bracketed || wf_skip(cursor, ")"));
}

static bool parse(wf_scope *s, wf_requirement *requirement, const char *text)
{
    const char *at = wf_trim_spaces(s, text), *name = wf_copy_while(s, at, WF_NAME_CHARACTERS);
    *requirement = (wf_requirement){.name = wf_name_normalize(s, name)};
    at = wf_skip_spaces(at + strlen(name));
    if (!wf_name_is_valid(name) || !skip_extras(s, &requirement->extras, &at))
        return false;
    at = wf_skip_spaces(at);
    if (!skip_source(s, requirement, &at))
        return false;
    at = wf_skip_spaces(at);
    if (!wf_skip(&at, ";"))
        return !*at;
    requirement->marker = with_plain_spaces(s, wf_skip_spaces(at));
    return wf_marker_is_valid(s, requirement->marker);
}

/* Word processors and web pages put these in the place of the characters that were typed. */
static const char *advice_on(wf_scope *s, const char *text)
{
    static const struct {
        const char *typeset, *name, *plain;
    } marks[] = {{"\u2013", "U+2013", "- or --"}, {"\u2014", "U+2014", "--"},
                 {"\u2018", "U+2018", "'"},       {"\u2019", "U+2019", "'"},
                 {"\u201C", "U+201C", "\""},      {"\u201D", "U+201D", "\""}};
    for (size_t i = 0; i < WF_COUNT(marks); i++)
        if (strstr(text, marks[i].typeset))
            return wf_format(s, "in place of %s (%s), type %s", marks[i].typeset, marks[i].name,
                             marks[i].plain);
    return "write NAME, NAME==1.2 or NAME>=1.2";
}

int wf_requirement_parse(wf_scope *s, wf_requirement *requirement, const char *text)
{
    if (parse(s, requirement, text))
        return WHEELFIT_OK;
    return wf_fail(s, WHEELFIT_USAGE, "`%s` is not a valid requirement; %s", text,
                   advice_on(s, text));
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

const wf_specifier *wf_specifier_within(wf_scope *s, const wf_requirement *requirement,
                                        const wf_requirements *bounds)
{
    const wf_specifier *specifier = requirement->specifier;
    WF_EACH (bound, *bounds)
        if (wf_equal(bound->name, requirement->name))
            specifier = wf_specifier_both(s, specifier, bound->specifier);
    return specifier;
}

const wf_requirement *wf_requirements_find(const wf_requirements *requirements, const char *name)
{
    return WF_FIRST(requirement, *requirements, wf_equal(requirement->name, name));
}
