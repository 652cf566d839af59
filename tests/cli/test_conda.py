"""conda-forge, mirrored to a channel of our own."""

from __future__ import annotations

import json
import re
import shutil
import signal
import tarfile
import time
from pathlib import Path
from typing import Any

import pytest
from support import conda, native, wheels
from support.conda import PREFIX, PYTHON_ABI, SITE, TORCH, Channel
from support.environment import ROOT, Environment, codes
from support.server import Server

PUBLISHER = json.loads((ROOT / "index/publishers/conda-forge.json").read_text())
TRUST = ["--trust", "conda-forge", "--json"]
DAY = 24 * 3600


@pytest.fixture
def channel(env: Environment, server: Server) -> Channel:
    env.variables.update(WHEELFIT_NO_DEFAULT_INDEX="0", WHEELFIT_MIRROR=f"https://={server.url}/")
    return Channel(env.files / PUBLISHER["urls"][0].partition("://")[2])


def requests_for(server: Server, ending: str) -> int:
    return sum(each.path.endswith(ending) for each in server.requests)


def changes(env: Environment) -> list[dict[str, str]]:
    record = json.loads((env.site / "demo-1.0.dist-info/wheelfit-conda.json").read_text())
    return list(record["changes"])


def age_listing(env: Environment, seconds: int) -> None:
    (path,) = env.cache.glob("v1/channels/*")
    then = f'"time":{int(time.time()) - seconds}'
    path.write_text(re.sub(r'"time":\d+', then, path.read_text(), count=1))


def test_installs_checks_and_leaves_it_for_pip_to_list_and_remove(
    env: Environment, channel: Channel, server: Server
) -> None:
    wheels.make_wheel(env.files / "pypi.org", "helper", tag=wheels.PURE)
    link = f"<a href='../../helper-1.0-{wheels.PURE}.whl'>helper</a>"
    wheels.write_tree(env.files, {"pypi.org/simple/helper/index.html": link})
    files = {
        f"{SITE}/demo/naïve.txt": "text",
        f"{SITE}/demo/soft.txt": conda.special(tarfile.SYMTYPE, "../demo/./naïve.txt"),
        f"{SITE}/demo/hard.txt": conda.special(tarfile.LNKTYPE, f"{SITE}/demo/naïve.txt"),
        "bin/greet": f"#!{PREFIX}/bin/python3.11\nimport demo; print(demo.BUILD)\n",
        "share/demo/notes": "kept",
        "lib/pkgconfig/demo.pc": f"prefix={PREFIX}",
    }
    channel.add(files=files, requires=("helper",))
    env.lend("pip")
    env.run("install", "demo", *TRUST)
    assert env.evaluate("demo, helper", "demo.BUILD") == "demo-1.0-h0_0"
    assert (env.site / "demo/_C.so").read_bytes() == native.extension()
    assert {(env.site / f"demo/{each}.txt").read_text() for each in ["soft", "hard"]} == {"text"}
    assert env.call(env.prefix / "bin/greet").stdout == "demo-1.0-h0_0\n"
    assert (env.prefix / "share/demo/notes").read_text() == "kept"
    assert not (env.prefix / "lib/pkgconfig").exists() and not list(env.site.rglob("stale.pyc"))
    assert len(changes(env)) == 3

    assert env.run("install", "demo", *TRUST).package["action"] == "keep"
    env.run("install", "demo", "--reinstall", *TRUST)
    assert requests_for(server, ".conda") == requests_for(server, ".zst") == 1
    env.run("check")
    assert "demo==1.0" in env.pip("freeze").split()
    env.pip("uninstall", "-y", "demo")
    assert not list(env.site.glob("demo*")) and not (env.prefix / "bin/greet").exists()


def test_check_knows_which_torch_it_was_for(env: Environment, channel: Channel) -> None:
    channel.add()
    env.run("install", "demo", *TRUST)
    env.add_torch("2.9.0")
    assert "needs torch>=2.8.0,<2.9.0," in env.run("check", status=3).stdout


