#include "prune/prune.h"

#include "prune/extern_templates.h"
#include "prune/locals.h"
#include "prune/usage.h"

/* `.err` is an error to the GNU assembler, and means nothing to ptxas. */
static const char hollow_body[] = "__asm__ __volatile__(\".err\"); __builtin_unreachable(); }";

/*
 * Of text that is dropped, the line ends and the directives stay. nvcc makes its list of inputs
 * from the line markers, and a pragma may hold beyond the declaration that it stands in.
 */
static void append_directives(wf_scope *s, wf_buffer *out, const char *at, const char *end)
{
    static const char *const for_next_code[] = {"unroll", "ivdep", " omp ", "_disable", NULL};
    while ((at = memchr(at, '\n', (size_t)(end - at)))) {
        const char *line = *++at == '#' ? wf_copy_until(s, at, "\n") : "";
        wf_append(s, out, "\n");
        if (!wf_starts_with(line, "#pragma") || !wf_contains_any(line, for_next_code))
            wf_append(s, out, line);
    }
}

static wf_bytes kept_text(wf_scope *s, wf_bytes text, const wf_declaration *unit)
{
    wf_buffer out = {0};
    size_t done = 0;
    for (const wf_declaration *each = unit + 1; each <= unit + unit->member_count; each++) {
        if (each->is_kept && !each->is_hollow)
            continue;
        size_t start = each->is_hollow ? each->body->end : each->first[-1].end;
        wf_append_bytes(s, &out, text.data + done, start - done);
        done = each->end[-1].end;
        append_directives(s, &out, text.data + start, text.data + done);
        if (each->is_hollow)
            wf_append(s, &out, hollow_body);
        each += each->member_count;
    }
    wf_append_bytes(s, &out, text.data + done, text.size - done);
    return (wf_bytes){out.data, out.size};
}

/*
 * A coroutine uses many names without spelling them. `template class std::vector<Mine>;` emits
 * every member, for other units to call.
 */
static bool uses_unspelled_members(const wf_token *token)
{
    if (wf_is_word(token, WF_WORD_COROUTINE))
        return token->origin != WF_LIBRARY;
    return token->name && token->name->is_instantiated && token->name->is_type;
}

bool wf_prune(wf_scope *s, wf_bytes *pruned, wf_bytes text)
{
    wf_tokens tokens;
    if (!wf_tokens_read(s, &tokens, text) || !wf_namespaces_find(s, &tokens))
        return false;
    wf_locals_find(&tokens);
    wf_declaration *unit = wf_declarations_find(s, &tokens);
    if (WF_ANY(token, tokens.all, uses_unspelled_members(token)))
        return false;
    wf_keep_extern_bodies(&tokens, unit);
    wf_keep_what_is_used(s, &tokens, unit);
    *pruned = kept_text(s, text, unit);
    return true;
}
