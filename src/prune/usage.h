/*
 * Which of the libraries' declarations a unit uses, directly or through others. Private to prune/.
 *
 * To keep every function that a call might choose, with all that its body uses, would keep most of
 * torch. So there are two rounds. The first guesses what is really used, and keeps it whole. The
 * second takes no chances, but the functions that it adds are hollow: they take part in choosing an
 * overload, and their bodies go. A wrong guess thus costs time, and never changes the program.
 */
#ifndef WF_PRUNE_USAGE_H
#define WF_PRUNE_USAGE_H

#include "prune/declarations.h"

/* Sets `is_kept` and `is_hollow`. */
void wf_keep_what_is_used(wf_scope *s, wf_tokens *tokens, wf_declaration *unit);

#endif
