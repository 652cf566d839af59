#include "cli/cli.h"
#include "cli/terminal.h"

#include <ctype.h>
#include <getopt.h>

enum { MOST_COMMANDS = 32, MOST_OPTIONS = 128, LONGEST_NAME = 64, FLAG_WIDTH = 36 };
/* What getopt_long returns for an operand; and for a long flag, with its index added. */
enum {
    OPERAND = 1,
    LONG_FLAG = 256,
    SYNONYM = LONG_FLAG + MOST_OPTIONS,
    UNSUPPORTED = SYNONYM + MOST_OPTIONS
};

static const wheelfit_option own_options[] = {
    {"json", NULL, "Output", "print the result as JSON", NULL, 0},
    {"quiet", NULL, "Output", "print no progress or notes; also -q", NULL, 0},
    {"verbose", NULL, "Output", "print details; also -v", NULL, 0},
    {"color", "auto|always|never", "Output", "when to use colour", NULL, 0},
};

static const char *const colors[] = {
    [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never"};

/* Operands come in their order, and a missing value is told from an unknown flag. */
static const char letters[] = "-:o:qvhVUyf:i:j:r:c:t:p:e:C:";

static const char *const long_names[] = {
    ['o'] = "output",  ['q'] = "quiet",       ['v'] = "verbose",         ['h'] = "help",
    ['V'] = "version", ['U'] = "upgrade",     ['f'] = "find-links",      ['i'] = "index-url",
    ['j'] = "jobs",    ['r'] = "requirement", ['c'] = "constraint",      ['t'] = "target",
    ['p'] = "python",  ['e'] = "editable",    ['C'] = "config-settings", ['y'] = "yes"};

/* So that a pasted pip or uv line works. Those with no meaning here change nothing installed. */
static const struct {
    const char *name, *meaning;
    bool has_value;
} synonyms[] = {
    {"no-cache-dir", "no-cache", false},
    {"force-reinstall", "reinstall", false},
    {"no-dependencies", "no-deps", false},
    {"requirements", "requirement", true},
    {"constraints", "constraint", true},
    {"config-setting", "config-settings", true},
    {"default-index", "index-url", true},
    {"default-timeout", "timeout", true},
    {"allow-insecure-host", "trusted-host", true},
    {"use-pep517", NULL, false},
    {"prefer-binary", NULL, false},
    {"no-input", NULL, false},
    {"no-compile", NULL, false},
    {"no-progress", NULL, false},
    {"no-warn-script-location", NULL, false},
    {"disable-pip-version-check", NULL, false},
    {"progress-bar", NULL, true},
    {"root-user-action", NULL, true},
    {"retries", NULL, true},
    {"link-mode", NULL, true},
};

/* These are listed so that none passes for an abbreviation or a misspelling of another option. */
static const struct {
    const char *name, *advice;
} unsupported[] = {
    {"root", "use --target, or name an environment with --python"},
    {"prefix", "use --target, or name an environment with --python"},
    {"report", "--json prints wheelfit's own report"},
    {"ignore-installed", "use --reinstall"},
    {"upgrade-strategy", "pass it as in --installer-option upgrade-strategy=eager"},
};

typedef struct {
    command_line *line;
    wheelfit *wf;
    struct option flags[MOST_OPTIONS]; /* option_at's, then --help, --version and pip's */
    bool is_flagged[MOST_OPTIONS];
    size_t operand_count;
    const char *family; /* the first word of a command that has two */
} parser;

#define fail(p, ...) (snprintf((p)->line->error, sizeof(p)->line->error, __VA_ARGS__), false)
#define hint(p, ...) snprintf((p)->line->hint, sizeof(p)->line->hint, __VA_ARGS__)

const wheelfit_option *option_at(size_t index)
{
    size_t count = 0;
    while (wheelfit_option_at(count))
        count++;
    if (index < count)
        return wheelfit_option_at(index);
    return index - count < WF_COUNT(own_options) ? &own_options[index - count] : NULL;
}

bool option_applies(const wheelfit_option *option, const command *to)
{
    if (!to || !option->commands)
        return true;
    for (const char *at = option->commands; at; at = wf_after(at, ","))
        if (wf_skip(&at, to->name) && (!*at || *at == ','))
            return true;
    return false;
}

static bool set(parser *p, const char *name, const char *value)
{
    command_line *line = p->line;
    const char *const names[] = {"json", "quiet", "verbose", "help", "version"};
    bool *const switches[] = {&line->json, &line->quiet, &line->verbose, &line->help,
                              &line->version};
    int own = WF_INDEX_OF(names, name), color = WF_INDEX_OF(colors, value);
    if (own >= 0)
        return wf_switch_parse(switches[own], value) ||
               fail(p, "--%s: expected 1 or 0, not `%s`", name, value);
    if (wf_equal(name, "color") && color < 0)
        return fail(p, "--color: expected auto, always or never, not `%s`", value);
    if (wf_equal(name, "color")) {
        line->color = (color_choice)color;
        return true;
    }
    int status = wheelfit_set(p->wf, name, value);
    if (status == WHEELFIT_RESOURCES)
        run_out_of_memory();
    return status == WHEELFIT_OK || fail(p, "%s", wheelfit_error(p->wf));
}

/* A switch may be given a value, as in --offline=0, and --color may go without. */
static void list_flags(parser *p)
{
    int index = 0;
    for (const wheelfit_option *option; (option = option_at((size_t)index)); index++) {
        bool needs_value = option->argument && strcmp(option->name, "color") != 0;
        p->flags[index] =
            (struct option){option->name, needs_value ? required_argument : optional_argument, NULL,
                            LONG_FLAG + index};
    }
    p->flags[index++] = (struct option){"help", optional_argument, NULL, 'h'};
    p->flags[index++] = (struct option){"version", optional_argument, NULL, 'V'};
    for (int i = 0; i < (int)WF_COUNT(synonyms); i++)
        p->flags[index++] = (struct option){synonyms[i].name,
                                            synonyms[i].has_value ? required_argument : no_argument,
                                            NULL, SYNONYM + i};
    for (int i = 0; i < (int)WF_COUNT(unsupported); i++)
        p->flags[index++] =
            (struct option){unsupported[i].name, optional_argument, NULL, UNSUPPORTED + i};
}

static size_t index_of(const parser *p, int flag)
{
    if (flag >= LONG_FLAG && flag < SYNONYM)
        return (size_t)(flag - LONG_FLAG);
    const char *name = flag < LONG_FLAG ? long_names[flag] : synonyms[flag - SYNONYM].meaning;
    size_t index = 0;
    while (strcmp(p->flags[index].name, name) != 0)
        index++;
    return index;
}

/* The library knows the names, and so which one was meant. */
static bool refuse_unknown(parser *p, const char *word)
{
    if (optopt >= SYNONYM)
        return fail(p, "--%s takes no value", synonyms[optopt - SYNONYM].name);
    if (optopt == 'I')
        hint(p, "in place of pip's -I, use --reinstall");
    if (optopt)
        return fail(p, "there is no option -%c", optopt);
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    return set(p, name, "1");
}

static bool take_flag(parser *p, int flag, char **argv)
{
    if (flag == '?')
        return refuse_unknown(p, argv[optind - 1]);
    int meant = flag == ':' ? optopt : flag;
    if (meant >= UNSUPPORTED) {
        hint(p, "%s", unsupported[meant - UNSUPPORTED].advice);
        return fail(p, "pip's --%s is not supported", unsupported[meant - UNSUPPORTED].name);
    }
    if (meant >= SYNONYM && !synonyms[meant - SYNONYM].meaning)
        return flag != ':' || fail(p, "--%s needs a value", synonyms[meant - SYNONYM].name);
    size_t index = index_of(p, meant);
    const char *name = p->flags[index].name, *value = optarg;
    /* In `--gpu --json`, the value was forgotten. */
    bool took_flag = value && value == argv[optind - 1] && strncmp(value, "--", 2) == 0 &&
                     strcmp(name, "config-settings") != 0;
    optind -= took_flag;
    if (flag == ':' || took_flag)
        return fail(p, "--%s needs a value: %s", name, option_at(index)->argument);
    if (!value && strcmp(name, "color") == 0)
        value = WF_INDEX_OF(colors, argv[optind]) >= 0 ? argv[optind++] : "always";
    p->is_flagged[index] = true;
    return set(p, name, value ? value : "1");
}

/* "list" for `cache list` and the family "cache"; NULL for a command of no such family. */
static const char *second_word(const command *known, const char *family)
{
    const char *name = known->name;
    return wf_skip(&name, family) && wf_skip(&name, " ") ? name : NULL;
}

static const char *nearest_command(const char *typed)
{
    const char *names[MOST_COMMANDS];
    wf_strings all = {.items = names};
    for (const command *known = commands; known->name && all.count < MOST_COMMANDS; known++)
        names[all.count++] = known->name;
    return wf_nearest(&all, typed);
}

static bool refuse_command(parser *p, const char *name)
{
    const char *nearest = nearest_command(name);
    if (WF_IS_AMONG(name, "cache purge", "cache clean"))
        hint(p, "to empty the cache: wheelfit cache prune --all");
    else if (wf_equal(name, "pip"))
        hint(p, "leave out `pip`, as in `wheelfit install NAME`");
    else if (wf_equal(name, "remove"))
        hint(p, "use `wheelfit uninstall`, or in a uv project `wheelfit run -- uv remove`");
    else if (WF_IS_AMONG(name, "list", "show", "freeze", "download", "wheel", "config", "hash",
                         "search", "debug", "completion"))
        hint(p, "wheelfit leaves that to your installer: pip %s", name);
    else if (WF_IS_AMONG(name, "sync", "add", "venv"))
        hint(p, "wheelfit leaves that to uv: wheelfit run -- uv %s", name);
    else if (nearest)
        hint(p, "did you mean `wheelfit %s`?", nearest);
    else
        hint(p, "`wheelfit --help` lists the commands");
    return fail(p, "there is no command `%s`", name);
}

static bool take_command(parser *p, const char *word)
{
    if (strcmp(word, "help") == 0)
        return p->line->help = true;
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%s%s%s", wf_either(p->family, ""), p->family ? " " : "", word);
    for (const command *known = commands; known->name; known++) {
        if (strcmp(known->name, name) == 0)
            p->line->command = known;
        else if (second_word(known, name))
            p->family = word;
    }
    return p->line->command || p->family == word || refuse_command(p, name);
}

static bool refuse_family(parser *p)
{
    char names[LONGEST_NAME] = "";
    for (const command *known = commands; known->name; known++)
        if (second_word(known, p->family))
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? "|" : "",
                     second_word(known, p->family));
    hint(p, "wheelfit %s %s", p->family, names);
    return fail(p, "`%s` needs a second word", p->family);
}

/* A repeatable option's variable holds its values with spaces between, as pip's do. */
static bool set_from_variable(parser *p, const wheelfit_option *option, const char *text)
{
    if (!option->repeatable)
        return set(p, option->name, text);
    char *copy = malloc(strlen(text) + 1);
    bool is_set = true;
    if (!copy)
        run_out_of_memory();
    for (char *word = strtok(memcpy(copy, text, strlen(text) + 1), " \t\n"); is_set && word;
         word = strtok(NULL, " \t\n"))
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

static bool take_operand(parser *p, const char *word)
{
    if (!p->line->command)
        return take_command(p, word);
    p->line->operands[p->operand_count++] = word;
    return true;
}

static bool take_arguments(parser *p, int argc, char **argv)
{
    const command_line *line = p->line;
    int flag;
    while (!(p->operand_count && line->command->runs_command) &&
           (flag = getopt_long(argc, argv, letters, p->flags, NULL)) != -1)
        if (!(flag == OPERAND ? take_operand(p, optarg) : take_flag(p, flag, argv)))
            return false;
    while (optind < argc)
        if (!take_operand(p, argv[optind++]))
            return false;
    return true;
}

/* A script may pass one set of flags to several commands, so this is no error. */
static void note_ignored(const parser *p)
{
    command_line *line = p->line;
    const wheelfit_option *option;
    for (size_t index = 0; (option = option_at(index)); index++) {
        size_t used = strlen(line->ignored);
        if (p->is_flagged[index] && !option_applies(option, line->command))
            snprintf(line->ignored + used, sizeof line->ignored - used, "%s--%s", used ? ", " : "",
                     option->name);
    }
}

bool parse_command_line(command_line *line, wheelfit *wf, int argc, char **argv)
{
    parser p = {.line = line, .wf = wf};
    /* Operands gather at the front, behind getopt_long. */
    line->operands = (const char **)argv;
    list_flags(&p);
    if (!take_arguments(&p, argc, argv)) {
        /* A later --json still counts, so that the error comes as JSON too. */
        for (; optind < argc && strcmp(argv[optind], "--") != 0; optind++)
            line->json |= strcmp(argv[optind], "--json") == 0;
        return false;
    }
    if (p.family && !line->command && !line->help && !line->version)
        return refuse_family(&p);
    size_t count = p.operand_count;
    line->operands[count] = NULL;
    if (line->command && !line->command->run && count > (line->command->run_on_one ? 1u : 0u)) {
        hint(&p, "wheelfit %s%s%s", line->command->name, *line->command->operands ? " " : "",
             line->command->operands);
        return fail(&p, "unexpected argument `%s`", line->operands[count - 1]);
    }
    note_ignored(&p);
    return take_variables(&p);
}

static void show_options(FILE *stream, const command *topic)
{
    const char *group = "";
    const wheelfit_option *option;
    for (size_t i = 0; (option = option_at(i)); i++) {
        if (!option_applies(option, topic))
            continue;
        if (strcmp(option->group, group) != 0)
            fprintf(stream, "\n%s:\n", group = option->group);
        int width = fprintf(stream, "  --%s %s", option->name, wf_either(option->argument, ""));
        fprintf(stream, "%*s%s\n", width < FLAG_WIDTH ? FLAG_WIDTH - width : 1, "", option->help);
    }
    fputs("\nEach option can be set in the environment: --cache-dir is WHEELFIT_CACHE_DIR.\n",
          stream);
}

void show_help(FILE *stream, const command *topic)
{
    /* To cmd.exe a single quote is a letter, so a '>' between two of them would write a file. */
    if (WF_ON_WINDOWS)
        fputs("On Windows, wheelfit installs only prebuilt wheels; compiling needs Linux or WSL.\n"
              "In cmd, type double quotes where this help shows single ones.\n\n",
              stream);
    if (topic) {
        fprintf(stream, "Usage: wheelfit %s [OPTION...]%s%s\n\n%s.\n\nExamples:\n%s", topic->name,
                *topic->operands ? " " : "", topic->operands, topic->summary, topic->examples);
        show_options(stream, topic);
        return;
    }
    fputs("wheelfit installs compiled PyTorch extensions that fit this machine.\n\n"
          "Usage: wheelfit COMMAND [OPTION...]\n\n",
          stream);
    for (const command *known = commands; known->name; known++) {
        int width = fprintf(stream, "  %s %s", known->name, known->operands);
        fprintf(stream, "%*s%s\n", FLAG_WIDTH - width, "", known->summary);
    }
    fputs("\nREQ is a requirement such as 'flash-attn>=2.7', or the path or URL of a wheel, an\n"
          "sdist, a folder or a git repository. `wheelfit COMMAND --help` lists its options.\n",
          stream);
}
