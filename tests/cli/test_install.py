import json
import os
import random
import shutil
import time
import types
import zipfile

import pytest
from support import native, wheels

SCRIPTS = {"entry_points.txt": "[console_scripts]\ndemo-run = demo.cli:main\n"}
FILES = {
    "demo/cli.py": "def main():\n    print('ran')\n",
    "demo-1.0.data/scripts/demo-raw": "#!python\nimport sys; print(sys.prefix)\n",
    "demo-1.0.data/data/share/demo/notes.txt": "notes",
    "demo-1.0.data/headers/demo.h": "",
    "demo-1.0.data/purelib/demo_extra.py": "",
}


def test_pip_treats_the_result_as_its_own(env):
    wheels.make_wheel(env.files, files=FILES, info=SCRIPTS, requires=["torch"])
    env.lend("pip")
    before = env.snapshot()
    assert env.install("demo").package["installed"]
    assert env.call(env.prefix / "bin/demo-run").stdout == "ran\n"
    assert env.call(env.prefix / "bin/demo-raw").stdout == f"{env.prefix}\n"
    assert {"name": "demo", "version": "1.0"} in json.loads(env.pip("list", "--format=json"))
    assert "No broken requirements" in env.pip("check")
    env.pip("uninstall", "-y", "demo")
    assert {path: content for path, content in env.snapshot().items() if content is not None} == {
        path: content for path, content in before.items() if content is not None
    }


def test_puts_files_where_pip_does(env):
    def installed():
        return {path for path in env.snapshot() if path.is_file() and "dist-info" not in str(path)}

    wheel = wheels.make_wheel(env.files, files=FILES, info=SCRIPTS)
    env.pip("install", "--no-index", "--no-compile", wheel)
    by_pip = installed()
    env.pip("uninstall", "-y", "demo")
    env.install("demo")
    assert installed() == by_pip


@native.needs("uv")
def test_uv_lists_and_removes_it(env):
    wheels.make_wheel(env.files)
    env.install("demo")
    assert "demo==1.0" in env.call("uv", "pip", "freeze", "--python", env.python).stdout
    env.call("uv", "pip", "uninstall", "demo", "--python", env.python)
    assert not (env.site / "demo").exists()


def test_a_second_run_keeps_it_without_asking_any_server(env, server):
    wheels.make_wheel(env.files)
    flags = ["--index-url", server.publish()]
    env.run("install", "demo", *flags)
    server.requests.clear()
    before = env.snapshot()
    assert env.run("install", "demo", *flags).stdout.startswith("keep demo 1.0")
    assert (server.requests, env.snapshot()) == ([], before)


def test_upgrade_and_reinstall(env):
    wheels.make_wheel(env.files)
    env.install("demo")
    assert env.install("demo", "--upgrade").package["action"] == "keep"
    assert env.install("demo", "--reinstall").package["installed"]
    wheels.make_wheel(env.files, version="2.0")
    assert env.install("demo").package["version"] == "1.0"
    assert env.install("demo", "--upgrade").package["version"] == "2.0"
    assert env.install("demo<2").package["version"] == "1.0"


def test_replaces_what_pip_installed_and_leaves_none_of_it(env):
    del env.variables["PYTHONDONTWRITEBYTECODE"]
    env.pip("install", "--no-index", wheels.make_wheel(env.folder, files=FILES, info=SCRIPTS))
    wheels.make_wheel(env.files, version="2.0")
    env.install("demo>=2")
    left = {str(path.relative_to(env.site)) for path in env.site.glob("demo*")}
    assert left == {"demo", "demo-2.0.dist-info"}
    assert os.listdir(env.site / "demo") == ["__init__.py"]
    assert not list(env.prefix.glob("bin/demo*"))


def test_an_installed_version_that_no_longer_fits_is_replaced(env):
    for torch in ("2.7", "2.8"):
        wheels.make_wheel(env.files, version=f"1.0+cu12torch{torch}")
    env.install("demo")
    env.add_torch("2.7.1")
    assert "does not fit" in env.install("demo").package["hints"][0]
    assert env.evaluate("demo", "demo.VERSION") == "1.0+cu12torch2.7"


def test_records_its_source_and_what_was_allowed(env):
    wheel = wheels.make_wheel(env.files, version="1.0+cu12torch2.7")
    env.install("demo", "--allow", "torch")
    info = env.site / "demo-1.0.dist-info"
    receipt = json.loads((info / "wheelfit.json").read_text())
    assert (receipt["format"], receipt["allowed"]) == (1, ["torch"])
    assert receipt["source"]["sha256"] == wheels.sha256(wheel)
    assert (info / "INSTALLER").read_text() == "wheelfit\n"
    assert not (info / "direct_url.json").exists()
    assert env.install("demo").package["action"] == "keep"
    env.add_torch("2.9.0")
    env.run("check", status=3)


