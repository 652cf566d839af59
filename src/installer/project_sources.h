/* Where a project's [tool.uv.sources] sends its dependencies. uv is asked, and its answer kept. */
#ifndef WF_INSTALLER_PROJECT_SOURCES_H
#define WF_INSTALLER_PROJECT_SOURCES_H

#include "installer/pip.h"

/* The part of a project that is being installed. */
typedef struct {
    const char *folder;
    bool has_dependencies; /* its own, as against those of its groups alone */
    wf_strings extras, groups;
    wf_requirements requirements;  /* of all the chosen parts */
    bool is_dynamic, is_extension; /* is_dynamic: only its build can list its requirements */
    bool is_file; /* the user has named its pyproject.toml, which pip itself would not read */
} wf_project_use;

typedef struct {
    const char *name, *url;
    bool is_editable;
} wf_location;

typedef struct {
    WF_LIST(wf_location) locations;
    WF_LIST(wf_index_pin) pins;
} wf_project_sources;

int wf_ask_project_sources(wf_scope *s, wf_project_sources *sources, const wf_pip *pip,
                           const wf_project_use *use);

bool wf_uv_has_sources(const cJSON *pyproject);
/* Returns the requirements that [tool.uv] adds to a dependency group, or NULL. */
const cJSON *wf_uv_group_additions(const cJSON *pyproject, const char *group);

#endif
