/* One package of a plan: what was asked for, what was passed over, and what is to be done. */
#ifndef WF_OPS_CHOICE_H
#define WF_OPS_CHOICE_H

#include "build/source.h"
#include "execute/gate.h"
#include "execute/toolkit_supply.h"
#include "install/import.h"
#include "throttle/supervisor.h"

typedef enum { WF_REFUSE, WF_KEEP, WF_WHEEL, WF_BUILD } wf_action;

typedef struct {
    wf_candidate *file;
    wf_findings problems;
} wf_rejection;

typedef struct wf_choice wf_choice;
typedef WF_LIST(wf_choice *) wf_choices;

/* One reason that a package is in the plan. */
typedef struct {
    const wf_choice *by; /* NULL for the user */
    wf_requirement requirement;
    wf_candidate *direct; /* or NULL */
} wf_demand;

struct wf_choice {
    WF_LIST(wf_demand) demands;
    wf_requirement requirement; /* all of them and the constraints, as one */
    bool is_requested;          /* and not only a dependency */
    wf_candidate *direct;       /* the file that the user named, or NULL */
    wf_strings hashes;          /* that a requirements file allows */
    wf_strings unwanted;        /* features */
    wf_role role;
    wf_offer *offer; /* NULL until the sources have been asked */
    WF_LIST(wf_rejection) rejected;
    const wf_choice *lacked; /* a dependency whose placeholder has cost it a version; or NULL */

    bool is_chosen;   /* the rest answers the requirement as it now stands */
    unsigned changes; /* how often new demands have undone that */
    wf_action action;
    const wf_version *version; /* NULL if refused, or for a source that has yet to say */
    wf_candidate *file;        /* the wheel or the source */
    wf_reading reading;        /* from claims alone, until the wheel is here */
    wf_toolkits toolkits;
    wf_toolkit_supply supply; /* if none of those suits */
    wf_strings without, hints;

    /* Set on the way to installing it. */
    bool is_prepared, is_visited, is_installed;
    wf_source source;
    wf_candidate *built;
    wf_wheel wheel;
    const wf_build_summary *summary;
    wf_requirements for_installer; /* its dependencies that are left to pip or uv */
    wf_choices dependencies;       /* and those that are not */
    wf_import import;
    wf_smoke smoke;
};

/* NULL if the plan has no such package. */
wf_choice *wf_choices_find(const wf_choices *choices, const char *name);

void wf_choice_reject(wf_scope *s, wf_choice *choice, wf_candidate *file, wf_findings problems);
/* How far it is from fitting; lower is nearer. */
size_t wf_rejection_distance(const wf_rejection *rejection);

/* The rejected wheel that came closest to fitting, or NULL. */
const wf_rejection *wf_choice_nearest_miss(const wf_choice *choice);

bool wf_choice_met_placeholder(const wf_choice *choice);

/* "FILE needs this; needs that". */
const char *wf_rejection_text(wf_scope *s, const wf_rejection *rejection);

/* Fails unless the requirements file, if it lists any hash, lists this one of the chosen file. */
int wf_choice_check_hash(wf_scope *s, const wf_choice *choice, const char *sha256);
/* Fails with WHEELFIT_MISFIT, and says why, if the action is to refuse. */
int wf_choice_check(wf_scope *s, const wf_choice *choice);

#endif
