#include "prune/declarations.h"

#include "prune/plain_data.h"

enum { DEEPEST_SCOPE = 64 };

typedef struct {
    wf_declaration *items;
    size_t count;
    const wf_token *end; /* of the unit */
} listing;

/* A namespace or a class, whose declarations are being read. */
typedef struct {
    listing *found;
    int depth;
    bool is_anonymous; /* a namespace with no name, whose functions need not say `static` */

    /* The rest is for a class. */
    const wf_name *class_name;
    const wf_token *body;
    const wf_token *horizon; /* every member sees as far as the end of the outermost class */
    bool is_public;          /* the members that are being read */
    bool has_conversion;
    bool has_effect; /* it has a variable that is set when the program starts */
} reader;

/* One declaration, as far as it has been read. */
typedef struct {
    wf_declaration listed;
    const wf_token *at;
    unsigned words; /* those that stand outside all brackets */
    bool is_qualified;
    bool is_generic; /* a template with parameters */
} draft;

/* A reader of one kind of declaration returns one of these. With the first two, `at` is past it. */
typedef enum { DROPPABLE, NEEDED, UNCLEAR } outcome;

static bool read_scope(reader *self, const wf_token *brace);

static void skip_annotations(draft *d)
{
    for (const wf_token *next; (next = wf_past_annotation(d->at)) != d->at; d->at = next)
        d->words |= wf_is_word(d->at, WF_WORD_EXPLICIT) ? WF_WORD_EXPLICIT : 0;
}

/* nvcc emits what is on the GPU, and registers it with the driver, even if nothing uses it. */
static bool is_on_gpu(const draft *d)
{
    static const char *const spaces[] = {"global", "device", "constant", "managed", NULL};
    return wf_has_attribute(d->listed.first, d->at, spaces);
}

/* The last name before a declaration's parameters or its value is its own. */
static void note_name(draft *d)
{
    const wf_token *previous = d->listed.name;
    d->is_qualified = d->at[-1 - (d->at[-1].mark == '~')].mark == WF_COLONS;
    if (!d->is_qualified)
        d->listed.outer_class = NULL;
    else if (!d->listed.outer_class && previous && !previous->name->spaces)
        d->listed.outer_class = previous;
    d->listed.class_name = d->is_qualified && previous ? previous->name : NULL;
    d->listed.name = d->at;
}

/* Returns false if its template arguments are unclear. */
static bool read_name(draft *d)
{
    note_name(d);
    d->listed.arguments = d->at[1].mark == '<' ? d->at + 1 : NULL;
    d->at = wf_past_name(d->at);
    return d->at;
}

/* `static Type name(a, b);` may be a function or a variable. Only parameters have types. */
static bool has_typed_parameters(const wf_token *open)
{
    for (const wf_token *at = open + 1; at < open + open->to_close; at = wf_past(at))
        if (wf_is_word(at, WF_WORD_CONST) || (wf_is_name(at) && wf_is_name(at + 1)))
            return true;
    return open->to_close == 1;
}

static bool may_take_one_argument(const wf_token *open)
{
    const wf_token *end = wf_item_end(open + 1);
    return open->to_close > 1 && (!end || end->mark != ',' || wf_may_be_left_out(end + 1));
}

static bool is_converting_constructor(const reader *self, const draft *d, const wf_token *open)
{
    const wf_token *type = open + 1 + wf_is_word(open + 1, WF_WORD_CONST);
    /* A template's `explicit(condition)` holds only for some arguments. */
    bool is_explicit = d->words & WF_WORD_EXPLICIT && !d->is_generic;
    return self->is_public && !is_explicit && type->name != self->class_name &&
           may_take_one_argument(open);
}

static outcome read_member_function(reader *self, draft *d, const wf_token *open, bool overrides)
{
    bool is_constructor = d->listed.name->name == self->class_name;
    self->has_conversion |= is_constructor && is_converting_constructor(self, d, open);
    d->listed.is_virtual = overrides || d->words & WF_WORD_VIRTUAL;
    d->listed.is_named = d->listed.is_virtual || is_constructor;
    d->listed.is_method = !(d->words & (WF_WORD_STATIC | WF_WORD_FRIEND));
    return DROPPABLE;
}

