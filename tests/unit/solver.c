#include "base/file.h"
#include "harness.h"
#include "universe.h"

#include <stdio.h>

/* "wheel demo 1.0, build dep 2.0", or "refuse demo (torch, no-source)". */
static const char *outcome_of(wf_scope *s, const universe *world)
{
    static const char *const actions[] = {"refuse", "keep", "wheel", "build"};
    wf_strings parts = {0};
    WF_EACH (item, world->plan.choices) {
        const wf_choice *choice = *item;
        wf_strings words = {0}, codes = {0};
        WF_EACH (problem, choice->verdict.problems)
            wf_strings_add_once(s, &codes, wf_code_name(problem->code));
        WF_ADD(s, &words, actions[choice->action], choice->package->name,
               wf_version_text(choice->version),
               codes.count ? wf_format(s, "(%s)", wf_join(s, &codes, " ")) : NULL);
        WF_PUSH(s, &parts, wf_join(s, &words, " "));
    }
    return parts.count || !world->status ? wf_join(s, &parts, ", ")
                                         : wf_format(s, "status %d", world->status);
}

/* All that the user is told, on one line. */
static const char *words_of(wf_scope *s, const universe *world)
{
    wf_strings said = {0};
    if (world->status)
        WF_PUSH(s, &said, wf_error_format(wf_alloc(s, WF_ERROR_TEXT_SIZE), wf_error_save(s)));
    WF_EACH (choice, world->plan.choices) {
        wf_strings_extend(s, &said, (*choice)->hints.items);
        WF_EACH (warning, (*choice)->verdict.warnings)
            WF_PUSH(s, &said, warning->message);
        WF_EACH (check, (*choice)->verdict.skipped)
            if (check->code == WF_CODE_DEPENDENCY)
                WF_PUSH(s, &said, check->message);
        WF_EACH (feature, (*choice)->without)
            WF_PUSH(s, &said, wf_format(s, "without %s", *feature));
    }
    wf_strings words = wf_split(s, wf_join(s, &said, " "), WF_SPACES);
    return wf_join(s, &words, " ");
}

/* Those that begin with `start`, or all the costly ones for NULL. */
static const char *questions_of(wf_scope *s, const universe *world, const char *start)
{
    wf_strings asked = {0};
    WF_EACH (question, world->asked)
        if (start ? wf_starts_with(*question, start)
                  : strstr("download dry-run configure compile",
                           wf_copy_until(s, *question, " ")) != NULL)
            WF_PUSH(s, &asked, *question);
    return wf_join(s, &asked, ", ");
}

static bool run_case(wf_scope *parent, const char *text)
{
    WF_SCOPE(s, parent);
    wf_strings lines = wf_split(s, text, "\n");
    universe *world = universe_new(s);
    const char *outcome = NULL, *words = "";
    bool is_checked = false;
    WF_EACH (item, lines) {
        const char *line = *item, *actual;
        if (*line == '#')
            continue;
        if (!outcome) {
            universe_read_line(s, world, line);
            if (*line == '$') {
                universe_solve(s, world);
                words = words_of(s, world);
                outcome = outcome_of(s, world);
            }
            continue;
        }
        bool holds;
        if (wf_skip(&line, "says: "))
            holds = strstr(actual = words, line);
        else if (wf_skip(&line, "says not: "))
            holds = !strstr(actual = words, line);
        else if (wf_skip(&line, "never: "))
            holds = !*(actual = questions_of(s, world, line));
        else if (wf_skip(&line, "steps: "))
            holds = wf_equal(actual = questions_of(s, world, NULL), line);
        else
            is_checked = holds = wf_equal(actual = outcome, line);
        if (!holds) {
            fprintf(stderr, "%s\n\nexpected `%s`\ngot `%s`\n%s\n\n", text, *item, actual, words);
            return false;
        }
    }
    CHECK_THAT(is_checked, "%s\n\nexpects no outcome", text);
    return true;
}

TEST(the_solver_gives_what_its_cases_say)
{
    wf_strings paths = wf_glob(s, "tests/solver/*.txt");
    size_t count = 0, failed = 0;
    WF_EACH (path, paths) {
        wf_strings cases = wf_split(s, wf_replace(s, wf_file_peek(s, *path), "\n\n", "\f"), "\f");
        WF_EACH (text, cases)
            failed += !run_case(s, *text);
        count += cases.count;
    }
    CHECK(count >= 100 && !failed);
}

enum { PACKAGES = 6, VERSIONS = 4, MOST_EDGES = 3 };

typedef struct {
    unsigned package, versions; /* a set */
    bool asks_extra, is_of_extra;
} edge;

typedef struct {
    bool fits;
    edge edges[MOST_EDGES];
    size_t count;
} node;

