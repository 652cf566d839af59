"""uv's project commands under `wheelfit run`: each does its own work, and leaves the sync to us."""

import contextlib
import os
import re
from pathlib import Path
from typing import Iterator, List, Optional

from . import run_process
from . import uv_project_options as classes
from .run_process import Option, capture, check, unhooked
from .run_uv_arguments import CommandLine, Uv, flags, only, without
from .uv_project_sync import NoProject, Sync, leaving_out

EDITING_COMMANDS = ("add", "remove", "version")


def is_script_with_metadata(line: CommandLine) -> bool:
    """uv gives a script with PEP 723's metadata an environment of its own."""
    if line.command != "run" or not line.operands or line.has("module"):
        return False
    target = line.operands[0]
    if target.endswith((".py", ".pyw")) or line.has("script", "gui-script"):
        with contextlib.suppress(OSError):
            return bool(re.search(rb"^# /// script\r?$", Path(target).read_bytes(), re.M))
    return False


def own_environment(line: CommandLine) -> Optional[str]:
    """Names what makes uv use another environment than the project's, if anything does."""
    if is_script_with_metadata(line):
        return line.operands[0]
    if line.command in ("sync", "check") and line.has("script"):
        return "--script"
    if line.command in ("run", "check") and classes.is_on(line, "isolated"):
        return "--isolated"
    return None


def syncs(line: CommandLine) -> bool:
    if line.command == "sync":
        return True
    if classes.is_on(line, "no-sync"):
        return False
    if line.command not in EDITING_COMMANDS:
        return not classes.is_on(line, "no-project")
    only_reads = line.command == "version" and not line.operands and not line.has("bump")
    return not (only_reads or line.has("script") or classes.is_on(line, "frozen"))


def project_files(uv: Uv, line: CommandLine) -> List[Path]:
    """Lists all the files that an edit can change."""
    command = [uv.program, "workspace", "list", "--paths", *flags(only(line.options, ["project"]))]
    members = [Path(each) for each in capture(command, unhooked()).stdout.splitlines()]
    start = Path(line.value("project") or os.environ.get("UV_PROJECT") or ".").absolute()
    folders = {start, *start.parents, *members}
    projects = [each for each in folders if (each / "pyproject.toml").is_file()]
    return [each / name for each in projects for name in ("pyproject.toml", "uv.lock")]


@contextlib.contextmanager
def restored_on_failure(paths: List[Path]) -> Iterator[None]:
    before = {path: path.read_bytes() for path in paths if os.access(path, os.R_OK)}
    absent = [path for path in paths if not path.exists()]
    try:
        yield
    except BaseException:
        for path in filter(Path.exists, absent):
            path.unlink()
        for path, old in before.items():
            if not path.exists() or path.read_bytes() != old:
                path.write_bytes(old)
        raise


def edit_and_sync(uv: Uv, line: CommandLine) -> None:
    options = flags([*without(line.options, classes.FILTERING), Option("no-sync")])
    variables = leaving_out(run_process.locking(), classes.FILTERING_VARIABLES)
    # uv takes its edit back if the sync fails.
    with restored_on_failure(project_files(uv, line)):
        command = [uv.program, line.command, *options, "--", *line.operands]
        check(run_process.run(command, variables))
        Sync(uv, line, is_locked=True).run()


def carry_out(uv: Uv, line: CommandLine) -> bool:
    """Returns False if the project's environment is not to be synced."""
    reason, additions = own_environment(line), ["with", "with-editable", "with-requirements"]
    for cause in [reason] if reason else {f"--{name}" for name, _ in only(line.options, additions)}:
        run_process.warn(
            f"uv makes a separate environment for {cause}, which wheelfit leaves to it"
        )
    if reason or not syncs(line):
        return False
    for name in classes.unknown(line):
        run_process.refuse(f"wheelfit does not know what `uv {line.command} --{name}` does")
    for name in filter(os.environ.get, classes.PATH_VARIABLES):
        os.environ[name] = os.path.abspath(os.environ[name])
    try:
        if line.command in EDITING_COMMANDS:
            edit_and_sync(uv, line)
        else:
            Sync(uv, line, is_locked=False).run()
    except NoProject:
        return False
    return True
