#include "cli/cli.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_OPTIONS = 128, LONGEST_NAME = 64 };

static const wheelfit_option own_options[] = {
    {"json", NULL, "Output", "print the result as JSON", NULL, 0},
    {"quiet", NULL, "Output", "print no progress or notes; also -q", NULL, 0},
    {"verbose", NULL, "Output", "print details; also -v", NULL, 0},
    {"color", "auto|always|never", "Output", "when to use colour", NULL, 0},
};

static const struct {
    const char *flag, *name;
} short_flags[] = {{"-o", "output"},      {"-q", "quiet"},      {"-v", "verbose"},
                   {"-h", "help"},        {"-V", "version"},    {"-U", "upgrade"},
                   {"-f", "find-links"},  {"-i", "index-url"},  {"-j", "jobs"},
                   {"-r", "requirement"}, {"-c", "constraint"}, {"-t", "target"}};

typedef struct {
    command_line *line;
    wheelfit *wf;
    bool is_flagged[MOST_OPTIONS];
    const char *family; /* the first word of a command that has two */
} parser;

#define fail(p, ...) (snprintf((p)->line->error, sizeof(p)->line->error, __VA_ARGS__), false)

const wheelfit_option *option_at(size_t index)
{
    size_t count = 0;
    while (wheelfit_option_at(count))
        count++;
    if (index < count)
        return wheelfit_option_at(index);
    return index - count < COUNT_OF(own_options) ? &own_options[index - count] : NULL;
}

bool option_applies(const wheelfit_option *option, const command *to)
{
    if (!to || !option->commands)
        return true;
    for (const char *at = option->commands; *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        if (length == strlen(to->name) && strncmp(at, to->name, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static bool is_any(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strcasecmp(text, *words) == 0)
            return true;
    return false;
}

static bool set_color(parser *p, const char *value)
{
    static const char *const names[] = {"auto", "always", "never"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(value, names[i]) == 0) {
            p->line->color = (color_choice)i;
            return true;
        }
    return fail(p, "--color: expected auto, always or never, not `%s`", value);
}

static bool set(parser *p, const char *name, const char *value)
{
    command_line *line = p->line;
    bool *on = strcmp(name, "json") == 0      ? &line->json
               : strcmp(name, "quiet") == 0   ? &line->quiet
               : strcmp(name, "verbose") == 0 ? &line->verbose
               : strcmp(name, "help") == 0    ? &line->help
               : strcmp(name, "version") == 0 ? &line->version
                                              : NULL;
    if (on) {
        *on = is_any(value, (const char *[]){"1", "true", "yes", "on", NULL});
        return *on || is_any(value, (const char *[]){"0", "false", "no", "off", NULL}) ||
               fail(p, "--%s: expected 1 or 0, not `%s`", name, value);
    }
    if (strcmp(name, "color") == 0)
        return set_color(p, value);
    return wheelfit_set(p->wf, name, value) == WHEELFIT_OK || fail(p, "%s", wheelfit_error(p->wf));
}

/* Copies the flag's long name. Returns the value that is joined to it, or NULL. */
static const char *split_flag(char name[LONGEST_NAME], const char *flag)
{
    for (size_t i = 0; i < COUNT_OF(short_flags); i++)
        if (strncmp(flag, short_flags[i].flag, 2) == 0) {
            snprintf(name, LONGEST_NAME, "%s", short_flags[i].name);
            return flag[2] ? flag + 2 : NULL;
        }
    flag += strspn(flag, "-");
    size_t length = strcspn(flag, "=");
    snprintf(name, LONGEST_NAME, "%.*s", (int)length, flag);
    return flag[length] ? flag + length + 1 : NULL;
}

static bool take_flag(parser *p, char ***cursor)
{
    char name[LONGEST_NAME];
    const char *value = split_flag(name, *(*cursor)++);
    const wheelfit_option *option;
    size_t index = 0;
    while ((option = option_at(index)) && strcmp(option->name, name) != 0)
        index++;
    p->is_flagged[index] = true;
    const char *next = **cursor;
    /* --color by itself means always. */
    if (!value && strcmp(name, "color") == 0 &&
        (!next || !is_any(next, (const char *[]){"auto", "always", "never", NULL})))
        value = "always";
    if (!value && option && option->argument) {
        if (!next || strncmp(next, "--", 2) == 0)
            return fail(p, "--%s needs a value: %s", name, option->argument);
        value = *(*cursor)++;
    }
    return set(p, name, value ? value : "1");
}

static bool take_command(parser *p, const char *word)
{
    if (strcmp(word, "help") == 0)
        return p->line->help = true;
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%s%s%s", p->family ? p->family : "", p->family ? " " : "", word);
    size_t length = strlen(name);
    for (const command *const *known = commands; *known; known++) {
        if (strcmp((*known)->name, name) == 0)
            p->line->command = *known;
        else if (strncmp((*known)->name, name, length) == 0 && (*known)->name[length] == ' ')
            p->family = word;
    }
    return p->line->command || p->family == word ||
           fail(p, "there is no command `%s`\nhint: `wheelfit --help` lists them", name);
}

/* A repeatable option's variable holds its values with spaces between, as pip's do. */
static bool set_from_variable(parser *p, const wheelfit_option *option, const char *text)
{
    if (!option->repeatable)
        return set(p, option->name, text);
    char *copy = strdup(text), *rest = NULL;
    bool is_set = copy || fail(p, "out of memory");
    for (char *word = copy ? strtok_r(copy, " \t\n", &rest) : NULL; is_set && word;
         word = strtok_r(NULL, " \t\n", &rest))
        is_set = set(p, option->name, word);
    free(copy);
    return is_set;
}

static bool take_variables(parser *p)
{
    const wheelfit_option *option;
    for (size_t index = 0; (option = option_at(index)); index++) {
        char variable[LONGEST_NAME], cause[sizeof p->line->error / 2];
        snprintf(variable, sizeof variable, "WHEELFIT_%s", option->name);
        for (char *c = variable; *c; c++)
            *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
        const char *text = getenv(variable);
        if (!text || !*text || p->is_flagged[index] || !option_applies(option, p->line->command) ||
            set_from_variable(p, option, text))
            continue;
        snprintf(cause, sizeof cause, "%.*s", (int)sizeof cause - 1, p->line->error);
        return fail(p, "%s, as %s", variable, cause);
    }
    return true;
}

bool parse_command_line(command_line *line, wheelfit *wf, char **argv)
{
    parser p = {.line = line, .wf = wf};
    size_t count = 0;
    bool has_flags = true, is_valid = true;
    /* Operands gather at the front, behind the cursor. */
    line->operands = (const char **)argv;
    for (char **at = argv + 1; *at;) {
        if (has_flags && strcmp(*at, "--") == 0) {
            has_flags = false;
            at++;
        } else if (!is_valid) {
            /* So that the error, too, comes as JSON. */
            line->json |= has_flags && strcmp(*at, "--json") == 0;
            at++;
        } else if (has_flags && **at == '-' && (*at)[1]) {
            is_valid = take_flag(&p, &at);
        } else if (!line->command) {
            is_valid = take_command(&p, *at++);
        } else {
            line->operands[count++] = *at++;
            has_flags &= !line->command->runs_command;
        }
    }
    line->operands[count] = NULL;
    if (is_valid && line->command && count > line->command->most_operands)
        return fail(&p, "unexpected argument `%s`\nhint: wheelfit %s %s", line->operands[count - 1],
                    line->command->name, line->command->operands);
    return is_valid && take_variables(&p);
}
