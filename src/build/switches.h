/* What a source tree says of its GPU code, and the variables by which packages are made to build
 * it. */
#ifndef WF_BUILD_SWITCHES_H
#define WF_BUILD_SWITCHES_H

#include "base/text.h"

/* Its own .cu files, from the project's folder. Those of tests and bundled code are left out. */
wf_strings wf_find_gpu_sources(wf_scope *s, const char *project);

/*
 * Both give "NAME=value" for the variables that the build scripts read and the user has not set.
 * The first are those that stop a setup.py from downloading a wheel in place of compiling one.
 */
wf_strings wf_switches_to_compile(wf_scope *s, const char *project);
wf_strings wf_switches_for_gpu_code(wf_scope *s, const char *project);

#endif
