/* Passes uv only the settings that its own files lack, so that those keep their order. */
#ifndef WF_INSTALLER_UV_HANDOVER_H
#define WF_INSTALLER_UV_HANDOVER_H

#include "installer/pip_run.h"

/* uv's part of wf_handover_prepare. */
int wf_hand_to_uv(wf_scope *s, wf_handover *handover, const wf_pip *pip, const wf_strings *lines);

/*
 * Returns the lines as a pylock.toml if each stands for a locked wheel of an index, or else NULL.
 * Given the lines themselves, uv would record the packages as having come from URLs.
 */
const char *wf_uv_lock_text(wf_scope *s, const wf_pip *pip, const wf_strings *lines);

#endif
