"""Files that were stored in each version of a format still open."""

import json
import shutil

import pytest
from support import released
from support.released import INDEX


@pytest.fixture
def old(builder, server):
    recordings = released.Recordings(builder, server)
    recordings.restore("documents.txt", builder.folder)
    return recordings


def versions(env):
    return env.evaluate("ready, demo", "ready.VERSION, demo.VERSION")


def actions(result):
    return {each["name"]: each["action"] for each in result.json["packages"]}


def test_its_downloads_serve_an_install_and_what_it_compiled_is_compiled_again(
    builder, server, old
):
    old.restore("cache.txt", builder.cache)
    builder.run("install", "ready", "demo", *INDEX, "--offline")
    assert versions(builder) == "1.0 1.0" and builder.really_loads(builder.site / "demo/_C.so")
    # Its keys do not say what the build read.
    assert not server.requests and len(builder.compiler_commands()) == 1


def test_its_cache_is_listed_and_pruned_whole(builder, old):
    builder.stop_sharing()
    old.restore("cache.txt", builder.cache)
    stored = {str(path) for path in builder.cache.glob("v1/*/*")}
    entries = builder.run("cache", "list", "--json").json["entries"]
    assert {each["path"] for each in entries} == stored
    assert {(each["kind"], each["name"]) for each in entries if each.get("name")} >= {
        ("wheels", "ready-1.0"),
        ("built", "demo-1.0-py3-none-any"),
    }
    builder.run("cache", "prune", "--all")
    assert not [path for path in builder.cache.glob("v1/*/*") if path.parent.name != "locks"]


def test_its_lock_installs_with_no_index_and_its_hashes_bind(builder, server, old):
    (wheel,) = builder.files.glob("*.whl")
    wheel.write_bytes(released.ready_wheel("2.0"))
    builder.run("install", "--lock", "lock.json", status=5)
    wheel.write_bytes(released.ready_wheel("1.0"))
    builder.run("install", "--lock", "lock.json")
    assert versions(builder) == "1.0 1.0" and len(builder.compiler_commands()) == 1
    assert "/index.json" not in [each.path for each in server.requests]


def test_its_profile_and_index_give_a_plan(builder, server, old):
    builder.add_torch("2.9.0")
    for name in ("WHEELFIT_GPU", "WHEELFIT_TOOLKIT", "WHEELFIT_PYTHON"):
        del builder.variables[name]
    builder.run("index", "check", "files/index.json")
    plan = builder.run("plan", "ready", "demo", "--host", "host.json", *INDEX, "--json")
    assert actions(plan) == {"ready": "wheel", "demo": "build"}
    assert (plan.json["gpu_source"], server.downloads()) == ("--host", [])


def test_its_installed_packages_are_kept_and_judged_by_their_record(builder, server, old):
    old.restore("installed.txt", builder.site)
    builder.run("check", "ready", "--deep")
    kept = builder.run("install", "ready", "demo", *INDEX, "--json")
    assert actions(kept) == {"ready": "keep", "demo": "keep"} and not server.downloads()
    # `ready` has no binary, so only wheelfit.json says which torch it is for.
    builder.add_torch("2.9.0")
    package = builder.run("check", "ready", "--json", status=3).package
    assert package["needs"]["torch"] == "==2.8.*"


def test_its_interrupted_upgrade_is_undone(builder, old):
    old.restore("installed.txt", builder.site)
    before = builder.snapshot()
    for folder in builder.site.glob("ready*"):
        shutil.rmtree(folder)
    old.restore("interrupted.txt", builder.site)
    assert builder.evaluate("ready", "ready.VERSION") == "2.0"
    assert "Undoing" in builder.run("install", "absent", status=3).stderr
    assert builder.snapshot() == before


def test_its_recipes_hold(builder, old):
    flags = ["--index", "recipes.json", *INDEX, "--gpu", "sm_75"]
    assert "needs sm_80 or newer" in builder.run("plan", "demo", *flags, status=3).stdout


def test_its_entries_in_a_shared_cache_are_found(builder, old):
    (builder.folder / "a.cpp").write_text("int a;")
    command = ["--json", "--shared-cache", "shared", "--", "g++", "-c", "a.cpp", "-o", "a.o"]
    builder.run("throttle", "--share", *command)
    # An entry's name and content depend on the compiler, so only its form has been kept.
    entries = list(builder.folder.glob("shared/**/*.entry"))
    for entry in entries:
        new, text = json.loads(entry.read_text()), (builder.folder / "shared.entry").read_text()
        for mark, key in {"NAME": "name", "FILE": "file", "HASH": "sha256", "SIZE": "size"}.items():
            text = text.replace(mark, str(new[key]))
        entry.write_text(text)
    shutil.rmtree(builder.cache)
    assert entries and builder.run("throttle", *command).json["compile"]["cached"] == 1
