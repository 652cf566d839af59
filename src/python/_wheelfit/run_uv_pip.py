"""Hands `uv pip install` and `uv pip sync` to wheelfit, and removes what an exact one would."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from typing import Any, Iterable, Iterator, List

from . import run_process
from .run_process import Option, Variables, check, unhooked
from .run_uv_arguments import CommandLine, Uv, flags, only, without

CHOOSING_PYTHON = ("python", "system", "no-system")
NAMING_FILES = ("requirements", "constraints", "overrides", "excludes", "build-constraints")
# We read what uv prints, so these must not reach the commands that we ask.
SHAPING_OUTPUT = ("quiet", "verbose", "color", "no-color", "output-format")


def ask(command: List[str], variables: Variables) -> "subprocess.CompletedProcess[str]":
    """Runs uv, and drops the warnings that are only about the way in which we asked."""
    done = run_process.capture([command[0], "--color=never", *command[1:]], variables)
    done.stderr = re.sub(r"(?m)^warning: .*`(--output-format json|/dev/null)`.*\n", "", done.stderr)
    return done


def locating(uv: Uv, options: List[Option]) -> List[str]:
    """Picks the flags that say where to install, which are those that an uninstall takes too."""
    return flags(without(only(options, uv.names("pip uninstall")), ["requirements"]))


def find_python(uv: Uv, options: List[Option]) -> str:
    """An install of nothing says where uv would install, or fails as the real one would."""
    options = without(options, SHAPING_OUTPUT)
    probe = [uv.program, "pip", "install", "--dry-run", f"-r{os.devnull}"]
    done = ask([*probe, *locating(uv, options)], unhooked())
    check(done)
    interpreter = re.search(r"^Using .* interpreter at: (.*)", done.stderr, re.M)
    environment = re.search(r"^Using Python (\d+\.\d+).* environment at: (.*)", done.stderr, re.M)
    if interpreter:
        return os.path.abspath(interpreter[1])
    # uv does not mention the usual one.
    version, prefix = environment.groups() if environment else ("", ".venv")
    python = os.path.abspath(os.path.join(prefix, "bin", "python"))
    return python + version if os.path.exists(python + version) else python


@contextlib.contextmanager
def with_streams_saved(line: CommandLine) -> Iterator[CommandLine]:
    """Standard input and pipes can be read only once, and both uv and wheelfit must read them."""
    with tempfile.TemporaryDirectory(dir=run_process.FOLDER) as folder:

        def saved(path: str) -> str:
            if path != "-" and not re.fullmatch(r"/dev/stdin|/(dev|proc/self)/fd/\d+", path):
                return path
            fd, copy = tempfile.mkstemp(".txt", dir=folder)
            source = os.dup(0) if path == "-" else path
            with open(source, "rb") as stream, open(fd, "wb") as file:
                shutil.copyfileobj(stream, file)
            return copy

        options = [
            Option(name, saved(value) if value and name in NAMING_FILES else value)
            for name, value in line.options
        ]
        is_sync = line.command == "pip sync"
        operands = [saved(each) for each in line.operands] if is_sync else line.operands
        yield line._replace(options=options, operands=operands)


def names_with(action: str, changes: Iterable[Any]) -> List[str]:
    """Picks names from the "changes" of uv's JSON."""
    return [each["name"] for each in changes if each["action"] == action]


def removed_by(changes: List[Any]) -> List[str]:
    """Names the packages that go and are not replaced."""
    return sorted(set(names_with("uninstalled", changes)) - set(names_with("installed", changes)))


def find_extraneous(uv: Uv, line: CommandLine) -> List[str]:
    options = flags(without(line.options, SHAPING_OUTPUT))
    command = [uv.program, *line.command.split(), *options, "--dry-run", "--output-format=json"]
    report = check(ask([*command, "--", *line.operands], run_process.locking()))
    return removed_by(json.loads(report)["changes"]) if report else []


def uninstall(uv: Uv, options: List[Option], names: List[str]) -> None:
    if names:
        command = [uv.program, "pip", "uninstall", *locating(uv, options)]
        check(run_process.run([*command, *names], unhooked()))


def is_exact(options: List[Option], by_default: bool) -> bool:
    """The last of --exact and --inexact wins."""
    given = only(options, ["exact", "inexact"])
    return given[-1].name == "exact" if given else by_default


def request_for(uv: Uv, line: CommandLine) -> List[str]:
    """Returns the arguments of the `wheelfit install` that installs the same."""
    options, operands = line.options, line.operands
    if line.command == "pip sync":
        files = [Option("requirements", each) for each in operands]
        options, operands = [*only(options, uv.names("pip install")), Option("no-deps"), *files], []
    options = without(options, [*CHOOSING_PYTHON, "exact", "inexact"])
    return [*run_process.installer_flags("uv", options), "--extensions-only", "--", *operands]


def install(uv: Uv, line: CommandLine) -> None:
    python = find_python(uv, line.options)
    with with_streams_saved(line) as line:
        request = request_for(uv, line)
        removes = is_exact(line.options, by_default=line.command == "pip sync")
        extraneous = find_extraneous(uv, line) if removes else []
        # As in uv, packages go before others come, since a newcomer may have the same files.
        # If torch is among them, wheelfit must still find it there, or it would choose another.
        before, after = ([], extraneous) if "torch" in extraneous else (extraneous, [])
        if before:
            held_back = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
            check(run_process.wheelfit("plan", python, ["--json", *request], **held_back))
        uninstall(uv, line.options, before)
        check(run_process.wheelfit("install", python, request))
        uninstall(uv, line.options, after)
