"""Only src/os/ speaks to the operating system, so that a port replaces that folder alone."""

import re
import subprocess

from support.environment import BUILD, ROOT

SOURCES = [path for path in sorted(ROOT.glob("src/*/*.[ch]")) if path.parent.name != "os"]

ISO_HEADERS = """ctype errno inttypes limits math setjmp signal stdalign stdarg stdatomic stdbool
    stddef stdint stdio stdlib string time"""
# glibc has the last three, but they do no I/O, and are libraries of their own on other systems.
LIBRARY_HEADERS = """archive archive_entry cJSON curl/.* isa-l/.* minizip/.* openssl/.* zlib
    elf getopt regex"""

# ISO C, less its ways to open, name or run a file, which on Windows do not take UTF-8.
ISO_FUNCTIONS = """_Exit abort abs bsearch calloc ceil difftime exit ferror fflush fgets floor fprintf
    fputc fputs free fwrite getenv localtime longjmp malloc mem(chr|cmp|cpy|move|set) printf putc
    putchar puts qsort realloc setjmp setvbuf sscanf std(err|in|out) str(cat|chr|cmp|cpy|cspn|error)
    str(ftime|len|ncmp|pbrk|rchr|spn|str) strto(d|k|l|ll|ul|ull) time to(lower|upper) v?snprintf"""
LIBRARY_FUNCTIONS = """wf_.* wheelfit_.* archive_.* cJSON_.* crc32.* curl_.* EVP_.* isal_.* zip.*
    getopt_long opt(arg|ind|opt) inflate.* reg(comp|exec|free)"""
# What compilers, sanitizers and glibc's own headers put in.
COMPILERS_SYMBOLS = """_GLOBAL_OFFSET_TABLE_ bcmp stpcpy errno_location ctype_.* stack_chk_.*
    (a|ub|t)san_.* sanitizer_.* gcov_.* gcc_personality_.* _Unwind_.* aarch64_.* tls_get_addr"""


def is_among(name, *lists):
    return re.fullmatch("|".join(" ".join(lists).split()), name)


def symbols(objects, *options):
    """Pairs of an object and a symbol's name."""
    command = ["nm", "--print-file-name", "--extern-only", *options, *map(str, objects)]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return [(line.partition(":")[0], line.split()[-1]) for line in lines]


def test_no_other_folder_includes_a_header_of_the_system():
    found = [
        f"{path.relative_to(ROOT)} includes <{header}.h>"
        for path in SOURCES
        for header in re.findall(r"^#\s*include <(.*)\.h>", path.read_text(), re.M)
        if not is_among(header, ISO_HEADERS, LIBRARY_HEADERS)
    ]
    assert SOURCES and not found, "\n".join(found)


def test_no_other_folder_calls_a_function_of_the_system():
    objects = [BUILD / p.relative_to(ROOT).with_suffix(".o") for p in SOURCES if p.suffix == ".c"]
    own = {name for _, name in symbols(objects, "--defined-only")}
    used = symbols(objects, "--undefined-only")
    allowed = [ISO_FUNCTIONS, LIBRARY_FUNCTIONS, COMPILERS_SYMBOLS]
    found = [
        f"{path} refers to {name}"
        for path, name in used
        if name not in own
        and not is_among(name, *allowed)
        # glibc has such names as __isoc23_strtol and __memcpy_chk for the standard's functions.
        and not is_among(re.sub(r"^_+(isoc\d+_)?|_chk$", "", name), *allowed)
    ]
    assert "wf_stat" in {name for _, name in used}
    assert not found, "\n".join(found)