/* `at` is the parenthesis that seems to open the parameters. */
static outcome read_function(reader *self, draft *d, wf_declaration_kind kind)
{
    wf_declaration *listed = &d->listed;
    const wf_token *open = d->at;
    wf_function_tail tail = wf_function_tail_read(wf_past(open));
    if (!tail.end || wf_is_mark(open + 1, "*&"))
        return UNCLEAR;
    d->at = tail.end;
    listed->kind = kind;
    listed->is_specialisation = listed->head_end != listed->first && !d->is_generic;
    if (kind == WF_OPERATOR || !listed->arguments)
        listed->arguments = listed->outer_class ? NULL : open;
    /* A caller reads the body if it needs the value, or the type that is returned. */
    if (tail.body && !(d->words & (WF_WORD_CONSTEXPR | WF_WORD_AUTO)) &&
        !wf_has_word(listed->head_end, listed->name, WF_WORD_AUTO))
        listed->body = tail.body;
    if (self->class_name)
        return read_member_function(self, d, open, tail.overrides);

    listed->name->name->is_function |= tail.body && !d->is_qualified;
    bool is_local = d->words & (WF_WORD_INLINE | WF_WORD_STATIC) || self->is_anonymous;
    if (d->is_generic)
        return DROPPABLE;
    if (d->words & WF_WORD_CONSTEXPR)
        return tail.body || !is_on_gpu(d) ? DROPPABLE : NEEDED;
    if (tail.body)
        return d->words & WF_WORD_INLINE || (is_local && !is_on_gpu(d)) ? DROPPABLE : NEEDED;
    listed->may_be_variable = (is_local || wf_is_word(listed->first, WF_WORD_CONST)) &&
                              kind == WF_FUNCTION && !has_typed_parameters(open);
    return DROPPABLE;
}

static outcome read_operator(reader *self, draft *d)
{
    note_name(d);
    d->at++;
    /* The first token after the word is a part of the name, even if it is `()`. */
    do {
        if (wf_ends_scope(d->at) || d->at->mark == ';')
            return UNCLEAR;
        d->at = wf_past(d->at);
    } while (d->at->mark != '(');
    /* A string's suffix, as in `"name"_a`, is a token of its own, which names this function. */
    const wf_token *suffix = d->at - 1, *comma = wf_item_end(d->at + 1);
    if (!wf_is_name(suffix) || suffix[-1].mark != WF_LITERAL || !comma || comma->mark != ',')
        return read_function(self, d, WF_OPERATOR);
    d->listed.name = suffix;
    return read_function(self, d, WF_FUNCTION);
}

static outcome read_import(reader *self, draft *d)
{
    /* In a class, this may bring in the constructors of its base. */
    self->has_conversion |= d->listed.name->name->is_type || d->listed.name->name->is_value;
    d->listed.kind = WF_FUNCTION;
    d->listed.outer_class = NULL;
    d->listed.is_import = true;
    d->is_qualified = false;
    return self->class_name ? NEEDED : DROPPABLE;
}

