/*
 * From a conda package to an unpacked wheel. Text outside site-packages that holds conda's prefix
 * is left out, but for a script with it in #! alone; in a binary it stays. It is a misfit in a
 * module's text, as are a link out of the package and the want of one .dist-info of its name and
 * version.
 */
#ifndef WF_ARTIFACT_CONVERT_H
#define WF_ARTIFACT_CONVERT_H

#include "fit/candidate.h"
#include "wheel/wheel.h"

/* In the .dist-info: the package's "source", its index.json as "record", and the "changes". */
#define WF_CONVERSION_RECORD "wheelfit-conda.json"

/* Part of the cache's key. Raise it when the same package would give another wheel. */
#define WF_CONVERSION_RULES "conda-1"

/*
 * `file` is the package at `path`, with its hash. `wheel` comes with the folder to make, whose
 * parent is scratch space. A sound package that cannot be a wheel is WHEELFIT_MISFIT.
 */
int wf_convert_conda(wf_scope *s, wf_wheel *wheel, const wf_candidate *file, const char *path);

#endif
