#include "prune/namespaces.h"

enum { GLOBAL_SPACE, DEEPEST_SPACE = 64 };
#define UNKNOWN_SPACE SIZE_MAX

typedef struct {
    wf_scope *scope;
    wf_tokens *tokens;
    wf_table known; /* the number of each namespace, by its parent's and its name */
    size_t count, parents[WF_MOST_NAMESPACES];
    bool is_too_large;
} finder;

bool wf_namespaces_add(wf_namespaces *spaces, const wf_namespaces *more)
{
    uint64_t added = 0;
    for (size_t i = 0; i < WF_COUNT(spaces->bits); i++) {
        added |= more->bits[i] & ~spaces->bits[i];
        spaces->bits[i] |= more->bits[i];
    }
    return added;
}

bool wf_namespaces_overlap(const wf_namespaces *a, const wf_namespaces *b)
{
    uint64_t shared = 0;
    for (size_t i = 0; i < WF_COUNT(a->bits); i++)
        shared |= a->bits[i] & b->bits[i];
    return shared;
}

static wf_namespaces *spaces_named(const finder *self, wf_name *name)
{
    if (!name->spaces)
        name->spaces = WF_NEW(self->scope, wf_namespaces);
    return name->spaces;
}

/* An inline namespace counts as its parent. Only its first definition has to say `inline`. */
static size_t enter(finder *self, size_t parent, wf_name *name, bool is_inline)
{
    const uintptr_t key[] = {parent, (uintptr_t)name};
    bool is_new;
    size_t *space =
        wf_table_at(self->scope, &is_new, &self->known, WF_BYTES_OF(key), sizeof *space);
    self->is_too_large |= self->count == WF_MOST_NAMESPACES;
    if (is_new && (is_inline || self->is_too_large)) {
        *space = parent;
    } else if (is_new) {
        *space = self->count++;
        self->parents[*space] = parent;
    }
    wf_namespaces_add_one(spaces_named(self, name), *space);
    return *space;
}

/* Returns the namespace of that name which is nearest to `space`. */
static size_t look_up(const finder *self, size_t space, const wf_name *name)
{
    const uintptr_t key[] = {space, (uintptr_t)name};
    const size_t *found = wf_table_find(&self->known, WF_BYTES_OF(key));
    if (found || space == GLOBAL_SPACE)
        return found ? *found : UNKNOWN_SPACE;
    return look_up(self, self->parents[space], name);
}

static bool is_past_declared_name(const wf_token *at)
{
    return !at->mark || wf_is_mark(at, ";:={}") ||
           (at->mark == '(' && !wf_is_word(at - 1, WF_WORD_CALLED));
}

/*
 * Returns the namespace that a declaration belongs to, which for `struct std::hash<Mine> {}` is not
 * the one that it stands in. A project's `Alias::f() {}` may belong to any.
 */
static size_t home_of(const finder *self, const wf_token *at, size_t around)
{
    size_t home = around;
    bool is_project = at->origin == WF_PROJECT;
    for (; at && !is_past_declared_name(at); at = wf_past_angles(at)) {
        bool is_operator = wf_is_word(at, WF_WORD_OPERATOR);
        bool is_name = is_operator || (wf_is_name(at) && !wf_is_spelled(at, "final"));
        if (is_name && at[-1].mark != WF_COLONS && at[-1].mark != '~')
            home = around;
        if (is_operator)
            break;
        if (at->mark == WF_COLONS && at[-1].name && at[-1].name->spaces && home != UNKNOWN_SPACE)
            home = look_up(self, home, at[-1].name);
        else if (at->mark == WF_COLONS && is_project)
            home = UNKNOWN_SPACE;
    }
    if (!at)
        return is_project ? UNKNOWN_SPACE : around;
    return home;
}

/* A using-directive in a function holds only there, so such a body gets a namespace of its own. */
static size_t space_inside(finder *self, const wf_token *brace, size_t space)
{
    for (const wf_token *at = brace; at < brace + brace->to_close; at++)
        if (wf_is_word(at, WF_WORD_NAMESPACE) && wf_is_word(at - 1, WF_WORD_USING))
            return enter(self, space, at->name, false);
    return space;
}

/* Marks the tokens up to the end of a declaration, or of the body that is a part of it. */
static wf_token *mark_declaration(finder *self, wf_token *at, size_t around)
{
    size_t home = wf_is_word(at, WF_WORD_USING) ? around : home_of(self, at, around);
    for (bool has_ended = false; !has_ended && !wf_ends_scope(at);) {
        wf_token *next = at + at->to_close + 1;
        size_t space = space_inside(self, at, home == UNKNOWN_SPACE ? around : home);
        has_ended = at->mark == ';' || (at->mark == '{' && !wf_is_mark(next, ",{;"));
        for (; at < next; at++) {
            at->space = (uint16_t)space;
            at->sees_all = home == UNKNOWN_SPACE;
        }
    }
    return at;
}

