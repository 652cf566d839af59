/* What the parts of the solver share. Private to plan/. */
#ifndef WF_PLAN_SOLVER_H
#define WF_PLAN_SOLVER_H

#include "plan/domain.h"

/* A status like any other, which ends the search. The plan has the question. */
enum { WF_UNANSWERED = -1 };

typedef struct wf_search wf_search;

typedef struct wf_solver {
    const wf_plan_request *request;
    wf_facts *facts;
    wf_plan *plan;
    wf_scope *scope, *plans;
    wf_search *search;
    bool has_gone_back;

    /* These last from the end of the search until the plan is returned. */
    wf_plan draft;
    wf_scope *step_scope;
    wf_table what_ifs;
} wf_solver;

/* Points `*answer` at the answer to the question that these members make, or is WF_UNANSWERED. */
#define wf_ask(s, answer, solver, ...)                                                             \
    ((*(answer) = wf_recall_or_ask(s, solver, (wf_question){__VA_ARGS__})) ? WHEELFIT_OK           \
                                                                           : WF_UNANSWERED)
#define wf_ask_about(s, answer, solver, about, ...)                                                \
    wf_ask(s, answer, solver, __VA_ARGS__, .name = (about)->package->name, .choice = about)
const void *wf_recall_or_ask(wf_scope *s, const wf_solver *solver, wf_question question);

/* Adds a question that the plan does not wait for. */
void wf_leave_open(wf_scope *s, const wf_solver *solver, wf_question question);

/*
 * Searches for the extensions' versions (search.c). It ends with WF_UNANSWERED, with a failure, or
 * with a plan, which may have refusals.
 */
int wf_search_run(wf_solver *solver);

/*
 * What another request would give, with no download and no compile (what_if.c). The request must
 * last as long as the solver, and `key` stands for it. It may end with WF_UNANSWERED, and it
 * gives up once it has asked more than `most_facts` questions.
 */
int wf_what_if(const wf_plan **plan, wf_solver *solver, const char *key, wf_plan_request request,
               size_t most_facts);

/* To uv, the dependencies of a folder that the user names are direct ones. It may be NULL. */
static inline bool wf_is_users_project(const wf_choice *choice)
{
    return choice && choice->package->is_requested && choice->direct && choice->direct->is_folder;
}

/* Looks for one package's best option: what is installed, then each wheel, then each source. */
typedef struct {
    const wf_solver *solver;
    wf_choice *choice;
    wf_domain *domain;
    wf_bitset allowed;                /* the releases that the rest of the plan has not ruled out */
    WF_LIST(size_t) conflict_numbers; /* the number of each release's conflict, by its value */
    const wf_evidence *installed;
    wf_candidates files, community; /* in order of preference */
    wf_table judged;                /* the problems of each set of claims */
    const wf_needs *fitting;        /* the latest claims that had none */
    size_t misfits[2]; /* wheels that their binaries ruled out: unlabelled, and labelled */
    const wf_version *incomplete; /* the release whose sdist has proved to lack files */
    bool is_unchanged;            /* the named source is the one that is installed */
    const wf_version *preferred;  /* the installed release, if it is only to be made again */
    bool was_built;               /* so its source comes before other releases' wheels */
    bool may_change_release;      /* none of its files would do */
} wf_chooser;

/*
 * Sets the action to the best option among the allowed releases, or to refuse. Each better release
 * becomes a conflict, which plan/explain.c gives its reason.
 */
int wf_choose(wf_scope *s, wf_choice *choice, const wf_solver *solver, wf_domain *domain,
              wf_bitset allowed);
/* Takes the first of the trusted wheels, or of the untrusted ones, that fits. */
int wf_try_wheels(wf_scope *s, wf_chooser *self, const wf_candidates *files, bool are_untrusted);
/* What the user must do so that --only-binary and `no-build` let this package be built. */
const char *wf_way_to_allow_source(wf_scope *s, const wf_policy *policy, const char *name);
/* Takes a source or refuses, once no wheel is left. */
int wf_choose_source(wf_scope *s, wf_chooser *chooser);

/* Whether the installed package came from the wheel with that hash, which may be NULL. */
bool wf_is_installed(const wf_chooser *self, const char *sha256);
/* Whether the installed package may stay. The chooser must have asked what is installed. */
bool wf_can_keep(wf_scope *s, wf_chooser *self);
/* Sets `preferred` and `was_built`, since to build a package again is not to upgrade it. */
void wf_prefer_installed_release(wf_scope *s, wf_chooser *self, bool upgrades);

/* Judges a wheel by the best evidence so far, but does not ask whether it is trusted. */
int wf_judge_wheel(wf_scope *s, wf_verdict *verdict, const wf_evidence **evidence,
                   const wf_solver *solver, const wf_choice *choice, const wf_candidate *file,
                   bool is_for_advice);
/* Whether the file is yanked, known to be bad, or without the hash it should have. */
void wf_judge_provenance(wf_scope *s, wf_verdict *verdict, const wf_plan_request *request,
                         const wf_choice *choice, const wf_candidate *file);

/* Refuses a file that the installer's settings rule out. It may cost a run of the installer. */
int wf_judge_permission(wf_scope *s, wf_verdict *verdict, const wf_solver *solver,
                        const wf_choice *choice, const wf_candidate *file);

void wf_reject(wf_scope *s, wf_choice *choice, const wf_candidate *file, wf_findings problems);
/* The number of the release's conflict, which is recorded if it is new; 0 if it is allowed. */
size_t wf_conflict_of(wf_scope *s, wf_chooser *self, const wf_version *release);
/* Returns whether the file's release has a conflict. */
bool wf_reject_for_conflict(wf_scope *s, wf_chooser *self, const wf_candidate *file);
/* The wheel that came closest to fitting the host, or NULL. */
const wf_rejection *wf_nearest_miss(const wf_choice *choice);
/* Whether the Requires-Python of the file excludes this Python. */
bool wf_rules_out_python(const wf_rejection *rejection, const wf_host *host);
const char *wf_findings_text(wf_scope *s, const wf_findings *findings, const char *separator);
/* Gives a text such as "version 2.0 requires ...". */
const char *wf_conflict_text(wf_scope *s, const wf_conflict *conflict);

/* Adds to a refusal what has narrowed the search for a package that was to be made again. */
void wf_explain_repeat(wf_scope *s, wf_choice *choice);

/* Adds the hints that are worth their cost only for a choice that stands. */
int wf_advise(wf_scope *s, const wf_solver *solver, wf_choice *choice);

#endif
