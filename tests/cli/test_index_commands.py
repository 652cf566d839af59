import json
import os

import jsonschema
import pytest
from support import native, wheels
from support.environment import ROOT

SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "index/schema.json").read_text()))


def wheel(env, version="1.0+cu12torch2.8cxx11abiTRUE", **options):
    files = {"demo/_C.so": native.extension(native.USES_STRING, native.cudart("12"))}
    return wheels.make_wheel(env.files, version=version, files=files, **options)


def entries(path):
    return json.loads(path.read_text())["files"]


def test_build_reads_binaries_once_and_drops_what_is_gone(env):
    first, index = wheel(env), env.files / "index.json"
    sdist = wheels.make_sdist(env.files, {})
    command = ["index", "build", "files", "-o", index, "--json"]
    assert env.run(*command).json["read"] == 2
    (entry,) = (each for each in entries(index) if each["url"] == first.name)
    assert (entry["sha256"], entry["size"]) == (wheels.sha256(first), first.stat().st_size)
    assert {"torch": "==2.8.*", "cuda": "12", "cxx11_abi": True, "targets": []}.items() <= entry[
        "needs"
    ].items()

    second = wheel(env, "2.0")
    sdist.unlink()
    result = env.run(*command).json
    assert (result["read"], result["reused"]) == (1, 1)
    assert {each["url"] for each in entries(index)} == {first.name, second.name}
    env.run("index", "check", index)
    SCHEMA.validate(json.loads(index.read_text()))
    assert env.run("install", "demo", "--index", index, "--json").package["version"] == "2.0"


def test_build_from_a_listing_downloads_each_file_once(env, server):
    name = wheel(env).name
    for _ in range(2):
        env.run("index", "build", f"{server.publish()}/demo/", "-o", "index.json")
    assert server.downloads() == [name]
    assert entries(env.folder / "index.json")[0]["url"].startswith(server.url)


def test_build_never_replaces_another_kind_of_file(env):
    wheel(env)
    before = env.profile().read_text()
    env.run("index", "build", "files", "-o", "host.json", status=2)
    assert (env.folder / "host.json").read_text() == before


@pytest.mark.parametrize(
    ("options", "facts", "message"),
    [
        ({"version": "1.0+cxx11abiFALSE"}, {}, "says the old C++ ABI"),
        ({"version": "1.0+cu130"}, {}, "says CUDA 13.0, and its binary is for CUDA 12"),
        ({"tag": "cp311-cp311-linux_s390x"}, {}, "says linux_s390x"),
        ({}, {"needs": {"targets": ["sm_90"]}}, "the index says sm_90"),
    ],
)
def test_check_fails_on_a_claim_that_the_binary_contradicts(env, options, facts, message):
    wheel(env, **options)
    assert (
        message in env.run("index", "check", wheels.make_index(env.files, **facts), status=3).stdout
    )


@pytest.mark.parametrize(
    ("facts", "status", "message"),
    [
        ({"needs": {"cuda": 12.8}}, 2, 'files[0]: needs: "cuda" must be a string'),
        ({"size": -1}, 2, '"size" must be a whole number'),
        ({"sha256": "xyz"}, 2, "64 hexadecimal digits"),
        ({"url": "notes.txt"}, 2, "`notes.txt` is not a wheel or an sdist"),
        ({"sha256": "0" * 64}, 5, "wrong hash"),
    ],
)
def test_check_names_each_fault(env, facts, status, message):
    wheel(env)
    assert (
        message
        in env.run("index", "check", wheels.make_index(env.files, **facts), status=status).stdout
    )


def test_check_finds_as_many_faults_as_the_schema_even_in_unsigned_recipes(env, server):
    same = {"url": "demo-1.0.tar.gz", "needs": {"targets": "sm_90"}}
    index = {
        "format": 1,
        "generated": "today",
        "files": [same, {"url": "demo-2.0.tar.gz"}, same, {"size": 1}],
        "packages": [{"name": "a", "stack": "tpu"}, {"name": "b", "build": {"compiles": "no"}}],
    }
    (env.files / "index.json").write_text(json.dumps(index))
    faults = env.run("index", "check", f"{server.url}/index.json", "--json", status=2).json[
        "faults"
    ]
    places = ['"generated"', "files[0]", "files[2]", "files[3]", "packages: a", "packages: b"]
    assert len(faults) == len(places) == len(list(SCHEMA.iter_errors(index)))
    assert all(map(str.startswith, faults, places))


def test_list_names_packages_and_publishers(bare):
    listed = bare.run("index", "list", "--json").json
    assert {"flash-attn", "torch-sparse"} <= {each["name"] for each in listed["packages"]}
    assert {each["name"]: each["trust"] for each in listed["publishers"]}["mjun0812"] == "community"
    assert "--without: alibi" in bare.run("index", "list").stdout


def make_key(env, name):
    env.call("minisign", "-GW", "-p", f"{name}.pub", "-s", f"{name}.key")
    return (env.folder / f"{name}.pub").read_text().split()[-1]


def sign(env, index, time=2000, key="ours", *flags):
    env.call("minisign", "-S", "-s", f"{key}.key", "-m", index, "-t", f"timestamp:{time}", *flags)


@native.needs("minisign")
def test_only_a_good_signature_of_the_newest_index_passes(env, server):
    key, _ = make_key(env, "ours"), make_key(env, "theirs")
    wheel(env)
    index = wheels.make_index(env.files)

    def plan(status, key=key):
        return env.run(
            "plan", "demo", "--index", f"{server.url}/index.json", "--key", key, status=status
        ).stderr

    assert "must be signed" in plan(5)
    sign(env, index, 2000, "theirs")
    assert "not the one given" in plan(5)
    sign(env, index, 2000, "ours", "-l")
    plan(0)
    sign(env, index, 3000)
    plan(0, key="ours.pub")
    signature = index.with_suffix(".json.minisig")
    signature.write_text(signature.read_text().replace("3000", "4000"))
    assert "does not match" in plan(5)
    sign(env, index, 2500)
    env.run("cache", "prune", "--all")
    assert "older than one already seen" in plan(5)
    sign(env, index, 3000)
    index.write_text(index.read_text() + " ")
    assert "does not match" in plan(5)
    plan(2, key="RWnotakey")


@native.needs("minisign")
def test_recipes_count_from_a_server_only_when_signed(env, server):
    key = make_key(env, "ours")
    wheel(env)
    sign(env, wheels.make_index(env.files, [{"name": "demo", "gpus": ["sm_80"]}]))
    command = ["plan", "demo", "--gpu", "sm_90", "--index", f"{server.url}/index.json"]
    assert "ignoring the recipes" in env.run(*command).stderr
    assert "needs sm_80" in env.run(*command, "--key", key, status=3).stdout


@native.needs("minisign")
def test_a_recipe_names_an_index_and_its_key(env, server):
    recipe = {
        "name": "demo",
        "stack": "any",
        "index": f"{server.url}/index.json",
        "keys": [make_key(env, "ours")],
    }
    wheel(env)
    index = wheels.make_index(env.files)
    (env.folder / "recipes.json").write_text(json.dumps({"format": 1, "packages": [recipe]}))
    env.run("install", "demo", "--index", "recipes.json", status=5)
    sign(env, index)
    env.run("install", "demo", "--index", "recipes.json")
    assert os.path.isdir(env.site / "demo")
