"""The built-in publishers, mirrored to a server that behaves as theirs are documented to."""

import json
import os
import random
import time
import urllib.parse

import pytest
from support import dlls, wheels
from support.environment import codes

OFFICIAL, FARM = "Dao-AILab/flash-attention", "mjun0812/flash-attention-prebuild-wheels"
LINUX = "cp312-cp312-linux_x86_64"
HASH = "ab" * 32


class Internet:
    """The server's folder has one folder for each host."""

    def __init__(self, env, server):
        self.env, self.server, self.releases, self.limit = env, server, {}, None
        server.script = self.answer_for_github
        env.variables.update(
            WHEELFIT_NO_DEFAULT_INDEX="0", WHEELFIT_MIRROR=f"https://={server.url}/"
        )
        self.page("pypi.org/simple/flash-attn/index.html", "flash_attn-2.8.3.tar.gz")

    def page(self, path, *links):
        wheels.write_tree(
            self.env.files, {path: "".join(f"<a href='{each}'>text</a>" for each in links)}
        )

    def release(self, repository, *names, digest=f"sha256:{HASH}", **facts):
        base = f"https://github.com/{repository}/releases/download/v1/"
        assets = [
            {"browser_download_url": base + urllib.parse.quote(name), "digest": digest}
            for name in names
        ]
        self.releases.setdefault(repository, []).append({"assets": assets, **facts})

    def answer_for_github(self, request):
        url = urllib.parse.urlsplit(request.path)
        if not url.path.startswith("/api.github.com/"):
            return False
        if self.limit:
            return request.answer(self.limit[0], b"{}", self.limit[1])
        releases = self.releases.get("/".join(url.path.split("/")[3:5]), [])
        page = int(urllib.parse.parse_qs(url.query)["page"][0])
        headers = [("ETag", f'"{len(releases)}"')]
        if request.headers.get("If-None-Match") == headers[0][1]:
            return request.answer(304)
        headers += [("Link", '<next>; rel="next"')] * (len(releases) > page * 100)
        return request.answer(
            200, json.dumps(releases[(page - 1) * 100 : page * 100]).encode(), headers
        )

    def arguments(self, request="flash-attn", *flags, torch="2.8.0", cuda="12.8", **host):
        facts = {"arch": "x86_64", "python": {"version": "3.12.3"}, "driver": {"cuda": "13.2"}}
        facts["torch"] = {"version": torch, "cuda": cuda, "cxx11_abi": True}
        facts["toolkits"] = [{"kind": "nvcc", "version": cuda or "12.8", "path": "/opt/cuda"}]
        return [request, *flags, "--host", self.env.profile(**{**facts, **host})]

    def plan(self, *arguments, status=0, **host):
        return self.env.run("plan", "--json", *self.arguments(*arguments, **host), status=status)

    def chosen(self, *arguments, **host):
        return urllib.parse.unquote(self.plan(*arguments, **host).package["url"])

    def was_asked(self, text):
        return any(text in each.path for each in self.server.requests)


@pytest.fixture
def net(bare, server):
    return Internet(bare, server)


def official(version="2.8.3", torch="2.8", tag=LINUX, cuda="12", abi="TRUE"):
    return f"flash_attn-{version}+cu{cuda}torch{torch}cxx11abi{abi}-{tag}.whl"


def test_github_pages_digests_drafts_and_etags(net):
    net.release(OFFICIAL, official("2.9.0"), draft=True)
    for _ in range(120):
        net.release(OFFICIAL, official(torch="2.4"), "notes.txt")
    net.release(OFFICIAL, official())
    package = net.plan().package
    assert (package["version"], package["sha256"]) == ("2.8.3+cu12torch2.8cxx11abitrue", HASH)
    assert not net.was_asked("mjun0812")
    net.server.requests.clear()
    assert net.plan("flash-attn", "--refresh").package == package
    assert net.was_asked("page=2") and net.server.sent() == 0


def test_the_token_goes_to_no_mirror_and_no_other_list_of_releases(net):
    net.env.variables["GITHUB_TOKEN"] = "token"
    net.plan()
    net.server.script = lambda request: request.answer(200, b"[]")
    with net.env.start("index", "build", f"{net.server.url}/own/releases", "-o", "i.json") as run:
        run.communicate()
    assert net.was_asked("own/releases?per_page")
    assert not [each for each in net.server.requests if "Authorization" in each.headers]


