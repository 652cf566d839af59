#include "prune/tokens.h"

static const struct {
    unsigned word;
    const char *spellings;
} reserved[] = {
    {WF_WORD_BUILT_IN, "bool char char8_t char16_t char32_t double float int long short signed "
                       "unsigned void wchar_t __int128"},
    {WF_WORD_QUALIFIER, "volatile mutable __restrict __restrict__"},
    {WF_WORD_STATEMENT, "return else case do goto new delete typename __extension__ __real__ "
                        "__imag__ and or not xor bitand bitor compl and_eq or_eq not_eq xor_eq"},
    {WF_WORD_CALLED, "alignas asm __asm __asm__ decltype __decltype noexcept sizeof throw "
                     "__typeof __typeof__"},
    {WF_WORD_CALLED | WF_WORD_ATTRIBUTE, "__attribute__ __attribute"},
    {WF_WORD_CALLED | WF_WORD_EXPLICIT, "explicit"},
    {WF_WORD_CLASS, "class struct union"},
    {WF_WORD_ENUM, "enum"},
    {WF_WORD_NAMESPACE, "namespace"},
    {WF_WORD_ACCESS, "public protected private"},
    {WF_WORD_TEMPLATE, "template"},
    {WF_WORD_REQUIRES, "requires"},
    {WF_WORD_OPERATOR, "operator"},
    {WF_WORD_USING, "using"},
    {WF_WORD_TYPEDEF, "typedef"},
    {WF_WORD_CONSTEXPR, "constexpr consteval concept"},
    {WF_WORD_CONST, "const"},
    {WF_WORD_AUTO, "auto"},
    {WF_WORD_INLINE, "inline __inline __inline__"},
    {WF_WORD_STATIC, "static thread_local __thread"},
    {WF_WORD_EXTERN, "extern"},
    {WF_WORD_VIRTUAL, "virtual"},
    {WF_WORD_FRIEND, "friend"},
    {WF_WORD_COROUTINE, "co_await co_return co_yield"},
};

wf_name *wf_name_of(wf_scope *s, wf_tokens *tokens, wf_bytes spelling)
{
    bool is_new;
    wf_name *name = wf_table_at(s, &is_new, &tokens->names, spelling, sizeof *name);
    if (is_new)
        name->text = wf_copy_bytes(s, spelling.data, spelling.size);
    return name;
}

static bool is_name_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || wf_is_digit(c) || c == '_' ||
           c == '$' || (unsigned char)c >= 0x80;
}

static const char *past_number(const char *at)
{
    while (is_name_character(*at) || *at == '.' || *at == '\'' ||
           (wf_is_one_of(*at, "+-") && wf_is_one_of(at[-1], "eEpP")))
        at++;
    return at;
}

static const char *past_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at == quote ? at + 1 : NULL;
}

/* `at` is the quote of R"tag( ... )tag". */
static const char *past_raw_string(wf_scope *s, const char *at)
{
    return wf_after(at, wf_format(s, ")%s\"", wf_copy_until(s, at + 1, "(")));
}

static const char *past_punctuation(wf_token *token, const char *at)
{
    static const struct {
        const char *text;
        char mark;
    } joined[] = {{"::", WF_COLONS},     {"->", WF_ARROW},      {"...", WF_ELLIPSIS},
                  {"&&", WF_LOGIC},      {"||", WF_LOGIC},      {"<=>", WF_OTHER_MARK},
                  {"<<", WF_OTHER_MARK}, {"<=", WF_OTHER_MARK}, {">=", WF_OTHER_MARK},
                  {"==", WF_OTHER_MARK}, {"!=", WF_OTHER_MARK}, {"--", WF_OTHER_MARK}};
    for (size_t i = 0; i < WF_COUNT(joined); i++)
        if (*at == *joined[i].text && wf_skip(&at, joined[i].text)) {
            token->mark = joined[i].mark;
            return at;
        }
    token->mark = *at;
    return *at > ' ' ? at + 1 : NULL;
}