/* Reads an alias, a concept or a variable. `at` is past its name. */
static outcome read_value(reader *self, draft *d)
{
    bool has_no_value = d->at->mark == ';';
    if (!d->listed.name || (d->at->mark == '{' && wf_past(d->at)->mark != ';') ||
        !(d->at = wf_past_initialiser(d->at)))
        return UNCLEAR;
    d->listed.arguments = NULL;
    if (d->words & WF_WORD_USING && has_no_value)
        return read_import(self, d);
    d->listed.name->name->is_value = true;
    d->listed.name->name->may_have_class |= !wf_has_plain_type(d->listed.name);
    if (d->words & (WF_WORD_TYPEDEF | WF_WORD_USING) || d->is_generic)
        return DROPPABLE;
    bool is_inert =
        d->words & WF_WORD_CONSTEXPR || (d->words & WF_WORD_EXTERN && has_no_value) ||
        (d->words & WF_WORD_STATIC && !self->class_name && wf_is_plain_data(d->listed.name, d->at));
    /* These are on the GPU in one of nvcc's two passes, and the code of each names the other's. */
    bool is_twin = d->listed.first->is_cccl && !self->class_name && d->words & WF_WORD_INLINE;
    self->has_effect |= !is_inert && d->words & WF_WORD_INLINE;
    return is_inert && !is_twin && !is_on_gpu(d) ? DROPPABLE : NEEDED;
}

static outcome read_type_body(reader *self, draft *d, bool is_public)
{
    const wf_token *brace = d->at;
    bool is_enum = d->words & WF_WORD_ENUM;
    d->at = wf_past(brace);
    reader inner = {self->found,
                    self->depth + 1,
                    .class_name = d->listed.name->name,
                    .body = brace,
                    .horizon = self->horizon ? self->horizon : d->at,
                    .is_public = is_public};
    if (d->is_generic)
        inner.horizon = self->found->end;
    skip_annotations(d);
    /* A variable of the type, or another name for it, may follow. */
    if (d->at->mark != ';' || (!is_enum && !read_scope(&inner, brace)))
        return UNCLEAR;
    d->at++;
    d->listed.has_conversion = inner.has_conversion;
    d->listed.has_bare_values = is_enum && !(d->words & WF_WORD_CLASS);
    bool has_effect = inner.has_effect && !d->is_generic;
    self->has_effect |= has_effect;
    return has_effect ? NEEDED : DROPPABLE;
}

static bool is_instantiation(const wf_declaration *declaration)
{
    return wf_is_word(declaration->first, WF_WORD_TEMPLATE) && declaration->first[1].mark != '<';
}

/* `at` is `class` or `enum`. That may also begin the type of a function or a variable. */
static outcome read_type(reader *self, draft *d)
{
    bool is_public = !wf_is_spelled(d->at, "class");
    for (; wf_is_word(d->at, WF_WORD_CLASS | WF_WORD_ENUM); d->at++)
        d->words |= d->at->name->word;
    skip_annotations(d);
    do {
        d->at += d->at->mark == WF_COLONS;
        if (!wf_is_name(d->at) || !read_name(d))
            return UNCLEAR;
    } while (d->at->mark == WF_COLONS);
    d->at += wf_is_spelled(d->at, "final");
    if (d->words & WF_WORD_TYPEDEF || !wf_is_mark(d->at, ";:{"))
        return UNCLEAR;
    d->listed.name->name->is_instantiated |= is_instantiation(&d->listed);
    if (d->listed.first->origin != WF_LIBRARY)
        return UNCLEAR;
    d->listed.name->name->is_type = true;
    d->listed.kind = WF_TYPE;
    d->listed.is_specialisation = d->listed.arguments;
    while (!wf_is_mark(d->at, ";{"))
        if (wf_ends_scope(d->at) || !(d->at = wf_past_angles(d->at)))
            return UNCLEAR;
    if (d->at->mark == '{')
        return read_type_body(self, d, is_public);
    d->at++;
    return DROPPABLE;
}

/* `at` is the parenthesis after the declaration's name. */
static outcome read_call_form(reader *self, draft *d)
{
    if (!wf_is_spelled(d->listed.name, "static_assert"))
        return d->words & WF_WORD_TYPEDEF ? UNCLEAR : read_function(self, d, WF_FUNCTION);
    d->listed.kind = WF_ASSERTION;
    d->at = wf_past_initialiser(d->at);
    return d->at && !self->class_name ? DROPPABLE : UNCLEAR;
}

