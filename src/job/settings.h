/* The installer's settings, laid under a job's own options. */
#ifndef WF_JOB_SETTINGS_H
#define WF_JOB_SETTINGS_H

#include "installer/setting.h"
#include "job/options.h"

/* Sets each option of this command that one of the settings stands for. */
int wf_options_adopt(wf_scope *s, wf_options *options, const wf_settings *settings,
                     const char *command);

#endif
