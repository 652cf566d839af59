/* The make rule in which a compiler lists the files that it read. */
#include "base/file.h"
#include "throttle/shim.h"

static const char *read_word(wf_scope *s, const char **cursor)
{
    wf_buffer word = {0};
    const char *at = *cursor;
    while (*at && !wf_is_one_of(*at, WF_SPACES) && !wf_starts_with(at, "\\\n")) {
        at += (*at == '\\' && wf_is_one_of(at[1], " #")) || wf_starts_with(at, "$$");
        size_t plain = 1 + strcspn(at + 1, WF_SPACES "\\$");
        wf_append_bytes(s, &word, at, plain);
        at += plain;
    }
    *cursor = at;
    return wf_buffer_text(&word);
}

wf_strings wf_depfile_parse(wf_scope *s, const char *text)
{
    wf_strings all = {0};
    bool in_targets = true;
    while (text && *text) {
        if (wf_skip(&text, "\\\n"))
            continue;
        if (wf_is_one_of(*text, WF_SPACES)) {
            in_targets |= *text++ == '\n';
            continue;
        }
        const char *word = read_word(s, &text);
        if (in_targets)
            in_targets = !wf_ends_with(word, ":");
        else
            WF_PUSH(s, &all, word);
    }
    return wf_strings_distinct(s, all);
}

static const char *escaped(wf_scope *s, const char *path)
{
    return wf_replace(s, wf_replace(s, wf_replace(s, path, " ", "\\ "), "#", "\\#"), "$", "$$");
}

int wf_depfile_write(wf_scope *s, const wf_invocation *call, const wf_strings *inputs)
{
    if (!call->depfile)
        return WHEELFIT_OK;
    const char *targets = call->depfile_targets.count ? wf_join(s, &call->depfile_targets, " ")
                                                      : escaped(s, call->output);
    wf_buffer text = {0};
    /* The source comes first, where make's $< looks for it. */
    wf_appendf(s, &text, "%s: %s", targets, escaped(s, call->source));
    WF_EACH (path, *inputs)
        if (!wf_equal(*path, call->source))
            wf_appendf(s, &text, " \\\n %s", escaped(s, *path));
    wf_append(s, &text, "\n");
    WF_EACH (path, *inputs)
        if (call->phony_headers && !wf_equal(*path, call->source))
            wf_appendf(s, &text, "%s:\n", escaped(s, *path));
    return wf_file_write_text(s, call->depfile, wf_buffer_text(&text));
}
