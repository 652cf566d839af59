"""How the hooks of `wheelfit run` start wheelfit and the real installers."""

import contextlib
import functools
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from typing import Any, Dict, Iterator, List, NamedTuple, NoReturn, Optional, Sequence

from . import files

FOLDER = os.path.abspath(os.path.join(__file__, "../../.."))
PASSED_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)

Variables = Dict[str, str]


class Option(NamedTuple):
    """An option of pip or uv, by its long name without dashes."""

    name: str
    value: Optional[str] = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


@functools.lru_cache(maxsize=None)
def settings() -> Dict[str, Any]:
    with open(os.path.join(FOLDER, "settings.json"), "rb") as file:
        return dict(json.load(file))


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def refuse(message: str) -> NoReturn:
    """Fails with the status of bad usage."""
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def unhooked() -> Variables:
    """Returns the environment as it would be without `run`."""
    variables = dict(os.environ)
    variables.pop("_WHEELFIT_RUN", None)
    if variables.get("PIP_PYTHON") == settings()["program"]:
        del variables["PIP_PYTHON"]
    for name in {"PATH", "PYTHONPATH"} & set(variables):
        kept = [each for each in variables[name].split(":") if os.path.dirname(each) != FOLDER]
        variables[name] = ":".join(kept)
        if not kept:
            del variables[name]
    return variables


def locking() -> Variables:
    """While uv resolves, a setup.py must describe itself though its isolation has no torch."""
    variables = unhooked()
    path = [os.path.join(FOLDER, "site"), *filter(None, [variables.get("PYTHONPATH")])]
    return {**variables, "PYTHONPATH": ":".join(path), "_WHEELFIT_LOCKING": "1"}


def become(command: Sequence[str], variables: Variables) -> NoReturn:
    # Python ignores these two for itself, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(command[0], list(command), variables)


def exit_with(status: int) -> NoReturn:
    """A negative status is a signal, which this process then dies of too."""
    if status < 0:
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status)


def run(
    command: Sequence[str], variables: Variables, **options: Any
) -> "subprocess.CompletedProcess[str]":
    """The child inherits our open files, since an argument may name one, as /dev/fd/63."""
    options.update(env=variables, close_fds=False, encoding="utf-8", errors="surrogateescape")
    with subprocess.Popen(command, **options) as child, contextlib.ExitStack() as undo:
        # Whoever signals this process means the installer, for which the child is working.
        for number in (
            PASSED_SIGNALS if threading.current_thread() is threading.main_thread() else ()
        ):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                old = signal.signal(number, lambda got, frame: child.send_signal(got))
                undo.callback(signal.signal, number, old)
        output, errors = child.communicate()
    return subprocess.CompletedProcess(command, child.returncode, output, errors)


def check(done: "subprocess.CompletedProcess[str]") -> str:
    """Returns what it printed, or exits with its status, after any errors that were held back."""
    if done.returncode:
        sys.stderr.write(done.stderr or "")
        sys.exit(done.returncode)
    return done.stdout


def capture(command: Sequence[str], variables: Variables) -> "subprocess.CompletedProcess[str]":
    return run(command, variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@contextlib.contextmanager
def wheelfit_command(command: str, python: str, arguments: Sequence[str]) -> Iterator[List[str]]:
    """The arguments go by a file with no name, since `ps` would show their passwords."""
    flags = settings()["throttle" if command == "throttle" else "install"]
    with tempfile.TemporaryFile(dir=FOLDER) as file:
        for word in (command, f"--python={python}", *flags, *arguments):
            file.write(os.fsencode(word) + b"\0")
        file.flush()
        os.set_inheritable(file.fileno(), True)
        yield [settings()["program"], "__arguments", str(file.fileno())]


def wheelfit(
    command: str, python: str, arguments: Sequence[str], **options: Any
) -> "subprocess.CompletedProcess[str]":
    record("pythons", python)
    with wheelfit_command(command, python, arguments) as words, installing():
        return run(words, unhooked(), **options)


def installer_flags(tool: str, options: Sequence[Option]) -> List[str]:
    shared = [f"--{each}" for each in options if each.name in ("quiet", "verbose")]
    return [f"--installer={tool}", *shared, *(f"--installer-option={each}" for each in options)]


def record(name: str, line: str) -> None:
    """Leaves a line for the audit at the end of `run`, which run_hooks.h describes."""
    with contextlib.suppress(OSError), open(os.path.join(FOLDER, name), "ab") as file:
        file.write(os.fsencode(line) + b"\n")


@contextlib.contextmanager
def installing() -> Iterator[None]:
    """Records that what is installed meanwhile has been through wheelfit."""
    start = time.time_ns()
    try:
        yield
    finally:
        record("installs", f"{start} {time.time_ns()}")


def note_path(subject: object) -> str:
    name = hashlib.sha256(json.dumps(subject).encode()).hexdigest()
    return os.path.join(settings()["cache"], f"{name}.json")


def recall(subject: object) -> Any:
    """Returns what was remembered about this subject, if anything."""
    with contextlib.suppress(OSError, ValueError), open(note_path(subject)) as file:
        return json.load(file)
    return None


def remember(subject: object, note: object) -> None:
    """A note only saves time, so the cache may be read-only, or be pruned meanwhile."""
    with contextlib.suppress(OSError):
        files.write_text(note_path(subject), json.dumps(note))


def redirect_uv_module() -> None:
    """`python -m uv` runs whichever program its package finds, so have it find our stand-in."""
    package: Any = sys.modules["uv"]
    if hasattr(package, "find_uv_bin"):
        os.environ["_WHEELFIT_UV"] = os.fsdecode(package.find_uv_bin())
        package.find_uv_bin = lambda: os.path.join(FOLDER, "bin", "uv")


def throttle_setup_py() -> None:
    """Starts a building setup.py again under the throttle. The pip that it runs stays hooked."""
    commands = [each for each in sys.argv[1:] if not each.startswith("-")]
    builds = any(re.match("install|develop|build|bdist", each) for each in commands)
    if not builds or "_WHEELFIT_SUPERVISOR" in os.environ:
        return
    command = ["--", sys.executable, *files.read_text("/proc/self/cmdline").split("\0")[1:-1]]
    with wheelfit_command("throttle", sys.executable, command) as words:
        become(words, dict(os.environ))
