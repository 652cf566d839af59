/* The rules of index/repairs.json: what was removed, how that shows, and what stands in for it. */
#ifndef WF_REPAIR_RULES_H
#define WF_REPAIR_RULES_H

#include "base/json.h"
#include "base/text.h"
#include "fit/host.h"

typedef enum {
    WF_MENDS_NOTHING, /* no stand-in has the old meaning */
    WF_MENDS_UNIT,    /* the unit that failed is compiled again, with headers */
    WF_MENDS_BUILD,   /* the whole build starts again, since all its steps must agree */
    WF_MENDS_PYTHON,  /* names are replaced in the package's own modules */
} wf_repair_level;

typedef struct {
    const char *name, *text;
    wf_repair_level mends;
    const cJSON *since;     /* the version of torch, CUDA or Python that broke it; or NULL */
    const char *last_torch; /* of a rule that mends nothing; or NULL */

    wf_strings missing;  /* shell patterns, for repair/rules.h */
    const char *error;   /* a regular expression, for other failures; or NULL */
    const char *problem; /* a problem code that calls for this rule; or NULL */

    wf_strings uses;     /* words in a source that suggest that it needs this rule */
    wf_strings unless;   /* words that show that it has its own workaround */
    const char *then;    /* a regular expression for what follows such a use; or NULL */
    bool needs_sighting; /* the error counts only if the source has one of the `uses` */

    const char *implied;    /* the header that is only to be included; or NULL */
    wf_strings flags;       /* for every compiler, after its own */
    const cJSON *variables; /* for a build */
    const cJSON *names;     /* for Python */
} wf_rule;

typedef WF_LIST(wf_rule) wf_rules;

wf_rules wf_rules_load(wf_scope *s);
/* Returns a hash that changes with any rule or stand-in. */
const char *wf_rules_digest(wf_scope *s);

/* Returns the rules whose failure shows in the output of a compiler or a build. */
wf_rules wf_rules_shown_by(wf_scope *s, const char *output);
wf_rules wf_rules_named(wf_scope *s, const wf_strings *names);
bool wf_rules_have(const wf_rules *rules, const wf_rule *rule);

/* Whether this host lacks what the rule is about. */
bool wf_rule_is_due(wf_scope *s, const wf_rule *rule, const wf_host *host);

/* Returns the line that tells the user of the repair. */
const char *wf_rule_notice(wf_scope *s, const wf_rule *rule);

/*
 * Names are spelt alike for every compiler: "AT_CHECK", "THC/THC.h", "numpy.float". A member has
 * its nearest owner, as in "cub::Max" and "Tensor::is_variable", unless that is "std".
 */
wf_strings wf_missing_names(wf_scope *s, const char *output);

typedef struct {
    wf_rule rule;
    const char *place; /* the first use, as "csrc/a.cu:12"; or NULL */
} wf_old_use;

typedef WF_LIST(wf_old_use) wf_old_uses;

/* Tests, examples and bundled libraries are left out. */
wf_old_uses wf_scan_source(wf_scope *s, const char *project, const wf_host *host);

#endif