/* Returns where the token ends, or NULL if there is none that C++ knows. */
static const char *read_token(wf_scope *s, wf_token *token, wf_tokens *tokens, const char *at)
{
    const char *end = at;
    token->mark = WF_LITERAL;
    if (wf_is_digit(*at))
        return past_number(at);
    if (*at == '"' || *at == '\'')
        return past_quoted(at);
    while (is_name_character(*end))
        end++;
    if (end == at)
        return past_punctuation(token, at);
    if (*end == '"' && end[-1] == 'R' && end - at <= (ptrdiff_t)strlen("u8R"))
        return past_raw_string(s, end);
    token->mark = WF_NAME;
    token->name = wf_name_of(s, tokens, (wf_bytes){at, (size_t)(end - at)});
    return end;
}

/*
 * A line such as `# 12 "a.h" 1` says which file the text after it comes from. The C library is left
 * whole, since gcc may call a function such as sincos() merely because it has been declared.
 */
static const char *read_directive(wf_scope *s, wf_token *blank, const char *at)
{
    static const char *const cccl[] = {"/include/cccl/",     "/include/thrust/", "/include/cub/",
                                       "/include/cuda/std/", "/include/cuda/__", NULL};
    static const char *const libraries[] = {
        "/torch/include/", "/include/pybind11/", "/include/c++/", "-gnu/c++/", "intrin.h\"", NULL};
    static const char *const system[] = {"/usr/include/",     "/lib/gcc/",       "/include/python3",
                                         "/toolkit/include/", "-linux/include/", NULL};
    const char *line = wf_copy_until(s, at, "\n");
    if (line[1] == ' ' && wf_is_digit(line[2])) {
        blank->is_cccl = wf_contains_any(line, cccl);
        if (blank->is_cccl || wf_contains_any(line, libraries))
            blank->origin = WF_LIBRARY;
        else
            blank->origin = wf_contains_any(line, system) ? WF_SYSTEM : WF_PROJECT;
    }
    return at + strlen(line);
}

static void note_pragma_names(wf_scope *s, wf_tokens *tokens, const char *at)
{
    if (!wf_skip(&at, "#pragma omp ") && !wf_skip(&at, "#pragma unroll") &&
        !wf_skip(&at, "#pragma GCC unroll"))
        return;
    for (const char *end; *at && *at != '\n'; at = end + (end == at)) {
        for (end = at; is_name_character(*end);)
            end++;
        if (end != at)
            WF_PUSH(s, &tokens->in_pragmas,
                    wf_name_of(s, tokens, (wf_bytes){at, (size_t)(end - at)}));
    }
}

/* While a bracket is open, its `to_close` leads back to the one around it. */
static bool pair_brackets(wf_tokens *tokens)
{
    static const char opening[] = "([{", closing[] = ")]}";
    wf_token *open = tokens->all.items;
    WF_EACH (token, tokens->all) {
        if (wf_is_mark(token, opening)) {
            token->to_close = (uint32_t)(token - open);
            open = token;
        } else if (wf_is_mark(token, closing)) {
            wf_token *partner = open;
            if (partner->mark != opening[strchr(closing, token->mark) - closing])
                return false;
            open -= partner->to_close;
            partner->to_close = (uint32_t)(token - partner);
        }
    }
    return open == tokens->all.items;
}

bool wf_tokens_read(wf_scope *s, wf_tokens *tokens, wf_bytes text)
{
    wf_token blank = {0};
    *tokens = (wf_tokens){0};
    if (text.size > UINT32_MAX || strlen(text.data) != text.size)
        return false;
    for (size_t i = 0; i < WF_COUNT(reserved); i++)
        WF_EACH (spelling, wf_split(s, reserved[i].spellings, " "))
            wf_name_of(s, tokens, wf_bytes_of(*spelling))->word = reserved[i].word;
    WF_PUSH(s, &tokens->all, (wf_token){.mark = WF_END});
    for (const char *at = text.data; *(at += strspn(at, WF_SPACES));) {
        if (*at == '#') {
            note_pragma_names(s, tokens, at);
            at = read_directive(s, &blank, at);
            continue;
        }
        wf_token token = blank;
        if (!(at = read_token(s, &token, tokens, at)))
            return false;
        token.end = (uint32_t)(at - text.data);
        WF_PUSH(s, &tokens->all, token);
    }
    WF_PUSH(s, &tokens->all, (wf_token){.mark = WF_END});
    return pair_brackets(tokens);
}
