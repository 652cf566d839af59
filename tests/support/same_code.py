"""Compares the code in two builds of a library, wherever each was built."""

import collections
import re

from support import real

# nvcc puts a hash of the source's path into the names of local things.
PATH_HASH = re.compile(r"\d*(_GLOBAL__N_|_INTERNAL|__nv_static)_\w*?_cu_[0-9a-f]{8}(_\d+)?")
# The places of data depend on all else that is in the library.
ADDRESS = re.compile(r"-?0x[0-9a-f]+\(%rip\).*|@plt")


def kernels(library):
    """Each kernel's name and machine code."""
    if b".nv_fatbin" not in library.read_bytes():
        return collections.Counter()
    parts = real.call(real.cuobjdump(), "-sass", library).split("Function : ")[1:]
    return collections.Counter(
        (PATH_HASH.sub("", part.split()[0]), "".join(re.findall(r"/\* 0x(\w+) \*/", part)))
        for part in parts
    )


def exports(library):
    """Its own: a weak symbol is a header's, and each library that needs one has a copy."""
    lines = map(str.split, real.call("nm", "-DP", library).splitlines())
    return collections.Counter(
        (PATH_HASH.sub("", name), kind) for name, kind, *_ in lines if kind in "TDBR"
    )


def functions(library):
    """Each host function's name and instructions, those from headers too."""
    listing = real.call("objdump", "-dj.text", "--no-show-raw-insn", "--no-addresses", library)
    found = re.findall(r"^<(\S*)>:\n(.*?)\n\n", PATH_HASH.sub("", listing), re.M | re.S)
    return collections.Counter(
        (name, tuple(ADDRESS.sub("", line) for line in code.splitlines() if "\tnop" not in line))
        for name, code in found
    )


def collect(kind, folder):
    """What one of the functions above finds in all the libraries below a folder."""
    return sum((kind(library) for library in folder.rglob("*.so")), collections.Counter())


def names(things):
    return sorted({name for name, _ in things})
