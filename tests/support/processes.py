"""Watching a build from outside, with none of wheelfit's own accounting."""

import contextlib
import os
import time
from pathlib import Path

PAGE = os.sysconf("SC_PAGE_SIZE")
MIB = 1 << 20


def read(path):
    with open(path, "rb", buffering=0) as file:
        return os.fsdecode(file.read())


def family(root):
    """{pid: (name, state, resident bytes)} for a process and its descendants."""
    members, pids = {}, [root]
    for pid in pids:
        with contextlib.suppress(OSError):
            head, _, tail = read(f"/proc/{pid}/stat").rpartition(") ")
            fields = tail.split()
            members[pid] = (head.partition("(")[2], fields[0], int(fields[21]) * PAGE)
            for thread in os.listdir(f"/proc/{pid}/task"):
                pids.extend(map(int, read(f"/proc/{pid}/task/{thread}/children").split()))
    return members


def watch(process, timeout=300):
    """Until it ends. Returns its family's peak memory, and the most compilers there were at once."""
    peak = most = 0
    deadline = time.monotonic() + timeout
    while process.poll() is None and time.monotonic() < deadline:
        members = family(process.pid).values()
        peak = max(peak, sum(resident for _, _, resident in members))
        most = max(
            most, sum(name == "nvcc" and resident > 4 * MIB for name, _, resident in members)
        )
        time.sleep(0.01)
    process.kill()
    return peak, most


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False
