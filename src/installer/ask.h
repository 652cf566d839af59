/* Questions that pip or uv answers, where working the answer out would only imitate them. */
#ifndef WF_INSTALLER_ASK_H
#define WF_INSTALLER_ASK_H

#include "base/process.h"
#include "installer/pip.h"

/*
 * Lists the files of a package that the installer's settings allow. uv lists only those of
 * `version`. pip lists those of all versions, so it need be asked only once.
 */
int wf_ask_files(wf_scope *s, wf_strings *filenames, const wf_pip *pip, const char *name,
                 const wf_version *version);

/*
 * Runs `uv pip compile --no-deps` on the `lines` and on the files among the `arguments`. That
 * builds nothing, and gives a pylock.toml or, by any other name, a requirements file. `answer` is
 * its path; or NULL if uv has failed, and then the process says why.
 */
int wf_ask_uv(wf_scope *s, const char **answer, wf_process **process, const wf_pip *pip,
              const char *output_name, const wf_strings *lines, const wf_strings *arguments);

#endif
