/* A plan: for each package, what was asked for, what was passed over, and what is to be done. */
#ifndef WF_PLAN_PLAN_H
#define WF_PLAN_PLAN_H

#include "plan/facts.h"

#define WF_HINT_REFRESH "if it was released within the hour, pass --refresh"
#define WF_HINT_SPELLING "check its spelling, or add its index with --extra-index-url"
#define WF_HINT_NAME_REPOSITORY                                                                    \
    "pass its repository's URL, as in `wheelfit install git+URL@TAG`, or a folder with its source"
#define WF_HASH_UNLISTED "its hash is not one that the requirements file lists"

typedef enum { WF_REFUSE, WF_KEEP, WF_WHEEL, WF_BUILD } wf_action;

/* One reason that a package is wanted. */
typedef struct {
    wf_requirement requirement;
    const wf_candidate *file; /* the very one, or NULL */
    const wf_choice *by;      /* NULL for the user */
    bool is_for_pip;
} wf_dependency;

typedef WF_LIST(const wf_dependency *) wf_dependencies;

typedef struct {
    const wf_candidate *file;
    const wf_needs *needs; /* as far as they were known */
    wf_findings problems;
    size_t conflict; /* the number of its release's conflict, from 1; or 0 */
} wf_rejection;

typedef WF_LIST(wf_rejection) wf_rejections;

/* A version that fits the host, and not the rest of the plan. */
typedef struct {
    const wf_version *version; /* NULL for a source that has yet to say */
    size_t value;              /* the release's number in the search */
    const char *reason;        /* "requires ...", on several lines */
    const wf_choice *refused;  /* the package that it left with no fit; or NULL */
} wf_conflict;

typedef WF_LIST(wf_conflict) wf_conflicts;

struct wf_choice {
    const wf_package *package;
    wf_dependencies wanted_by;
    wf_requirement requirement; /* all of those and the constraints, as one */
    const wf_candidate *direct; /* the file that one of them names, or NULL */

    const wf_lookup *lookup; /* NULL unless the sources were asked */
    wf_rejections rejected;
    wf_conflicts conflicts;

    wf_action action;
    const wf_candidate *file;      /* the wheel or the source; or NULL */
    const wf_evidence *evidence;   /* NULL if refused */
    const wf_version *release;     /* as listed; NULL for a source that has yet to say */
    const wf_version *version;     /* the same, or what its build has made of that */
    const wf_variant *variant;     /* or NULL */
    wf_strings without;            /* the features that a build leaves out */
    wf_strings kernels;            /* of its source, if it is trimmed by its units' names */
    const wf_compilers *compilers; /* for a build; or NULL */
    const wf_shared_wheel *shared; /* that spares the build; or NULL */
    wf_verdict verdict;
    wf_strings hints;

    wf_choices dependencies; /* those that are in the plan */
    wf_requirements for_pip; /* and the rest */
    bool follows_misfit;     /* an earlier wheel's binaries belied its claims */
};

/* The torch for an environment that has none. */
typedef struct {
    const wf_candidate *file; /* NULL if the choice is left to pip or uv */
    wf_torch torch;           /* has no version if that is not known */
    const char *line;         /* that makes pip or uv take it; NULL if the request's own do */
    wf_strings first_lines;   /* that line, or else those of the request */
    wf_requirements others;   /* that will be installed beside it */
    const char *reason;       /* for it, or for there being none; may be NULL */
    bool is_ours;             /* and not the installer's own choice */
    const char *passed_over;  /* why a better one is not taken; or NULL */
} wf_torch_choice;

typedef struct {
    wf_scope *scope;              /* a whole plan's own, for the caller to close; else NULL */
    wf_choices choices;           /* the roots first; none while the search waits for an answer */
    wf_requirements for_pip;      /* those of all the choices */
    const wf_dry_run *dry_run;    /* of these and the request's lines; or NULL */
    const wf_torch_choice *torch; /* or NULL. The rest is to be planned anew, for that torch */
    wf_strings warnings;          /* about the torch that is to be installed */
    WF_LIST(wf_question) questions;
    bool is_refused;
    bool is_waiting; /* on its one question. Otherwise they are what it only hopes for */
} wf_plan;

/* Returns the cheapest question that can still change the outcome, or NULL. */
const wf_question *wf_plan_next_question(const wf_plan *plan, wf_topics left_open);
/* Whether the plan, or else the request's lines, want a torch that is not there. */
bool wf_plan_lacks_torch(const wf_plan *plan, const wf_plan_request *request);

/* The line that makes pip or uv take that very file of torch. */
const char *wf_torch_url_line(wf_scope *s, const wf_candidate *file);

/* NULL if there is no such package. */
const wf_choice *wf_choices_find(const wf_choices *choices, const char *name);
/* Puts a copy of the package's choice in its place, for the caller to change. */
wf_choice *wf_choices_renew(wf_scope *s, wf_choices *choices, const char *name);
/* Fails with WHEELFIT_MISFIT, the choice's problems and its hints. */
int wf_choice_refuse(wf_scope *s, const wf_choice *choice);

/* Says how far a file is from fitting. A lower number is nearer. */
size_t wf_rejection_distance(const wf_rejection *rejection);
/* Gives a text such as "FILE: needs this; needs that". */
const char *wf_rejection_text(wf_scope *s, const wf_rejection *rejection);

#endif
