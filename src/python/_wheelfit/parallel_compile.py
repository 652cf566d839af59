"""Hands all of a project's units to the supervisor at once, where setuptools would go one by one.

torch changes the compiler object for each file, so threads would mix up the commands. They are
made in order as usual, and only their running is put off. setuptools_private.py collects them.
"""

import importlib
import os
import shlex
import shutil
import subprocess
import time
from typing import Callable, List, NamedTuple, Sequence, Set, Tuple

ANNOUNCE = shutil.which("wheelfit-announce") or ""
OVERLAY = os.path.dirname(os.path.dirname(ANNOUNCE)) + os.sep
JOBS = int(os.environ.get("MAX_JOBS", "1"))


class Job(NamedTuple):
    argv: List[str]
    sources: Sequence[str]
    folder: str = "."


def is_shim(program: str) -> bool:
    """Only a shim waits for the supervisor, so no other compiler may run in parallel."""
    return (shutil.which(program) or "").startswith(OVERLAY)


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
        # More are started than may compile, so that the supervisor always has the next at hand.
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
    spans_extensions = False

    def __init__(self) -> None:
        self.jobs: List[Job] = []
        self.links: List[Callable[[], object]] = []
        self.stems: Set[str] = set()  # A source's stem is also that of its object.

    def work_off(self) -> None:
        jobs, links = self.jobs, self.links
        self.jobs, self.links, self.stems = [], [], set()
        if jobs:
            run(jobs)
        for link in links:
            link()

    def own_folder(self, build_temp: str) -> str:
        """Names a folder for the next extension. As a sibling it keeps the meaning of -I../.."""
        return f"{build_temp}-{len(self.links)}"

    def folder_for_objects(self, build_temp: str, sources: Sequence[str]) -> str:
        """Extensions may share a source, with other flags."""
        stems = {os.path.splitext(os.path.normpath(source))[0] for source in sources}
        shared = stems & self.stems
        # The object of such a source lies outside both folders, so they cannot keep it apart.
        if any(stem.startswith("..") for stem in shared):
            self.work_off()
        self.stems |= stems
        return self.own_folder(build_temp) if shared and self.links else build_temp

    def add_ninja(self, folder: str, sources: Sequence[str], is_shared: bool) -> None:
        """In a shared folder, the next extension would write over the build file."""
        if is_shared:
            build_file, folder = os.path.join(folder, "build.ninja"), self.own_folder(folder)
            os.makedirs(folder, exist_ok=True)
            shutil.copy(build_file, folder)
        self.jobs.append(Job(["ninja", "-v", "-j", str(JOBS)], sources, folder))
