#include "prune/extern_templates.h"

static void note_extern_names(const wf_tokens *tokens, const wf_token *at)
{
    for (; !wf_ends_scope(at) && at->mark != ';'; at = wf_past(at)) {
        if (!at->name)
            continue;
        wf_namespaces seen = wf_namespaces_seen_by(tokens, at);
        if (at[-1].mark == WF_COLONS || at->sees_all)
            wf_namespaces_add(&at->name->extern_in, &seen);
        wf_namespaces_add_one(&at->name->extern_in, at->space);
    }
}

static bool may_be_extern(const wf_token *name)
{
    return name && wf_namespaces_have(&name->name->extern_in, name->space);
}

void wf_keep_extern_bodies(const wf_tokens *tokens, wf_declaration *unit)
{
    WF_EACH (token, tokens->all)
        if (wf_is_word(token, WF_WORD_EXTERN) && wf_is_word(token + 1, WF_WORD_TEMPLATE))
            note_extern_names(tokens, token);
    for (wf_declaration *each = unit + 1; each <= unit + unit->member_count; each++)
        if (may_be_extern(each->name) || may_be_extern(each->outer_class))
            for (size_t i = 0; i <= each->member_count; i++)
                each[i].body = NULL;
}
