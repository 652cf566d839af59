import os
import random
import time

import pytest
from support import wheels


def publish(env, server, name="demo", requires=()):
    files = {f"{name}/data": random.Random(name).randbytes(1 << 20)}
    wheels.make_wheel(env.files, name, files=files, requires=["torch==2.8.0", *requires])
    return ["--index-url", server.publish()]


def names(env):
    entries = env.run("cache", "list", "--json").json["entries"]
    return {entry["name"] for entry in entries if entry["kind"] == "wheels"}


@pytest.mark.parametrize("damage", ["truncate", "edit"])
def test_a_changed_entry_is_unpacked_again_with_no_download(env, server, damage):
    flags = publish(env, server)
    env.run("install", "demo", *flags)
    (cached,) = env.cache.glob("v1/wheels/*/files/demo/data")
    original = cached.read_bytes()
    os.link(cached, env.folder / "link")
    (env.folder / "link").write_bytes(b"" if damage == "truncate" else bytes(len(original)))
    env.run("install", "demo", "--reinstall", *flags)
    assert (env.site / "demo/data").read_bytes() == original
    assert len(server.downloads()) == 1


def test_offline_uses_the_cache_and_asks_no_server(env, server):
    flags = publish(env, server)
    publish(env, server, "other")
    assert "--offline" in env.run("install", "demo", "--offline", *flags, status=4).stderr
    env.run("install", "demo", *flags)
    env.run("plan", "other", *flags)
    server.requests.clear()
    assert env.run("install", "demo", "--reinstall", "--offline", "--json", *flags).package[
        "installed"
    ]
    assert "not in the cache" in env.run("install", "other", "--offline", *flags, status=4).stderr
    assert not server.requests


def test_offline_keeps_pip_from_the_network_too(env, server):
    env.lend("pip")
    wheels.make_wheel(env.files, "helper", tag=wheels.PURE)
    wheel = wheels.make_wheel(env.folder, requires=["helper"])
    env.run("install", wheel, "--offline", "--index-url", server.publish(), status=4)
    env.run("install", wheel, "--offline", "--index-url", server.publish(), "-f", env.files)
    assert not server.requests and (env.site / "helper").is_dir()


def test_prune_removes_the_least_recently_used_first(env, server):
    for name in ("old", "new"):
        env.run("install", name, *publish(env, server, name))
    for entry in env.run("cache", "list", "--json").json["entries"]:
        days = 10 if entry.get("name") == "old-1.0" else 0
        os.utime(entry["path"], (time.time() - days * 86400,) * 2)
    env.run("cache", "prune")
    assert names(env) == {"old-1.0", "new-1.0"}
    assert env.run("cache", "prune", "--max-size", "3M", "--json").json["size"] <= 3 << 20
    assert names(env) == {"new-1.0"}
    assert env.run("cache", "prune", "--all", "--json").json["size"] == 0
    env.run("check", "old", "new", "--deep")


def test_a_login_page_does_not_replace_the_cached_index(env, server):
    wheels.make_wheel(env.files)
    index, flags = wheels.make_index(env.files), ["demo", "--index", f"{server.url}/index.json"]
    env.run("install", *flags)
    index.write_text("<html>Sign in</html>")
    env.run("plan", *flags, status=2)
    assert env.run("install", *flags, "--offline", "--reinstall", "--json").package["installed"]
