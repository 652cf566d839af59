/* Every file that installing a wheel makes, worked out before anything is written. */
#ifndef WF_INSTALL_LAYOUT_H
#define WF_INSTALL_LAYOUT_H

#include "wheel/wheel.h"

typedef struct {
    const char *path;   /* in the environment */
    const char *staged; /* below the staging folder; what is to be imported is under "site/" */
    const char *source; /* a file to copy; else `content` is written */
    wf_bytes content;
    bool executable, may_be_linked;
    wf_record_row row;
} wf_placement;

/* The place of the file `name`, which goes into `folder` and is staged below `area`. */
wf_placement wf_place(wf_scope *s, const char *folder, const char *area, const char *name);

/* The .dist-info comes last, so that the package is not listed until it is whole. */
typedef WF_LIST(wf_placement) wf_layout;

/* A file that the installer adds to .dist-info, such as INSTALLER. */
typedef struct {
    const char *name, *text;
} wf_info_file;

typedef WF_LIST(wf_info_file) wf_info_files;

int wf_layout_plan(wf_scope *s, wf_layout *layout, const wf_wheel *wheel, const wf_python *python,
                   const wf_info_files *added);

/* Makes the files under `folder`. */
int wf_layout_stage(wf_scope *s, const wf_layout *layout, const char *folder);

#endif
