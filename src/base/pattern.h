/* POSIX extended regular expressions, in which "." and "[^x]" stay within a line. */
#ifndef WF_BASE_PATTERN_H
#define WF_BASE_PATTERN_H

#include "base/text.h"

/* The first match and then each of its groups, "" for one that took no part. None if no match. */
wf_strings wf_match(wf_scope *s, const char *text, const char *pattern);

/* The first group of the first match; or NULL. */
const char *wf_capture(wf_scope *s, const char *text, const char *pattern);

#endif
