/* POSIX extended regular expressions, in which "." and "[^x]" stay within a line. */
#include "base/text.h"

#include <regex.h>

wf_strings wf_match(wf_scope *s, const char *text, const char *pattern)
{
    enum { MOST_GROUPS = 8 };
    regex_t regex;
    regmatch_t groups[MOST_GROUPS];
    wf_strings found = {0};
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        return found;
    size_t count = WF_MIN(regex.re_nsub + 1, (size_t)MOST_GROUPS);
    bool is_found = regexec(&regex, text, count, groups, 0) == 0;
    regfree(&regex);
    for (const regmatch_t *group = groups; is_found && group < groups + count; group++)
        WF_PUSH(s, &found,
                group->rm_so < 0
                    ? ""
                    : wf_copy_bytes(s, text + group->rm_so, (size_t)(group->rm_eo - group->rm_so)));
    return found;
}

const char *wf_capture(wf_scope *s, const char *text, const char *pattern)
{
    wf_strings groups = wf_match(s, text, pattern);
    return groups.count > 1 && *groups.items[1] ? groups.items[1] : NULL;
}
