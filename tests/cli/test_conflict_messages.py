"""A refusal for conflicting requirements says who requires what, and says it once."""

import pytest
from support import native, wheels


@pytest.fixture
def shop(env):
    """`old`, `new` and `app` are extensions, and the other packages are plain."""
    for version in ("1.0", "2.0"):
        wheels.make_wheel(env.files, "core", version, tag=wheels.PURE)
    wheels.make_wheel(env.files, "helper", tag=wheels.PURE, requires=["torch>=2.9"])
    wheels.make_wheel(env.files, "needy", tag=wheels.PURE, requires=["core>=2"])
    wheels.make_wheel(env.files, "torch", "2.9.0", tag=wheels.PURE)
    for name, requirement in [("old", "core>=1,<2"), ("new", "core>=2"), ("app", "helper")]:
        files = {f"{name}/_C.so": native.extension()}
        wheels.make_wheel(env.files, name, files=files, requires=[requirement])
    for line in ("core==2.0", "needy"):
        (env.folder / f"{line[:4]}.txt").write_text(f"{line}\n")
    return env


def refusal(env, *arguments, command="install"):
    return env.run(command, "--no-index", "-f", "files", *arguments, status=3)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("old new", "old 1.0 requires core>=1,<2; new 1.0 requires core>=2"),
        ("old -r core.txt", "old 1.0 requires core>=1,<2; the request requires core==2.0"),
        ("old -c core.txt", "old 1.0 requires core>=1,<2; a constraint requires core==2.0"),
        ("old -r need.txt", "old 1.0 requires core>=1,<2; needy 1.0 depends on core>=2"),
        (
            "app",
            "app 1.0 requires helper; helper 1.0 depends on torch>=2.9; "
            "wheelfit keeps the installed torch 2.8.0",
        ),
    ],
)
def test_each_of_pips_requirements_is_put_down_to_its_owner(shop, arguments, reason):
    shop.lend("pip")
    said = refusal(shop, *arguments.split()).stderr
    assert f"the dependencies cannot be met: {reason}\n" in said


@native.needs("uv")
def test_uvs_account_does_not_blame_the_user(shop):
    said = refusal(shop, "app", "--installer", "uv").stderr
    assert "app 1.0 requires helper; " in said and "keeps the installed torch 2.8.0" in said
    assert "you require" not in said and "your requirements" not in said


@pytest.mark.parametrize(
    ("low", "high"), [("==1.0", "==2.0"), ("<2", ">=2"), ("<=1.0", ">1.0"), ("==1.0", "~=2.0")]
)
def test_two_requests_contradict_each_other(shop, low, high):
    error = refusal(shop, f"core{high}", f"core{low}", "--json").json["error"]
    assert (error["code"], error["problem"], error["subject"]) == ("misfit", "dependency", "core")
    assert f"the requests core{low} and core{high} contradict each other" in error["message"]
    assert error["hints"] == ["leave out one of them"]


def test_requests_that_only_lack_a_release_are_no_contradiction(shop):
    assert "no version matches" in refusal(shop, "core>1.0", "core<2.0").stderr
    shop.run("install", "--no-index", "-f", "files", "core<=1.0", "core>=1.0")


def test_the_hint_for_an_old_torch_ends_with_its_command(shop):
    assert refusal(shop, "helper").stderr.endswith(
        "hint: a wheel of 1.0 would fit with torch>=2.9; to change torch and all its extensions, "
        "run: wheelfit switch --no-index --find-links files --for helper==1.0\n"
    )


@pytest.mark.parametrize("tag", [wheels.PURE, wheels.TAG])
def test_no_repository_is_advised_for_a_release_that_needs_another_python(env, tag):
    metadata = wheels.metadata("demo", "1.0") + "Requires-Python: >=3.99\n"
    wheels.make_wheel(env.files, tag=tag, info={"METADATA": metadata})
    said = refusal(env, "demo").stderr
    assert said.endswith("hint: a wheel of 1.0 may fit with Python >=3.99\n")
    assert "repository" not in said


@pytest.mark.parametrize(
    ("name", "reason"), [("app", "depends on torch>=2.9"), ("helper", "needs torch>=2.9")]
)
def test_a_plan_gives_a_reason_once(shop, name, reason):
    shop.lend("pip")
    assert refusal(shop, name, command="plan").stdout.count(reason) == 1


@pytest.mark.parametrize("installer", native.INSTALLERS)
def test_a_dependency_that_needs_another_python_is_a_misfit(shop, installer):
    shop.lend("pip")
    metadata = wheels.metadata("helper", "1.0") + "Requires-Python: >=3.99\n"
    wheels.make_wheel(shop.files, "helper", tag=wheels.PURE, info={"METADATA": metadata})
    said = refusal(shop, "app", "--installer", installer).stderr
    assert "the dependencies cannot be met" in said and ">=3.99" in said
