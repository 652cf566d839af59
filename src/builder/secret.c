/* Telling which of a build's variables and settings must not be written down. */
#include "builder/reads.h"

bool wf_names_secret(wf_scope *s, const char *name)
{
    static const char *const words[] = {"token",  "secret", "pass",   "pwd",     "key",  "cred",
                                        "auth",   "licen",  "cookie", "session", "sign", "private",
                                        "bearer", "login",  "dsn",    "webhook", "salt", NULL};
    const char *lower = wf_lower(s, name);
    return wf_contains_any(lower, words) || wf_ends_with(lower, "_pat") ||
           wf_ends_with(lower, "_pin") || wf_ends_with(lower, "_pw");
}

/* A generated token is a long run of letters and digits. Flags, versions and paths break sooner. */
static bool has_token(const char *text)
{
    enum { SHORTEST_MIXED = 16, SHORTEST = 24 };
    while (*text) {
        size_t length = strspn(text, WF_LETTERS WF_DIGITS);
        if (length >= SHORTEST || (length >= SHORTEST_MIXED && strspn(text, WF_LETTERS) < length))
            return true;
        text += length ? length : 1;
    }
    return false;
}

static bool is_switch(wf_scope *s, const char *value)
{
    wf_strings switches = wf_split(s, "0 1 true false on off yes no", " ");
    return !*value || wf_strings_have(&switches, wf_lower(s, value));
}

bool wf_may_be_secret(wf_scope *s, const char *assignment)
{
    const char *value = wf_after(assignment, "=");
    if (!value || is_switch(s, value))
        return false;
    if (wf_names_secret(s, wf_copy_until(s, assignment, "=")) || has_token(value))
        return true;
    if (strstr(value, "://") && strpbrk(value, "@?"))
        return true;
    /* A list of flags may hold one such as -DAPI_KEY=value. */
    wf_strings words = wf_split(s, value, WF_SPACES ";,");
    return WF_ANY(word, words, wf_may_be_secret(s, *word));
}
