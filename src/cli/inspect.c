#include "cli/render.h"

static void show_needs(const cJSON *needs)
{
    static const struct {
        const char *key, *label;
    } rows[] = {{"arch", "CPU"},        {"python", "Python"}, {"torch", "torch"},
                {"cuda", "CUDA"},       {"hip", "ROCm"},      {"glibc", "glibc"},
                {"glibcxx", "GLIBCXX"}, {"cxxabi", "CXXABI"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (text_or(needs, rows[i].key, NULL))
            print("%-9s%s\n", rows[i].label, text_or(needs, rows[i].key, ""));
    const cJSON *abi = member(needs, "cxx11_abi");
    if (abi)
        print("C++ ABI  %s\n", cJSON_IsTrue(abi) ? "C++11" : "old");
    if (!print_list("GPU code ", needs, "targets"))
        print("GPU code %s", member(needs, "targets") ? "none" : "unknown");
    print("\n");
}

static bool show(const cJSON *result, int status)
{
    if (!member(result, "needs"))
        return false;
    show_needs(member(result, "needs"));
    EACH (library, result, "libraries") {
        print("library  %s%s\n", text_or(library, "path", ""),
              cJSON_IsFalse(member(library, "loads")) ? " (does not load by itself)" : "");
        if (print_list("           needs ", library, "needed"))
            print("\n");
    }
    print("%s\n", status != WHEELFIT_OK         ? "It does not fit."
                  : first_of(result, "skipped") ? "It fits, as far as could be checked."
                                                : "It fits.");
    print_verdict(result);
    return true;
}

static int run(wheelfit *wf, const char *const *operands)
{
    return wheelfit_inspect(wf, operands[0]);
}

const command inspect_command = {
    .name = "inspect",
    .operands = "FILE",
    .summary = "Say what a wheel or shared object needs, and if it fits",
    .run = run,
    .most_operands = 1,
    .show = show,
};