def test_repairs_what_only_a_newer_runtime_has(env: Environment, channel: Channel) -> None:
    original = wheels.write_tree(env.folder, {"_C.so": conda.gcc_14_extension()}) / "_C.so"
    assert not env.really_loads(original)
    channel.add(files={f"{SITE}/demo/_C.so": original.read_bytes()})
    env.run("install", "demo", *TRUST)
    assert [each["change"] for each in changes(env)] == [
        "libpython3.0.so.1.0 is no longer named",
        "__cxa_call_terminate@CXXABI_1.3.15 is bound to std::terminate",
    ]
    load = f"import ctypes, torch; c = ctypes.CDLL({str(env.site / 'demo/_C.so')!r}); "
    assert env.call(env.python, "-c", load + "print(c.answer())").stdout == "42\n"
    ended = env.call(env.python, "-c", load + "c.fail()", check=False)
    assert ended.returncode == -signal.SIGABRT and "terminate called" in ended.stderr


def test_any_other_need_is_a_misfit_and_the_next_build_is_taken(
    env: Environment, channel: Channel
) -> None:
    channel.add(files={f"{SITE}/demo/_C.so": conda.gcc_14_extension("other")}, number=1)
    channel.add()
    (passed_over,) = env.run("install", "demo", *TRUST).package["rejected"]
    assert codes(passed_over["problems"]) & {"libstdc++", "symbol"}
    assert env.evaluate("demo", "demo.BUILD") == "demo-1.0-h0_0"


@pytest.mark.parametrize(
    "torch, cuda, chosen",
    [("2.8.1", "12.8", "a_10"), ("2.8.1", "13.0", "b_1"), ("2.7.1", "12.8", "c_1"),
     ("2.8.1", None, "d_11"), ("2.9.0.dev20250801", "12.8", None), ("2.8.1", "11.8", None)],
)  # fmt: skip
def test_ranks_by_the_records_for_a_host_that_is_elsewhere(
    env: Environment, channel: Channel, server: Server, torch: str, cuda: str, chosen: str
) -> None:
    twelve, base = "cuda-version >=12.9,<13", (PYTHON_ABI, "__glibc >=2.28,<3.0.a0")
    channel.add(depends=(*base, TORCH, twelve), build="a", number=9)
    channel.add(depends=(*base, TORCH, twelve), build="a", number=10)
    channel.add(depends=(*base, TORCH, "cuda-version >=13.0,<14"), build="b", number=1)
    channel.add(depends=(*base, "pytorch 2.7.* cuda*", twelve), build="c", number=1)
    channel.add(depends=(*base, TORCH), build="d", number=11)
    channel.add(version="2", depends=(PYTHON_ABI, TORCH, twelve, "__glibc >=2.99"))
    channel.add(version="3", depends=("python_abi 3.2.* *_cp32", TORCH, twelve))
    channel.write(indent=1)
    facts = {"version": torch, "cuda": cuda, "hip": None, "cxx11_abi": True}
    host = env.profile(torch=facts, driver={"cuda": "13.0"}, **({} if cuda else {"gpus": []}))
    done = env.run("plan", "demo", "--host", host, *TRUST, status=0 if chosen else 3)
    assert not chosen or done.package["url"].endswith(f"/demo-1.0-{chosen}.conda")
    assert requests_for(server, ".conda") == 0


def test_untrusted_it_is_named_and_asked_only_for_what_it_is_known_for(
    env: Environment, channel: Channel, server: Server
) -> None:
    channel.add("pytorch_scatter", "2.1.2", project="torch-scatter")
    env.run("plan", "demo", status=3)
    assert requests_for(server, ".zst") == 0
    for age in [0, 6 * DAY]:
        done = env.run("install", "torch-scatter", status=3)
        assert "--trust conda-forge" in done.stdout + done.stderr
        age_listing(env, age)
    env.run("plan", "torch-scatter", status=3)
    assert (requests_for(server, ".zst"), requests_for(server, ".conda")) == (1, 0)


def test_the_listing_is_cut_down_kept_for_a_day_and_outlasts_its_server(
    env: Environment, channel: Channel, server: Server
) -> None:
    tricky = {"name": "x", "license": 'a "}, {\\', "depends": ["python"] * 20}
    channel.records.update({f"x-{each}-0.conda": tricky for each in range(5000)})
    channel.add()
    assert env.run("plan", "demo", *TRUST).package["version"] == "1.0"
    assert next(env.cache.glob("v1/channels/*")).stat().st_size < 1000
    channel.add(version="2.0")
    assert env.run("plan", "demo", *TRUST).package["version"] == "1.0"
    age_listing(env, DAY)
    assert env.run("plan", "demo", *TRUST).package["version"] == "2.0"
    age_listing(env, DAY)
    env.run("plan", "demo", *TRUST)
    assert [each.size for each in server.requests if each.path.endswith(".zst")][2:] == [0]
    age_listing(env, DAY)
    (channel.folder / "repodata.json.zst").write_text("<html>")
    done = env.run("plan", "demo", *TRUST)
    assert done.package["version"] == "2.0" and "using the cached listing" in done.stderr


