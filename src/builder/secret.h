/* Telling which of a build's variables and settings must not be written down. */
#ifndef WF_BUILDER_SECRET_H
#define WF_BUILDER_SECRET_H

#include "base/text.h"

/* Whether the name is like that of a token or a password. */
bool wf_names_secret(wf_scope *s, const char *name);
/* Takes "NAME=value", and errs on the side of calling it a secret. */
bool wf_may_be_secret(wf_scope *s, const char *assignment);

#endif