@pytest.mark.parametrize("status", [403, 429])
def test_a_rate_limit_falls_back_on_the_cache_then_on_the_url_pattern(net, status):
    net.release(OFFICIAL, official())
    listed = net.chosen()
    reset = [("x-ratelimit-remaining", 0), ("x-ratelimit-reset", int(time.time()) + 900)]
    net.limit = (status, reset if status == 403 else [("Retry-After", 900)])
    assert net.chosen("flash-attn", "--refresh") == listed
    assert "GITHUB_TOKEN" in net.plan("flash-attn", "--no-cache", status=4).stderr
    guessed = f"github.com/{OFFICIAL}/releases/download/v2.8.3/{official()}"
    wheels.write_tree(net.env.files, {guessed: "bytes"})
    assert net.chosen("flash-attn", "--no-cache") == f"https://{guessed}"


def test_a_warm_install_makes_no_request_for_an_hour(env, server):
    net, folder = Internet(env, server), env.files / f"github.com/{OFFICIAL}/releases/download/v1"

    def publish(version):
        wheel = wheels.make_wheel(folder, "flash-attn", f"{version}+cu12torch2.8cxx11abitrue")
        net.release(OFFICIAL, wheel.name, digest=None)

    def installed(*flags):
        server.requests.clear()
        command = ["install", "flash-attn", "--reinstall", "--no-deps", "--allow", "no-extension"]
        return env.run(*command, "--json", *flags).package["version"][:5], bool(server.requests)

    publish("2.8.3")
    assert installed() == ("2.8.3", True)
    publish("2.8.4")
    assert installed() == ("2.8.3", False)
    assert "--refresh" in env.run("plan", "flash-attn>2.8.3", status=3).stdout
    assert installed("--refresh") == ("2.8.4", True)
    publish("2.8.5")
    for page in (env.cache / "v1/listings").iterdir():
        os.utime(page, (time.time() - 3601,) * 2)
    assert installed() == ("2.8.5", True)
    assert installed() == ("2.8.5", False)


@pytest.mark.parametrize("status", [502, 401, 403])
def test_a_failing_api_does_not_stop_what_can_be_downloaded(net, status):
    net.release(OFFICIAL, official())
    listed = net.plan().package["url"]
    net.limit = (status, [])
    stale = net.plan("flash-attn", "--refresh")
    assert (stale.package["url"], "using the cached listing" in stale.stderr) == (listed, True)
    net.plan("flash-attn", "--refresh", torch="2.9.0", status=4)

    old = f"github.com/{OFFICIAL}/releases/download/v2.6.3/{official('2.6.3', '2.4', cuda='123')}"
    wheels.write_tree(net.env.files, {old: "bytes"})
    guessed = net.plan("flash-attn==2.6.3", "--no-cache", torch="2.4.0", cuda="12.4")
    assert (guessed.package["url"], "usually have" in guessed.stderr) == (f"https://{old}", True)


def test_a_stale_token_is_dropped(net):
    net.env.variables["GITHUB_TOKEN"] = "stale"
    net.release(OFFICIAL, official())
    refusals = [401]
    net.server.script = lambda request: (
        request.answer(refusals.pop())
        if refusals and "api.github.com" in request.path
        else net.answer_for_github(request)
    )
    result = net.plan()
    assert (result.package["sha256"], "refuses GITHUB_TOKEN" in result.stderr) == (HASH, True)


def test_a_farm_that_cannot_be_listed_is_named_before_a_compile(net):
    net.server.script = lambda request: (
        request.answer(500) if FARM in request.path else net.answer_for_github(request)
    )
    package = net.plan().package
    assert package["action"] == "build"
    assert any("mjun0812" in hint and "could not be listed" in hint for hint in package["hints"])


def test_a_plain_403_is_a_network_error_and_never_a_compile(net):
    net.limit = (403, [])
    assert "--build always" in net.plan(status=4).stderr


def test_one_bad_entry_is_skipped_with_a_warning(net):
    net.release(OFFICIAL, "flash_attn-latest\x1b[2J.whl", official())
    net.release(OFFICIAL, official("2.9.0"), digest="sha256:short")
    result = net.plan()
    assert result.package["version"].startswith("2.8.3")
    assert "skipping 2 bad entries" in result.stderr and "\x1b" not in result.stderr