/* Reads specifiers and names, up to the token that shows what kind of declaration this is. */
static outcome read_declaration(reader *self, draft *d)
{
    while (wf_is_word(d->at, WF_WORD_TEMPLATE) && d->at[1].mark == '<') {
        d->is_generic |= d->at[2].mark != '>';
        if (!(d->at = wf_past_name(d->at)))
            return UNCLEAR;
        d->listed.head_end = d->at;
    }
    for (;;) {
        skip_annotations(d);
        const wf_token *at = d->at;
        bool is_condition = d->words & WF_WORD_REQUIRES &&
                            (at[-1].mark == WF_LOGIC || wf_is_word(at - 1, WF_WORD_REQUIRES));
        if (wf_is_word(at, WF_WORD_CLASS | WF_WORD_ENUM) && !(d->words & WF_WORD_USING))
            return read_type(self, d);
        if (wf_is_word(at, WF_WORD_OPERATOR) && !(d->words & WF_WORD_USING))
            return read_operator(self, d);
        if (wf_is_mark(at, ";={["))
            return read_value(self, d);
        if (wf_is_name(at)) {
            if (!read_name(d))
                return UNCLEAR;
            if (d->at->mark == '(')
                return read_call_form(self, d);
            continue;
        }
        if (wf_ends_scope(at) || wf_is_mark(at, ",:<") || (at->mark == '(' && !is_condition) ||
            wf_is_word(at, WF_WORD_NAMESPACE | WF_WORD_ENUM | WF_WORD_OPERATOR))
            return UNCLEAR;
        d->words |= at->name ? at->name->word : 0;
        d->at = wf_past(at);
    }
}

/* Steps to a place where one declaration surely ends, perhaps after several. */
static const wf_token *past_unclear(const wf_token *first)
{
    const wf_token *at = first;
    while (!wf_ends_scope(at) && at->mark != ';' &&
           !(at != first && at[-1].mark == '}' && wf_namespace_brace(at)))
        at = wf_past(at);
    return at + (at->mark == ';');
}

static bool is_all_library(const wf_declaration *declaration)
{
    const wf_token *at = declaration->first;
    while (at < declaration->end && at->origin == WF_LIBRARY)
        at++;
    return at == declaration->end;
}

static const wf_token *horizon_of(const reader *self, const wf_token *end, bool is_template)
{
    if (is_template)
        return self->found->end;
    return self->horizon ? self->horizon : end;
}

static wf_declaration as_droppable(const reader *self, const draft *d)
{
    wf_declaration made = d->listed;
    bool is_friend = d->words & WF_WORD_FRIEND, is_type = made.kind == WF_TYPE;
    made.horizon = horizon_of(
        self, made.end, d->is_generic || (!is_type && wf_has_template(made.head_end, made.end)));
    made.place = d->is_qualified ? WF_FROM_OUTSIDE : WF_IN_NAMESPACE;
    if (!self->class_name)
        return made;
    /* To befriend a class needs none of its later declarations. */
    if (is_friend && is_type && !made.is_specialisation)
        made.horizon = made.end;
    made.place = WF_IN_CLASS;
    made.arguments = made.outer_class = NULL;
    made.class_body = self->body;
    made.class_name = is_friend ? NULL : self->class_name;
    return made;
}

/* Unclear text may declare any of its names, but for those in brackets other than an enum's. */
static void note_fixed_names(const draft *d, const wf_token *name)
{
    for (const wf_token *at = d->listed.first; at < d->listed.end;
         at = d->words & WF_WORD_ENUM ? at + 1 : wf_past(at))
        if (at->name && at[-1].mark != WF_COLONS && (!name || at == name))
            wf_namespaces_add_one(&at->name->fixed_in, at->space);
}

