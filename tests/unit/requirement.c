#include "pep/requirement.h"
#include "harness.h"

static const char *outcome(wf_scope *s, const char *marker, const wf_marker_environment *where)
{
    bool holds;
    if (wf_marker_evaluate(s, &holds, marker, where) != WHEELFIT_OK)
        return "invalid";
    return holds ? "true" : "false";
}

TEST(a_locks_markers_ask_after_extras_and_groups_by_normal_name)
{
    wf_strings extras = wf_split(s, "Fast_IO gpu", " "), groups = {0};
    wf_marker_environment lock = {.extras = &extras, .dependency_groups = &groups};
    CHECK_TEXT(outcome(s, "'fast.io' in extras", &lock), "true");
    CHECK_TEXT(outcome(s, "'fast' in extras", &lock), "false");
    CHECK_TEXT(outcome(s, "('gpu' in extras) and 'gpu' not in dependency_groups", &lock), "true");
    CHECK_TEXT(outcome(s, "'' in dependency_groups", &lock), "false");
    CHECK_TEXT(outcome(s, "extras == 'gpu'", &lock), "invalid");
    CHECK_TEXT(outcome(s, "os_name in extras", &lock), "invalid");
    CHECK_TEXT(outcome(s, "'gpu' in extras", &(wf_marker_environment){.extras = NULL}), "invalid");
    CHECK(!wf_marker_is_valid(s, "'dev' in dependency_groups"));
}

static const char *subjects(wf_scope *s, const char *text)
{
    wf_requirement_lines lines;
    CHECK_OK(wf_requirement_lines_parse(s, &lines, text));
    wf_strings found = WF_TEXTS(s, line, lines, line->subject);
    return wf_join(s, &found, "|");
}

TEST(unicode_spaces_surround_a_line_and_stay_inside_a_path)
{
    static const char *const spaces[] = {"\u00A0", "\u1680", "\u2003", "\u202F",
                                         "\u205F", "\u3000", "\x1F"};
    for (size_t i = 0; i < WF_COUNT(spaces); i++) {
        const char *text = "_a==1_# why\n_\n_# all\n./b_c_\nd_ --hash=sha256:0\n";
        CHECK_TEXT(subjects(s, wf_replace(s, text, "_", spaces[i])),
                   wf_replace(s, "a==1|./b_c|d", "_", spaces[i]));
        wf_requirement parsed;
        CHECK_OK(wf_requirement_parse(s, &parsed,
                                      wf_replace(s, "a_[_x]>=_1_;_extra<'b'", "_", spaces[i])));
        CHECK(wf_specifier_allows_text(s, parsed.specifier, "1") && parsed.extras.count == 1);
    }
}

TEST(a_line_ends_where_python_ends_it)
{
    CHECK_TEXT(subjects(s, "a # x\u2028b\fc\xC2\x85"
                           "d\re\r\nf"),
               "a|b|c|d|e|f");
}

TEST(an_option_may_be_cut_short_while_it_is_the_only_one)
{
    wf_requirement_lines lines;
    CHECK_OK(wf_requirement_lines_parse(
        s, &lines, "--extra-index a --pre --no-require-hashes -fb --pypi-url=c"));
    wf_strings names = WF_TEXTS(s, option, lines.items->options, option->name);
    CHECK_TEXT(wf_join(s, &names, " "),
               "extra-index-url pre no-require-hashes find-links index-url");
    CHECK(wf_requirement_lines_parse(s, &lines, "--require a") == WHEELFIT_USAGE);
}

TEST(a_refusal_shows_an_invisible_character)
{
    CHECK(wf_requirement_parse(s, &(wf_requirement){0}, "\uFEFF\u00E9==1\u200B") == WHEELFIT_USAGE);
    CHECK(strstr(wf_error_message(s), "`<U+FEFF>\u00E9==1<U+200B>`"));
}

TEST(invisible_characters_are_spelled_and_no_others)
{
    static const char *const cases[][2] = {
        {"caf\xE9 \xAD\xE2\x80", "caf\xE9 \xAD\xE2\x80"},
        {"a\tb\r\n\u00E9\U0001F600\n", "a\tb\r\n\u00E9\U0001F600\n"},
        {"`a\r`", "`a<U+000D>`"},
        {"a\u00A0z\U000E0041", "a<U+00A0>z<U+E0041>"},
        {"\u200B\u200B\u200B\u200B", "<U+200B><U+200B><U+200B>"},
    };
    (void)s;
    for (size_t i = 0; i < WF_COUNT(cases); i++)
        CHECK_TEXT(wf_spell_invisible((char[32]){0}, 32, cases[i][0]), cases[i][1]);
}
