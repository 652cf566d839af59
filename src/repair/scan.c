/* Searches a source for signs that it needs a repair. Only a compile can tell for sure. */
#include "base/file.h"
#include "base/text.h"
#include "repair/rules.h"

/* These keep a scan to about a second. A larger file has been generated, and not by hand. */
enum { DEEPEST_FOLDER = 10, LARGEST_FILE = 1 << 20, MOST_BYTES = 64 << 20, MOST_ENTRIES = 50000 };
/* How much of what follows a use is shown to the rule's `then`. */
enum { FOLLOWING_BYTES = 300 };

typedef struct {
    wf_old_use sighting;
    bool has_workaround;
} watch;

typedef struct {
    wf_scope *scope;
    const char *project;
    WF_LIST(watch) watches;
    size_t bytes, entries;
} scanner;

/* Returns the end of the literal that starts here. An unmatched quote ends with its line. */
static char *skip_literal(char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static char *blank(char *at, char *end)
{
    for (; at < end; at++)
        *at = *at == '\n' ? '\n' : ' ';
    return end;
}

static char *blank_until(char *at, size_t opening, const char *closing)
{
    char *end = strstr(at + opening, closing);
    return blank(at, end ? end + strlen(closing) : at + strlen(at));
}

/* Python's strings are blanked too, but C's stay for #include. Every line keeps its number. */
static void blank_comments(char *at, bool is_python)
{
    while (*(at += strcspn(at, is_python ? "#\"'" : "/\"'"))) {
        if (*at == '#' || wf_starts_with(at, "//"))
            at = blank_until(at, 1, "\n");
        else if (wf_starts_with(at, "/*"))
            at = blank_until(at, 2, "*/");
        else if (is_python && at[1] == *at && at[2] == *at)
            at = blank_until(at, 3, *at == '"' ? "\"\"\"" : "'''");
        else if (is_python)
            at = blank(at, skip_literal(at));
        else
            at = *at == '/' ? at + 1 : skip_literal(at);
    }
}

static bool are_one_word(char left, char right)
{
    static const char word[] = WF_LETTERS WF_DIGITS "_";
    return wf_is_one_of(left, word) && wf_is_one_of(right, word);
}

static const char *find_use(wf_scope *s, const char *text, const char *use, const char *then)
{
    for (const char *at = text; (at = strstr(at, use)); at++) {
        const char *end = at + strlen(use);
        if (at != text && are_one_word(at[-1], *at))
            continue;
        if (!then && !are_one_word(end[-1], *end))
            return at;
        const char *following =
            wf_replace(s, wf_format(s, "%.*s", FOLLOWING_BYTES, end), "\n", " ");
        if (then && wf_match(s, following, then).count)
            return at;
    }
    return NULL;
}

static size_t line_of(const char *text, const char *at)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

static void scan_file(wf_scope *s, scanner *self, const char *path, bool is_python)
{
    wf_bytes content;
    if (wf_file_read(s, &content, path, LARGEST_FILE) != WHEELFIT_OK)
        return;
    char *text = wf_copy(s, content.data);
    self->bytes += content.size;
    blank_comments(text, is_python);
    WF_EACH (each, self->watches) {
        const wf_rule *rule = &each->sighting.rule;
        each->has_workaround |= WF_ANY(words, rule->unless, strstr(text, *words));
        WF_EACH (use, rule->uses) {
            const char *at = each->sighting.place ? NULL : find_use(s, text, *use, rule->then);
            if (at)
                each->sighting.place =
                    wf_format(self->scope, "%s:%zu", wf_path_relative(s, path, self->project),
                              line_of(text, at));
        }
    }
}

static void scan_folder(wf_scope *s, scanner *self, const char *folder, int depth)
{
    WF_SCOPE(listing, s);
    WF_EACH (name, wf_folder_list(listing, folder)) {
        WF_SCOPE(scratch, listing);
        const char *path = wf_path_join(scratch, folder, *name);
        bool is_python = wf_ends_with(*name, ".py");
        if (self->bytes > MOST_BYTES || self->entries++ > MOST_ENTRIES)
            return;
        wf_file_kind kind = wf_lstat(path).kind;
        if (kind == WF_REGULAR_FILE && (is_python || wf_is_native_source(*name)))
            scan_file(scratch, self, path, is_python);
        else if (kind == WF_DIRECTORY && depth < DEEPEST_FOLDER &&
                 !wf_is_side_folder(scratch, *name) && !wf_equal_any_case(*name, "build") &&
                 !wf_exists(wf_path_join(scratch, path, "pyvenv.cfg")))
            scan_folder(scratch, self, path, depth + 1);
    }
}

wf_old_uses wf_scan_source(wf_scope *s, const char *project, const wf_host *host)
{
    scanner self = {.scope = s, .project = project};
    wf_old_uses found = {0};
    WF_EACH (rule, wf_rules_load(s))
        if (rule->uses.count && wf_rule_is_due(s, rule, host))
            WF_PUSH(s, &self.watches, (watch){.sighting.rule = *rule});
    scan_folder(s, &self, project, 0);
    WF_EACH (each, self.watches)
        if (each->sighting.place && !each->has_workaround)
            WF_PUSH(s, &found, each->sighting);
    return found;
}
