/* The user's pip or uv, for packages that are not torch extensions. Torch is held fixed. */
#ifndef WF_INSTALL_INSTALLER_H
#define WF_INSTALL_INSTALLER_H

#include "host/pip_config.h"
#include "install/environment.h"

typedef struct {
    const wf_environment *environment;
    wf_pip_sources sources;
    const char *cert;
    bool break_system_packages;
    bool adds_nothing; /* to what a requirements file has listed with hashes */
    wf_requirements constraints;
    wf_strings backend_variables; /* for a package that has adopted wheelfit.backend */
} wf_installer;

/* Whether these, and all that they require in turn, are installed. Asks no program. */
bool wf_requirements_met(wf_scope *s, const wf_environment *environment,
                         const wf_requirements *requirements);

/* A dry run. Requirements that cannot be met without changing torch are WHEELFIT_MISFIT. */
int wf_installer_check(wf_scope *s, const wf_installer *installer,
                       const wf_requirements *requirements);

/* `added` gets "name version" for everything that appeared, also after a failure. */
int wf_installer_install(wf_scope *s, wf_strings *added, const wf_installer *installer,
                         const wf_requirements *requirements);

/* The lines of a requirements file. Nothing named in `unbuilt` is compiled. */
int wf_installer_install_lines(wf_scope *s, wf_strings *added, const wf_installer *installer,
                               const wf_strings *lines, const wf_strings *unbuilt);
/* Those of them in `first`, with what these depend on, at the versions that suit all the lines. */
int wf_installer_install_ahead(wf_scope *s, wf_strings *added, const wf_installer *installer,
                               const wf_strings *first, const wf_strings *lines,
                               const wf_strings *unbuilt);
/* Whether the failure just returned was that of wheelfit.backend, in some package's build. */
bool wf_installer_blames_backend(wf_scope *s);

/* Into a folder of their own, leaving the environment alone. */
int wf_installer_install_apart(wf_scope *s, const wf_installer *installer,
                               const wf_requirements *requirements, const char *folder);

#endif
