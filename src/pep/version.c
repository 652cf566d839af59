#include "pep/version.h"

#include <inttypes.h>

static const char separators[] = "-_.";

/* Reads a suffix such as ".post1" or "-RC_2" whose word is one of `words`. Returns its index. */
static int skip_suffix(const char **cursor, uint64_t *number, const char *const *words)
{
    const char *at = *cursor + wf_is_one_of(**cursor, separators);
    for (int i = 0; words[i]; i++) {
        if (!wf_skip(&at, words[i]))
            continue;
        /* A separator with no number belongs to what follows, if anything does. */
        if (wf_is_one_of(*at, separators) && (wf_is_digit(at[1]) || !at[1] || at[1] == '+'))
            at++;
        wf_skip_number(&at, number);
        *cursor = at;
        return i;
    }
    return -1;
}

static bool skip_release(wf_scope *s, wf_version *version, const char **cursor)
{
    uint64_t number;
    if (!wf_skip_number(cursor, &number))
        return false;
    if (wf_skip(cursor, "!")) {
        version->epoch = number;
        if (!wf_skip_number(cursor, &number))
            return false;
    }
    for (;;) {
        WF_PUSH(s, &version->release, number);
        if (**cursor != '.' || !wf_is_digit((*cursor)[1]))
            return true;
        ++*cursor;
        if (!wf_skip_number(cursor, &number))
            return false;
    }
}

static void skip_suffixes(wf_version *version, const char **cursor)
{
    /* The first two words are for WF_ALPHA, the next two for WF_BETA, and the rest for rc. */
    static const char *const pre[] = {"alpha", "a", "beta", "b", "preview", "pre", "rc", "c", NULL};
    static const char *const post[] = {"post", "rev", "r", NULL};
    static const char *const dev[] = {"dev", NULL};

    int word = skip_suffix(cursor, &version->pre, pre);
    version->phase = word < 0 ? WF_FINAL : (wf_phase)WF_MIN(word / 2, WF_RELEASE_CANDIDATE);
    if (**cursor == '-' && wf_is_digit((*cursor)[1])) {
        ++*cursor;
        version->is_post = wf_skip_number(cursor, &version->post);
    } else {
        version->is_post = skip_suffix(cursor, &version->post, post) >= 0;
    }
    version->is_dev = skip_suffix(cursor, &version->dev, dev) >= 0;
}

/* Normalises in place: separators become dots and numbers lose their leading zeros. */
static bool normalize_local(char *local)
{
    char *end = local;
    for (const char *at = local;; at++) {
        size_t length = strspn(at, WF_LETTERS WF_DIGITS);
        if (length == 0)
            return false;
        if (strspn(at, WF_DIGITS) == length)
            for (; length > 1 && *at == '0'; length--)
                at++;
        end = (char *)memmove(end, at, length) + length;
        at += length;
        if (!*at) {
            *end = '\0';
            return true;
        }
        if (!wf_is_one_of(*at, separators))
            return false;
        *end++ = '.';
    }
}

static void append_number(wf_scope *s, wf_buffer *text, const char *prefix, uint64_t number)
{
    char digits[20], *start = digits + sizeof digits;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    wf_append(s, text, prefix);
    wf_append_bytes(s, text, start, (size_t)(digits + sizeof digits - start));
}

static const char *normal_text(wf_scope *s, const wf_version *version)
{
    static const char *const phases[] = {"a", "b", "rc"};
    WF_SCOPE(scratch, s);
    wf_buffer text = {0};
    if (version->epoch)
        append_number(scratch, &text, "", version->epoch);
    append_number(scratch, &text, version->epoch ? "!" : "", version->release.items[0]);
    for (size_t i = 1; i < version->release.count; i++)
        append_number(scratch, &text, ".", version->release.items[i]);
    if (version->phase != WF_FINAL)
        append_number(scratch, &text, phases[version->phase], version->pre);
    if (version->is_post)
        append_number(scratch, &text, ".post", version->post);
    if (version->is_dev)
        append_number(scratch, &text, ".dev", version->dev);
    if (version->local) {
        wf_append(scratch, &text, "+");
        wf_append(scratch, &text, version->local);
    }
    return wf_copy(s, wf_buffer_text(&text));
}

const wf_version *wf_version_parse(wf_scope *s, const char *text)
{
    if (!text)
        return NULL;
    WF_SCOPE(scratch, s);
    wf_version *version = WF_NEW(s, wf_version);
    const char *cursor = wf_lower(scratch, wf_trim_spaces(scratch, text));
    wf_skip(&cursor, "v");
    if (!skip_release(s, version, &cursor))
        return NULL;
    skip_suffixes(version, &cursor);
    if (wf_skip(&cursor, "+")) {
        char *local = wf_copy(s, cursor);
        if (!normalize_local(local))
            return NULL;
        version->local = local;
    } else if (*cursor) {
        return NULL;
    }
    version->text = normal_text(s, version);
    return version;
}

const wf_version *wf_version_parse_start(wf_scope *s, const char *text)
{
    wf_version *version = WF_MAKE(s, wf_version, .phase = WF_FINAL);
    if (!text || !skip_release(s, version, &text))
        return NULL;
    version->text = normal_text(s, version);
    return version;
}