@pytest.mark.parametrize(
    "content, is_packed, cause",
    [("<html>", False, "not compressed with zstd"), ("<html>", True, "not a JSON object"),
     ('{"packages.conda": {"a": {', True, "truncated"), ("{}}", True, "not a JSON object")],
)  # fmt: skip
def test_a_bad_listing_is_a_network_error(
    env: Environment, channel: Channel, content: str, is_packed: bool, cause: str
) -> None:
    packed = conda.zstd(content.encode()) if is_packed else content
    wheels.write_tree(channel.folder, {"repodata.json.zst": packed})
    assert cause in env.run("install", "demo", *TRUST, status=4).json["error"]["message"]


def test_a_record_without_a_hash_or_with_a_path_is_not_listed(
    env: Environment, channel: Channel
) -> None:
    record = channel.records[channel.add().name]
    channel.records["demo-2-0.conda"] = {**record, "sha256": None}
    channel.records["../demo-3-0.conda"] = record
    channel.write()
    done = env.run("plan", "demo", *TRUST)
    assert done.package["version"] == "1.0" and "has no valid hash" in done.stderr


@pytest.mark.parametrize("indent", [None, 1])
def test_a_large_v3_section_is_read_and_a_later_revision_is_passed_over(
    env: Environment, channel: Channel, indent: int | None
) -> None:
    old = channel.add().name
    _, python, abi = PYTHON_ABI.split()
    v3 = {f"x-{each}-0": {"name": "x", "depends": ["python"] * 20} for each in range(10000)}
    for version, torch in [("2.0", ">=2.8.0,<2.9.0a0"), ("3.0", ">=2.9.0,<2.10.0a0")]:
        depends = (
            f'pytorch[version="{torch}",build=cuda*]',
            "pytorch[version='<2',when=__win]",
            f'python_abi[version={python},build="{abi}"]',
            "libtorch",
        )
        path = channel.add(version=version, depends=depends)
        v3[path.stem] = channel.records[path.name]
    other = {"demo-4.0-h0_0": channel.records[old]}
    document = {
        "info": {"repodata_revisions": {"v3": {"n_packages": len(v3)}}},
        "v3": {"tar.bz2": other, "conda": v3, "whl": other},
        "v4": {"conda": {"nested": v3, **other}},
        "packages.conda": {old: channel.records[old]},
    }
    packed = conda.zstd(json.dumps(document, indent=indent).encode())
    wheels.write_tree(channel.folder, {"repodata.json.zst": packed})
    assert env.run("plan", "demo", *TRUST).package["version"] == "2.0"
    assert env.run("plan", "demo<2", *TRUST).package["version"] == "1.0"
    assert env.run("install", "demo", *TRUST).package["installed"]
    assert next(env.cache.glob("v1/channels/*")).stat().st_size < 2000


def test_lock_then_offline(env: Environment, channel: Channel, server: Server) -> None:
    path = channel.add("pytorchrl", project="torchrl")
    env.run("install", "torchrl", "--offline", *TRUST, status=4)
    env.run("lock", "torchrl", "-o", "a.lock", *TRUST)
    (locked,) = json.loads((env.folder / "a.lock").read_text())["locked"]
    assert locked["url"] == f"{PUBLISHER['files'][0]}{conda.SUBDIR}/{path.name}"
    assert locked["sha256"] == wheels.sha256(path)
    done = env.run("lock", "torchrl", "-o", "a.txt", "--format", "requirements", *TRUST, status=3)
    assert "wheelfit fetch" in done.stdout and not (env.folder / "a.txt").exists()

    server.requests.clear()
    env.run("install", "torchrl", "--offline", *TRUST)
    assert not server.requests
    shutil.rmtree(env.cache)
    env.pip("uninstall", "-y", "torchrl")
    env.run("install", "--locked", "a.lock")
    assert env.evaluate("torchrl", "torchrl.BUILD") == path.stem
    assert requests_for(server, ".zst") == 0


