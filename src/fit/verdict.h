/* The outcome of judging: what is wrong, what is doubtful, and what could not be checked. */
#ifndef WF_FIT_VERDICT_H
#define WF_FIT_VERDICT_H

#include "base/json.h"

/* Each kind of problem: its code, its name, and whether --allow may overrule it. */
#define WF_EACH_CODE(X)                                                                            \
    X(WF_CODE_PLATFORM, "platform", true)                                                          \
    X(WF_CODE_PYTHON, "python", true)                                                              \
    X(WF_CODE_GLIBC, "glibc", true)                                                                \
    X(WF_CODE_LIBSTDCXX, "libstdc++", true)                                                        \
    X(WF_CODE_TORCH, "torch", true)                                                                \
    X(WF_CODE_TORCH_ABI, "torch-abi", true)                                                        \
    X(WF_CODE_CUDA, "cuda", true)                                                                  \
    X(WF_CODE_DRIVER, "driver", true)                                                              \
    X(WF_CODE_GPU, "gpu", true)                                                                    \
    X(WF_CODE_SYMBOL, "symbol", true)                                                              \
    X(WF_CODE_LIBRARY, "library", true)                                                            \
    X(WF_CODE_NO_EXTENSION, "no-extension", true)                                                  \
    X(WF_CODE_KNOWN_BAD, "known-bad", true)                                                        \
    X(WF_CODE_YANKED, "yanked", true)                                                              \
    X(WF_CODE_UNTRUSTED, "untrusted", true)                                                        \
    X(WF_CODE_NO_TORCH, "no-torch", true)                                                          \
    X(WF_CODE_TOOLKIT, "toolkit", true)                                                            \
    X(WF_CODE_COMPILER, "compiler", true)                                                          \
    X(WF_CODE_NO_GPU_TARGET, "no-gpu-target", false)                                               \
    X(WF_CODE_NO_SOURCE, "no-source", false)                                                       \
    X(WF_CODE_NO_HASH, "no-hash", false)                                                           \
    X(WF_CODE_DEPENDENCY, "dependency", true)                                                      \
    X(WF_CODE_DAMAGED, "damaged", false)                                                           \
    X(WF_CODE_TRIMMED, "trimmed", false)                                                           \
    X(WF_CODE_SMOKE_TEST, "smoke-test", false)                                                     \
    X(WF_CODE_LOGIN_NODE, "login-node", false)                                                     \
    X(WF_CODE_PLACEHOLDER, "placeholder", true)                                                    \
    X(WF_CODE_FIRST_USE, "compiles-at-first-use", false)                                           \
    X(WF_CODE_IMPORT, "import", true)                                                              \
    X(WF_CODE_UNREAD, "unread", false)                                                             \
    X(WF_CODE_EXCLUDED, "excluded", false)                                                         \
    X(WF_CODE_OVERWRITTEN, "overwritten", true)

#define WF_AS_ENUMERATOR(code, name, may_be_allowed) code,
typedef enum { WF_EACH_CODE(WF_AS_ENUMERATOR) WF_CODES } wf_code;

/* One bit for each code. */
typedef uint32_t wf_code_set;

typedef struct {
    wf_code code;
    const char *message;
} wf_finding;

typedef WF_LIST(wf_finding) wf_findings;

typedef struct {
    wf_code_set allowed;   /* problems of these kinds become warnings */
    wf_code_set overruled; /* the kinds that were in fact turned into warnings */
    wf_findings problems, warnings;
    wf_findings skipped; /* with the reason as the message */
} wf_verdict;

const char *wf_code_name(wf_code code);
int wf_code_set_parse(wf_scope *s, wf_code_set *set, const wf_strings *names);
wf_strings wf_code_set_names(wf_scope *s, wf_code_set set);

static inline bool wf_fits(const wf_verdict *verdict)
{
    return verdict->problems.count == 0;
}

/* Drops a finding that the list already has. */
void wf_findings_add(wf_scope *s, wf_findings *findings, wf_code code, const char *message);
bool wf_findings_have(const wf_findings *findings, wf_code code);

void wf_verdict_refuse(wf_scope *s, wf_verdict *verdict, wf_code code, const char *message);
#define wf_refuse(s, verdict, code, ...)                                                           \
    wf_verdict_refuse(s, verdict, code, wf_format(s, __VA_ARGS__))
#define wf_doubt(s, verdict, code, ...)                                                            \
    wf_findings_add(s, &(verdict)->warnings, code, wf_format(s, __VA_ARGS__))
void wf_verdict_skip(wf_scope *s, wf_verdict *verdict, wf_code code, const char *reason);
void wf_verdict_merge(wf_scope *s, wf_verdict *verdict, const wf_verdict *other);

void wf_findings_write(wf_json parent, const char *key, const wf_findings *findings);
void wf_verdict_write(wf_json object, const wf_verdict *verdict);

#endif