def test_a_farm_is_named_before_a_compile_and_competes_once_trusted(net):
    net.release(FARM, f"flash_attn-2.8.3+cu128torch2.8-{LINUX}.whl")
    package = net.plan().package
    assert package["action"] == "build" and codes(package["rejected"][0]["problems"]) == {
        "untrusted"
    }
    assert any("--trust mjun0812" in hint for hint in package["hints"])
    assert "mjun0812" in net.chosen("flash-attn", "--trust", "mjun0812")
    net.release(OFFICIAL, official("2.8.2"))
    assert "2.8.2" in net.chosen("flash-attn", "--refresh")
    assert "mjun0812" in net.chosen("flash-attn", "--trust", "mjun0812")
    net.release(OFFICIAL, official())
    assert "Dao-AILab" in net.chosen("flash-attn", "--trust", "mjun0812", "--refresh")
    net.plan("flash-attn", "--trust", "nobody", status=2)


@dlls.needs_mingw
@pytest.mark.parametrize("answer", ["y", "n"])
def test_on_a_terminal_the_user_is_asked(net, answer):
    folder = net.env.files / f"github.com/{FARM}/releases/download/v1"
    module = "flash_attn_2_cuda.pyd"
    files = {module: dlls.dll(module, gpus=[90], python="python312.dll")}
    wheel = wheels.make_wheel(
        folder, "flash-attn", "2.8.3+cu128torch2.8", files, tag="cp312-cp312-win_amd64"
    )
    net.release(FARM, wheel.name, digest=None)
    screen = net.env.on_terminal(
        "fetch", "-o", "out", *net.arguments(os="windows"), typed=f"{answer}\n"
    )
    assert screen.count("[y/N]") == 1
    assert bool(list(net.env.folder.glob("out/*.whl"))) == (answer == "y")


def test_a_windows_host_gets_the_nearest_build_of_the_publishers_for_windows(net):
    windows = "cp312-cp312-win_amd64"
    net.release(OFFICIAL, official())
    builds = [official(tag=windows, cuda=cuda, abi="FALSE") for cuda in ("124", "128", "130")]
    net.release("kingbri1/flash-attention", *builds, official(torch="2.7", tag=windows))
    assert "Dao-AILab" in net.chosen("flash-attn", "--trust", "kingbri1")
    assert not net.was_asked("kingbri1")
    assert net.chosen("flash-attn", "--trust", "kingbri1", os="windows").endswith(builds[1])


@pytest.mark.parametrize(
    ("publisher", "repository", "stem", "torch"),
    [
        ("nunchaku", "nunchaku-ai/nunchaku", "nunchaku-1.2.1+cu12.8torch2.10", "2.10.0"),
        ("nunchaku", "nunchaku-tech/nunchaku", "nunchaku-1.0.2+torch2.8", "2.8.0"),
        ("turboderp", "turboderp-org/exllamav2", "exllamav2-0.3.2+cu128.torch2.7.0", "2.7.0"),
        ("turboderp", "turboderp-org/exllamav3", "exllamav3-0.0.18+cu128.torch2.7.0", "2.7.0"),
        ("oobabooga", "oobabooga/flash-attention", "flash_attn-2.7.3+cu122torch2.4.1cxx11abiFALSE", "2.4.1"),
        ("codcordance", "codcordance/flash-attention-win", "flash_attn-2.8.3+cu128torch2.10", "2.10.0"),
        ("mengqin", "mengqin/SageAttention", "sageattn3-1.0.0+cu128torch271", "2.7.1"),
        ("munder-sa", "munder-sa/SageAttention_win_blackwell", "sageattn3-1.0.0+cu128torch2.10.0", "2.10.0"),
        ("woct0rdho", "woct0rdho/SpargeAttn", "spas_sage_attn-0.1.0+cu128torch2.8.0.post3", "2.8.0"),
    ],
)  # fmt: skip
def test_a_publisher_for_windows_is_named_and_then_used(net, publisher, repository, stem, torch):
    name, wheel = stem.partition("-")[0], f"{stem}-cp312-cp312-win_amd64.whl"
    net.release(repository, wheel)
    refused = net.plan(name, os="windows", torch=torch, status=3).package
    assert f"pass --trust {publisher}" in refused["hints"][0]
    assert net.chosen(name, "--trust", publisher, os="windows", torch=torch).endswith(wheel)
    net.plan(name, "--trust", publisher, os="windows", torch="2.5.0", status=3)


