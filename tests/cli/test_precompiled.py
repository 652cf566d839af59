"""Precompiled headers, with real g++ and a small header in the place of torch's."""

import random

import pytest
from support import wheels

LOGGING_COMPILER = '#!/bin/sh\necho "$*" >>{log}\n{fault}\nexec g++ "$@"\n'
SETUP = """import glob, torch
from setuptools import Extension, setup
units = Extension("demo._C", glob.glob("*.cpp"), include_dirs=["x/torch/include"])
setup(name="demo", version="1.0", packages=["demo"], ext_modules=[units])
"""
HEADER = """#pragma once
#ifndef BASE
#define BASE 1000
#endif
#ifdef __x86_64__
#pragma GCC push_options
#pragma GCC target("popcnt")
#pragma GCC pop_options
#endif
#define TWICE(n) (2 * (n))
static const int base = BASE, spaced = sizeof R"(

)";
"""
INCLUDE = "#include <api.h>\n"
OWN_HEADERS = {
    "own.h": INCLUDE,
    "packed.h": "#pragma pack(1)\n" + INCLUDE,
    "system.h": "#pragma GCC system_header\n#pragma pack(push, 1)\n" + INCLUDE,
    "balanced.h": "#pragma pack(push)\n#pragma pack(1)\n#pragma pack(pop)\n" + INCLUDE,
    "enclosed.h": "namespace inner {\n" + INCLUDE + "}\nusing namespace inner;\n",
}
# What comes before a unit's function, and what then is the value of VALUE.
OPENINGS = [
    (INCLUDE, 1019),
    ('\n\n#include "own.h"\n', 1019),
    ("#define UNUSED 1\n" + INCLUDE * 2, 1019),
    ("#define BASE 2000\n" + INCLUDE, 2019),
    ('#include "packed.h"\n', 1016),
    ('#include "system.h"\n', 1016),
    ('#include "balanced.h"\n', 1019),
    ('#include "enclosed.h"\n', 1019),
]
VALUE = "base + TWICE(4) + spaced + sizeof(pair)"


def unit(number, opening):
    return (
        f"{opening}struct pair {{ char a; int b; }};\n"
        f'extern "C" int f{number}() {{ return ({VALUE}) * 100 + __builtin_LINE(); }}\n'
    )


def install(env, units, fault="", jobs=1, **options):
    compiler, log = env.folder / "logging-g++", env.folder / "g++.log"
    compiler.write_text(LOGGING_COMPILER.format(log=log, fault=fault))
    compiler.chmod(0o755)
    env.variables["CXX"] = str(compiler)
    files = {"setup.py": SETUP, "demo/__init__.py": "", "x/torch/include/api.h": HEADER}
    files.update({f"u{n:02}.cpp": text for n, text in enumerate(units)}, **OWN_HEADERS)
    wheels.make_sdist(env.files, {**files, "PKG-INFO": wheels.whole_metadata("demo", "1.0")})
    result = env.install("demo", "--jobs", jobs, **options)
    lines = log.read_text().splitlines()
    result.made = sum("c++-header" in line for line in lines)
    result.used = sum("-fpreprocessed" in line for line in lines) - result.made
    return result


def values(env, count):
    (library,) = env.site.glob("demo/_C*.so")
    calls = f"[getattr(ctypes.CDLL('{library}'), f'f{{n}}')() for n in range({count})]"
    return env.evaluate("ctypes", calls)


def test_every_unit_means_what_it_meant(builder):
    openings = OPENINGS * 3
    random.Random(1).shuffle(openings)
    units = [unit(n, opening) for n, (opening, _) in enumerate(openings)]
    result = install(builder, units + [""] * 6)
    expected = [value * 100 + opening.count("\n") + 2 for opening, value in openings]
    assert values(builder, len(units)) == str(expected)
    # The first three openings share one, two have their own, and the last fails to be one.
    assert (result.made, result.used) == (4, 8 + 2 + 2)
    assert not list(builder.cache.rglob("*.gch"))


def test_none_is_made_for_a_build_that_fits_the_cores(builder):
    assert install(builder, [unit(n, INCLUDE) for n in range(8)], jobs=2).made == 0


@pytest.mark.parametrize("step", ["*c++-header*", "*-fpreprocessed*.ii\\ -o*"])
def test_a_unit_is_compiled_plainly_if_a_step_fails(builder, step):
    units = [unit(n, INCLUDE) for n in range(8)]
    assert install(builder, units, fault=f'case "$*" in {step}) exit 1; esac').made == 1
    assert values(builder, 8) == str([101903] * 8)


def test_an_error_is_told_as_without_one(builder):
    units = [unit(n, INCLUDE) for n in range(8)] + [INCLUDE + "int bad = TWICE(undeclared);"]
    result = install(builder, units, status=6)
    assert result.used and "u08.cpp:2:17: error: " in result.stderr
