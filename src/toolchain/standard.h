/* The C++ standard that torch's headers need, and raising a command to it. */
#ifndef WF_TOOLCHAIN_STANDARD_H
#define WF_TOOLCHAIN_STANDARD_H

#include "fit/host.h"
#include "toolchain/invocation.h"

/* 20 for C++20; 0 if its headers are not here, or do not say. */
unsigned wf_standard_of_torch(wf_scope *s, const wf_torch *torch);

/*
 * Goes by the torch on the command's own include path, so a bundled library that never sees torch
 * keeps its standard. Returns the new one, or 0 if the command is unchanged.
 */
unsigned wf_standard_raise(wf_scope *s, wf_invocation *call);

#endif
