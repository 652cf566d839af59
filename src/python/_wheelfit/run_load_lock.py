"""Up to some version, torch's build lock is a file's mere existence, so a kill leaves it behind.

Under `wheelfit run` its holder also has the kernel's lock on that file, and writes the machine's
name into it. A later process on that machine can then tell that the holder has died.
"""

import contextlib
import fcntl
import os
import time

from .files import read_text
from .run_process import warn

SIGNATURE = f"wheelfit on {os.uname().nodename}\n".encode()
QUIET_SECONDS = 5


def remove_if_abandoned(path: str) -> bool:
    with contextlib.suppress(OSError), open(path, "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Another process may have removed this one already, and have made its own.
        if file.read() == SIGNATURE and os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
            os.remove(path)
            return True
    return False


class Lock:
    """It takes the place of torch's own, and a Python outside `run` still respects it."""

    def __init__(self, path: str) -> None:
        self.path = path

    def try_acquire(self) -> bool:
        if remove_if_abandoned(self.path):
            warn(f"removed {self.path}, which a killed build left behind")
        try:
            self.descriptor = os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666)
        except FileExistsError:
            return False
        # Some file systems have no such locks, and the file then stays unsigned.
        with contextlib.suppress(OSError):
            fcntl.flock(self.descriptor, fcntl.LOCK_EX)
            os.write(self.descriptor, SIGNATURE)
        return True

    def wait(self) -> None:
        path, patience = self.path, time.monotonic() + QUIET_SECONDS
        while os.path.exists(path):
            if remove_if_abandoned(path):
                raise RuntimeError(f"the process that held {path} was killed during its build")
            with contextlib.suppress(OSError):
                if time.monotonic() > patience and os.fsencode(read_text(path)) != SIGNATURE:
                    warn(f"waiting for {path}; delete it if no compile is running")
                    patience = float("inf")
            time.sleep(0.1)

    def release(self) -> None:
        os.remove(self.path)
        os.close(self.descriptor)
