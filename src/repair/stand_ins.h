/*
 * The files of index/repairs/, and how a compiler or a build is given them. A rule's NAME.h is read
 * before the source, its NAME/ is searched for headers, and its NAME.py runs before a build's
 * Python.
 */
#ifndef WF_REPAIR_STAND_INS_H
#define WF_REPAIR_STAND_INS_H

#include "repair/rules.h"

/* The names of the rules that a build is being repeated with, for its shims. */
#define WF_BUILD_REPAIRS_VARIABLE "_WHEELFIT_BUILD_REPAIRS"
/* The names of the rules that the user was told of in an earlier attempt. */
#define WF_TOLD_REPAIRS_VARIABLE "_WHEELFIT_TOLD_REPAIRS"

/* A file that is there already keeps its time, which ninja goes by. */
int wf_stand_ins_write(wf_scope *s, const char *folder);

/* The flags suit gcc, clang, nvcc and hipcc alike. */
void wf_stand_in_add_flags(wf_scope *s, wf_strings *arguments, const wf_rule *rule,
                           const char *folder);

/* Returns the rules whose stand-ins are among the files that a compiler has read. */
wf_rules wf_stand_ins_among(wf_scope *s, const wf_strings *inputs, const char *folder);

/* Returns the text of the rule's NAME.py, or NULL. */
const char *wf_stand_in_script(wf_scope *s, const wf_rule *rule);

#endif
