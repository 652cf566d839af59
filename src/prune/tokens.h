/* The tokens of preprocessed C++. Private to prune/. */
#ifndef WF_PRUNE_TOKENS_H
#define WF_PRUNE_TOKENS_H

#include "base/table.h"

/* What a reserved word means to the reader of declarations. A plain name has none of these. */
enum {
    WF_WORD_BUILT_IN = 1 << 0, /* a type */
    WF_WORD_CALLED = 1 << 1,   /* its parentheses hold no parameters, as with decltype */
    WF_WORD_ATTRIBUTE = 1 << 2,
    WF_WORD_CLASS = 1 << 3, /* struct and union too */
    WF_WORD_ENUM = 1 << 4,
    WF_WORD_NAMESPACE = 1 << 5,
    WF_WORD_ACCESS = 1 << 6,
    WF_WORD_TEMPLATE = 1 << 7,
    WF_WORD_REQUIRES = 1 << 8,
    WF_WORD_OPERATOR = 1 << 9,
    WF_WORD_USING = 1 << 10,
    WF_WORD_TYPEDEF = 1 << 11,
    WF_WORD_CONSTEXPR = 1 << 12, /* consteval and concept too */
    WF_WORD_CONST = 1 << 13,
    WF_WORD_AUTO = 1 << 14,
    WF_WORD_INLINE = 1 << 15,
    WF_WORD_STATIC = 1 << 16,
    WF_WORD_EXTERN = 1 << 17,
    WF_WORD_VIRTUAL = 1 << 18,
    WF_WORD_EXPLICIT = 1 << 19,
    WF_WORD_FRIEND = 1 << 20,
    WF_WORD_COROUTINE = 1 << 21,
    WF_WORD_QUALIFIER = 1 << 22, /* one that makes no difference here, such as volatile */
    WF_WORD_STATEMENT = 1 << 23, /* an expression may follow it */
};

/* A set of namespaces, by their numbers. A unit with torch and thrust has about 400. */
enum { WF_MOST_NAMESPACES = 768 };
typedef struct {
    uint64_t bits[WF_MOST_NAMESPACES / 64];
} wf_namespaces;

typedef struct wf_declaration wf_declaration;
typedef WF_LIST(wf_declaration *) wf_declarations;

/* There is one for each spelling, whatever that names in whichever scope. */
typedef struct {
    const char *text;
    unsigned word;

    /* namespaces.c sets these. */
    wf_namespaces *spaces; /* those that it can stand for before a `::`, or NULL */
    bool may_be_type;      /* although it names a namespace too */

    const struct wf_token *hidden_until; /* locals.c keeps its place here */

    /* declarations.c sets these, if the name is so declared anywhere. */
    bool is_type;            /* a library's class or enum */
    bool is_value;           /* an alias or a variable */
    bool may_have_class;     /* such a value, unless its type is a pointer or one of C's */
    bool is_function;        /* with a body, in a namespace */
    bool is_instantiated;    /* by `template class` */
    wf_namespaces fixed_in;  /* where text that always stays may declare it */
    wf_namespaces extern_in; /* where an `extern template` may say that its code is elsewhere */

    /* lookup.c sets these. */
    wf_declarations declarations;
    wf_declarations waiting; /* those on which another use of the name may still have an effect */
    bool has_arguments;      /* of a template, somewhere in the text that stays */
} wf_name;

/* Any other mark is a character that stands for itself. */
enum { WF_END, WF_NAME, WF_LITERAL, WF_COLONS, WF_ARROW, WF_ELLIPSIS, WF_LOGIC, WF_OTHER_MARK };

/* The file that a token stands in. Only a library's may be pruned. */
typedef enum { WF_PROJECT, WF_SYSTEM, WF_LIBRARY } wf_origin;

typedef struct wf_token {
    wf_name *name;     /* or NULL */
    uint32_t end;      /* its offset in the text */
    uint32_t to_close; /* the distance from an opening bracket to its partner; else 0 */
    char mark;
    uint8_t origin;
    bool is_cccl;  /* the library is NVIDIA's: thrust, CUB or libcu++ */
    bool is_local; /* see locals.h */

    /* namespaces.c sets these. */
    bool names_namespace; /* in its definition, an alias or a using-directive */
    bool sees_all;        /* it is not known in which namespace it is looked up */
    uint16_t space;
} wf_token;

typedef struct {
    WF_LIST(wf_token) all; /* the first and the last are WF_END */
    wf_table names;
    WF_LIST(wf_name *) in_pragmas; /* as in `#pragma unroll width` */
    wf_namespaces *seen;           /* for each namespace, those in which a bare name is looked up */
} wf_tokens;

/* Returns false if the brackets do not pair up. Lines that start with `#` make no tokens. */
bool wf_tokens_read(wf_scope *s, wf_tokens *tokens, wf_bytes text);
wf_name *wf_name_of(wf_scope *s, wf_tokens *tokens, wf_bytes spelling);

static inline bool wf_is_word(const wf_token *token, unsigned words)
{
    return token->name && token->name->word & words;
}

static inline bool wf_is_name(const wf_token *token)
{
    return token->name && !token->name->word;
}

static inline bool wf_is_spelled(const wf_token *token, const char *text)
{
    return token->name && wf_equal(token->name->text, text);
}

static inline bool wf_is_mark(const wf_token *token, const char *marks)
{
    return token->mark > ' ' && strchr(marks, token->mark);
}

#endif