static void mark_body(finder *self, wf_token *brace, size_t space, int depth)
{
    self->is_too_large |= depth == DEEPEST_SPACE;
    for (wf_token *at = brace + 1; !wf_ends_scope(at) && !self->is_too_large;) {
        wf_token *open = (wf_token *)wf_namespace_brace(at);
        size_t inner = space;
        if (!open) {
            at = mark_declaration(self, at, space);
            continue;
        }
        for (; at < open; at += at->to_close + 1) {
            const wf_token *before = at - 1 - wf_is_word(at - 1, WF_WORD_NAMESPACE);
            if (wf_is_name(at))
                inner = enter(self, inner, at->name, wf_is_word(before, WF_WORD_INLINE));
        }
        mark_body(self, open, inner, depth + 1);
        at = open + open->to_close + 1;
    }
}

/*
 * `using namespace a::b;` and `namespace c = a::b;` are taken to mean every namespace named b, and
 * to hold in the whole of the namespace that they stand in. Returns whether this adds anything.
 */
static bool follow_directive(finder *self, const wf_token *word)
{
    const wf_token *last = word;
    while (last[1].name || last[1].mark == WF_COLONS || last[1].mark == '=')
        last++;
    if (last[1].mark != ';' || !last->name || !last->name->spaces)
        return false;
    if (wf_is_word(word - 1, WF_WORD_USING))
        return wf_namespaces_add(&self->tokens->seen[word->space], last->name->spaces);
    return word[1].name && wf_namespaces_add(spaces_named(self, word[1].name), last->name->spaces);
}

/* Adds what each namespace in the set sees. */
static bool widen(const finder *self, wf_namespaces *spaces)
{
    bool has_grown = false;
    for (size_t space = 0; space < self->count; space++)
        if (wf_namespaces_have(spaces, space))
            has_grown |= wf_namespaces_add(spaces, &self->tokens->seen[space]);
    return has_grown;
}

/* As in `struct name`, `typename name`, `using name =` or `typedef Other name;`. */
static bool may_declare_type(const wf_token *token)
{
    return token[1].mark != WF_COLONS &&
           (token[1].mark == ';' ||
            wf_is_word(token - 1, WF_WORD_CLASS | WF_WORD_ENUM | WF_WORD_USING) ||
            wf_is_spelled(token - 1, "typename"));
}

/* Finds what each namespace, and each name of one, lets a qualified name reach. */
static void follow_directives(finder *self)
{
    wf_tokens *tokens = self->tokens;
    WF_LIST(wf_token *) words = {0};
    WF_EACH (token, tokens->all)
        if (wf_is_word(token, WF_WORD_NAMESPACE))
            WF_PUSH(self->scope, &words, token);
    for (size_t space = 0; space < self->count; space++)
        wf_namespaces_add_one(&tokens->seen[space], space);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        WF_EACH (word, words)
            has_grown |= follow_directive(self, *word);
        for (size_t space = 0; space < self->count; space++)
            has_grown |= widen(self, &tokens->seen[space]);
    }
    WF_EACH (word, words)
        for (wf_token *at = *word + 1; at->mark && !wf_is_mark(at, ";{"); at++) {
            at->names_namespace = true;
            if (at->name && at->name->spaces)
                widen(self, at->name->spaces);
        }
}

bool wf_namespaces_find(wf_scope *s, wf_tokens *tokens)
{
    finder self = {s, tokens, .count = 1};
    mark_body(&self, tokens->all.items, GLOBAL_SPACE, 0);
    tokens->seen = wf_alloc(s, self.count * sizeof *tokens->seen);
    follow_directives(&self);
    /* Unlike a qualified name, a bare one is looked up in the parents too. */
    for (size_t space = 1; space < self.count; space++)
        wf_namespaces_add(&tokens->seen[space], &tokens->seen[self.parents[space]]);
    WF_EACH (token, tokens->all)
        if (token->name && token->name->spaces && !token->names_namespace)
            token->name->may_be_type |= may_declare_type(token);
    return !self.is_too_large;
}

wf_namespaces wf_namespaces_seen_by(const wf_tokens *tokens, const wf_token *token)
{
    const wf_token *before = token - 1 - wf_is_word(token - 1, WF_WORD_TEMPLATE);
    wf_namespaces seen = tokens->seen[token->space];
    if (before->mark != WF_COLONS) {
        if (token->is_local)
            return (wf_namespaces){0};
        /* A string's suffix may have been brought here by `using literals::operator""_a`. */
        if (token->sees_all || (before->mark == WF_LITERAL && wf_is_name(token)))
            memset(&seen, 0xff, sizeof seen);
        return seen;
    }
    const wf_token *qualifier = before - 1;
    if (qualifier->name && qualifier->name->spaces)
        return *qualifier->name->spaces;
    /* It is `Class::name` or `Class<T>::name`, and not `return ::name` or `a > ::name`. */
    if (wf_is_name(qualifier) || (qualifier->mark == '>' && before->end - qualifier->end == 2))
        return (wf_namespaces){0};
    return tokens->seen[GLOBAL_SPACE];
}

const wf_token *wf_past_namespaces(const wf_token *token)
{
    token += token->mark == WF_COLONS;
    while (wf_is_only_namespace(token->name) && token[1].mark == WF_COLONS)
        token += 2;
    return token;
}
