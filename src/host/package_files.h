/* The shared objects of a wheel or an installed distribution, named but not yet read. */
#ifndef WF_HOST_PACKAGE_FILES_H
#define WF_HOST_PACKAGE_FILES_H

#include "binary/library.h"
#include "host/dist.h"
#include "wheel/wheel.h"

/* `site` is where the wheel would be installed. */
wf_libraries wf_wheel_libraries(wf_scope *s, const wf_wheel *wheel, const char *site);

/* From its RECORD; for an editable or egg install, from its folders. */
wf_libraries wf_dist_libraries(wf_scope *s, const wf_dist *dist);

/* The project's folder if the distribution is an editable install; or NULL. */
const char *wf_dist_editable_folder(wf_scope *s, const wf_dist *dist);

#endif
