/* The outcome of judging: what is wrong, what is doubtful, and what could not be checked. */
#ifndef WF_FIT_VERDICT_H
#define WF_FIT_VERDICT_H

#include "base/json.h"

typedef enum {
    WF_CODE_PLATFORM,
    WF_CODE_PYTHON,
    WF_CODE_GLIBC,
    WF_CODE_LIBSTDCXX,
    WF_CODE_TORCH,
    WF_CODE_TORCH_ABI,
    WF_CODE_CUDA,
    WF_CODE_DRIVER,
    WF_CODE_GPU,
    WF_CODE_SYMBOL,
    WF_CODE_LIBRARY,
    WF_CODE_NO_EXTENSION,
    WF_CODE_KNOWN_BAD,
    WF_CODE_YANKED,
    WF_CODE_UNTRUSTED,
    WF_CODE_NO_TORCH,
    WF_CODE_TOOLKIT,
    WF_CODE_COMPILER,
    WF_CODE_NO_GPU_TARGET,
    WF_CODE_NO_SOURCE,
    WF_CODE_NO_HASH,
    WF_CODE_DEPENDENCY,
    WF_CODE_DAMAGED,
    WF_CODE_TRIMMED,
    WF_CODE_SMOKE_TEST,
    WF_CODE_LOGIN_NODE,
    WF_CODE_PLACEHOLDER,
    WF_CODE_FIRST_USE,
    WF_CODE_IMPORT,
    WF_CODE_UNREAD,
    WF_CODE_EXCLUDED,
    WF_CODE_OVERWRITTEN,
    WF_CODES,
} wf_code;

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
