#include "catalog/publisher.h"
#include "fit/candidate.h"
#include "fit/judge.h"
#include "harness.h"

TEST(code_runs_on_the_gpus_that_nvidia_and_amd_say)
{
    static const struct {
        const char *code, *gpu, *cuda;
        bool runs;
    } cases[] = {
        {"sm_80", "sm_89", NULL, true},          {"sm_86", "sm_80", NULL, false},
        {"sm_80", "sm_90", NULL, false},         {"sm_80", "sm_87", "12.6", false},
        {"sm_80", "sm_87", "13.2", true},        {"sm_87", "sm_89", NULL, false},
        {"compute_80", "sm_87", NULL, true},     {"compute_90a", "sm_100", NULL, false},
        {"sm_100a", "sm_103", NULL, false},      {"sm_100f", "sm_103", NULL, true},
        {"sm_100f", "sm_110", NULL, false},      {"sm_100", "sm_101", NULL, false},
        {"sm_101", "sm_110", NULL, true},        {"sm_100", "sm_120", NULL, false},
        {"gfx90a:xnack-", "gfx90a", NULL, true}, {"gfx90a:xnack-", "gfx90a:xnack+", NULL, false},
        {"gfx1100", "gfx1101", NULL, false},     {"gfx11-generic", "gfx1101", NULL, true},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_target code, gpu;
        CHECK(wf_target_parse(s, &code, cases[i].code) && wf_target_parse(s, &gpu, cases[i].gpu));
        CHECK_THAT(wf_target_runs_on(&code, &gpu, wf_version_parse(s, cases[i].cuda)) ==
                       cases[i].runs,
                   "%s on %s", cases[i].code, cases[i].gpu);
    }
}

TEST(generic_code_runs_on_the_processors_that_llvm_lists_and_no_others)
{
    static const char *const families[][2] = {
        {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"},
        {"gfx9-4-generic:xnack-", "gfx942 gfx942:sramecc+:xnack- gfx950"},
        {"gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"},
        {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"},
        {"gfx11-generic",
         "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1154"},
        {"gfx11-7-generic", "gfx1170 gfx1171 gfx1172"},
        {"gfx12-generic", "gfx1200 gfx1201"},
        {"gfx12-5-generic", "gfx1250 gfx1251"},
        {"gfx13-generic", "gfx1310"},
        {NULL, "gfx803 gfx908 gfx90a gfx942:xnack+"},
    };
    for (size_t i = 0; families[i][0]; i++)
        for (size_t j = 0; j < WF_COUNT(families); j++) {
            wf_strings names = wf_split(s, families[j][1], " ");
            WF_EACH (name, names) {
                wf_target code, gpu;
                CHECK(wf_target_parse(s, &code, families[i][0]) && wf_target_parse(s, &gpu, *name));
                CHECK_THAT(wf_target_runs_on(&code, &gpu, NULL) == (i == j), "%s on %s", code.name,
                           *name);
            }
        }
}

TEST(labels_say_what_they_say_and_no_more)
{
    static const char *const cases[][3] = {
        {"cu12torch2.8cxx11abitrue", "CUDA 12", "==2.8.*"},
        {"cu.12.8.torch.2.9", "CUDA 12.8", "==2.9.*"},
        {"5043d15pt2.8.0cu128", "CUDA 12.8", "==2.8.*"},
        {"cu130torch2.10.0andhigher.post6", "CUDA 13.0", ">=2.10.0"},
        {"rocm64torch2.8", "ROCm 6.4", "==2.8.*"},
        {"cu128.torch210", "CUDA 12.8", NULL},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_needs needs = wf_label_read(s, cases[i][0], WF_UNDOTTED_UNKNOWN);
        CHECK_TEXT(wf_stack_text(s, &needs.stack), cases[i][1]);
        CHECK_TEXT(needs.torch ? needs.torch->text : NULL, cases[i][2]);
    }
}

TEST(unknown_needs_are_skipped_and_never_taken_to_fit)
{
    wf_verdict verdict = {0};
    wf_judge(s, &verdict, &(wf_needs){0}, &(wf_host){0}, &(wf_targets){0});
    static const wf_code codes[] = {WF_CODE_TORCH, WF_CODE_TORCH_ABI, WF_CODE_CUDA, WF_CODE_GLIBC,
                                    WF_CODE_GPU};
    for (size_t i = 0; i < WF_COUNT(codes); i++)
        CHECK(wf_findings_have(&verdict.skipped, codes[i]));
}

static const char *random_version(wf_scope *s)
{
    static const char *const releases[] = {"1", "1.0", "1.2", "2.10", "2.9.1", "1!0.5"};
    static const char *const suffixes[] = {"", "", "a1", "rc2", ".post1", ".dev3", "b1.post2.dev1"};
    static const char *const labels[] = {
        "", "+cu12torch2.8", "+cu126torch2.8.0", "+cu128torch2.8.1", "+cpu", "+7"};
    const char *release = RANDOM_OF(releases), *suffix = RANDOM_OF(suffixes);
    return wf_format(s, "%s%s%s", release, suffix, RANDOM_OF(labels));
}

static const wf_candidate *random_candidate(wf_scope *s)
{
    wf_candidate *file = WF_NEW(s, wf_candidate);
    file->filename = wf_format(s, "demo-%s-cp312-cp312-linux_x86_64.whl", random_version(s));
    file->order = (unsigned)random_below(2);
    file->url = wf_format(s, "https://example.org/%u/%s", file->order, file->filename);
    CHECK(wf_filename_parse(s, &file->file, file->filename));
    file->needs =
        wf_label_read_file(s, &(wf_label_cache){0}, &file->file, file->url, WF_UNDOTTED_UNKNOWN);
    return file;
}

TEST(ranking_is_a_total_order_so_a_listings_order_cannot_matter)
{
    wf_host host = {.torch = {.version = wf_version_parse(s, "2.8.0"),
                              .stack = {WF_STACK_CUDA, wf_version_of(s, 12, 8)}}};
    for (int round = 0; round < 3000; round++) {
        wf_candidates files = {0}, reversed = {0};
        while (files.count < 4)
            WF_PUSH(s, &files, (wf_candidate *)random_candidate(s));
        for (size_t i = files.count; i-- > 0;)
            WF_PUSH(s, &reversed, files.items[i]);
        wf_candidates_sort(s, &files, &host);
        wf_candidates_sort(s, &reversed, &host);
        for (size_t i = 0; i < files.count; i++)
            CHECK(wf_equal(files.items[i]->url, reversed.items[i]->url));
    }
}

TEST(a_version_equals_its_normal_form_and_matches_its_own_pin)
{
    for (int round = 0; round < 1000; round++) {
        const wf_version *version = wf_version_parse(s, random_version(s));
        CHECK(wf_version_compare(version, wf_version_parse(s, version->text)) == 0);
        CHECK(wf_specifier_allows(wf_specifier_parse(s, wf_format(s, "==%s", version->text)),
                                  version));
        CHECK(!wf_specifier_allows(wf_specifier_parse(s, wf_format(s, "!=%s", version->text)),
                                   version));
    }
}
