/* Unpacking a source archive, which may be a hostile one. */
#ifndef WF_WHEEL_EXTRACT_H
#define WF_WHEEL_EXTRACT_H

#include "base/text.h"

/*
 * Unpacks a zip, or a tar that may be compressed, and writes nothing outside the empty `folder`.
 * Files keep their times and whether they may be run. Devices and pipes are left out.
 */
int wf_extract(wf_scope *s, const char *folder, const char *archive);

#endif
