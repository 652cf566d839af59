#include "prune/plain_data.h"

#include "prune/syntax.h"

bool wf_has_plain_type(const wf_token *name)
{
    const wf_token *type = name - 1;
    return type->mark == '*' || (type->name && !type->name->is_type && !type->name->is_value &&
                                 !wf_is_word(type, WF_WORD_CONST | WF_WORD_AUTO | WF_WORD_USING));
}

/* A name that stands alone in an initialiser is not called, changed or converted. */
static bool is_only_read(const wf_token *name)
{
    return (name[-1].mark == WF_COLONS || wf_is_mark(name - 1, "[={(,")) &&
           wf_is_mark(name + 1, "]}),;") && !name->name->is_type && !name->name->may_have_class;
}

bool wf_is_plain_data(const wf_token *name, const wf_token *end)
{
    const wf_token *at = name + 1;
    while (at && at < end) {
        bool is_call = at->mark == '(' && wf_is_mark(at - 1, ")]}");
        if (wf_is_spelled(at, "sizeof"))
            at = wf_past(at + 1);
        else if (wf_is_spelled(at, "reinterpret_cast"))
            at = wf_past_name(at);
        else if (is_call || (at->name && at[1].mark != WF_COLONS && !is_only_read(at)))
            return false;
        else
            at++;
    }
    return at && wf_has_plain_type(name);
}