const wf_version *wf_version_of(wf_scope *s, uint64_t major, uint64_t minor)
{
    return wf_version_parse(s, wf_format(s, "%" PRIu64 ".%" PRIu64, major, minor));
}

uint64_t wf_version_part(const wf_version *version, size_t index)
{
    return index < version->release.count ? version->release.items[index] : 0;
}

static int compare_release(const wf_version *a, const wf_version *b, size_t parts)
{
    int order = WF_ORDER(a->epoch, b->epoch);
    parts = WF_MIN(parts, WF_MAX(a->release.count, b->release.count));
    for (size_t i = 0; i < parts && !order; i++)
        order = WF_ORDER(wf_version_part(a, i), wf_version_part(b, i));
    return order;
}

bool wf_version_shares(const wf_version *a, const wf_version *b, size_t parts)
{
    return compare_release(a, b, parts) == 0;
}

/* 1.0.dev0 comes before 1.0a0. */
static int phase_rank(const wf_version *version)
{
    bool bare_dev = version->phase == WF_FINAL && !version->is_post && version->is_dev;
    return bare_dev ? -1 : (int)version->phase;
}

int wf_version_compare_public(const wf_version *a, const wf_version *b)
{
    int order = compare_release(a, b, SIZE_MAX);
    if (order)
        return order;
    const int orders[] = {
        WF_ORDER(phase_rank(a), phase_rank(b)), WF_ORDER(a->pre, b->pre),
        WF_ORDER(a->is_post, b->is_post),       WF_ORDER(a->post, b->post),
        WF_ORDER(b->is_dev, a->is_dev),
    };
    for (size_t i = 0; i < WF_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return WF_ORDER(a->dev, b->dev);
}

/* Local versions compare segment by segment, and numbers come after words. */
static int compare_local(const char *a, const char *b)
{
    while (*a && *b) {
        size_t a_length = strcspn(a, "."), b_length = strcspn(b, ".");
        bool a_number = strspn(a, WF_DIGITS) == a_length;
        bool b_number = strspn(b, WF_DIGITS) == b_length;
        int order = WF_ORDER(a_number, b_number);
        if (!order && (!a_number || a_length == b_length))
            order = strncmp(a, b, WF_MIN(a_length, b_length));
        if (order || a_length != b_length)
            return order ? order : WF_ORDER(a_length, b_length);
        a += a_length + (a[a_length] == '.');
        b += b_length + (b[b_length] == '.');
    }
    return WF_ORDER(*a != '\0', *b != '\0');
}

int wf_version_compare(const wf_version *a, const wf_version *b)
{
    int order = wf_version_compare_public(a, b);
    if (order)
        return order;
    return compare_local(a->local ? a->local : "", b->local ? b->local : "");
}

bool wf_version_is_prerelease(const wf_version *version)
{
    return version->phase != WF_FINAL || version->is_dev;
}

const wf_version *wf_version_newer(const wf_version *a, const wf_version *b)
{
    return !a || (b && wf_version_compare(b, a) > 0) ? b : a;
}

const char *wf_version_text(const wf_version *version)
{
    return version ? version->text : NULL;
}

const char *wf_version_public_text(wf_scope *s, const wf_version *version)
{
    return wf_copy_until(s, version->text, "+");
}

const char *wf_version_minor_text(wf_scope *s, const wf_version *version)
{
    return wf_format(s, "%" PRIu64 ".%" PRIu64, wf_version_part(version, 0),
                     wf_version_part(version, 1));
}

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

static bool clause_allows(const wf_clause *clause, const wf_version *version)
{
    const wf_version *bound = clause->version;
    switch (clause->op) {
    case WF_IDENTICAL:
        return wf_equal_any_case(clause->operand, version->text);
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
    wf_strings kept = {0};
    WF_EACH (piece, wf_split(s, text, ",")) {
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

const wf_specifier *wf_specifier_of(wf_scope *s, const char *op, const wf_version *version)
{
    return wf_specifier_parse(s, wf_format(s, "%s%s", op, wf_version_public_text(s, version)));
}

bool wf_specifier_allows(const wf_specifier *specifier, const wf_version *version)
{
    return !specifier || WF_ALL(clause, specifier->clauses, clause_allows(clause, version));
}

bool wf_specifier_allows_text(wf_scope *s, const wf_specifier *specifier, const char *text)
{
    const wf_version *version = wf_version_parse(s, text);
    return WF_ALL(clause, specifier->clauses,
                  clause->op == WF_IDENTICAL ? wf_equal_any_case(clause->operand, text)
                                             : version && clause_allows(clause, version));
}

const wf_specifier *wf_specifier_both(wf_scope *s, const wf_specifier *a, const wf_specifier *b)
{
    if (!a || !b || wf_equal(a->text, b->text))
        return a ? a : b;
    return wf_specifier_parse(s, wf_format(s, "%s,%s", a->text, b->text));
}

bool wf_specifier_names_prerelease(const wf_specifier *specifier)
{
    return specifier && WF_ANY(clause, specifier->clauses,
                               clause->op != WF_NOT_EQUAL && clause->version &&
                                   wf_version_is_prerelease(clause->version));
}

const wf_clause *wf_specifier_pin(const wf_specifier *specifier)
{
    if (!specifier)
        return NULL;
    return WF_FIRST(clause, specifier->clauses,
                    (clause->op == WF_EQUAL || clause->op == WF_IDENTICAL) && clause->version);
}
