/* The names that a compiler or Python says it cannot find. */
#include "base/text.h"
#include "repair/rules.h"

/* A hopeless unit can have errors by the hundred thousand. Those that matter come early. */
enum { MOST_LINES = 400, LONGEST_LINE = 1000 };

#define QUOTED "'([^']+)'"

/* `name` and `owner` are groups of the pattern; 0 is none. */
typedef struct {
    const char *pattern;
    size_t name, owner;
    const char *joint;
} wording;

static const wording wordings[] = {
    /* gcc */
    {QUOTED " (is not a member of|in namespace) " QUOTED, 1, 3, "::"},
    {QUOTED " (was not declared|has not been declared|does not name a type|undeclared)", 1, 0, ""},
    {"there are no arguments to " QUOTED " that depend", 1, 0, ""},
    {"'(std::[^' <]+)[^']*'.* incomplete type", 1, 0, ""},
    {"error: ([^ :]+): No such file", 1, 0, ""},
    /* nvcc, and gcc where it says the same */
    {"identifier " QUOTED " is undefined", 1, 0, ""},
    {QUOTED "( \\{aka [^}]*\\})? has no member (named )?" QUOTED, 4, 1, "::"},
    {"incomplete type '(std::[^' <]+)", 1, 0, ""},
    /* clang */
    {"no (member|type|template) named " QUOTED " in (namespace )?" QUOTED, 2, 4, "::"},
    {"(undeclared identifier|unknown type name|no template named) " QUOTED, 2, 0, ""},
    {"undefined template '(std::[^' <]+)", 1, 0, ""},
    {QUOTED " file not found", 1, 0, ""},
    /* Python */
    {"module " QUOTED " has no attribute " QUOTED, 2, 1, "."},
    {"cannot import name " QUOTED " from " QUOTED, 1, 2, "."},
    {"No module named " QUOTED, 1, 0, ""},
    {"`np\\.([^`]+)` was removed in the (NumPy)", 1, 2, "."},
};

/* "const class at::Tensor" becomes "Tensor". CUB's and Thrust's inline namespaces are skipped. */
static const char *owner_name(wf_scope *s, const char *owner)
{
    wf_strings parts = wf_split(s, owner, " :");
    WF_KEEP_IF(part, parts, !strstr(*part, "_SM_") && !wf_ends_with(*part, "_NS"));
    return parts.count ? wf_replace(s, parts.items[parts.count - 1], "NumPy", "numpy") : "";
}

static const char *name_in(wf_scope *s, const char *line)
{
    for (const wording *each = wordings; each < wordings + WF_COUNT(wordings); each++) {
        wf_strings groups = wf_match(s, line, each->pattern);
        if (!groups.count)
            continue;
        const char *name = groups.items[each->name];
        if (each->owner)
            name =
                wf_format(s, "%s%s%s", owner_name(s, groups.items[each->owner]), each->joint, name);
        if (wf_skip(&name, "std::")) {
            wf_skip(&name, "__cxx11::");
            wf_skip(&name, "basic_");
        }
        return name;
    }
    return NULL;
}

wf_strings wf_missing_names(wf_scope *s, const char *output)
{
    static const char *const signs[] = {"error: ", "Error: ", NULL};
    static const char *const quotes[] = {"\"", "‘", "’"};
    wf_strings lines = wf_split(s, output, "\r\n"), names = {0};
    WF_KEEP_IF(line, lines, **line != ' ' && wf_contains_any(*line, signs));
    for (size_t i = 0; i < WF_MIN(lines.count, (size_t)MOST_LINES); i++) {
        const char *line = wf_format(s, "%.*s", LONGEST_LINE, lines.items[i]);
        for (size_t k = 0; k < WF_COUNT(quotes); k++)
            line = wf_replace(s, line, quotes[k], "'");
        const char *name = name_in(s, line);
        if (name)
            wf_strings_add_once(s, &names, name);
    }
    return names;
}
