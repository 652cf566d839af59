"""Lets a function's locals() show the names that its exec() has bound, as before Python 3.13."""

import builtins
import sys
from typing import Any

plain_exec = builtins.exec


def old_exec(source: Any, *scopes: Any, **options: Any) -> None:
    if any(each is not None for each in scopes) or {"globals", "locals"} & set(options):
        return plain_exec(source, *scopes, **options)
    frame = sys._getframe(1)
    if isinstance(frame.f_locals, dict):
        return plain_exec(source, frame.f_globals, frame.f_locals, **options)
    bound, code = dict(frame.f_locals), frame.f_code
    plain_exec(source, frame.f_globals, bound, **options)
    # exec() could never change the function's own variables.
    for name in set(bound) - {*code.co_varnames, *code.co_cellvars, *code.co_freevars}:
        frame.f_locals[name] = bound[name]


setattr(builtins, "exec", old_exec)  # noqa: B010