def test_a_trusted_publishers_build_comes_before_pypis_wheel_without_kernels(net):
    folder = net.env.files / "pypi.org/simple/exllamav2"
    pure = wheels.make_wheel(folder, "exllamav2", "0.3.2", tag=wheels.PURE)
    net.page(folder / "index.html", pure.name)
    built = "exllamav2-0.3.2+cu128.torch2.8.0-cp312-cp312-win_amd64.whl"
    net.release("turboderp-org/exllamav2", built)
    assert net.chosen("exllamav2", os="windows").endswith(pure.name)
    assert net.chosen("exllamav2", "--trust", "turboderp", os="windows").endswith(built)


def test_a_rule_for_known_versions_does_not_bind_a_newer_one(net):
    net.release(OFFICIAL, official(), official("2.7.4.post1"))
    assert "2.7.4" in net.chosen(libc={"kind": "glibc", "version": "2.28"})
    assert net.plan(gpus=[{"target": "sm_110"}]).package["action"] == "build"
    net.release(OFFICIAL, official("2.9.0"))
    assert (
        "gpu" in net.plan("flash-attn", "--refresh", gpus=[{"target": "sm_110"}]).package["skipped"]
    )


@pytest.mark.parametrize(
    ("publisher", "page", "base", "label", "torch"),
    [
        ("pyg", "data.pyg.org/whl/torch-2.10.0+cu128.html", "", "pt210cu128", "2.10.1"),
        ("natten", "whl.natten.org/index.html", "SHI-Labs/NATTEN", "torch210cu121", "2.1.0"),
        ("cosmos", "nvidia-cosmos.github.io/cosmos-dependencies/v1.5.0/demo/index.html", "nvidia-cosmos/cosmos-dependencies", "cu128.torch210", "2.10.0"),
        ("cosmos", "nvidia-cosmos.github.io/cosmos-dependencies/v1.5.0/demo/index.html", "nvidia-cosmos/cosmos-dependencies", "cu126.torch260", "2.6.0"),
        ("astral", "wheels.astral.sh/simple/cu126/demo/index.html", "", "cu.12.6.torch.2.9", "2.9.0"),
        ("miropsota", "miropsota.github.io/torch_packages_builder/demo/index.html", "", "5043d15pt2.8.0cu128", "2.8.0"),
        ("comfy-forge", "comfy-forge.github.io/cuda-wheels/demo/index.html", "", "cu128torch2.11", "2.11.0"),
        ("windreamer", "windreamer.github.io/flash-attention3-wheels/cu128_torch2100/index.html", "", "20260318.cu128torch2100cxx11abitrue.8afc61", "2.10.0"),
        ("pytorch", "download.pytorch.org/whl/cu128/demo/index.html", "", "cu128torch2.7", "2.7.0"),
    ],
)  # fmt: skip
def test_each_publisher_is_found_and_its_labels_read(net, publisher, page, base, label, torch):
    prefix = f"https://github.com/{base}/releases/download/v1/" if base else "/files/"
    net.page(page, f"{prefix}demo-1.0%2B{label}-{LINUX}.whl")
    package = net.plan("demo", "--trust", publisher, torch=torch).package
    assert package["action"] == "wheel" and "torch" not in package["skipped"]


@pytest.mark.parametrize(
    ("gpu", "cuda", "channel"),
    [("sm_87", "12.9", "jp6/cu126"), ("sm_90", "12.9", "sbsa/cu129"), ("sm_110", "13.0", "sbsa/cu130"), ("sm_121", "13.0", "sbsa/cu130")],
    ids=["orin", "gh200", "thor", "spark"],
)  # fmt: skip
def test_arm_machines_are_kept_apart(net, gpu, cuda, channel):
    for each in ("jp6/cu126", "sbsa/cu129", "sbsa/cu130"):
        folder = net.env.files / "pypi.jetson-ai-lab.io" / each
        wheel = wheels.make_wheel(
            folder / "+f", "flash-attn", "2.8.3", tag="cp312-cp312-linux_aarch64"
        )
        net.page(folder / "+simple/flash-attn/index.html", f"../../+f/{wheel.name}")
    host = {"arch": "aarch64", "cuda": cuda, "gpus": [{"target": gpu}]}
    assert channel in net.chosen("flash-attn", "--trust", "jetson-ai-lab", **host)


