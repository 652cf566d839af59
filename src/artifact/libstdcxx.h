/* A Python that loads an older libstdc++ than the compiler's, as many a conda environment does. */
#ifndef WF_ARTIFACT_LIBSTDCXX_H
#define WF_ARTIFACT_LIBSTDCXX_H

#include "job/job.h"

/*
 * Says so before a compile, with the way to mend it. It is no refusal, since only the finished
 * module shows whether it needs anything of the newer library.
 */
void wf_warn_of_old_libstdcxx(wf_scope *s, wf_job *job, const wf_toolchain *toolchain);

/* The way to mend it, or NULL if the library is as new as the compiler's. */
const char *wf_libstdcxx_hint(wf_scope *s, wf_job *job, const wf_toolchain *toolchain);

#endif
