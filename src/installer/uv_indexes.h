/* The indexes in uv's settings, in the order in which uv searches them. */
#ifndef WF_INSTALLER_UV_INDEXES_H
#define WF_INSTALLER_UV_INDEXES_H

#include "catalog/sources.h"
#include "installer/setting.h"

/* `leading` counts the extra indexes that outrank a command line's --extra-index-url. */
int wf_uv_indexes_read(wf_scope *s, wf_pip_sources *sources, size_t *leading,
                       const wf_settings *settings, const wf_python *python);

bool wf_uv_has_main_index(wf_scope *s, const wf_settings *settings);

/* Finds the index that `package`'s entry in [tool.uv.sources] refers to by `name`. */
int wf_uv_index_named(wf_scope *s, wf_index *index, const wf_settings *settings,
                      const wf_uv_files *project, const char *package, const char *name);

/* The tables that [tool.uv.sources] has for a package: the project's own, else its workspace's. */
typedef WF_LIST(const cJSON *) wf_uv_sources;
wf_uv_sources wf_uv_sources_of(wf_scope *s, const wf_settings *settings, const wf_uv_files *project,
                               const char *package);

/* Returns "UV_INDEX_MY_INDEX_PASSWORD" for "my-index" and "PASSWORD". */
const char *wf_uv_login_variable(wf_scope *s, const char *index, const char *part);

#endif
