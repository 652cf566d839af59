#include "harness.h"
#include "toolchain/invocation.h"
#include "toolchain/rewrite.h"

#define G(arch, code) "-gencode=arch=compute_" arch ",code=" code " "
#define FLASH G("80", "sm_80") G("90", "sm_90") G("100", "sm_100") G("120", "sm_120")

static wf_narrowed narrowed(wf_scope *s, const char *flags, const char *gpus, const char *nvcc)
{
    wf_strings arguments = wf_split_words(s, flags);
    wf_targets targets = {0};
    CHECK_OK(wf_gpus_parse(s, &targets, gpus));
    return nvcc ? wf_narrow_nvcc(s, &arguments, &targets, wf_version_parse(s, nvcc))
                : wf_narrow_hipcc(s, &arguments, &targets);
}

TEST(gencode_keeps_the_needed_targets)
{
    static const struct {
        const char *flags, *gpus, *nvcc, *expected;
    } cases[] = {
        {FLASH, "9.0", "12.8", G("90", "sm_90")},
        {FLASH, "8.6;8.9", "12.8", G("80", "sm_80")},
        {FLASH, "8.0;12.0", "12.8", G("80", "sm_80") G("120", "sm_120")},
        {FLASH, "8.7", "12.2", G("80", "sm_87")},
        {FLASH, "11.0", "13.0", G("100", "sm_110")},
        {FLASH, "11.0", "12.8", G("100", "sm_101")},
        {G("80", "sm_80") G("87", "sm_87"), "8.9", "12.8", G("80", "sm_80")},
        {G("90", "sm_90") G("90a", "sm_90a"), "9.0", "12.8", G("90a", "sm_90a")},
        {G("100f", "sm_100") G("100", "sm_100"), "10.3", "13.0", G("100f", "sm_100f")},
        {G("120f", "sm_120f"), "12.1", "13.0", G("120f", "sm_120f")},
        {G("80", "[sm_80,compute_80]") G("90a", "sm_90a"), "12.0", "12.8", G("80", "sm_120")},
        {G("80", "compute_80"), "12.0", "12.4", G("80", "compute_80")},
        {G("90a", "sm_90a") G("100a", "sm_100a"), "8.0", "12.8", G("90a", "sm_90a")},
        {"-gencode arch=compute_80,code=sm_80 --generate-code "
         "arch=compute_90,code=\\\"sm_90,compute_90\\\"",
         "9.0", "12.8", G("90", "sm_90")},
        {"-O3 -arch=sm_80", "9.0", "12.8", "-O3 " G("80", "sm_90")},
        {"-arch compute_75 -code sm_75,sm_86", "8.6", "12.8", G("75", "sm_86")},
        {"-arch=compute_50", "9.0", "13.0", G("75", "sm_90")},
        {G("60", "sm_60") G("70", "sm_70"), "9.0", "12.8", G("70", "sm_90")},
        {"-arch=native", "9.0", "12.8", G("90", "sm_90")},
        {"", "9.0a+PTX", "12.8", G("90a", "sm_90a") G("90a", "compute_90a")},
        {"", "9.0;9.0a", "12.8", G("90", "sm_90") G("90a", "sm_90a")},
        {FLASH, "sm_90a", "12.8", G("90a", "sm_90a")},
        {FLASH, "sm_100f", "13.0", G("100f", "sm_100f")},
        {FLASH, "8.6+PTX", "12.8", G("80", "sm_80") G("80", "compute_80")},
        {G("80", "sm_80"), "9.0a", "12.8", G("80", "sm_90")},
        {G("90", "sm_90") G("90a", "sm_90a"), "9.0+PTX;9.0a", "12.8",
         G("90", "sm_90") G("90", "compute_90") G("90a", "sm_90a")},
        {"-O3", "9.0", "12.8", "-O3 " G("90", "sm_90")},
        {"-gencode=code=sm_80,arch=compute_80", "9.0", "12.8", G("80", "sm_90")},
        {FLASH, "10.0f;10.3", "13.0", G("100f", "sm_100f")},
        {"-c -arch=lto_80", "9.0", "13.0", "-c -arch=lto_80"},
        {"-arch=sm_90a", "10.0", "13.0", G("90", "sm_100")},
        {"-arch=native " G("90a", "sm_90a"), "8.0", "13.0", G("80", "sm_80")},
        {"-Xptxas -arch=sm_80", "9.0", "13.0", "-Xptxas -arch=sm_80 " G("90", "sm_90")},

        {G("70", "sm_70") G("80", "sm_80"), "7.5", "13.0", G("75", "sm_75")},
        {G("70", "sm_70") G("80", "sm_80"), "7.5", "12.8", G("70", "sm_70")},
        {G("70", "sm_70"), "7.5+PTX", "13.0", G("75", "sm_75") G("75", "compute_75")},
        {G("30", "sm_30"), "3.7", "11.8", G("35", "sm_37")},
        {G("101a", "sm_101a"), "11.0", "13.0", G("110a", "sm_110a")},
        {G("100a", "sm_100a") G("90a", "sm_90a"), "8.0", "12.4", G("90a", "sm_90a")},
        {"-ptx -arch compute_50", "9.0", "13.0", "-ptx -arch compute_75"},
        {"-optix-ir -arch=sm_80 a.cu", "8.0;9.0", "13.0", "-optix-ir -arch=sm_80 a.cu"},

        {"-dc -dlto -arch=sm_80 a.cu", "9.0", "13.0", "-dc -dlto -arch=sm_80 a.cu"},
        {"-dc -dlto -arch=sm_70 a.cu", "9.0", "13.0", "-dc -dlto -arch=sm_75 a.cu"},
        {"-dc -lto -arch=native -x cu a", "8.6;9.0", "13.0", "-dc -lto -x cu a -arch=sm_86"},
        {G("80", "lto_80") G("90", "sm_90"), "9.0", "12.8", G("80", "lto_80") G("90", "sm_90")},
        {G("70", "lto_70") G("80", "lto_80") G("90", "lto_90"), "7.5;8.6", "13.0",
         G("75", "lto_75") G("80", "lto_80")},
        {"-dlink -dlto -arch=sm_80", "9.0", "13.0", "-dlink -dlto " G("80", "sm_90")},
        {"a.o " FLASH, "8.6", "13.0", "a.o " G("80", "sm_86")},
        {"-c -o a.o " FLASH, "8.6", "13.0", "-c -o a.o " G("80", "sm_80")},
        {"-dlink -cubin -arch=sm_80", "9.0+PTX", "13.0", "-dlink -cubin " G("80", "sm_90")},
        {"-dlink a.cubin -arch=sm_80", "9.0", "13.0", "-dlink a.cubin -arch=sm_80"},

        {"--offload-arch=gfx90a:xnack- --offload-arch=gfx942", "gfx90a", NULL,
         "--offload-arch=gfx90a:xnack-"},
        {"--amdgpu-target=gfx906,gfx1100", "gfx1100", NULL, "--offload-arch=gfx1100"},
        {"--offload-arch=native", "gfx1100", NULL, "--offload-arch=gfx1100"},
        {"--offload-arch=gfx906", "gfx1100", NULL, "--offload-arch=gfx906"},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_narrowed result = narrowed(s, cases[i].flags, cases[i].gpus, cases[i].nvcc);
        CHECK_TEXT(wf_join(s, &result.arguments, " "), wf_trim(s, cases[i].expected));
    }
}