def test_a_wheel_named_by_path_is_recorded_as_direct_and_kept_while_its_bytes_stay(env):
    wheel = wheels.make_wheel(env.files)
    env.run("install", wheel)
    assert f"demo @ file://{wheel}" in env.pip("freeze")
    assert env.run("install", wheel, "--json").package["action"] == "keep"
    wheels.make_wheel(env.files, files={"demo/new.py": ""})
    env.run("install", wheel)
    assert (env.site / "demo/new.py").exists()


def test_an_edit_in_one_environment_does_not_spread_through_the_cache(env):
    wheels.make_wheel(env.files)
    env.install("demo")
    with open(env.site / "demo/__init__.py", "a") as file:
        file.write("VERSION = 'edited'\n")
    env.install("demo", "--reinstall")
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


def test_an_externally_managed_python_is_refused_unless_told(env):
    stdlib = wheels.write_tree(
        env.folder / "stdlib", {"EXTERNALLY-MANAGED": "[externally-managed]\nError=Use apt."}
    )
    # A real interpreter that says it is a system's, with its packages in our folder.
    (env.site / "system.pth").write_text(
        "import sys, sysconfig; sys.base_prefix = sys.prefix; "
        f"sysconfig.get_paths = lambda paths=sysconfig.get_paths(): dict(paths, stdlib={str(stdlib)!r}, "
        f"purelib={str(env.site)!r}, platlib={str(env.site)!r})\n"
    )
    wheels.make_wheel(env.files)
    assert "Use apt." in env.install("demo", status=1).stderr
    assert env.install("demo", "--break-system-packages").package["installed"]


def test_a_kill_at_any_moment_leaves_one_version_whole_after_the_next_run(env):
    for version in ("1.0", "2.0"):
        wheels.make_wheel(
            env.files, version=version, files={f"demo/part{i}.py": version for i in range(600)}
        )
    index, chance = wheels.make_index(env.files), random.Random(7)
    journal, undone = env.site / ".wheelfit-transaction/journal.json", 0
    for _ in range(6):
        env.install("demo==1.0")
        with env.start("install", "demo==2.0", "--index", index) as process:
            while process.poll() is None and not journal.exists():
                pass
            time.sleep(chance.uniform(0, 0.01))
            process.kill()
        undone += journal.exists()
        version = env.install("demo").package["version"]
        assert [path.read_text() for path in env.site.glob("demo/part*")] == [version] * 600
        assert [path.name for path in env.site.glob("demo-*")] == [f"demo-{version}.dist-info"]
    assert undone


def test_installs_at_the_same_time_take_turns(env):
    for version in ("1.0", "2.0"):
        wheels.make_wheel(env.files, version=version, files={f"demo/only{version}": ""})
    index = wheels.make_index(env.files)
    processes = [
        env.start("install", f"demo=={each}", "--index", index) for each in ("1.0", "2.0") * 2
    ]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 4
    version = env.evaluate("demo", "demo.VERSION")
    assert sorted(os.listdir(env.site / "demo")) == ["__init__.py", f"only{version}"]


def test_no_cache_leaves_none(env):
    wheels.make_wheel(env.files)
    env.install("demo", "--no-cache")
    shutil.rmtree(env.files)
    assert (env.evaluate("demo", "demo.VERSION"), env.cache.exists()) == ("1.0", False)


def test_a_remembered_interpreter_is_asked_again_when_its_torch_moves(env):
    wheels.make_wheel(env.files, version="1.0+torch2.8")
    env.install("demo")
    assert list(env.cache.glob("v1/pythons/*"))
    elsewhere = env.folder / "elsewhere"
    (env.site / "first.pth").write_text(f"import sys; sys.path.insert(0, {str(elsewhere)!r})\n")
    env.install("demo")
    env.add_torch("2.7.0", site=elsewhere)
    assert "has 2.7.0" in env.install("demo", status=3).stderr


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wheel_written_to_a_pipe_has_data_descriptors_and_installs(env, zip64, method):
    wheel = wheels.make_wheel(env.files, files=FILES)
    members = wheels.unpack(wheel)
    with open(wheel, "wb") as file:
        pipe = types.SimpleNamespace(write=file.write, flush=file.flush)
        with zipfile.ZipFile(pipe, "w", method) as archive:
            for name, content in members.items():
                with archive.open(name, "w", force_zip64=zip64) as member:
                    member.write(content)
    assert wheel.read_bytes().count(b"PK\7\10") == len(members)
    env.run("install", wheel)
    assert (env.site / "demo/cli.py").read_text() == FILES["demo/cli.py"]
