"""Keeps each file of an installed editable that a build's Python is about to change.

trace_reads.py starts it. commit/guard.h describes the folder _WHEELFIT_GUARD.
"""

import atexit
import contextlib
import hashlib
import os
import shutil
import sys
import threading
from typing import Any, List, Optional, Set, Tuple

from .files import read_text, write_text

GUARD = os.environ.get("_WHEELFIT_GUARD", "")


class Writes(threading.local):
    """Only a thread's own next step shows that it has made the write that it announced."""

    is_busy = False

    def __init__(self) -> None:
        self.pending: Set[str] = set()


writes = Writes()
unsettled: Set[str] = set()


def content_of(path: str) -> str:
    if not os.path.isfile(path):
        return "absent"
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def keep(path: str) -> None:
    """A file that has been edited since the build last wrote it is kept again, with the edit."""
    copy, note = f"{GUARD}/old{path}", f"{GUARD}/made{path}"
    made = read_text(note) if os.path.exists(note) else None
    # A library has its copy from the start, and no note.
    if made is None and os.path.exists(copy):
        return
    if os.path.isfile(path) and (made is None or made not in ("", content_of(path))):
        draft = f"{copy}.{os.getpid()}.{threading.get_ident()}~"
        shutil.copy2(path, draft)
        sync(draft)
        os.replace(draft, copy)
        sync(os.path.dirname(copy))
    write_text(note, "")
    writes.pending.add(path)
    unsettled.add(path)


def settle(paths: Set[str]) -> None:
    """Whatever changes these files from now on is not the build."""
    for path in paths:
        if os.path.isdir(GUARD):
            write_text(f"{GUARD}/made{path}", content_of(path))
    writes.pending -= paths
    unsettled.difference_update(paths)


def open_files() -> Set[str]:
    paths = set()
    for descriptor in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            paths.add(os.readlink(f"/proc/self/fd/{descriptor}"))
    return paths


def targets(event: str, arguments: Tuple[Any, ...]) -> List[Tuple[Any, Optional[int]]]:
    """Lists the names that the event changes, each with the descriptor of its folder."""
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        return [(arguments[0], None)]
    if event == "os.remove":
        return [(arguments[0], arguments[1])]
    if event == "os.rename":
        return [(arguments[0], arguments[2]), (arguments[1], arguments[3])]
    return []


def audit(event: str, arguments: Tuple[Any, ...]) -> None:
    changed = targets(event, arguments)
    if writes.is_busy or not (changed or writes.pending):
        return
    writes.is_busy = True
    try:
        # Other hooks raise events of their own, between the news of a write and the write.
        if writes.pending and event.startswith(("open", "import", "os.", "subprocess.")):
            settle(writes.pending - open_files())
        for name, folder in changed:
            if isinstance(name, int):
                continue
            start = f"/proc/self/fd/{folder}" if folder is not None and folder >= 0 else ""
            path = os.path.realpath(os.path.join(start, os.fsdecode(name)))
            if os.path.isdir(os.path.dirname(f"{GUARD}/old{path}")) and not os.path.isdir(path):
                keep(path)
    finally:
        writes.is_busy = False


def finish() -> None:
    writes.is_busy = True
    settle(unsettled - open_files())


def start() -> None:
    sys.addaudithook(audit)
    atexit.register(finish)
