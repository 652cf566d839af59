"""With the real g++, whose objects show what they were made from."""

import os
import shutil

import pytest
from support import wheels

COMMAND = ["-Ifirst", "-Isecond", "-c", "a.cpp", "-o", "a.o"]


@pytest.fixture
def tree(builder):
    files = {
        "a.cpp": "#include <lib/name.h>\nint NAME;",
        "second/lib/name.h": "#define NAME original",
        "first/.keep": "",
    }
    wheels.write_tree(builder.folder, files)
    return builder


def is_cached(env, *arguments):
    (env.folder / "a.o").unlink(missing_ok=True)
    return (
        env.run("throttle", "--json", "--", "g++", *(arguments or COMMAND)).json["compile"][
            "cached"
        ]
        == 1
    )


def test_a_hit_restores_the_object_and_the_depfile(tree):
    flags = [*COMMAND, "-MMD", "-MP", "-MF", "a.d"]
    assert not is_cached(tree, *flags)
    first = [(tree.folder / name).read_bytes() for name in ("a.o", "a.d")]
    (tree.folder / "a.d").unlink()
    assert is_cached(tree, *flags)
    assert [(tree.folder / name).read_bytes() for name in ("a.o", "a.d")] == first
    assert first[1].startswith(b"a.o: a.cpp")
    assert b"\nsecond/lib/name.h:\n" in first[1]


@pytest.mark.parametrize("header", ["second/lib/name.h", "first/lib/name.h"])
def test_a_changed_or_a_shadowing_header_is_a_miss(tree, header):
    assert not is_cached(tree)
    old = (tree.folder / "second/lib/name.h").stat()
    wheels.write_tree(tree.folder, {header: "#define NAME replaced"})
    os.utime(tree.folder / header, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert not is_cached(tree)
    assert b"replaced" in (tree.folder / "a.o").read_bytes()


def test_a_new_header_beside_the_one_that_includes_it_is_a_miss(tree):
    files = {"second/lib/name.h": '#include "inner.h"', "first/inner.h": "#define NAME original"}
    wheels.write_tree(tree.folder, files)
    assert [is_cached(tree), is_cached(tree)] == [False, True]
    (tree.folder / "second/lib/inner.h").write_text("#define NAME replaced")
    assert not is_cached(tree)
    assert b"replaced" in (tree.folder / "a.o").read_bytes()


def test_a_new_header_that_was_only_asked_after_is_a_miss(tree):
    (tree.folder / "a.cpp").write_text("#if __has_include(<maybe.h>)\nint present;\n#endif\n")
    assert [is_cached(tree), is_cached(tree)] == [False, True]
    (tree.folder / "first/maybe.h").touch()
    assert not is_cached(tree)
    assert b"present" in (tree.folder / "a.o").read_bytes()


def test_a_changed_flag_or_option_file_is_a_miss(tree):
    assert not is_cached(tree)
    assert not is_cached(tree, *COMMAND, "-O2")
    (tree.folder / "flags").write_text("-O2")
    assert is_cached(tree, *COMMAND, "@flags")
    (tree.folder / "flags").write_text("-O3")
    assert not is_cached(tree, *COMMAND, "@flags")


def test_a_changed_compiler_is_a_miss(tree):
    compiler = tree.folder / "my-g++"
    tree.variables["CXX"] = str(compiler)
    for flag, expected in [("-O1", False), (None, True), ("-O2", False)]:
        if flag:
            compiler.write_text(f'#!/bin/sh\nexec {shutil.which("g++")} {flag} "$@"\n')
            compiler.chmod(0o755)
        assert is_cached(tree) == expected


def test_a_damaged_entry_is_compiled_again(tree):
    assert not is_cached(tree)
    (cached,) = tree.cache.glob("v1/objects/*.o")
    cached.write_bytes(cached.read_bytes()[:100])
    assert [is_cached(tree), is_cached(tree)] == [False, True]


def test_a_unit_with_other_outputs_or_unlisted_inputs_is_never_cached(tree):
    for _ in range(2):
        assert not is_cached(tree, *COMMAND, "--coverage")
        (tree.folder / "a.gcno").unlink()
    (tree.folder / "a.cpp").write_text('asm(".incbin \\"first/.keep\\"");')
    assert [is_cached(tree), is_cached(tree)] == [False, False]
