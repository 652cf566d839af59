"""With the real g++, whose objects show what they were made from."""

import os
import random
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


def test_a_link_to_another_system_header_is_a_miss(tree):
    files = {
        "a.cpp": "#include <h.h>",
        "1.h": "int one;",
        "2.h": "int two;",
        "a-long-name/.keep": "",
    }
    wheels.write_tree(tree.folder, files)
    link = tree.folder / "a-long-name/h.h"
    for target in ("../1.h", "../2.h"):
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        assert not is_cached(tree, "-isystem", link.parent, *COMMAND)


def test_a_shadow_of_a_header_in_a_parent_folder_is_a_miss(tree):
    files = {
        "a.cpp": '#include "../shadowed.h"',
        "a/i/.keep": "",
        "b/i/.keep": "",
        "b/shadowed.h": "",
    }
    wheels.write_tree(tree.folder, files)
    flags = ["-Ia/i", "-Ib/i", *COMMAND]
    assert [is_cached(tree, *flags), is_cached(tree, *flags)] == [False, True]
    (tree.folder / "a/shadowed.h").write_text("int other;")
    assert not is_cached(tree, *flags)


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


@pytest.mark.parametrize(
    "damage", [lambda old: old[:100], lambda old: old.replace(b"orig", b"evil")]
)
def test_a_damaged_entry_is_compiled_again(tree, damage):
    assert not is_cached(tree)
    (cached,) = tree.cache.glob("v1/objects/*.o")
    cached.write_bytes(damage(cached.read_bytes()))
    assert [is_cached(tree), is_cached(tree)] == [False, True]


def test_a_unit_with_other_outputs_or_unlisted_inputs_is_never_cached(tree):
    for _ in range(2):
        assert not is_cached(tree, *COMMAND, "--coverage")
        (tree.folder / "a.gcno").unlink()
    (tree.folder / "a.cpp").write_text('asm(".incbin \\"first/.keep\\"");')
    assert [is_cached(tree), is_cached(tree)] == [False, False]


def in_checkout(root, source="a.cpp", python="python"):
    folders = [
        f"-I{root}/own",
        "-isystem",
        f"{root}-torch/../{root.name}-torch",
        f"-I{root}-{python}",
    ]
    return [*folders, "-c", f"{root}/own/{source}", "-o", "a.o"]


def make_checkout(root, python="python"):
    files = {
        f"{root.name}/own/a.cpp": "#include <t.h>\n#include <h.h>\nint t = T, h = H;",
        f"{root.name}/own/b.cpp": "#include <t.h>\n#include <Python.h>\nint t = T, p = P;",
        f"{root.name}-torch/t.h": "#define T 1",
        f"{root.name}-torch/h.h": "#define H 1",
        f"{root.name}-{python}/Python.h": f"#define P {len(python)}",
    }
    wheels.write_tree(root.parent, files)
    return root


def test_another_python_compiles_only_what_includes_it(builder):
    first = make_checkout(builder.folder / "one")
    second = make_checkout(builder.folder / "elsewhere/two", "python3.14")
    for source, expected in (("a.cpp", True), ("b.cpp", False)):
        assert not is_cached(builder, *in_checkout(first, source))
        assert is_cached(builder, *in_checkout(second, source, "python3.14")) == expected
        assert is_cached(builder, *in_checkout(first, source))


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("const char *place = __FILE__;", "-O"),
        ("const char *place = PLACE;", '-DPLACE="{root}"'),
        ('#include "{first}-torch/t.h"', "-O"),
    ],
)
def test_a_unit_that_knows_a_place_is_not_served_elsewhere(builder, text, flag):
    roots = [make_checkout(builder.folder / name) for name in ("one", "two")]
    for root in roots:
        (root / "own/a.cpp").write_text(text.format(first=roots[0]))
        assert not is_cached(builder, *in_checkout(root), flag.format(root=root))


def test_no_series_of_changes_is_served_a_stale_object(builder):
    """Three checkouts with one cache, each against the compiler's own object."""
    chance, folder = random.Random(16), builder.folder
    roots = [make_checkout(folder / name) for name in ("one", "deep/er/two", "with space")]
    compilers, hits = [], 0
    for number in (1, 2):
        compilers.append(folder / f"g++-{number}")
        compilers[-1].write_text(f'#!/bin/sh\nexec {shutil.which("g++")} -Dt=t{number} "$@"\n')
        compilers[-1].chmod(0o755)
    for _ in range(40):
        root, value = chance.choice(roots), chance.choice((1, 1, 1, 2))
        change = chance.choice(("-torch/t.h", "-torch/h.h", "/own/h.h", "-python/h.h"))
        header = root.parent / f"{root.name}{change}"
        header.write_text(f"#define {header.stem.upper()} {value + 2 * ('torch' not in change)}")
        if value == 1 and "torch" not in change:
            header.unlink()
        command = [*in_checkout(root), chance.choice(("-O", "-O", "-O", "-Dh=other"))]
        builder.variables["CXX"] = compiler = chance.choices(compilers, (4, 1))[0]
        hits += is_cached(builder, *command)
        served = (folder / "a.o").read_bytes()
        builder.call(compiler, *command)
        assert served == (folder / "a.o").read_bytes()
    assert hits >= 10