typedef struct {
    node releases[PACKAGES][VERSIONS], request;
} graph;

static const char *add_edge(wf_scope *s, node *from, bool is_request)
{
    static const char *const operators[] = {"==", "!=", "<", ">=", "", ""};
    /* The last version is one that does not exist. */
    unsigned op = (unsigned)random_below(WF_COUNT(operators)),
             version = (unsigned)random_below(VERSIONS + 1), bit = 1u << version;
    const unsigned allowed[] = {bit, ~bit, bit - 1, ~(bit - 1), ~0u, ~0u};
    const char *field = "";
    edge *next = &from->edges[from->count++];
    *next = (edge){(unsigned)random_below(PACKAGES), allowed[op], !random_below(4),
                   !is_request && !random_below(4)};
    if (!is_request)
        field = next->is_of_extra ? "requires[x]:" : "requires:";
    return wf_format(s, " %s%c%s%s", field, 'a' + next->package, next->asks_extra ? "[x]" : "",
                     *operators[op] ? wf_format(s, "%s%u", operators[op], version + 1) : "");
}

static wf_strings invent(wf_scope *s, graph *g)
{
    static const struct {
        const char *kind, *traits;
        bool fits;
    } sorts[] = {{"wheel", "", true},
                 {"wheel", " tells:download", true},
                 {"sdist", "", true},
                 {"sdist", " tells:configure", true},
                 {"wheel", " community", true},
                 {"installed", "", true},
                 {"wheel", " torch:2.9", false},
                 {"wheel", " misfit", false},
                 {"sdist", " python:<3", false},
                 {"wheel", " requires:poison", false}};
    wf_strings lines = {0};
    WF_ADD(s, &lines, "user trusts", "pip-refuses poison");
    for (unsigned package = 0, is_installed; package < PACKAGES; package++) {
        is_installed = false;
        for (unsigned version = 0; version < VERSIONS; version++) {
            node *made = &g->releases[package][version];
            size_t sort = random_below(WF_COUNT(sorts));
            if (wf_equal(sorts[sort].kind, "installed") && is_installed++)
                sort = 0;
            const char *line = wf_format(s, "%s %c %u%s", sorts[sort].kind, 'a' + package,
                                         version + 1, sorts[sort].traits);
            made->fits = sorts[sort].fits;
            for (size_t count = random_below(MOST_EDGES + 1); count; count--)
                line = wf_format(s, "%s%s", line, add_edge(s, made, false));
            WF_PUSH(s, &lines, line);
        }
    }
    const char *command = random_below(4) ? "$ install" : "$ install --upgrade";
    for (size_t count = 1 + random_below(2); count; count--)
        command = wf_format(s, "%s%s", command, add_edge(s, &g->request, true));
    WF_PUSH(s, &lines, command);
    return lines;
}

/* Whether these versions meet all that `from` leads to. `reached` gets 1 for each package that is
 * needed, and 2 if its extra is. */
static bool meets(const graph *g, const unsigned *versions, unsigned *reached, const node *from,
                  bool with_extra)
{
    for (const edge *e = from->edges; e < from->edges + from->count; e++) {
        const node *to = &g->releases[e->package][versions[e->package]];
        if (e->is_of_extra && !with_extra)
            continue;
        if (!to->fits || !(e->versions >> versions[e->package] & 1))
            return false;
        if (reached[e->package] > e->asks_extra)
            continue;
        reached[e->package] = 1u + e->asks_extra;
        if (!meets(g, versions, reached, to, e->asks_extra))
            return false;
    }
    return true;
}

static bool has_plan(const graph *g, unsigned *versions, unsigned package)
{
    if (package == PACKAGES)
        return meets(g, versions, (unsigned[PACKAGES]){0}, &g->request, false);
    for (versions[package] = 0; versions[package] < VERSIONS; versions[package]++)
        if (has_plan(g, versions, package + 1))
            return true;
    return false;
}

static bool is_sound(const graph *g, const wf_plan *plan)
{
    unsigned versions[PACKAGES] = {0}, planned[PACKAGES] = {0}, reached[PACKAGES] = {0};
    WF_EACH (choice, plan->choices) {
        int package = *(*choice)->package->name - 'a';
        versions[package] = (unsigned)wf_version_part((*choice)->version, 0) - 1;
        planned[package] = 1u + ((*choice)->requirement.extras.count > 0);
    }
    return meets(g, versions, reached, &g->request, false) &&
           memcmp(planned, reached, sizeof planned) == 0;
}

