/* The user's pip or uv, for packages that are not torch extensions. Torch is held fixed. */
#ifndef WF_INSTALLER_PIP_H
#define WF_INSTALLER_PIP_H

#include "catalog/sources.h"
#include "install/environment.h"
#include "installer/policy.h"
#include "net/http.h"
#include "store/store.h"

typedef struct {
    const wf_environment *environment;
    const wf_settings *settings;
    const wf_policy *policy;
    const wf_store *store;
    wf_pip_sources sources;
    bool is_uv;
    const char *torch_backend; /* uv's name for the build of torch to take; or NULL */
    const wf_net *net; /* whose certificates, trusted hosts and keyring are the tool's too */
    const char *cert;  /* one that pip would not find by itself; or NULL */
    const char *index_strategy; /* or NULL */
    const char *config_file;    /* for uv to read in place of the user's files; or NULL */
    const char *cache;          /* in place of its own; or NULL */
    bool break_system_packages;
    bool requires_hashes;    /* only what a requirements file lists with a hash is installed */
    wf_strings format_flags; /* wheelfit's own --only-binary and --no-binary, in their order */
    wf_requirements constraints;
    wf_strings constraint_lines; /* the user's that have a URL or a hash, and so must stay whole */
    wf_strings locked;           /* the packages whose lines stand for an index's wheel in a lock */
    wf_strings backend_variables; /* for a package that has adopted wheelfit.backend */
} wf_pip;

/* A package that wheelfit installs itself, and that pip must take as given. */
typedef struct {
    const char *name;
    const wf_version *version;
    const char *metadata; /* or NULL */
    bool is_installed;
} wf_pip_given;

typedef struct {
    wf_strings lines;           /* of requirements files */
    wf_requirements read_lines; /* those that are plain requirements, which may be met already */
    bool has_unread_lines;
    bool reinstalls; /* everything the lines need, except torch and the given packages */
    wf_requirements requirements;
    WF_LIST(wf_pip_given) given;
    wf_strings extensions; /* known torch extensions, which pip must not compile */
    wf_strings options;    /* flags that pip and uv both accept */
} wf_pip_task;

/* What pip or uv would do. */
typedef struct {
    const char *conflict;           /* or NULL */
    wf_strings blamed;              /* the given packages that the conflict names */
    wf_strings blamed_lines;        /* and the packages of the task's read lines */
    wf_strings blamed_requirements; /* and those of its requirements */
    const char *unfound;            /* the package of which it saw no version at all; or NULL */
    bool is_unfound_listed;         /* an index has files of it, none of which would do */
    const char *wheelless;  /* the package that has no wheel, and may not be built; or NULL */
    const char *failure;    /* why there is no answer; or NULL */
    wf_strings pins;        /* "name==version", "name @ URL", or "name" where a line locates it */
    wf_strings pure;        /* the names of those that it says are pure Python */
    wf_strings needs_torch; /* packages that stopped it, and that are or seem to be extensions */

} wf_dry_run;

/* Whether the requirements and all their dependencies are installed. No program is run. */
bool wf_requirements_met(wf_scope *s, const wf_environment *environment,
                         const wf_requirements *requirements);

/* A task that would have to change torch succeeds, with `conflict` set in the dry run. */
int wf_pip_try(wf_scope *s, wf_dry_run *dry_run, const wf_pip *pip, const wf_pip_task *task);
/* Lists the packages that would be installed, each as "name version". */
wf_strings wf_dry_run_additions(wf_scope *s, const wf_dry_run *dry_run);

/* Where pip or uv is to put what it installs, so that the environment is not touched. */
typedef struct {
    const wf_python *python; /* the interpreter for the installed scripts */
    const char *prefix;
    wf_strings unwanted; /* an output: "NAME/FILE" for .dist-info files to leave out */
} wf_pip_stage;

/* Installs exactly what the dry run has resolved. */
int wf_pip_install(wf_scope *s, const wf_pip *pip, const wf_pip_task *task,
                   const wf_dry_run *dry_run, wf_pip_stage *stage);
/* Installs only the `first` lines and their dependencies, at versions that suit the whole task. */
int wf_pip_install_ahead(wf_scope *s, const wf_pip *pip, const wf_strings *first,
                         const wf_pip_task *task, wf_pip_stage *stage);

/* Installs into a separate folder, and leaves the environment alone. */
int wf_pip_install_apart(wf_scope *s, const wf_pip *pip, const wf_requirements *requirements,
                         const char *folder);

#endif
