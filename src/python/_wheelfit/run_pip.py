"""Hands `pip install` to wheelfit, from inside pip."""

import optparse
import os
import sys
from typing import Any, Callable, List, NamedTuple, Optional

from . import pip_private, run_process
from .run_process import Option

# What ensurepip and get-pip.py install, with a pip that is still in its archive.
SEED_PACKAGES = {"pip", "setuptools", "wheel"}


class Request(NamedTuple):
    options: List[Option]
    operands: List[str]
    is_dry_run: bool


def parse(command: Any, arguments: List[str]) -> Request:
    """Listens to pip's own parser, which knows the abbreviations and which options take values.
    As in pip, this exits after --help or a mistake."""
    options = []
    process = optparse.Option.process

    def note(option: optparse.Option, flag: str, value: Optional[str], *rest: Any) -> Any:
        options.append(Option(option.get_opt_string()[2:], value))
        return process(option, flag, value, *rest)

    optparse.Option.process = note  # type: ignore[assignment, method-assign]
    try:
        values, operands = pip_private.parse(command, arguments)
    finally:
        optparse.Option.process = process  # type: ignore[method-assign]
    return Request(options, operands, getattr(values, "dry_run", False))


def is_seeding(request: Request) -> bool:
    is_unpacked = os.path.isfile(sys.modules["pip"].__file__ or "")
    return not is_unpacked and bool(request.operands) and set(request.operands) <= SEED_PACKAGES


def install(request: Request) -> int:
    options = request.options
    # With --python before its subcommand, pip has already started again in that Python.
    if os.environ.pop(pip_private.RESTARTED, None):
        options = [each for each in options if each.name != "python"]
        os.environ.pop("PIP_PYTHON", None)
    flags = [*run_process.installer_flags("pip", options), "--extensions-only"]
    sys.stdout.flush()
    status = run_process.wheelfit("install", sys.executable, [*flags, "--", *request.operands])
    if status.returncode < 0:
        run_process.exit_with(status.returncode)
    return status.returncode


def run_command(name: str, command: Any, arguments: List[str], pips_own: Callable[[], int]) -> int:
    hooks = os.environ.get("_WHEELFIT_RUN")
    if not hooks or not os.path.isdir(hooks):
        return pips_own()
    if name == "install":
        request = parse(command, arguments)
        if not request.is_dry_run and not is_seeding(request):
            return install(request)
    # pip fills each build's isolated environment with a `pip install`, which is its own affair.
    del os.environ["_WHEELFIT_RUN"]
    try:
        return pips_own()
    finally:
        os.environ["_WHEELFIT_RUN"] = hooks


def on_import(module: str) -> None:
    # This pip is hooked already, so it need not start again by way of PIP_PYTHON.
    if module == pip_private.PACKAGE and "PIP_PYTHON" not in run_process.unhooked():
        os.environ.pop("PIP_PYTHON", None)
    if module.startswith(pip_private.COMMANDS):
        pip_private.wrap_commands(run_command)