def test_fetch_gives_the_same_wheel_each_time_and_pip_installs_it(
    env: Environment, channel: Channel
) -> None:
    channel.add(files={f"{SITE}/demo/_C.so": conda.gcc_14_extension()})
    made = []
    for folder in ["one", "two"]:
        done = env.run("fetch", "demo", "--host", env.profile(), "-o", folder, *TRUST)
        made += [env.folder / each for each in done.json["wheels"]]
        shutil.rmtree(env.cache)
    assert made[0].name == f"demo-1.0-{wheels.TAG}.whl"
    assert made[0].read_bytes() == made[1].read_bytes()
    env.run("inspect", made[0])
    env.pip("install", "--no-index", made[0])
    assert env.really_loads(env.site / "demo/_C.so") and len(changes(env)) == 2


def test_a_file_by_its_path_is_held_to_its_own_record(env: Environment, channel: Channel) -> None:
    other = channel.add(depends=(PYTHON_ABI, "pytorch >=2.7.1,<2.8.0a0"), number=1)
    assert "needs torch>=2.7.1,<2.8.0" in env.run("inspect", other, status=3).stdout
    env.run("install", other, status=3)
    env.run("install", channel.add())
    assert env.evaluate("demo", "demo.BUILD") == "demo-1.0-h0_0"


def test_other_bytes_than_the_listed_ones_are_refused(env: Environment, channel: Channel) -> None:
    path = channel.add()
    path.write_bytes(path.read_bytes()[::-1])
    assert "wrong hash" in env.run("install", "demo", *TRUST, status=5).json["error"]["message"]


HOSTILE = {
    "not a path inside": lambda out: {"files": {f"{'../' * 20}{out}/planted": "x"}},
    "is not a path": lambda out: {"files": {f"{out}/planted": "x"}},
    "not plain text": lambda out: {"files": {"a\nb": "x"}},
    "neither a file nor a link": lambda out: {"files": {"a": conda.special(tarfile.FIFOTYPE)}},
    "inside a file or a link": lambda out: {"files": {f"{SITE}/demo/_C.so/a": "x"}},
    "would be": lambda out: {"files": {"a": "x", f"{SITE}/demo-1.0.data/data/a": "y"}},
    "twice": lambda out: {"parts": {"pkg": conda.zstd(conda.tar([("a", "x"), ("a", "y")]))}},
    "must hold one pkg-": lambda out: {"parts": {"pkg": None}},
    "has no info/index.json": lambda out: {"parts": {"info": conda.zstd(conda.tar([("a", "")]))}},
    "is damaged": lambda out: {"parts": {"pkg": b"noise" * 999}},
    "it is damaged": lambda out: {
        "parts": {"pkg": conda.zstd(conda.tar([("a", native.extension())]))[:-99]}
    },
}


@pytest.mark.parametrize("cause", HOSTILE)
def test_a_damaged_or_hostile_package_is_an_error(
    env: Environment, channel: Channel, tmp_path: Path, cause: str
) -> None:
    path, before = channel.add(**HOSTILE[cause](tmp_path)), env.snapshot()
    message = env.run("install", "demo", *TRUST, status=5).json["error"]["message"]
    assert cause in message and path.name in message
    assert env.snapshot() == before and not list(tmp_path.rglob("planted"))


@pytest.mark.parametrize(
    "files, cause",
    [
        ({"a": conda.special(tarfile.SYMTYPE, "../.."), "a/planted": "x"}, "leads to no file"),
        ({"a": conda.special(tarfile.SYMTYPE, "/lib")}, "leads to no file"),
        ({"a": conda.special(tarfile.SYMTYPE, "a")}, "leads to no file"),
        ({"a": conda.special(tarfile.LNKTYPE, "../../../pyvenv.cfg")}, "leads to no file"),
        ({"demo/lib/_C.so": ""}, "where Python would not find it"),
        ({f"{SITE}/demo/paths.py": f"HOME = '{PREFIX}'"}, "needs conda to write"),
        ({f"{SITE}/demo-1.0.dist-info/METADATA": None}, "no .dist-info"),
        ({f"{SITE}/demo-1.0.dist-info/METADATA": wheels.metadata("x", "1.0")}, "not demo 1.0"),
        ({f"{SITE}/x-1.dist-info/METADATA": wheels.metadata("x", "1")}, "more than one"),
    ],
)
def test_what_cannot_be_a_wheel_is_a_misfit(
    env: Environment, channel: Channel, files: dict[str, Any], cause: str
) -> None:
    channel.add(files=files)
    (rejected,) = env.run("install", "demo", *TRUST, status=3).package["rejected"]
    assert cause in rejected["problems"][0]["message"]
    assert not list(env.folder.rglob("planted")) and not list(env.site.glob("demo*"))
