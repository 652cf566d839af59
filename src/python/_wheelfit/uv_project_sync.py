"""One `uv sync`, in which wheelfit installs the extensions from uv's lock and uv does the rest."""

import glob
import json
import os
import re
import subprocess
import sys
import tempfile
from typing import Any, Dict, Iterable, List, Set

from . import run_process
from . import uv_project_options as classes
from .files import read_text, stamp
from .run_process import Option, Variables, capture, check, unhooked
from .run_uv_arguments import CommandLine, Uv, flags, only, without
from .run_uv_pip import SHAPING_OUTPUT, ask, is_exact, names_with, removed_by, uninstall

AS_JSON = "--output-format=json"
MISFIT = 3
NO_PACKAGE = "wheelfit-no-such-package"
FIND_TORCH = "import importlib.util; print(importlib.util.find_spec('torch').origin, end='')"


class NoProject(Exception):
    """There is no project here that uv manages."""


def leaving_out(variables: Variables, names: Set[str]) -> Variables:
    return {name: value for name, value in variables.items() if name not in names}


def installed(prefix: str) -> List[str]:
    """Lists the .dist-info folders of an environment."""
    pattern = os.path.join(glob.escape(prefix), "lib", "*", "site-packages", "*.dist-info")
    return sorted(glob.glob(pattern))


def as_changes(action: str, folders: Iterable[str]) -> List[Dict[str, str]]:
    stems = sorted(os.path.basename(each)[: -len(".dist-info")].partition("-") for each in folders)
    return [
        {"name": re.sub(r"[_.]+", "-", name).lower(), "version": version, "action": action}
        for name, _, version in stems
    ]


