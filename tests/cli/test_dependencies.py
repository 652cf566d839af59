"""Dependencies: those that pip or uv installs, and those that wheelfit plans itself."""

import pytest
from support import native, wheels
from support.environment import codes


@pytest.mark.parametrize("tool", ["pip", pytest.param("uv", marks=native.needs("uv"))])
def test_dependencies_install_with_torch_held_fixed(env, server, tool):
    env.lend(*(["pip"] if tool == "pip" else []))
    wheels.make_wheel(
        env.files, requires=["helper", "unwanted; extra == 'more'", "never; os_name == 'nt'"]
    )
    wheels.make_wheel(env.files, "helper", "1.0", tag=wheels.PURE, requires=["torch>=2"])
    wheels.make_wheel(env.files, "helper", "2.0", tag=wheels.PURE, requires=["torch>=2.9"])
    wheels.make_wheel(env.files, "torch", "2.9.0", tag=wheels.PURE)
    before = env.snapshot()
    result = env.run("install", "demo", "--json", "--index-url", server.publish())
    assert result.json["dependencies"] == ["helper 1.0"]
    assert before.items() <= env.snapshot().items()


def test_a_conflict_takes_an_older_version_or_stops_before_any_change(env, server):
    env.lend("pip")
    wheels.make_wheel(env.files, version="2.0", requires=["harmless", "helper"])
    wheels.make_sdist(env.files, {"setup.py": ""}, version="2.0")
    wheels.make_wheel(env.files, "harmless", tag=wheels.PURE)
    wheels.make_wheel(env.files, "helper", tag=wheels.PURE, requires=["torch>=2.9"])
    wheels.make_wheel(env.files, "torch", "2.9.0", tag=wheels.PURE)
    before = env.snapshot()
    package = env.run(
        "install", "demo", "--json", "--index-url", server.publish(), status=3
    ).package
    assert codes(package["problems"]) == {"dependency"}
    assert env.snapshot() == before
    wheels.make_wheel(env.files, version="1.0")
    assert (
        env.run("install", "demo", "--json", "--index-url", server.publish()).package["version"]
        == "1.0"
    )


def test_a_dependency_in_the_catalog_is_chosen_by_wheelfit(env):
    wheels.make_wheel(env.files, requires=["kernels<3; extra == 'fast'"])
    for version in ("1.0+cu12torch2.8", "2.0+cu12torch2.9", "3.0+cu12torch2.8"):
        wheels.make_wheel(env.files, "kernels", version)
    assert len(env.install("demo[fast]", "--no-deps").json["packages"]) == 1
    env.install("demo[fast]")
    assert env.evaluate("kernels", "kernels.VERSION") == "1.0+cu12torch2.8"
    assert not (env.site / "kernels-1.0.dist-info/REQUESTED").exists()


def test_a_dependencys_bound_narrows_a_request_that_came_first(env):
    wheels.make_wheel(env.files, version="1.0+torch2.8", requires=["kernels<2"])
    for version in ("1.0", "2.0"):
        wheels.make_wheel(env.files, "kernels", version)
    env.install("kernels", "demo")
    assert env.evaluate("kernels", "kernels.VERSION") == "1.0"


def test_a_wheel_that_is_passed_over_takes_its_dependencies_and_bounds_with_it(env, server):
    misfit = {"demo/_C.so": b"".join([native.extension()[:18], b"\x15\0", native.extension()[20:]])}
    wheels.make_wheel(env.files, version="2.0", files=misfit, requires=["kernels>=2", "unused"])
    wheels.make_wheel(env.files, version="1.0", requires=["kernels<2"])
    for name, version in [("kernels", "1.0"), ("kernels", "2.0"), ("unused", "1.0")]:
        wheels.make_wheel(env.files, name, version)
    wheels.make_index(env.files)
    flags = ["demo", "--json", "--index", f"{server.url}/index.json"]
    assert len(env.run("plan", *flags).json["packages"]) == 3
    packages = env.run("install", *flags).json["packages"]
    assert {each["name"]: each["version"] for each in packages} == {"demo": "1.0", "kernels": "1.0"}


def test_one_refusal_stops_every_package(env):
    wheels.make_wheel(env.files)
    before = env.snapshot()
    env.install("demo", "unlisted", status=3)
    assert env.snapshot() == before


def outcome(env, server, command, *requests, status=0):
    wheels.make_index(env.files)
    flags = ["--json", "--index", f"{server.url}/index.json"]
    result = env.run(command, *requests, *flags, status=status, timeout=30).json
    return result if status else {each["name"]: each["version"] for each in result["packages"]}


def release(env, **requirements):
    """From demo_1=["dep<2"] and the like."""
    for key, requires in requirements.items():
        wheels.make_wheel(env.files, *key.split("_"), requires=requires)


@pytest.mark.parametrize("command", ["plan", "install"])
def test_extras_that_name_each_other_end(env, server, command):
    own = ["demo[a]; extra == 'all'", "demo[b]; extra == 'all'", "dep; extra == 'b'"]
    release(env, demo_1=own, dep_1=[])
    assert outcome(env, server, command, "demo[all]") == {"demo": "1", "dep": "1"}


@pytest.mark.parametrize("command", ["plan", "install"])
def test_a_later_bound_reaches_an_earlier_request_and_a_conflict_names_it(env, server, command):
    release(env, demo_1=["dep<2"], dep_1=[], dep_2=[])
    message = outcome(env, server, command, "dep==2", "demo", status=3)["error"]["message"]
    assert "demo 1 requires dep<2" in message and "dep==2" not in message
    assert outcome(env, server, command, "dep", "demo") == {"demo": "1", "dep": "1"}


@pytest.mark.parametrize("requests", [["dep", "demo"], ["demo", "dep"]])
def test_a_bound_goes_with_the_version_that_had_it(env, server, requests):
    release(env, demo_1=[], demo_2=["dep<2"], dep_1=[], dep_2=[], app_1=["demo<2"])
    assert outcome(env, server, "plan", *requests, "app") == {"demo": "1", "dep": "2", "app": "1"}


def test_packages_that_can_never_agree_are_refused(env, server):
    release(env, a_2=["b<2"], b_1=["a<2"], a_1=["b>=2"], b_2=["a>=2"])
    assert (
        "leads to another" in outcome(env, server, "plan", "a", "b", status=3)["error"]["message"]
    )
