#include "harness.h"
#include "repair/rules.h"

TEST(repair_is_called_for_in_each_tools_words)
{
    static const char *const cases[][2] = {
        {"a.cpp:9:1: error: ‘AT_CHECK’ was not declared in this scope; did you mean ‘X’?",
         "at-check"},
        {"a.cpp:9:1: error: there are no arguments to 'AT_WARN' that depend on a template "
         "parameter",
         "at-check"},
        {"a.cu(9): error: identifier \"AT_CHECK\" is undefined", "at-check"},
        {"a.cpp:9:1: error: use of undeclared identifier 'AT_CHECK'", "at-check"},
        {"a.cu(9): error: no suitable conversion function from \"const "
         "at::DeprecatedTypeProperties\" to \"c10::ScalarType\" exists",
         "dispatch-on-type"},
        {"a.cpp:9:1: error: cannot convert ‘const at::DeprecatedTypeProperties’ to "
         "‘c10::ScalarType’",
         "dispatch-on-type"},
        {"a.cu:1:10: fatal error: THC/THC.h: No such file or directory", "thc"},
        {"a.cpp:1:10: fatal error: 'TH/TH.h' file not found", "thc"},
        {"a.cpp:9:1: error: ‘const class at::Tensor’ has no member named ‘is_variable’",
         "is-variable"},
        {"a.cpp:9:1: error: no member named 'is_variable' in 'at::Tensor'", "is-variable"},
        {"a.cpp:9:1: error: ‘string_view’ in namespace ‘c10’ does not name a type", "string-view"},
        {"a.cpp:9:1: error: ‘c10::string_view’ has not been declared", "string-view"},
        {"a.cu(9): error: namespace \"cub\" has no member \"Max\"", "cub-operators"},
        {"a.cu(9): error: namespace \"thrust::THRUST_300001_SM_900_NS\" has no member \"device\"",
         "include-thrust-execution_policy"},
        {"a.cu(9): error: class \"cudaDeviceProp\" has no member \"clockRate\"",
         "device-properties"},
        {"a.cpp:9:1: error: variable ‘std::ofstream f’ has initializer but incomplete type",
         "include-fstream"},
        {"a.cpp:9:1: error: implicit instantiation of undefined template "
         "'std::basic_ofstream<char>'",
         "include-fstream"},
        {"a.cu(9): error: incomplete type \"std::ofstream\" (aka \"x\") is not allowed",
         "include-fstream"},
        {"a.h:9:1: error: ‘uint32_t’ does not name a type", "include-cstdint"},
        {"a.h(9): error: namespace \"std\" has no member \"uintptr_t\"", "include-cstdint"},
        {"ld: x.so: hidden symbol `_Z5storeIiEvPT_S0_' isn't defined", "template-stubs"},
        {"    return locals()['__version__']\n           ~~~~~~~~^^^^^^^^^^^^^^^\nKeyError: 'v'",
         "exec-locals"},
        {"AttributeError: module 'torch.jit' has no attribute 'script'", "torch-jit"},
        {"ImportError: cannot import name 'trace' from 'torch.jit' (x)", "torch-jit"},
        {"ModuleNotFoundError: No module named 'torch._six'", "torch-six"},
        {"AttributeError: module 'numpy' has no attribute 'float'.", "numpy-builtins"},
        {"AttributeError: `np.Inf` was removed in the NumPy 2.0 release.", "numpy-aliases"},
        {"a.cu(9): error: identifier \"THCudaTensor\" is undefined", "th-tensors"},

        {"a.cpp:9:1: error: ‘oops’ was not declared in this scope; did you mean ‘AT_CHECK’?", ""},
        {"a.cpp:9:1: error: cannot convert ‘uint32_t’ to ‘char *’", ""},
        {"a.cpp:9:1: warning: ‘AT_CHECK’ was not declared", ""},
        {"    9 | // error: ‘AT_CHECK’ was not declared", ""},
        {"a.cu(9): error: class \"mine\" has no member \"clockRate\"", ""},
        {"AttributeError: module 'jax.numpy' has no attribute 'float'", ""},
    };
    for (size_t i = 0; i < WF_COUNT(cases); i++) {
        wf_strings names = WF_TEXTS(s, rule, wf_rules_shown_by(s, cases[i][0]), rule->name);
        CHECK_THAT(wf_equal(wf_join(s, &names, " "), cases[i][1]), "%s", cases[i][0]);
    }
}