class Sync:
    def __init__(self, uv: Uv, line: CommandLine, is_locked: bool) -> None:
        self.uv, self.line, self.is_locked = uv, line, is_locked
        self.options = classes.for_sync(line)
        # For every step after the first, which has brought the lock up to date.
        self.frozen = [*without(self.options, classes.LOCKING), Option("frozen")]
        self.variables = leaving_out(unhooked(), classes.LOCKING_VARIABLES)
        self.python = self.prefix = self.root = self.outside_torch = ""

    def prepare(self) -> Any:
        """A sync of no package locks, and makes the environment, just as the whole one would."""
        options = self.frozen if self.is_locked else self.options
        options = without(options, [*SHAPING_OUTPUT, *classes.FILTERING, "exact", "inexact"])
        variables = leaving_out(run_process.locking(), classes.FILTERING_VARIABLES)
        if self.is_locked:
            variables = leaving_out(variables, classes.LOCKING_VARIABLES)
        nothing = ["--inexact", f"--only-install-package={NO_PACKAGE}"]
        done = ask([self.uv.program, "sync", *flags(options), *nothing, AS_JSON], variables)
        if done.returncode and re.search("No `pyproject.toml` found|as unmanaged", done.stderr):
            raise NoProject
        report = json.loads(check(done))
        if not self.line.has("quiet"):
            self.show_news(done.stderr)
        environment = report["sync"]["environment"]
        self.python, self.prefix = environment["python"]["path"], environment["path"]
        self.root = os.path.dirname(report["lock"]["path"])
        return report

    def show_news(self, messages: str) -> None:
        """Leaves out the summary of a sync that was asked to install nothing."""
        for message in messages.splitlines(keepends=True):
            is_routine = message.startswith("Resolved ") and self.line.command != "sync"
            if not is_routine and not message.startswith("Checked "):
                sys.stderr.write(message)

    def foresee(self, options: List[Option]) -> List[Any]:
        """Asks for the changes that uv would make by itself."""
        command = [self.uv.program, "sync", *flags(without(options, SHAPING_OUTPUT)), "--dry-run"]
        report = json.loads(check(ask([*command, AS_JSON], self.variables)))
        return list(report["sync"]["changes"])

    def selected(self) -> List[str]:
        """Names every package that is to be there, whether it is already or not."""
        options = without(self.frozen, ["reinstall", "no-reinstall"])
        return names_with("installed", self.foresee([*options, Option("reinstall")]))

    def find_torch(self) -> str:
        """A torch that the lock does not list may be there too, as in NVIDIA's containers."""
        origin = capture([self.python, "-I", "-c", FIND_TORCH], self.variables).stdout
        return origin if os.path.isfile(origin) else ""

    def export(self, names: List[str], folder: str) -> str:
        """Writes these packages' part of the lock, with its hashes."""
        path = os.path.join(folder, "pylock.toml")
        options = without(only(self.frozen, self.uv.names("export")), SHAPING_OUTPUT)
        options += [Option("only-emit-package", name) for name in names]
        command = [self.uv.program, "export", "--format=pylock.toml", "--no-header"]
        check(capture([*command, f"--output-file={path}", *flags(options)], self.variables))
        return path

    def wheelfit(self, command: str, python: str, lock: str, *more: str, **streams: Any) -> Any:
        """It runs in the workspace's root, so that it finds the project's settings for uv."""
        request = [*classes.for_wheelfit(self.line), "--resolved", f"--requirement={lock}", *more]
        return run_process.wheelfit(command, python, request, cwd=self.root, **streams)

    def find_extensions(self, lock: str, folder: str, changes: List[Any]) -> List[str]:
        """Fails, before anything is installed, if wheelfit refuses torch or an extension."""
        python = self.python
        if "torch" in names_with("uninstalled", changes):
            # The plan must be made for the lock's torch, and not for the one that is about to go.
            create = [self.uv.program, "venv", "--no-project", "--no-config", f"--python={python}"]
            check(
                capture([*create, f"{folder}/empty"], leaving_out(self.variables, {"UV_VENV_SEED"}))
            )
            python = f"{folder}/empty/bin/python"
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        done = self.wheelfit("plan", python, lock, "--json", "--brief", **streams)
        plan = json.loads(done.stdout or "{}")
        # An extension cannot be judged before its torch is in. The install will judge it.
        is_too_early = (
            "torch" in names_with("installed", changes)
            and done.returncode == MISFIT
            and plan["error"]["subject"] != "torch"
            and any(each["action"] == "refuse" for each in plan.get("packages", []))
        )
        if not is_too_early:
            check(done)
        return [each["name"] for each in plan["packages"] if each.get("extension", True)]

    def state(self, lock_text: str) -> List[object]:
        """Gathers all that decides whether the extensions in place are the right ones."""
        own = run_process.settings()
        paths = [*installed(self.prefix), self.outside_torch, own["program"]]
        options = [own["install"], classes.for_wheelfit(self.line)]
        variables = sorted(x for x in unhooked().items() if re.match("UV_N|WHEELFIT_", x[0]))
        return [lock_text, options, variables, {path: stamp(path) for path in paths}]

    def let_uv_install(
        self, selected: List[str], extensions: List[str], changes: List[Any]
    ) -> None:
        """uv would remove a package that it is told not to install, so it may remove nothing."""
        options = self.frozen
        # Only `uv sync` says so when it has nothing to do.
        if all(each["name"] in extensions for each in changes) and self.line.command == "run":
            return
        if extensions:
            extraneous = removed_by(changes) if is_exact(options, by_default=True) else []
            target = [Option("python", self.python), Option("break-system-packages")]
            shown = only(
                options, ["quiet", "verbose", "color", "no-color", "no-cache", "cache-dir"]
            )
            uninstall(self.uv, [*target, *shown, Option("no-config")], extraneous)
            others = [name for name in selected if name not in extensions] or [NO_PACKAGE]
            options = without(options, [*classes.FILTERING, "exact", "inexact"])
            options += [Option("inexact"), *(Option("only-install-package", x) for x in others)]
        command = [self.uv.program, "sync", *flags(without(options, ["output-format"]))]
        check(run_process.run(command, self.variables))

    def install(self, folder: str) -> None:
        changes, selected = self.foresee(self.frozen), self.selected()
        if "torch" not in selected and "torch" not in removed_by(changes):
            self.outside_torch = self.find_torch()
        # Where there is no torch, nothing can be an extension of it.
        if not selected or not ("torch" in selected or self.outside_torch):
            self.let_uv_install(selected, [], changes)
            return
        lock = self.export(selected, folder)
        lock_text = read_text(lock)
        note = run_process.recall(self.state(lock_text))
        if note is None or self.line.has("reinstall", "reinstall-package"):
            extensions, is_settled = self.find_extensions(lock, folder, changes), False
        else:
            extensions, is_settled = note["extensions"], note["is_settled"]
        for name in sorted(classes.NOT_FOR_EXTENSIONS):
            if extensions and classes.is_on(self.line, name):
                run_process.refuse(f"wheelfit cannot install {extensions[0]} with --{name}")
        self.let_uv_install(selected, extensions, changes)
        if extensions and not is_settled:
            lock = self.export(extensions, folder)
            # Standard output belongs to the program that `uv run` runs.
            output = subprocess.DEVNULL if self.line.has("quiet") else sys.stderr
            check(self.wheelfit("install", self.python, lock, stdout=output))
            # An edit to a source folder shows in neither the lock nor the environment.
            is_settled = not re.search("^directory = ", read_text(lock), re.M)
        note = {"extensions": extensions, "is_settled": is_settled}
        run_process.remember(self.state(lock_text), note)

    def run(self) -> None:
        report = self.prepare()
        before = set(installed(self.prefix))
        with tempfile.TemporaryDirectory(dir=run_process.FOLDER) as folder:
            self.install(folder)
        if Option("output-format", "json") in self.options:
            after = set(installed(self.prefix))
            gone, come = before - after, after - before
            changes = [*as_changes("uninstalled", gone), *as_changes("installed", come)]
            report["sync"]["changes"] = changes
            print(json.dumps(report, indent=2))
