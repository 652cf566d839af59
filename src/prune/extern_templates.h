/*
 * Keeps the bodies of the templates that an `extern template` may name. The unit makes no code for
 * one, so a call of a hollow one would go unnoticed, and gcc would conclude from that body that the
 * real function neither throws nor returns. Private to prune/.
 */
#ifndef WF_PRUNE_EXTERN_TEMPLATES_H
#define WF_PRUNE_EXTERN_TEMPLATES_H

#include "prune/declarations.h"

void wf_keep_extern_bodies(const wf_tokens *tokens, wf_declaration *unit);

#endif
