"""Source archives as tools really write them, and broken or hostile ones."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pytest
from support import conda, wheels

# The build writes down what it finds, and then fails, which spares making a wheel.
BACKEND = """import json, os, pathlib

def build_wheel(*_, **__):
    found = {
        str(path): os.readlink(path) if path.is_symlink()
        else [path.read_text(), os.access(path, os.X_OK), path.stat().st_mtime]
        for path in pathlib.Path("data").iterdir()
    }
    pathlib.Path(os.environ["FOUND"]).write_text(json.dumps(found))
    raise SystemExit(1)
"""
PROJECT = {
    "PKG-INFO": wheels.metadata("demo", "1.0", []),
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]\n',
    "own.py": BACKEND,
    "a.cu": "",
}
NAME = "data/na\xefve.txt"


def tar_of(*members):
    own = [(f"./demo-1.0/{name}", text) for name, text in PROJECT.items()]
    return conda.tar([*own, *members])


def zip_of(*members):
    """Each member is a name, its content and its mode."""
    packed = io.BytesIO()
    own = [(f"demo-1.0/{name}", text, 0o100644) for name, text in PROJECT.items()]
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text, mode in [*own, *members]:
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.external_attr = mode << 16
            archive.writestr(entry, text)
    return packed.getvalue()


def build(builder, content, ending, status):
    (builder.folder / f"demo-1.0{ending}").write_bytes(content)
    builder.variables.update(FOUND=str(builder.folder / "found.json"), TZ="UTC")
    return builder.run("install", f"./demo-1.0{ending}", status=status).stderr


def found_by_build(builder, content, ending):
    build(builder, content, ending, 6)
    return json.loads((builder.folder / "found.json").read_text())


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_tar_keeps_its_names_links_modes_and_times(builder, pack):
    script = conda.special(tarfile.REGTYPE)
    script.mode, script.mtime = 0o4555, 1234567890
    content = tar_of(
        ("demo-1.0/data/run", script),
        (f"demo-1.0/{NAME}", "replaced"),
        (f"/demo-1.0/{NAME}", "text"),
        ("demo-1.0/data/soft", conda.special(tarfile.SYMTYPE, "../../beyond")),
        ("demo-1.0/data/hard", conda.special(tarfile.LNKTYPE, f"demo-1.0/{NAME}")),
        ("demo-1.0/data/pipe", conda.special(tarfile.FIFOTYPE)),
    )
    found = found_by_build(builder, pack(content), ".tar.gz")
    assert found.pop("data/run") == ["", True, 1234567890]
    assert found.pop("data/soft") == "../../beyond"
    assert {name: each[:2] for name, each in found.items()} == {
        NAME: ["text", False],
        "data/hard": ["text", False],
    }


def test_a_zip_keeps_them_too(builder):
    content = zip_of((f"demo-1.0/{NAME}", "text", 0o100755), ("demo-1.0/data/soft", "x", 0o120777))
    found = found_by_build(builder, content, ".zip")
    assert found == {NAME: ["text", True, 1577836800], "data/soft": "x"}


def link(target):
    return conda.special(tarfile.SYMTYPE, str(target))


HOSTILE = {
    "a name that climbs": lambda out: tar_of(("../" * 30 + f"{out}/planted", "x")),
    "a file through a link": lambda out: tar_of(("a", link(out)), ("a/planted", "x")),
    "a link through a link": lambda out: tar_of(("a", link(out)), ("a/planted", link("x"))),
    "a link in place of the top": lambda out: tar_of((".", link(out)), ("planted", "x")),
    "a hard link to the outside": lambda out: tar_of(
        ("a", conda.special(tarfile.LNKTYPE, f"{out}/kept")), ("a", "changed")
    ),
    "a zip's name that climbs": lambda out: zip_of(("../" * 30 + f"{out}/planted", "x", 0)),
    "a zip's file through a link": lambda out: zip_of(("a", str(out), 0o120777), ("a/b", "x", 0)),
    "a zip with a changed byte": lambda _: zip_of(("a", "wholesome", 0)).replace(
        b"whole", b"loath"
    ),
    "a bomb": lambda _: bz2.compress(tar_of(("a", bytes(70 << 20))), 1),
    "half of a file": lambda _: gzip.compress(tar_of())[:200],
    "a web page": lambda _: b"<html>",
}


@pytest.mark.parametrize("case", HOSTILE)
def test_a_bad_archive_is_refused_and_touches_nothing_outside(builder, case):
    outside = wheels.write_tree(builder.folder / "outside", {"kept": "kept"})
    content = HOSTILE[case](outside)
    build(builder, content, ".zip" if content.startswith(b"PK") else ".tar.gz", 5)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "kept"}


def test_a_changed_byte_that_only_gzips_checksum_shows_is_refused(builder):
    """A stored block inflates whatever it holds, and the checksum lies beyond the tar's end."""
    content = gzip.compress(tar_of(("demo-1.0/a", "wholesome")) + bytes(1 << 20), compresslevel=0)
    errors = build(builder, content.replace(b"wholesome", b"wholesame"), ".tar.gz", 5)
    assert "it is damaged: incorrect data check" in errors


def test_a_gzip_may_have_several_members_and_padding(builder):
    tar = tar_of(("demo-1.0/data/a", "text"))
    content = gzip.compress(tar[:700]) + gzip.compress(tar[700:]) + bytes(100)
    assert found_by_build(builder, content, ".tar.gz")["data/a"][0] == "text"
