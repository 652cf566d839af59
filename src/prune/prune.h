/*
 * Takes the declarations that a unit never uses out of its preprocessed text. Most of a small
 * unit's compile goes into those of torch's headers, which nvcc reads three times.
 *
 * What is left is the same program or does not compile, for these reasons:
 *
 * - The preprocessor has already read the whole headers, so every macro and #if has its meaning,
 *   and each unit is still compiled alone, so no name of one can reach another.
 * - Only the libraries' declarations go, never the project's, and only those that put nothing into
 *   an object unless they are used (declarations.h). A class that stays keeps its data, its
 *   constructors, its operators and its virtual functions, and so its layout and its traits.
 * - A declaration stays if a name in the text that stays could mean it (lookup.h). So a call has
 *   all its overloads, and a test for whether a name exists gets the same answer.
 * - Operators and specialisations are used without being named. One goes only if no operator's use
 *   can find it, or if it is for a type that the program does not have (absence.h).
 * - A function that stays only because a call might choose it loses its body to an instruction
 *   that no assembler accepts (usage.h). If a call does choose it, the compile fails.
 *
 * One thing is taken on trust, and is why only known libraries are pruned: that a library does not
 * instantiate a template in unused code for the sake of a side effect, as to register something at
 * start-up. tests/real/test_shortcuts.py compares each unit's start-up code too.
 *
 * Every line keeps its number. After any failure, the caller compiles the whole text.
 */
#ifndef WF_PRUNE_PRUNE_H
#define WF_PRUNE_PRUNE_H

#include "base/text.h"

/* Returns false if the unit must be compiled whole. */
bool wf_prune(wf_scope *s, wf_bytes *pruned, wf_bytes text);

#endif
