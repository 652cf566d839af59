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
from typing import Any, Callable, Iterator, List, NamedTuple, Sequence, Set, Tuple
from unittest import mock

ANNOUNCE = shutil.which("wheelfit-announce") or ""
OVERLAY = os.path.dirname(os.path.dirname(ANNOUNCE)) + os.sep
JOBS = int(os.environ.get("MAX_JOBS", "1"))


class Job(NamedTuple):
    argv: List[str]
    sources: Sequence[str]
    folder: str = "."


def is_shim(program: str) -> bool:
    """Nothing would hold back any other compiler."""
    return (shutil.which(program) or "").startswith(OVERLAY)


def is_known(code: Callable[..., object]) -> bool:
    """A project's own code may change a command, or want its output at once."""
    package = (getattr(code, "__module__", None) or "").partition(".")[0]
    return package in ("distutils", "setuptools", "torch", "Cython", __name__)


def call_name(compiler: object) -> str:
    """Of its method that runs a command, which setuptools has renamed."""
    return "call" if hasattr(compiler, "call") else "spawn"


def longest_first(jobs: List[Job]) -> List[Job]:
    sources = [source for job in jobs for source in job.sources]
    times = dict(zip(sources, map(int, subprocess.check_output([ANNOUNCE, *sources]).split())))

    def length(job: Job) -> Tuple[int, bool]:
        lengths = [(times.get(each, 0), each.endswith(".cu")) for each in job.sources]
        return max(lengths, default=(0, False))

    return sorted(jobs, key=length, reverse=True)


def run(jobs: List[Job]) -> None:
    waiting, has_failed = longest_first(jobs), False
    variables = {**os.environ, "_WHEELFIT_ANNOUNCED": "1"}
    running: List[subprocess.Popen[bytes]] = []
    while running or (waiting and not has_failed):
        # More than may compile, so that the supervisor always has the next at hand.
        if waiting and not has_failed and len(running) < 2 * JOBS:
            job = waiting.pop(0)
            print(shlex.join(job.argv), flush=True)
            running.append(subprocess.Popen(job.argv, cwd=job.folder, env=variables))
            continue
        time.sleep(0.01)
        for process in [each for each in running if each.poll() is not None]:
            running.remove(process)
            has_failed |= process.returncode != 0
    if has_failed:
        # The project may catch this and go on, and the supervisor must then let it.
        subprocess.run([ANNOUNCE], check=True)
        raise importlib.import_module("distutils.errors").CompileError("a unit did not compile")


class Backlog:
    def __init__(self) -> None:
        self.jobs: List[Job] = []
        self.links: List[Callable[[], object]] = []
        self.stems: Set[str] = set()  # of the sources, and so of their objects
        self.spans_extensions = False

    def work_off(self) -> None:
        jobs, links = self.jobs, self.links
        self.jobs, self.links, self.stems = [], [], set()
        if jobs:
            run(jobs)
        for link in links:
            link()

    def own_folder(self, build_temp: str) -> str:
        """For the next extension alone. A sibling keeps the meaning of -I../.."""
        return f"{build_temp}-{len(self.links)}"

    def folder_for_objects(self, build_temp: str, sources: Sequence[str]) -> str:
        """Extensions may share a source, with other flags."""
        stems = {os.path.splitext(os.path.normpath(source))[0] for source in sources}
        shared = stems & self.stems
        # Its object is outside either folder.
        if any(stem.startswith("..") for stem in shared):
            self.work_off()
        self.stems |= stems
        return self.own_folder(build_temp) if shared and self.links else build_temp

    @contextlib.contextmanager
    def collecting(self, command: Any, sources: Sequence[str]) -> Iterator[None]:
        compiler, torch = command.compiler, sys.modules.get("torch.utils.cpp_extension")
        call, link = getattr(compiler, call_name(compiler)), compiler.link_shared_object

        def call_later(argv: Sequence[str], **options: object) -> None:
            words = list(map(os.fspath, argv))
            source = next((word for word in words if word in sources), None)
            # The second word is the compiler if the first is ccache.
            if source and not options and any(map(is_shim, words[:2])):
                self.jobs.append(Job(words, [source]))
            else:
                call(argv, **options)

        def ninja_later(build_directory: str, *_: object, **__: object) -> None:
            folder = build_directory
            # The next extension would write over the file.
            if self.spans_extensions and len(command.extensions) > 1:
                folder = self.own_folder(build_directory)
                os.makedirs(folder, exist_ok=True)
                shutil.copy(os.path.join(build_directory, "build.ninja"), folder)
            self.jobs.append(Job(["ninja", "-v", "-j", str(JOBS)], sources, folder))

        def link_later(*arguments: object, **options: object) -> None:
            self.links.append(functools.partial(link, *arguments, **options))

        with contextlib.ExitStack() as stack:

            def replace(owner: object, name: str, value: object) -> None:
                stack.enter_context(mock.patch.object(owner, name, value))

            replace(command, "build_temp", self.folder_for_objects(command.build_temp, sources))
            replace(compiler, call_name(compiler), call_later)
            replace(compiler, "link_shared_object", link_later)
            ninja = getattr(torch, "_run_ninja_build", None)
            if ninja and is_known(ninja) and is_shim(os.environ.get("CXX", "c++")):
                replace(torch, "_run_ninja_build", ninja_later)
            yield


def install() -> None:
    base = importlib.import_module("distutils.command.build_ext").build_ext
    build_one, build_all, backlog = base.build_extension, base.build_extensions, Backlog()

    def build_extension(command: Any, extension: Any) -> None:
        methods = ("compile", "_compile", "link_shared_object", call_name(command.compiler))
        if (
            extension.optional  # its failure must stop no other unit
            or threading.current_thread() is not threading.main_thread()
            or not all(is_known(getattr(command.compiler, name)) for name in methods)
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
        # An optional one would hide the others' errors. A missing object may be another's.
        spans = is_known(command.build_extension) and all(
            not each.optional and all(map(os.path.exists, each.extra_objects))
            for each in command.extensions
        )
        with mock.patch.object(backlog, "spans_extensions", spans):
            build_all(command)
        backlog.work_off()

    base.build_extension, base.build_extensions = build_extension, build_extensions


if ANNOUNCE and "setuptools" in sys.modules:
    install()