def test_snapshots_of_torch_take_only_their_own_wheels(net):
    net.release(OFFICIAL, official(), official(torch="25.06"))
    assert "torch25.06" in net.chosen(torch="2.8.0a0+5228986c39.nv25.06")
    for torch in ("2.8.0a0+34c6371d24.nv25.08", "2.8.0.dev20250324+cu128", "2.8.0+git1a2b3c4"):
        assert net.plan(torch=torch).package["action"] == "build"


def test_a_tested_range_a_known_bad_file_and_a_lookalike(net):
    net.release(
        OFFICIAL,
        official("2.8.1", "2.10"),
        official("2.8.2", "2.10"),
        official("2.8.2", "2.6", abi="FALSE"),
    )
    assert "2.8.1" in net.chosen(torch="2.12.0")
    assert net.plan(torch="2.13.0").package["action"] == "build"
    old = net.arguments("flash-attn", "--json", torch="2.6.0")
    old[-1].write_text(old[-1].read_text().replace("true", "false"))
    assert {"known-bad"} in [
        codes(each["problems"]) for each in net.env.run("plan", *old).package["rejected"]
    ]
    assert net.plan("flash-attn-wheels", status=3).package["hints"] == ["did you mean flash-attn?"]


def test_a_miss_names_the_smallest_changes_in_a_screenful(net):
    for torch in ("2.4", "2.5", "2.6", "2.7"):
        net.release(
            OFFICIAL,
            *(official(torch=torch, tag=f"cp3{n}-cp3{n}-linux_x86_64") for n in range(9, 14)),
        )
    net.release(
        OFFICIAL, official(tag="cp311-cp311-linux_x86_64"), official("2.8.1"), official("2.7.0")
    )
    screen = net.env.run("plan", *net.arguments("flash-attn==2.8.3")).stdout
    for change in ("flash-attn==2.8.1", "torch==2.7.*", "Python 3.11"):
        assert f"would fit with {change}\n" in screen
    assert "17 files for another Python" in screen and "4 files for another torch" in screen
    assert screen.count("\n") <= 24
    assert (
        net.env.run("plan", "-v", *net.arguments("flash-attn==2.8.3")).stdout.count(
            "https://github"
        )
        == 21
    )


@pytest.mark.parametrize(
    ("python", "abi", "tag"),
    [("3.8.10", "cp38", "cp38-cp38"), ("3.14.0", "cp314", "cp39-abi3"), ("3.14.0", "cp314t", "cp314-cp314t")],
)  # fmt: skip
def test_pythons_and_free_threaded_builds(net, python, abi, tag):
    net.release(
        OFFICIAL,
        *(
            official(tag=f"{each}-linux_x86_64")
            for each in ("cp38-cp38", "cp39-abi3", "cp314-cp314t")
        ),
    )
    assert tag in net.chosen(python={"version": python, "abi": abi})


@pytest.mark.parametrize("seed", range(5))
def test_the_choice_does_not_depend_on_the_listings_order(bare, seed):
    chance = random.Random(seed)
    parts = [
        ("2.8.3", "2.7.4"),
        ("2.8", "2.8.0", "2.8.1", "2.7"),
        (LINUX, "cp39-abi3-linux_x86_64"),
        ("12", "126", "129"),
    ]
    names = [
        f"https://example.org/{i % 3}/{official(*map(chance.choice, parts))}" for i in range(40)
    ]
    host, outcomes = bare.profile(arch="x86_64", python={"version": "3.12.3"}), set()
    for _ in range(4):
        chance.shuffle(names)
        (bare.folder / "index.json").write_text(
            json.dumps({"format": 1, "files": [{"url": each} for each in names]})
        )
        outcomes.add(bare.run("plan", "flash-attn", "--index", "index.json", "--host", host).stdout)
    assert len(outcomes) == 1


def test_input_past_the_limits_is_refused(bare):
    (bare.folder / "deep.json").write_text('{"format": 1, "files": ' + "[" * 100000)
    assert "nested deeper" in bare.run("plan", "a", "--index", "deep.json", status=2).stderr
    with open(bare.folder / "large.json", "w") as file:
        file.truncate(1 << 40)
    assert (
        "larger than the limit" in bare.run("plan", "a", "--index", "large.json", status=2).stderr
    )
