/*
 * Divides a unit into declarations, and finds those of the libraries that do nothing unless they
 * are used: types, aliases, constants, templates, inline functions and mere declarations. Whatever
 * is not understood for certain always stays. Private to prune/.
 */
#ifndef WF_PRUNE_DECLARATIONS_H
#define WF_PRUNE_DECLARATIONS_H

#include "prune/namespaces.h"

typedef enum {
    WF_VALUE,     /* a constant, an alias or a concept */
    WF_TYPE,      /* a class or an enum */
    WF_FUNCTION,  /* or a using-declaration, which may stand for one */
    WF_OPERATOR,  /* it is called without being named */
    WF_ASSERTION, /* a static_assert */
    WF_FIXED,     /* text that stays as long as the class around it does */
} wf_declaration_kind;

/* The last is for a qualified name, as in the definition `int Tensor::dim() {}`. */
typedef enum { WF_IN_NAMESPACE, WF_IN_CLASS, WF_FROM_OUTSIDE } wf_declaration_place;

struct wf_declaration {
    wf_declaration_kind kind;
    wf_declaration_place place;
    const wf_token *first, *end; /* the second is past its last token */
    const wf_token *head_end;    /* past its `template <...>`; `first` if it has none */
    const wf_token *name;        /* NULL if it is unclear */
    const wf_token *arguments;   /* a specialisation's `<` or a free function's `(`; or NULL */
    const wf_token *body;        /* the brace of a function whose callers can do without it */
    const wf_token *outer_class; /* the first class in its qualified name; or NULL */
    const wf_name *class_name;   /* of its class, or what qualifies its name; NULL for a friend */
    const wf_token *class_body;  /* the brace of the class that it stands in; or NULL */
    size_t member_count;         /* at any depth. They follow it in the list */

    /*
     * Its names cannot mean what is declared after this token. A template looks names up again
     * where it is used, so its horizon is the end of the unit.
     */
    const wf_token *horizon;

    bool is_method;         /* a member function that is not static */
    bool is_virtual;        /* or for fixed text, it has that word */
    bool is_unclear;        /* fixed text that may declare anything, or hold a class's members */
    bool is_import;         /* a using-declaration */
    bool is_specialisation; /* of a class template, or an explicit one of a function template */
    bool has_bare_values;   /* an unscoped enum, whose values are used without its name */
    bool has_conversion;    /* a class into which another value may turn unasked */
    bool has_derived_class; /* inside it, where a bare name may be a member of the base */
    bool may_be_variable;   /* although it seems to declare a function */

    /* lookup.c sets these. */
    bool has_forward;      /* a class that is also declared without its body */
    bool is_named;         /* by text that stays */
    bool is_present;       /* named by more than a parameter that only passes it on */
    bool is_unlikely;      /* named only by a call with too few arguments */
    bool is_addressed;     /* a function that is named and not called, so its whole type is used */
    bool is_candidate;     /* for a call, if an argument is from its namespace */
    const wf_token *reach; /* the furthest horizon from which it is used */
    const wf_token *followed_reach;
    const wf_token *qualified_use; /* the first name of it that has a qualifier; or NULL */

    /* usage.c sets these. */
    bool is_kept, is_hollow;
};

/* Returns the unit as one fixed declaration, whose members the others are. */
wf_declaration *wf_declarations_find(wf_scope *s, const wf_tokens *tokens);

static inline bool wf_has_class_body(const wf_declaration *declaration)
{
    return declaration->end[-2].mark == '}';
}

/* Whether the token may name one of the declaration's own template parameters. */
bool wf_is_template_parameter(const wf_declaration *declaration, const wf_token *token);

#endif