TEST(gencode_reports_unlisted_and_unserved_gpus)
{
    CHECK(narrowed(s, FLASH, "8.7", "12.8").unlisted.count == 0);
    CHECK(narrowed(s, FLASH, "11.0", "13.0").unlisted.count == 1);
    CHECK(narrowed(s, G("90a", "sm_90a"), "10.0", "13.0").unserved.count == 1);
}

TEST(gencode_never_invents_an_arch_and_serves_every_gpu_that_it_does_not_report)
{
    static const char *const listed[] = {"75", "80",  "86",  "87",   "89",
                                         "90", "90a", "100", "100f", "120a"};
    static const char *const gpus[] = {"75", "80",  "86",  "87",  "89",
                                       "90", "100", "103", "110", "121"};
    for (int round = 0; round < 2000; round++) {
        wf_buffer flags = {0};
        for (uint64_t left = 1 + random_below(4); left > 0; left--) {
            const char *sm = RANDOM_OF(listed);
            wf_append(s, &flags,
                      wf_format(s, G("%s", "%s_%s"), sm, random_below(3) ? "sm" : "compute", sm));
        }
        wf_target gpu, code;
        CHECK(wf_target_parse(s, &gpu, RANDOM_OF(gpus)));
        wf_narrowed result = narrowed(s, flags.data, gpu.name, "13.0");
        CHECK(result.arguments.count == 1);
        const char *flag = result.arguments.items[0];
        CHECK(wf_after(flags.data, wf_format(s, "%s,", wf_copy_until(s, flag, ","))));
        CHECK(wf_target_parse(s, &code, wf_after(flag, ",code=")));
        CHECK_THAT(wf_target_runs_on(&code, &gpu, NULL) == !result.unserved.count,
                   "%s for %s became %s", flags.data, gpu.name, flag);
    }
}
