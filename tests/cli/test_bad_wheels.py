import random
import stat
import warnings
import zipfile

import pytest
from support import wheels
from support.environment import codes


@pytest.fixture
def installed(env):
    """With an older version in place, which every failure must leave alone."""
    env.run("install", wheels.make_wheel(env.folder, version="0.9"))
    return env


def refused(env, status, *arguments):
    before = env.snapshot()
    result = env.run("install", *arguments, status=status)
    assert env.snapshot() == before
    assert result.stderr.count("error:") == 1 and result.stderr.count(".whl: ") <= 1
    return result.stderr


def test_a_wrong_hash_shows_both_and_cannot_be_allowed(installed):
    wheel = wheels.make_wheel(installed.files)
    index = wheels.make_index(installed.files, sha256="0" * 64)
    message = refused(installed, 5, "demo==1.0", "--index", index, "--allow", "known-bad")
    assert "0" * 64 in message
    assert wheels.sha256(wheel) in message


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"files": {"../escape.py": ""}}, "escape.py"),
        ({"files": {"/tmp/escape.py": ""}}, "escape.py"),
        ({"files": {"demo-1.0.data/scripts/../../../escape": ""}}, "escape"),
        ({"files": {"demo-1.0.data/elsewhere/file": ""}}, "none of purelib"),
        (
            {"info": {"entry_points.txt": "[console_scripts]\n../escape = demo:main"}},
            "outside the scripts",
        ),
        (
            {"info": {"entry_points.txt": "[console_scripts]\nrun = demo:x;import os"}},
            "module:function",
        ),
        ({"info": {"WHEEL": "Wheel-Version: 2.0\n"}}, "Wheel-Version 2.0"),
        ({"info": {"METADATA": wheels.metadata("other", "1.0")}}, "holds other"),
        ({"info": {"RECORD": ""}}, "not listed in RECORD"),
        ({"files": {"second-1.0.dist-info/METADATA": ""}}, "it has both"),
    ],
)
def test_a_malformed_wheel(installed, contents, message):
    assert message in refused(installed, 5, wheels.make_wheel(installed.files, **contents))
    assert not list(installed.folder.rglob("escape*"))


@pytest.mark.parametrize("folder", ["torch", "alias", "demo-1.0.data/data/up/torch", "alias/new"])
def test_a_wheel_that_would_change_torch(installed, folder):
    (installed.site / "alias").symlink_to("torch")
    (installed.prefix / "up").symlink_to(installed.site)
    wheel = wheels.make_wheel(installed.files, files={f"{folder}/version.py": ""})
    assert "belongs to torch" in refused(installed, 5, wheel)


def test_a_repeated_member(installed):
    wheel = wheels.make_wheel(installed.files)
    with warnings.catch_warnings(), zipfile.ZipFile(wheel, "a") as archive:
        warnings.simplefilter("ignore")
        archive.writestr("demo/__init__.py", "VERSION = 'two'\n")
    assert "demo/__init__.py" in refused(installed, 5, wheel)


def test_a_link(installed):
    wheel, link = wheels.make_wheel(installed.files), zipfile.ZipInfo("demo/link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr(link, "../../outside")
    assert "is a link" in refused(installed, 5, wheel)


LOCAL, CENTRAL = b"PK\3\4", b"PK\1\2"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([(LOCAL, 30, b"DEMO")], "disagree"),
        ([(LOCAL, 8, b"\0\0")], "disagree"),
        ([(LOCAL, 14, b"\0\0\0\0")], "disagree"),
        ([(LOCAL, 22, b"\1\0\0\0")], "disagree"),
        ([(LOCAL, 22, b"\1\0\0\0"), (CENTRAL, 24, b"\1\0\0\0")], "past its declared size"),
    ],
    ids=["name", "method", "crc", "size", "inflates further"],
)
def test_headers_that_lie(installed, changes, message):
    wheel = wheels.make_wheel(installed.files)
    members = wheels.unpack(wheel)
    if message != "disagree":
        record = "demo-1.0.dist-info/RECORD"
        members[record] = members[record].replace(b",16\n", b",1\n", 1)
    wheels.pack(wheel, members)
    content = bytearray(wheel.read_bytes())
    for header, offset, value in changes:
        start = content.index(header) + offset
        content[start : start + len(value)] = value
    wheel.write_bytes(content)
    assert message in refused(installed, 5, wheel)


def test_a_member_past_the_limit_is_refused_unread(installed):
    wheel = wheels.make_wheel(installed.files)
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("demo/bomb", "")
        archive.getinfo("demo/bomb").file_size = 65 << 30
    assert "limit of 64.0 GiB" in refused(installed, 5, wheel)


def test_an_old_record_cannot_delete_outside_the_environment(installed):
    outside = wheels.write_tree(installed.folder / "outside", dict.fromkeys("abc", "precious"))
    (installed.site / "demo/link").symlink_to(outside)
    with open(installed.site / "demo-0.9.dist-info/RECORD", "a") as record:
        record.write(f"{outside}/a,,\n../../../../outside/b,,\ndemo/link/c,,\ntorch/version.py,,\n")
    wheel = wheels.make_wheel(installed.files)
    assert "a link leads" in refused(installed, 1, wheel)
    (installed.site / "demo/link").unlink()
    installed.run("install", wheel)
    assert installed.evaluate("torch, demo", "demo.VERSION") == "1.0"
    assert sorted(each.name for each in outside.iterdir()) == ["a", "b", "c"]


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
def test_a_truncated_wheel(installed, share):
    wheel = wheels.make_wheel(installed.files)
    wheel.write_bytes(wheel.read_bytes()[: int(wheel.stat().st_size * share)])
    assert wheel.name in refused(installed, 5, wheel)


def test_a_flipped_bit_is_refused_or_harmless(env):
    wheel, chance = wheels.make_wheel(env.files), random.Random(3)
    whole, statuses = wheel.read_bytes(), set()
    for _ in range(25):
        changed = bytearray(whole)
        changed[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        wheel.write_bytes(changed)
        with env.start("install", wheel) as process:
            process.communicate()
        statuses.add(process.returncode)
        if process.returncode == 0:
            assert (env.site / "demo/__init__.py").read_text() == "VERSION = '1.0'\n"
    assert {5} <= statuses <= {0, 5}


def test_an_environment_with_no_torch(bare):
    wheel = wheels.make_wheel(bare.files)
    assert "install torch first" in refused(bare, 3, wheel)
    assert codes(bare.run("plan", wheel, "--json", status=3).package["problems"]) == {"no-torch"}


def test_a_torch_for_the_cpu_only(bare):
    bare.add_torch("2.8.0+cpu", cuda=None)
    assert "the CPU only" in refused(bare, 3, "flash-attn")
