#include "builder/reads.h"
#include "harness.h"

TEST(flags_are_recorded_and_secrets_are_not)
{
    static const char *const plain[] = {"FORCE_CUDA=1",
                                        "USE_KEY_CACHE=true",
                                        "HEAD_DIMS=64,128",
                                        "CFLAGS=-O2 -march=x86-64-v3 -DNDEBUG=1",
                                        "CPATH=/opt/cudnn-9.1.0/include",
                                        "cmake.define.MODE=fast",
                                        "ONLY_CLEARED"};
    static const char *const secret[] = {"HF_TOKEN=a",
                                         "license_file=b",
                                         "DB_PASSWORD=hunter2",
                                         "CFLAGS=-O2 -DAPI_KEY=c",
                                         "SERVER=https://me:d@host/",
                                         "SERVER=https://host/file?sig=e"};
    for (size_t i = 0; i < WF_COUNT(plain); i++)
        CHECK_THAT(!wf_may_be_secret(s, plain[i]), "%s", plain[i]);
    for (size_t i = 0; i < WF_COUNT(secret); i++)
        CHECK_THAT(wf_may_be_secret(s, secret[i]), "%s", secret[i]);
}

TEST(a_generated_token_is_a_secret_under_any_name_and_among_any_flags)
{
    static const char alphabet[] = WF_LETTERS WF_DIGITS;
    static const char *const settings[] = {"MODE=%", "CFLAGS=-O2 -DX=% -g", "DATA=/srv/%/files"};
    for (int round = 0; round < 1000; round++) {
        wf_buffer token = {0};
        for (uint64_t length = 24 + random_below(40); length; length--)
            wf_append_bytes(s, &token, &alphabet[random_below(sizeof alphabet - 1)], 1);
        const char *setting = wf_replace(s, RANDOM_OF(settings), "%", token.data);
        CHECK_THAT(wf_may_be_secret(s, setting), "%s", setting);
    }
}
