"""Sees to it that a later Python, outside `wheelfit run`, uses a build and compiles nothing.

If torch could have made the same build, ninja's log is made to say that it did. Otherwise torch
would stop or compile, and the environment gets first_use.py to step in first.
"""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import sysconfig
from typing import List, Optional

from .files import read_text, write_text
from .run_load_record import Request
from .run_process import FOLDER, warn

STARTUP_NAME = "_wheelfit_first_use"
OUT_OF_DATE = "would compile it again"
MASK = (1 << 64) - 1


def murmur_hash(data: bytes) -> int:
    """MurmurHash64A, with ninja's seed."""
    factor, whole = 0xC6A4A7935BD1E995, len(data) // 8 * 8
    state = (0xDECAFBADDECAFBAD ^ len(data) * factor) & MASK
    for (word,) in struct.iter_unpack("<Q", data[:whole]):
        word = word * factor & MASK
        state = (state ^ (word ^ word >> 47) * factor) * factor & MASK
    if data[whole:]:
        state = (state ^ int.from_bytes(data[whole:], "little")) * factor & MASK
    state = (state ^ state >> 47) * factor & MASK
    return state ^ state >> 47


def rapid_hash(data: bytes) -> int:
    """The first version of rapidhash, for more than 16 bytes."""
    secrets = (0x2D358DCCAA6C78A5, 0x8BB84B93962EACC9, 0x4B33A62ED433D4A3)

    def word(place: int) -> int:
        return int.from_bytes(data[place : place + 8], "little")

    def mix(left: int, right: int) -> int:
        return (left * right >> 64) ^ (left * right & MASK)

    size, seed, at = len(data), 0xBDD89AA982704029, 0
    seed ^= mix(seed ^ secrets[0], secrets[1]) ^ size
    if size > 48:
        lanes, at = [seed] * 3, size // 48 * 48
        for place in range(0, at, 16):
            lane = place // 16 % 3
            lanes[lane] = mix(word(place) ^ secrets[lane], word(place + 8) ^ lanes[lane])
        seed = lanes[0] ^ lanes[1] ^ lanes[2]
    if size - at > 16:
        seed = mix(word(at) ^ secrets[2], word(at + 8) ^ seed ^ secrets[1])
    if size - at > 32:
        seed = mix(word(at + 16) ^ secrets[2], word(at + 24) ^ seed)
    product = (word(size - 16) ^ secrets[1]) * (word(size - 8) ^ seed)
    return mix((product & MASK) ^ secrets[0] ^ size, (product >> 64) ^ secrets[1])


# ninja 1.13 changed its hash, and the first line of its log with it.
HASHES = {
    "# ninja log v5": murmur_hash,
    "# ninja log v6": murmur_hash,
    "# ninja log v7": rapid_hash,
}


def ask_ninja(folder: str, *arguments: str) -> str:
    """The answer is empty if ninja fails."""
    done = subprocess.run(["ninja", *arguments], cwd=folder, capture_output=True)
    return "" if done.returncode else os.fsdecode(done.stdout)


def log_as_built(folder: str) -> None:
    """Gives each output in ninja's log the hash of the command that build.ninja now has for it."""
    path = os.path.join(folder, ".ninja_log")
    header, *lines = read_text(path).splitlines()
    if header not in HASHES:
        return
    steps = json.loads(ask_ninja(folder, "-t", "compdb") or "[]")
    hashes = {each["output"]: HASHES[header](os.fsencode(each["command"])) for each in steps}
    rows = [line.split("\t") for line in lines]
    changed = ["\t".join([*row[:4], f"{hashes[row[3]]:x}"]) for row in rows if row[3] in hashes]
    write_text(path, "\n".join([header, *changed, ""]))


def names_other_gpus(text: str, gpus: List[str]) -> bool:
    """Whether a build file asks for code that a build for these GPUs has left out."""
    flags = " ".join(re.findall(r"^cuda_cflags = .*", text, re.MULTILINE))
    named = re.findall(
        r"\b(?:sm|compute|lto)_(\d+)|\b(gfx\w+)|(?:arch|architecture)[= ](all)", flags
    )
    built = {re.sub(r"(\d+)\.(\d).*|:.*", r"\1\2", gpu) for gpu in gpus}
    return bool(gpus) and not {"".join(each) for each in named} <= built


def obstacle(request: Request, gpus: List[str], is_new: bool = False) -> Optional[str]:
    """Says why torch by itself would not use the build in this folder, if it would not."""
    if not shutil.which("ninja"):
        return "needs ninja"
    try:
        text = request.build_file()
    except Exception:
        return "finds no GPU to compile for" if request.toolkit else "finds no toolkit"
    if names_other_gpus(text, gpus):
        return "would compile for other GPUs"
    write_text(os.path.join(request.folder, "build.ninja"), text)
    if is_new:
        log_as_built(request.folder)
    return None if "no work to do" in ask_ninja(request.folder, "-n") else OUT_OF_DATE


def has_startup_module() -> bool:
    return os.path.exists(os.path.join(sysconfig.get_path("purelib"), f"{STARTUP_NAME}.pth"))


def add_startup_module(name: str, reason: str) -> None:
    site = sysconfig.get_path("purelib")
    problem = f"Outside `wheelfit run`, torch {reason}"
    marker = os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    package = os.path.join(FOLDER, "plain", STARTUP_NAME)
    try:
        # The .pth file and __init__.py come last, since another Python may start at any moment.
        files = {
            os.path.join(site, STARTUP_NAME, each): read_text(os.path.join(package, each))
            for each in sorted(os.listdir(package), key="__init__.py".__eq__)
        }
        files[os.path.join(site, f"{STARTUP_NAME}.pth")] = f"import {STARTUP_NAME}\n"
        if all(os.path.exists(path) and read_text(path) == text for path, text in files.items()):
            return
        if sys.prefix == sys.base_prefix and os.path.exists(marker):
            raise OSError(0, "it is externally managed")
        for path, text in files.items():
            write_text(path, text)
    except OSError as error:
        warn(
            f"{name} can be used only under `wheelfit run`. {problem}, and wheelfit cannot add "
            f"its start-up module to {site}: {error.strerror}"
        )
        return
    print(f"{problem}, so {site}/{STARTUP_NAME}.pth now lets it use {name}", file=sys.stderr)
