"""Sends each uv command under `wheelfit run` its way: to wheelfit, or to the real uv."""

import os
import signal
from typing import List, NoReturn, Optional

from . import run_process, run_uv_pip, uv_project
from .run_uv_arguments import CommandLine, Mistake, Uv, without

PIP_COMMANDS = ("pip install", "pip sync")
PROJECT_COMMANDS = ("sync", "run", "check", "add", "remove", "version")
# These install nothing, but may have to ask a setup.py for its metadata.
RESOLVING_COMMANDS = ("lock", "export", "tree", "upgrade", "pip compile")


def read(uv: Uv, arguments: List[str]) -> Optional[CommandLine]:
    try:
        return uv.parse(arguments, PIP_COMMANDS + PROJECT_COMMANDS + RESOLVING_COMMANDS)
    except Mistake:
        return None


def carry_out(uv: Uv, line: CommandLine) -> bool:
    """Returns whether it has seen to the command's installing. If not, nothing has been changed."""
    folder = line.value("directory") or os.environ.get("UV_WORKING_DIR") or "."
    if not os.path.isdir(folder):
        return False
    os.chdir(folder)
    os.environ.pop("UV_WORKING_DIR", None)
    line = line._replace(options=without(line.options, ["directory"]))
    with run_process.installing():
        if line.command in PIP_COMMANDS:
            run_uv_pip.install(uv, line)
            return True
        return uv_project.carry_out(uv, line)


def dispatch(program: str, arguments: List[str]) -> NoReturn:
    uv, command, hooked = Uv.at(program), [program, *arguments], dict(os.environ)
    line = read(uv, arguments)
    if line is None or line.has("help", "version", "show-settings"):
        run_process.become(command, run_process.unhooked())
    changes_nothing = line.has("dry-run", "check")
    if line.command in RESOLVING_COMMANDS or changes_nothing:
        run_process.become(command, run_process.locking())

    start, unhooked = os.open(".", os.O_PATH), run_process.unhooked()
    is_done = carry_out(uv, line)
    os.fchdir(start)
    if line.command not in ("run", "check"):
        if is_done:
            run_process.exit_with(0)
        run_process.become(command, unhooked)
    if is_done:
        command.insert(1 + line.command_end, "--no-sync")
    # The program that uv runs may install things too.
    run_process.become(command, hooked)


def main(program: str, arguments: List[str]) -> NoReturn:
    try:
        dispatch(program, arguments)
    except SystemExit as end:
        run_process.exit_with(int(end.code or 0))
    except KeyboardInterrupt:
        run_process.exit_with(-signal.SIGINT)
