/*
 * What is asked for. Commands differ only in these fields. request/ makes one, and nothing changes
 * it after that: when more is to be asked, a copy is made.
 */
#ifndef WF_PLAN_REQUEST_H
#define WF_PLAN_REQUEST_H

#include "catalog/origin.h"
#include "fit/model.h"
#include "installer/policy.h"

typedef enum { WF_BUILD_UNSTATED, WF_BUILD_AUTO, WF_BUILD_NEVER, WF_BUILD_ALWAYS } wf_build_policy;

/* What becomes of the dependencies that are not torch extensions. */
typedef enum {
    WF_OTHERS_TO_PIP,  /* in an environment, whose packages may stay */
    WF_OTHERS_PLANNED, /* for machines that can reach no index */
    WF_OTHERS_IGNORED,
} wf_others_policy;

/* A requirement that an installed package has on another. */
typedef struct {
    const char *by;
    wf_requirement requirement;
} wf_installed_requirement;

/* How an installed package was made, for a root that is to make it again. */
typedef struct {
    wf_origin origin;
    bool was_built;
    bool must_compile;    /* it was built in a way that nobody else's wheel can be known to match */
    wf_gpus gpus;         /* to take the place of the host's; or none */
    wf_strings variables; /* changes to the environment of its build, as wf_command takes them */
    wf_strings tools;     /* requirements that were added to those of its build */
    wf_strings ignored_pins;
    WF_LIST(wf_installed_requirement) required_by;
} wf_repeat;

/* A package that the user, a requirements file or a lock names. */
typedef struct {
    wf_requirement requirement;
    const wf_candidate *file; /* the very one, or NULL */
    wf_strings hashes;        /* that its line allows: a SHA-256 alone, any other as a digest */
    const char *variant;      /* or NULL */
    wf_strings without;
    wf_strings settings;     /* "KEY=VALUE", for its build */
    bool is_dependency;      /* it is wanted only for another's sake */
    bool is_bound_guessed;   /* its bound only follows what pip or uv has chosen so far */
    const char *place;       /* "FILE, line N"; or NULL */
    const wf_repeat *repeat; /* or NULL */
} wf_root;

typedef WF_LIST(wf_root) wf_roots;

/* A line of a requirements file that is left to pip or uv. */
typedef struct {
    const char *text;
    wf_root root; /* as it would be taken over; it has no name if wheelfit cannot read the line */
    bool is_option;
} wf_line;

typedef WF_LIST(wf_line) wf_lines;

/* What to tell someone who asks for a package whose name a project's folder here has too. */
typedef struct {
    const char *name, *hint;
} wf_namesake;

/* When the solver is to choose a torch. It does so only for a host that has none. */
typedef enum {
    WF_TORCH_NEVER,
    WF_TORCH_IF_NEEDED,
    WF_TORCH_FOR_SWITCH,
    WF_TORCH_AS_INSTALLER, /* pip or uv has refused an earlier choice, so its own is taken */
} wf_torch_policy;

typedef struct {
    const wf_host *host;
    wf_roots roots;
    wf_lines lines;
    wf_requirements constraints;
    wf_roots hashed_constraints; /* those of them that list hashes */
    wf_requirements locations;   /* the URLs of packages, should they be wanted */
    wf_strings editable_urls;    /* those of them that a project wants used in place */
    wf_strings extensions;       /* packages that have proved to be, though no index says so */
    WF_LIST(wf_namesake) namesakes;

    wf_torch_policy torch;
    wf_strings torch_lines; /* the lines that decide which torch a bare environment gets */
    wf_strings followers;   /* the installed extensions that should have wheels for a new torch */
    bool replaces_torch, newest_torch, for_packages, names_index;

    wf_build_policy build;
    wf_policy policy; /* the installer's */
    wf_others_policy others;
    wf_code_set allowed;
    const char *variant; /* with `without`, for the packages that no root names */
    wf_strings without, keep;
    wf_strings unchecked;    /* the words of `keep` that no recipe offers, so that a source must */
    const wf_model *model;   /* or NULL */
    wf_strings ignored_pins; /* the packages on which a source's upper bounds do not count */
    bool pre, upgrade, reinstall, no_deps, require_hashes, no_default_index;
    bool is_hashed, is_locked; /* a requirements file with hashes, or a lock, lists everything */
    bool has_shared_cache;
    const char *switch_command; /* with this environment's flags; NULL if it could not be used */

    /* How far the command goes. */
    unsigned left_open;   /* the wf_topics whose questions are not to be answered */
    bool installs;        /* so the plan is staged, and its packages are imported */
    bool only_pins;       /* the files are to be hashed now, and used elsewhere */
    bool only_lists;      /* a remote file is opened only when its fit depends on that */
    bool is_hypothetical; /* it is part of an advice or of the choice of torch */
} wf_plan_request;

static inline bool wf_is_root(const wf_plan_request *request, const char *name)
{
    return WF_ANY(root, request->roots, wf_equal(root->requirement.name, name));
}

/* A line's requirement is among the constraints too. This tells the user's own from those. */
static inline bool wf_is_users_constraint(const wf_plan_request *request,
                                          const wf_requirement *bound)
{
    return !WF_ANY(root, request->roots, root->requirement.specifier == bound->specifier);
}

/* The first line that asks for the package, or NULL. */
static inline const wf_line *wf_line_for(const wf_plan_request *request, const char *name)
{
    return WF_FIRST(line, request->lines, wf_equal(line->root.requirement.name, name));
}

#endif
