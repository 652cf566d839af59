#ifndef WF_WHEEL_REMOTE_H
#define WF_WHEEL_REMOTE_H

#include "fit/candidate.h"
#include "net/http.h"

/*
 * A wheel's METADATA without the whole wheel: from its PEP 658 file, else by ranged reads. It is
 * NULL if the server offers neither.
 */
int wf_wheel_fetch_metadata(wf_scope *s, const char **metadata, wf_net *net,
                            const wf_candidate *wheel);

#endif