static wf_declaration as_fixed(const reader *self, const draft *d, outcome result)
{
    const wf_token *first = d->listed.first, *end = d->listed.end;
    const wf_token *name = result == UNCLEAR ? NULL : d->listed.name;
    bool is_project = first->origin == WF_PROJECT || end[-1].origin == WF_PROJECT;
    if (!self->class_name)
        note_fixed_names(d, name);
    return (wf_declaration){
        .kind = WF_FIXED,
        .place = self->class_name ? WF_IN_CLASS : WF_IN_NAMESPACE,
        .first = first,
        .end = end,
        /* The brackets in a library variable's type are no operators. */
        .head_end = result == NEEDED && !is_project && d->listed.kind == WF_VALUE ? name : first,
        .name = name && wf_is_name(name) ? name : NULL,
        .class_name = self->class_name,
        .class_body = self->body,
        .horizon = horizon_of(self, end, is_project || wf_has_template(first, end)),
        .is_virtual = wf_has_word(first, end, WF_WORD_VIRTUAL),
        .is_unclear = result == UNCLEAR || d->is_qualified || d->listed.kind == WF_TYPE,
    };
}

static const wf_token *add_declaration(reader *self, const wf_token *first)
{
    static const char *const emitting[] = {"used",      "__used__",  "*structor*", "alias",
                                           "__alias__", "*section*", NULL};
    listing *found = self->found;
    size_t place = found->count++;
    draft d = {{.first = first, .head_end = first}, .at = first};
    outcome result = read_declaration(self, &d);
    d.listed.end = result == UNCLEAR ? past_unclear(first) : d.at;
    d.listed.member_count = found->count - place - 1;
    bool is_emitted = wf_has_attribute(first, d.listed.end, emitting);
    if (result == DROPPABLE && !is_emitted && !is_instantiation(&d.listed) &&
        is_all_library(&d.listed)) {
        found->items[place] = as_droppable(self, &d);
    } else {
        self->has_conversion |= result == UNCLEAR && d.listed.kind != WF_ASSERTION;
        self->has_effect |= is_emitted;
        found->count = place + 1;
        found->items[place] = as_fixed(self, &d, result);
    }
    found->items[place].has_derived_class = wf_has_derived_class(first, d.listed.end);
    return d.listed.end;
}

/* Returns false if scopes are nested too deeply to read. */
static bool read_scope(reader *self, const wf_token *brace)
{
    if (self->depth == DEEPEST_SCOPE)
        return false;
    for (const wf_token *at = brace + 1; !wf_ends_scope(at);) {
        const wf_token *open = self->class_name ? NULL : wf_namespace_brace(at);
        if (open) {
            bool is_anonymous = self->is_anonymous || wf_is_word(open - 1, WF_WORD_NAMESPACE);
            read_scope(&(reader){self->found, self->depth + 1, .is_anonymous = is_anonymous}, open);
            at = wf_past(open);
        } else if (wf_is_word(at, WF_WORD_ACCESS) && at[1].mark == ':') {
            self->is_public = wf_is_spelled(at, "public");
            at += 2;
        } else {
            at = at->mark == ';' ? at + 1 : add_declaration(self, at);
        }
    }
    return true;
}

wf_declaration *wf_declarations_find(wf_scope *s, const wf_tokens *tokens)
{
    /* Each ends at a token of its own, and each open scope may have one that is being read. */
    size_t most = DEEPEST_SCOPE + 2;
    WF_EACH (token, tokens->all)
        most += wf_is_mark(token, ";}");
    const wf_token *start = tokens->all.items, *end = start + tokens->all.count - 1;
    listing found = {wf_alloc(s, most * sizeof *found.items), 1, end};
    read_scope(&(reader){.found = &found}, start);
    found.items[0] =
        (wf_declaration){WF_FIXED,          .first = start + 1, .end = end,
                         .head_end = start, .horizon = end,     .member_count = found.count - 1};
    return found.items;
}

bool wf_is_template_parameter(const wf_declaration *declaration, const wf_token *token)
{
    for (const wf_token *at = declaration->first; at < declaration->head_end; at++)
        if (wf_is_name(token) && at->name == token->name &&
            (at[-1].name || at[-1].mark == WF_ELLIPSIS || wf_is_mark(at - 1, "*&>")))
            return true;
    return false;
}
