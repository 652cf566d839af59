"""Up to some version, torch's build lock is a file's mere existence, so a kill leaves it behind.

Under `wheelfit run` its holder also has the kernel's lock on that file, and writes the machine's
name into it. A later process on that machine can then tell that the holder has died.
"""

import contextlib
import fcntl
import os
import time
from typing import Any, BinaryIO, Optional

from run_process import warn

SIGNATURE = f"wheelfit on {os.uname().nodename}\n".encode()
QUIET_SECONDS = 5


def sign(path: str) -> Optional[BinaryIO]:
    """The kernel's lock lasts until the file is closed. Some file systems have no such locks."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as undo:
        file = undo.enter_context(open(path, "r+b", buffering=0))
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(SIGNATURE)
        undo.pop_all()
        return file
    return None


def remove_if_abandoned(path: str) -> bool:
    with contextlib.suppress(OSError), open(path, "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Another process may have removed this one already, and have made its own.
        if file.read() == SIGNATURE and os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
            os.remove(path)
            return True
    return False


def is_signed_here(path: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read() == SIGNATURE
    return False


def surviving_kills(baton: Any) -> type:
    """Takes torch's FileBaton, and returns a class to use in its place."""

    class Baton(baton):  # type: ignore[misc]
        signed: Optional[BinaryIO] = None

        def try_acquire(self) -> bool:
            path = self.lock_file_path
            if remove_if_abandoned(path):
                warn(f"removed {path}, which a killed build left behind")
            if not super().try_acquire():
                return False
            self.signed = sign(path)
            return True

        def wait(self) -> None:
            path, patience = self.lock_file_path, time.monotonic() + QUIET_SECONDS
            while os.path.exists(path):
                if remove_if_abandoned(path):
                    raise RuntimeError(f"the process that held {path} was killed during its build")
                if time.monotonic() > patience and not is_signed_here(path):
                    warn(f"waiting for {path}; delete it if no compile is running")
                    patience = float("inf")
                time.sleep(self.wait_seconds)

        def release(self) -> None:
            super().release()
            if self.signed:
                self.signed.close()

    return Baton