/* Brute force cannot say what is right with these, but the search must end, and with a fit. */
TEST(the_solver_ends_with_labels_prereleases_and_named_files)
{
    static const char *const versions[] = {"1", "1+x", "1.0", "2rc1", "2", "2+x"},
                             *const kinds[] = {"wheel", "wheel",     "wheel",
                                               "sdist", "installed", "tag"},
                             *const traits[] = {"",
                                                "",
                                                "",
                                                " yanked",
                                                " misfit",
                                                " hash:same",
                                                " community",
                                                " incomplete",
                                                " tells:download"},
                             *const operators[] = {"==", "==", ">=", "<", "!="};
#define ANY_OF(words) (words)[random_below(WF_COUNT(words))]
    enum { ROUNDS = 2000, NAMES = 4 };
    size_t solved = 0;
    for (int round = 0; round < ROUNDS; round++) {
        WF_SCOPE(scratch, s);
        wf_strings lines = {0}, wanted = {0};
        for (int name = 'a'; name < 'a' + NAMES; name++) {
            WF_PUSHF(scratch, &lines, "wheel %c 9 unlisted", name);
            WF_PUSHF(scratch, &wanted, "%c", name);
            WF_PUSHF(scratch, &wanted, "%c@%c-9.whl", name, name);
            for (int i = 0; i < 4; i++) {
                const char *version = ANY_OF(versions);
                WF_PUSHF(scratch, &wanted, "%c%s%s", name,
                         strchr(version, '+') ? "==" : ANY_OF(operators), version);
            }
        }
        for (int i = 0; i < 4 * NAMES; i++) {
            const char *line = wf_format(scratch, "%s %c %s%s", ANY_OF(kinds), 'a' + i % NAMES,
                                         ANY_OF(versions), ANY_OF(traits));
            for (size_t count = random_below(3); count; count--)
                line = wf_format(scratch, "%s requires:%s", line,
                                 wanted.items[random_below(wanted.count)]);
            WF_PUSH(scratch, &lines, line);
        }
        const char *root = wanted.items[random_below(wanted.count)];
        WF_PUSHF(scratch, &lines, "$ install %s a", strchr(root, '@') ? "--upgrade" : root);
        universe *world = universe_new(scratch);
        WF_EACH (line, lines)
            universe_read_line(scratch, world, *line);
        universe_solve(scratch, world);
        const char *text = wf_format(scratch, "%s\n%s", wf_join(scratch, &lines, "\n"),
                                     outcome_of(scratch, world));
        CHECK_THAT(world->status == WHEELFIT_OK || world->plan.is_refused, "%s", text);
        WF_EACH (choice, world->plan.choices)
            WF_EACH (each, (*choice)->wanted_by) {
                const wf_candidate *file = (*choice)->file;
                CHECK_THAT(world->status ||
                               wf_specifier_allows((*each)->requirement.specifier,
                                                   file ? file->file.version : (*choice)->version),
                           "%s", text);
            }
        solved += !world->status;
    }
    CHECK_THAT(solved > ROUNDS / 5 && solved < ROUNDS * 9 / 10, "%zu solved", solved);
}

TEST(the_solver_finds_a_plan_whenever_brute_force_does_and_never_an_unfit_one)
{
    enum { ROUNDS = 3000 };
    size_t solved = 0, gone_back = 0;
    for (int round = 0; round < ROUNDS; round++) {
        WF_SCOPE(scratch, s);
        graph g = {0};
        wf_strings lines = invent(scratch, &g);
        universe *world = universe_new(scratch);
        WF_EACH (line, lines)
            universe_read_line(scratch, world, *line);
        universe_solve(scratch, world);
        const char *explanation = wf_format(scratch, "%s\n%s\n%s", wf_join(scratch, &lines, "\n"),
                                            outcome_of(scratch, world), words_of(scratch, world));
        CHECK_THAT(world->status ==
                       (has_plan(&g, (unsigned[PACKAGES]){0}, 0) ? WHEELFIT_OK : WHEELFIT_MISFIT),
                   "%s", explanation);
        CHECK_THAT(world->status || is_sound(&g, &world->plan), "unfit:\n%s", explanation);
        CHECK_THAT(!strstr(explanation, "conflicts with the other packages ") &&
                       !wf_ends_with(explanation, "conflicts with the other packages"),
                   "no cause is given:\n%s", explanation);
        WF_EACH (question, world->asked) {
            wf_strings words = wf_split(scratch, *question, " ");
            CHECK_THAT(
                !wf_equal(words.items[0], "compile") ||
                    strstr(outcome_of(scratch, world),
                           wf_format(scratch, "build %s %s", words.items[1], words.items[2])),
                "a wasted %s:\n%s", *question, explanation);
        }
        solved += !world->status;
        gone_back += !world->status && world->plan.choices.items[0]->conflicts.count;
    }
    CHECK_THAT(solved > ROUNDS / 5 && solved < ROUNDS * 4 / 5 && gone_back > ROUNDS / 20,
               "%zu solved, %zu by going back: the universes prove little", solved, gone_back);
}
