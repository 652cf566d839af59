"""Compares the code in two builds of a library, wherever each was built."""

import collections
import re

from support import real

# nvcc puts a hash of the source's path into the names of local things.
PATH_HASH = re.compile(
    r"\d*(_GLOBAL__N_|_INTERNAL|__nv_static)_\w*?_cu_[0-9a-f]{8}(_\d+)?|tmpxft_\w{8}"
)
# A constructor or destructor often has two names for one function.
ALIAS = re.compile(r"(?<=[CD])2(?=[EI])")
# gcc leaves out a clean-up if it happens to have compiled the callee, and seen that it never throws.
CLEAN_UP = re.compile(r"D1E|_Unwind_Resume|_Zdl|__cxa_")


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


def functions(unit):
    """Each host function in an object, headers' too, with its calls, constants and offsets."""
    listing = real.call("objdump", "-dr", "--no-show-raw-insn", "--no-addresses", unit)
    listing = ALIAS.sub("1", PATH_HASH.sub("", listing))
    found = re.findall(r"^<(\S*)>:\n(.*?)\n\n", listing + "\n", re.M | re.S)
    return {(name, calls_and_constants(code)) for name, code in found}


def calls_and_constants(code):
    # Where a relocation follows a call, the name that objdump prints with the call is by chance.
    calls = r"call +<\w+>(?!\s+R_X86)|R_X86_64_(?:PLT32|\w*GOTPCRELX?)\s+\w+"
    found = re.findall(calls + r"|\$0x\w+\b(?!,%rsp)|0x[1-9a-f]\w*(?=\(%r[a-d]x)", code)
    return tuple(each for each in found if not CLEAN_UP.search(each))


def collect(kind, folder):
    """What `kernels` or `exports` finds in all the libraries below a folder."""
    return sum((kind(library) for library in folder.rglob("*.so")), collections.Counter())


def names(things):
    return sorted({name for name, _ in things})


def differing(one, other):
    """The names of what either of two builds has and the other lacks."""
    return names((one - other) + (other - one))
