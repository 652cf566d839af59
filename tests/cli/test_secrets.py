"""Passwords and tokens reach their server, and nothing else."""

import base64

import pytest
from support import native, wheels
from support.environment import Environment
from support.repositories import Forge, commit
from support.server import Server


@native.needs("git")
@pytest.mark.parametrize(
    ("written", "sent"), [("me:hunter2%27%24", "me:hunter2'$"), ("hunter2", "hunter2:")]
)
def test_no_git_process_has_the_password_as_an_argument(
    env: Environment, written: str, sent: str
) -> None:
    trace, stored = env.folder / "trace", env.folder / "stored"
    # The trace has the arguments of git and of all its children.
    env.variables["GIT_TRACE2"] = str(trace)
    wheels.write_tree(
        env.folder, {"home/.gitconfig": f"[credential]\nhelper = store --file {stored}\n"}
    )
    env.add_standin_toolkit()
    with Forge(env.folder / "forge") as forge:
        inner = commit(forge.folder / "inner", {"inner.h": ""})
        commit(forge.folder / "demo", {"setup.py": ""}, submodules=[("inner", "../inner", inner)])
        forge.login = "Basic " + base64.b64encode(sent.encode()).decode()
        url = forge.url.replace("//", f"//{written}@")
        env.run("lock", f"git+{url}/demo", "--gpu", "sm_90", "-o", "lock.json")
    assert list(env.cache.glob("v1/git/*/inner/inner.h"))
    assert "remote-http" in trace.read_text() and "hunter2" not in trace.read_text()
    assert ":" not in written or not stored.exists()


def test_a_token_in_a_query_is_written_nowhere(env: Environment, server: Server) -> None:
    server.script = lambda request: "t=hunter2" not in request.path and request.answer(403)
    bare = f"{server.url}/{wheels.make_wheel(env.files).name}?ref=main"
    url = f"{bare}&t=hunter2"
    results = [
        env.run("lock", url, "--json", "-v", "-o", "lock.json"),
        env.run("lock", url, "--format", "requirements", "-o", "lock.txt"),
        env.run("inspect", url, "--json"),
        env.run("install", url, "--json", "-v"),
        env.run("install", url.replace("demo", "gone"), "--json", status=4),
    ]
    assert results[3].package["url"] == bare and "--mirror" in results[0].stderr
    written = [each.read_bytes() for each in env.folder.rglob("*") if each.is_file()]
    assert b"hunter2" not in b"".join(written)
    assert "hunter2" not in "".join(each.stdout + each.stderr for each in results)

    again = ["install", "--locked", "lock.json", "--reinstall", "--no-cache"]
    env.run(*again, status=4)
    env.run(*again, "--mirror", f"{server.url}/={server.url}/?t=hunter2")
    # As release 0.1.0 wrote it.
    lock = env.folder / "lock.json"
    lock.write_text(lock.read_text().replace(bare, url))
    env.run(*again)


@native.needs("git")
def test_ssh_gets_the_user_and_no_password(env: Environment) -> None:
    env.add_standin_toolkit()
    env.variables["WHEELFIT_GPU"] = "sm_90"
    env.variables.update(GIT_SSH_COMMAND=f"echo >>{env.folder}/ssh.log", GIT_SSH_VARIANT="simple")
    env.run("lock", "git+ssh://me:hunter2@forge.invalid/demo", "-o", "lock.json", status=4)
    assert (env.folder / "ssh.log").read_text().startswith("me@forge.invalid ")
