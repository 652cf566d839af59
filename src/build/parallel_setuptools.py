"""Makes setuptools hand all of a project's units to the supervisor at once, not one by one.

torch changes the compiler object for each file, so threads would mix up the commands. They are
made in order as usual, and only their running is put off.
"""

import contextlib
import functools
import importlib
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from typing import Any, Callable, Iterator, List, NamedTuple, Sequence
from unittest import mock

ANNOUNCE = shutil.which("wheelfit-announce") or ""
OVERLAY = os.path.dirname(os.path.dirname(ANNOUNCE)) + os.sep
JOBS = int(os.environ.get("MAX_JOBS", "1"))


class Job(NamedTuple):
    argv: List[str]
    folder: str = "."
    source: str = ""  # none for ninja, which announces its own


def is_shim(program: str) -> bool:
    """Nothing would hold back any other compiler."""
    return (shutil.which(program) or "").startswith(OVERLAY)


def is_known(code: Callable[..., object]) -> bool:
    """A project's own code may want the object or the library as soon as it has asked for it."""
    package = (getattr(code, "__module__", None) or "").partition(".")[0]
    return package in ("distutils", "setuptools", "torch", "Cython", __name__)


def longest_first(jobs: List[Job]) -> List[Job]:
    sources = [job.source for job in jobs if job.source]
    times = dict(zip(sources, map(int, subprocess.check_output([ANNOUNCE, *sources]).split())))
    return sorted(jobs, key=lambda job: (-times.get(job.source, 0), not job.source.endswith(".cu")))


def run(jobs: List[Job]) -> None:
    waiting, has_failed = longest_first(jobs), False
    running: List[subprocess.Popen[bytes]] = []
    while running or (waiting and not has_failed):
        # More than may compile, so that the supervisor always has the next at hand.
        if waiting and not has_failed and len(running) < 2 * JOBS:
            job = waiting.pop(0)
            print(shlex.join(job.argv), flush=True)
            running.append(subprocess.Popen(job.argv, cwd=job.folder))
            continue
        time.sleep(0.01)
        for process in [each for each in running if each.poll() is not None]:
            running.remove(process)
            has_failed |= process.returncode != 0
    if has_failed:
        raise importlib.import_module("distutils.errors").CompileError("a unit did not compile")


class Backlog:
    def __init__(self) -> None:
        self.jobs: List[Job] = []
        self.links: List[Callable[[], object]] = []
        self.spans_extensions = False

    def work_off(self) -> None:
        jobs, links, self.jobs, self.links = self.jobs, self.links, [], []
        if jobs:
            run(jobs)
        for link in links:
            link()

    @contextlib.contextmanager
    def collecting(self, command: Any, sources: Sequence[str]) -> Iterator[None]:
        compiler, torch = command.compiler, sys.modules.get("torch.utils.cpp_extension")
        call_name = "call" if hasattr(compiler, "call") else "spawn"
        call, link = getattr(compiler, call_name), compiler.link_shared_object

        def call_later(argv: Sequence[str], **options: object) -> None:
            words = list(map(os.fspath, argv))
            source = next((word for word in words if word in sources), None)
            # The second word is the compiler if the first is ccache.
            if source and not options and any(map(is_shim, words[:2])):
                self.jobs.append(Job(words, source=source))
            else:
                call(argv, **options)

        def ninja_later(build_directory: str, *_: object, **__: object) -> None:
            self.jobs.append(Job(["ninja", "-v", "-j", str(JOBS)], build_directory))

        def link_later(*arguments: object, **options: object) -> None:
            self.links.append(functools.partial(link, *arguments, **options))

        with contextlib.ExitStack() as stack:

            def replace(owner: object, name: str, value: object) -> None:
                stack.enter_context(mock.patch.object(owner, name, value))

            replace(compiler, call_name, call_later)
            replace(compiler, "link_shared_object", link_later)
            if hasattr(torch, "_run_ninja_build") and is_shim(os.environ.get("CXX", "c++")):
                replace(torch, "_run_ninja_build", ninja_later)
            # Extensions may share sources. A sibling keeps the meaning of -I../..
            if self.links:
                replace(command, "build_temp", f"{command.build_temp}-{len(self.links)}")
            yield


def install() -> None:
    base = importlib.import_module("distutils.command.build_ext").build_ext
    build_one, build_all, backlog = base.build_extension, base.build_extensions, Backlog()

    def build_extension(command: Any, extension: Any) -> None:
        compiler = command.compiler
        if (
            extension.optional  # its failure must stop no other unit
            or threading.current_thread() is not threading.main_thread()
            or not (is_known(compiler.compile) and is_known(compiler._compile))
        ):
            backlog.work_off()
            build_one(command, extension)
            return
        with backlog.collecting(command, list(map(os.fspath, extension.sources))):
            build_one(command, extension)
        if not backlog.spans_extensions:
            backlog.work_off()

    def build_extensions(command: Any) -> None:
        command.parallel = None
        # An object that is not there yet may be another extension's.
        spans = is_known(command.build_extension) and all(
            os.path.exists(path) for each in command.extensions for path in each.extra_objects
        )
        with mock.patch.object(backlog, "spans_extensions", spans):
            build_all(command)
        backlog.work_off()

    base.build_extension, base.build_extensions = build_extension, build_extensions


if ANNOUNCE and "setuptools" in sys.modules:
    install()
