#include "base/json.h"
#include "harness.h"

static const char *parsed_text(wf_scope *s, const char *document)
{
    const cJSON *value;
    return wf_json_parse(s, &value, wf_bytes_of(document)) == WHEELFIT_OK ? wf_json_text(value, "a")
                                                                          : NULL;
}

TEST(a_path_comes_back_from_json_whatever_its_bytes)
{
    static const char *const paths[] = {
        "caf\xE9",  "caf\xC3\xA9\xE9\xC3", "\\udce9\xFF", "\xED\xB3\xA9", "\xF0\x9F\x92\xA9\x80",
        "\xC0\xAF", "\xF4\x90\x80\x80",    "\\\xE9\""};
    for (size_t i = 0; i < WF_COUNT(paths); i++) {
        wf_json document = wf_json_new(s);
        wf_json_add_path(document, "a", paths[i]);
        CHECK_TEXT(parsed_text(s, wf_json_print(document)), paths[i]);
    }
}

TEST(a_message_loses_only_the_bytes_that_are_not_utf8)
{
    wf_json document = wf_json_new(s);
    wf_json_add_text(document, "a", "\xC3\xA9\xE9 \xF4\x90\x80\x80");
    CHECK_TEXT(wf_json_print_line(document), "{\"a\":\"\xC3\xA9? ????\"}");
}

TEST(the_second_half_of_a_surrogate_pair_is_no_byte)
{
    CHECK_TEXT(parsed_text(s, "{\"a\": \"\\ud83d\\udca9\\udca9\"}"), "\xF0\x9F\x92\xA9\xA9");
    CHECK(!parsed_text(s, "{\"a\": \"\\udc2f\"}"));
    CHECK(!parsed_text(s, "{\"a\": \"\\udce9\\ud83d"));
}
