import base64
import json
import random
import socket
import zipfile

import pytest
from support import projects, wheels
from support.environment import codes


def big_wheel(folder, version, torch):
    padding = random.Random(1).randbytes(2 << 20)
    return wheels.make_wheel(
        folder, version=version, requires=[f"torch=={torch}"], files={"demo/data": padding}
    )


def test_reads_the_torch_requirement_by_ranges_and_remembers_it(env, server):
    big_wheel(env.files, "1.0", "2.8.0")
    big_wheel(env.files, "2.0", "2.9.0")
    arguments = ["plan", "demo", "--json", "--index-url", server.publish()]
    package = env.run(*arguments).package
    assert (package["version"], codes(package["rejected"][0]["problems"])) == ("1.0", {"torch"})
    assert sum(request.size for request in server.requests) < 1 << 20
    server.requests.clear()
    env.run(*arguments)
    # Only the wheel that is chosen is opened again, for its binaries.
    assert {request.path for request in server.requests} == {
        "/simple/demo/",
        f"/demo-1.0-{wheels.TAG}.whl",
    }


def test_prefers_a_pep_658_file(env, server):
    wheel = big_wheel(env.files, "1.0", "2.9.0")
    with zipfile.ZipFile(wheel) as archive:
        wheel.with_suffix(".whl.metadata").write_bytes(archive.read("demo-1.0.dist-info/METADATA"))
    env.run("plan", "demo", "--index-url", server.publish('data-core-metadata="true"'), status=3)
    assert [request.path.rpartition(".")[2] for request in server.requests[1:]] == ["metadata"]


def test_without_ranges_the_gate_decides_after_the_download(env, server):
    big_wheel(env.files, "1.0", "2.8.0")
    big_wheel(env.files, "2.0", "2.9.0")
    server.has_ranges = False
    assert (
        env.run("install", "demo", "--json", "--index-url", server.publish()).package["version"]
        == "1.0"
    )


def test_uses_the_index_that_pip_is_configured_with(env, server):
    wheels.make_wheel(env.files)
    config = env.folder / "pip.conf"
    config.write_text(f"[global]\nindex-url = {server.publish()}\n")
    env.variables.update(PIP_CONFIG_FILE=str(config), WHEELFIT_NO_DEFAULT_INDEX="0")
    assert env.run("plan", "demo", "--json", "--only", "pypi").package["url"].startswith(server.url)
    server.requests.clear()
    env.run("plan", "demo", "--no-default-index", status=3)
    assert not server.requests


def test_reads_a_pep_691_page_and_passes_over_yanked_files(env, server):
    paths = [wheels.make_wheel(env.files, version=version) for version in ("1.0", "2.0")]
    files = [
        {"url": f"../../{path.name}", "hashes": {"sha256": wheels.sha256(path)}} for path in paths
    ]
    files[1]["yanked"] = "broken"
    wheels.write_tree(env.files, {"simple/demo/index.html": json.dumps({"files": files})})
    flags = ["--json", "--index-url", f"{server.url}/simple"]
    assert env.run("plan", "demo", *flags).package["sha256"] == wheels.sha256(paths[0])
    assert codes(env.run("plan", "demo==2.0", *flags).package["warnings"]) == {"yanked"}


def test_a_built_in_publisher_through_a_mirror_keeps_its_rules_but_not_the_token(env, server):
    prefix = "https://github.com/Dao-AILab/flash-attention/releases/download/"
    assets = [
        {
            "browser_download_url": f"{prefix}v{each}/flash_attn-{each}%2Bcu12torch2.8cxx11abiTRUE-{wheels.TAG}.whl"
        }
        for each in ("2.8.3", "2.7.4.post1")
    ]
    wheels.write_tree(
        env.files, {"repos/Dao-AILab/flash-attention/releases": json.dumps([{"assets": assets}])}
    )
    env.variables.update(WHEELFIT_NO_DEFAULT_INDEX="0", GITHUB_TOKEN="secret")
    mirrors = [
        f"--mirror=https://{host}/={server.url}/" for host in ("api.github.com", "github.com")
    ]
    profile = env.profile(libc={"kind": "glibc", "version": "2.28"})
    package = env.run(
        "plan", "flash-attn", "--json", "--only", "flash-attn", "--host", profile, *mirrors
    ).package
    assert package["url"].startswith(f"{prefix}v2.7.4.post1/")
    assert (
        package["rejected"][0]["problems"][0]["message"]
        == "needs glibc 2.32, this machine has 2.28"
    )
    assert all("Authorization" not in request.headers for request in server.requests)


