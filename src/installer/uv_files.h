/* Where uv keeps its settings: uv.toml files, and the [tool.uv] tables of projects. */
#ifndef WF_INSTALLER_UV_FILES_H
#define WF_INSTALLER_UV_FILES_H

#include "installer/setting.h"

/*
 * Returns the project that `folder` is in, and then the root of its workspace if it has one. As in
 * uv, an invalid pyproject.toml only gets a warning. The `known` files are not parsed again.
 */
wf_uv_files wf_uv_project_files(wf_scope *s, const char *folder, const wf_uv_files *known,
                                const char *python);

/*
 * Returns an XDG_CONFIG_DIRS that makes uv read `folder`/uv/uv.toml too. Returns NULL if uv would
 * not read it, or if it would hide a system file.
 */
const char *wf_uv_system_folders_with(wf_scope *s, const wf_settings *settings, const char *folder);

#endif
