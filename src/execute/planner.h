/* The driver loop: solve, learn the cheapest fact that the plan wants, and solve again. */
#ifndef WF_EXECUTE_PLANNER_H
#define WF_EXECUTE_PLANNER_H

#include "commit/change.h"
#include "execute/inputs.h"
#include "plan/plan.h"

/* A line that is left to pip or uv, as it would be taken over. */
typedef struct {
    const char *text;
    wf_root root; /* with no name if we cannot read it */
} wf_pip_line;

typedef struct {
    const wf_candidate *file; /* NULL if none could be chosen */
    wf_torch torch;
    const char *line;       /* for pip or uv */
    const char *reason;     /* for it, or for there being none; may be NULL */
    wf_strings spared;      /* what the newest would have had compiled */
    wf_requirements others; /* that will be installed beside it */
} wf_torch_choice;

/* A package that is asked for by a name which a project's folder here has too. */
typedef struct {
    const char *name, *hint;
} wf_folder_namesake;

typedef struct {
    wf_job *job;
    wf_plan_request request;
    wf_topics left_open; /* the loop stops when only these remain */
    bool only_lists;     /* it opens a remote file only when its fit depends on that */

    bool is_trial; /* of a torch, so it asks no community publisher */

    wf_inputs inputs;
    WF_LIST(wf_pip_line) pip_lines;
    wf_strings examined, discovered; /* names, of which the second have proved to be extensions */
    wf_strings followed;             /* the sources whose [tool.uv.sources] has been read */
    wf_strings blamed_lines; /* the packages of pip's lines that the latest dry run failed on */
    wf_strings blamed_requirements; /* and those of the sources' that any dry run has */
    wf_strings tried_pins;          /* "name==version" */
    wf_strings surveyed;            /* the sources whose extensions have been listed */
    wf_strings undamaged;           /* the installed packages that need not be looked at again */
    WF_LIST(wf_folder_namesake) folder_hints;
    wf_table unpacked_sources;
    wf_torch_choice torch;

    wf_change *staged; /* once the plan is, unless it changes nothing */

    wf_facts facts;
    wf_plan plan; /* the latest whole one, also after a failure */
} wf_planner;

/* How far a command goes. */
typedef struct {
    wf_others_policy others;
    wf_topics left_open;
    bool commits; /* so it must have the environment to itself */
    bool replaces_torch;
} wf_goal;

/* With no roots, and the options' policies. */
wf_planner wf_planner_new(wf_job *job);
/* Opens a job, and makes the request of the call's arguments, requirements files and lock. */
int wf_planner_open(wf_scope *s, wf_planner *planner, const wf_call *call, wf_probe_settings how,
                    wf_goal goal);

/* The same for a command that makes its own requests. They get the installer's constraints. */
int wf_planner_open_job(wf_scope *s, wf_job **job, const wf_call *call, wf_probe_settings how);

int wf_planner_run(wf_scope *s, wf_planner *planner);
/* Goes on from what it has learnt, once fewer questions are left open. */
int wf_planner_resume(wf_scope *s, wf_planner *planner);
/* Throws away what it has staged. */
void wf_planner_unstage(wf_planner *planner);

/* Whether the latest plan, or else the request's lines, want a torch that is not there. */
bool wf_planner_lacks_torch(const wf_planner *planner);

static inline bool wf_planner_downloads(const wf_planner *planner)
{
    return !(planner->left_open & WF_TOPIC(WF_ASK_DOWNLOAD));
}

static inline bool wf_planner_reads_dependencies(const wf_planner *planner,
                                                 const wf_candidate *file)
{
    return !planner->request.no_deps &&
           (!planner->only_lists || wf_starts_with(file->url, "file:"));
}

/* What pip or uv is to do beside these choices. */
wf_pip_task wf_pip_task_for(wf_scope *s, const wf_planner *planner, const wf_choices *choices,
                            const wf_requirements *requirements);

#endif