def test_installs_from_a_json_index_by_url_and_keeps_its_password_out_of_sight(env, server):
    wheels.make_wheel(env.files)
    wheels.make_index(env.files)
    server.login = "Basic " + base64.b64encode(b"user:hunter2").decode()
    url = server.url.replace("//", "//user:hunter2@") + "/index.json"
    result = env.run("install", "demo", "--json", "--verbose", "--index", url)
    assert result.package["installed"]
    saved = b"".join(path.read_bytes() for path in env.folder.rglob("*.json"))
    assert "hunter2" not in result.stdout + result.stderr + saved.decode()


def test_recipes_from_a_server_are_ignored(env, server):
    wheels.make_wheel(env.files)
    wheels.make_index(env.files, [{"name": "demo", "smoke_test": ["raise SystemExit(1)"]}])
    result = env.run("install", "demo", "--test", "--index", f"{server.url}/index.json")
    assert "recipes run code" in result.stderr


def test_retries_a_server_that_stumbles(env, server):
    wheels.make_wheel(env.files)
    url = server.publish()
    server.failures = [503, 502]
    assert env.run("install", "demo", "--json", "--index-url", url).package["installed"]


def test_a_network_error_never_turns_into_a_compile(builder):
    wheels.make_sdist(builder.files, {"setup.py": ""})
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        flags = ["--index-url", f"http://127.0.0.1:{unanswered.getsockname()[1]}/simple"]
        error = builder.install("demo", *flags, status=4).json["error"]
        assert error["code"] == "network"
        assert "--mirror" in error["message"]
        assert "--build always" in error["message"]
        wheels.make_wheel(builder.files)
        assert "was skipped" in builder.install("demo", *flags).package["hints"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "index.json"),
        ('{"format": 1, "files": [', "line 1"),
        ('{"format": 1, "files": []} trailing', "line 1"),
        ('{"files": []}', "format"),
        ('{"format": 2, "files": []}', "format 2"),
        ('{"format": 1, "files": {}}', '"files"'),
        ('{"format": 1, "files": [{}]}', '"url"'),
        ('{"format": 1, "files": [{"url": "demo-1.0.tar.gz", "sha256": "abc"}]}', "sha256"),
        ('{"format": 1, "files": [{"url": "demo-1.0.tar.gz", "needs": {"cuda": 12.8}}]}', '"cuda"'),
        ('{"format": 1, "packages": [{"name": "demo", "gpus": ["hopper"]}]}', "hopper"),
    ],
)
def test_a_malformed_index_is_a_usage_error(env, text, message):
    index = env.folder / "index.json"
    index.write_text(text)
    assert message in env.run("install", "demo", "--index", index, status=2).stderr


def test_a_package_index_given_as_uv_spells_it_gets_the_right_flag(env, server):
    result = env.run("plan", "demo", "--json", "--index", f"{server.url}/simple", status=4)
    assert "use --index-url" in result.json["error"]["hints"][-1]


def test_reads_files_as_notepad_saves_them(env):
    wheels.make_wheel(env.files)
    index, profile = wheels.make_index(env.files), env.profile()
    for path in (index, profile):
        path.write_bytes((path.read_text() + "\r\n").encode("utf-8-sig"))
    assert (
        env.run("plan", "demo", "--json", "--index", index, "--host", profile).package["action"]
        == "wheel"
    )


@pytest.mark.parametrize(
    "page",
    [
        '<script src="sso.js"></script>',
        '<meta http-equiv="refresh" content="0">',
        "Authentication required",
    ],
)
def test_a_login_page_with_no_form_does_not_turn_into_a_compile(builder, server, page):
    projects.sdist(builder.files, {"a.cu": ""})
    server.script = lambda request: request.answer(200, page.encode())
    flags = ["--index", wheels.make_index(builder.files), "--index-url", server.url]
    assert "not a list of files" in builder.run("plan", "demo", *flags, status=4).stderr
