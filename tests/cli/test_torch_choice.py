"""A torch that the machine cannot run is refused before it goes in, however it is named."""

import pytest
from support import native, wheels

pytestmark = native.needs("uv")

OLD_DRIVER = ["--driver-cuda", "12.4"]


def torch(folder, version, files=None):
    return wheels.make_wheel(folder, "torch", version, files)


@pytest.fixture
def shop(bare):
    """Torch 2.9 is for CUDA 12.8, and torch 2.12 for CUDA 13.0."""
    for version, runtime in [("2.9.0", "runtime-cu12==12.8.90"), ("2.12.0", "runtime==13.0.96")]:
        bare.newest = bare.make_torch_wheel(bare.files, version, [f"nvidia-cuda-{runtime}"])
        bare.runtime = wheels.make_wheel(
            bare.files, *f"nvidia-cuda-{runtime}".split("=="), tag=wheels.PURE
        )
    for name, needed in [("any", "torch"), ("new", "torch>=2.12")]:
        wheels.make_wheel(bare.files, name, requires=[needed], tag=wheels.PURE)
    bare.variables["WHEELFIT_FIND_LINKS"] = str(bare.files)
    return bare


def installed(env):
    return [each.stem.partition("-")[2] for each in env.site.glob("torch-*.dist-info")]


def request_for(shop, server, way):
    def locked(path):
        name, version, *_ = path.name.split("-")
        hashes = f"{{sha256 = '{wheels.sha256(path)}'}}"
        wheel = f"{{url = '{server.url}/{path.name}', hashes = {hashes}}}"
        name = name.replace("_", "-")
        return f"[[packages]]\nname = '{name}'\nversion = '{version}'\nwheels = [{wheel}]\n"

    files = {
        "hashed.txt": f"torch==2.12.0 --hash=sha256:{wheels.sha256(shop.newest)}\n"
        f"nvidia-cuda-runtime==13.0.96 --hash=sha256:{wheels.sha256(shop.runtime)}\n",
        "pylock.toml": "lock-version = '1.0'\ncreated-by = 'test'\n"
        + locked(shop.newest)
        + locked(shop.runtime),
    }
    wheels.write_tree(shop.folder, files)
    return {
        "pin": ["torch==2.12.0"],
        "range": ["torch>2.10"],
        "path": [shop.newest],
        "url": [f"torch @ {server.url}/{shop.newest.name}"],
        "hashed": ["-r", "hashed.txt"],
        "pylock": ["-r", "pylock.toml"],
        "dependency": ["new"],
        "named and a dependency": ["torch", "new"],
    }[way]


WAYS = ["pin", "range", "path", "url", "hashed", "pylock", "dependency", "named and a dependency"]


@pytest.mark.parametrize("way", WAYS)
def test_a_torch_that_the_driver_cannot_run_goes_in_only_if_allowed(shop, server, way):
    arguments, before = [*request_for(shop, server, way), *OLD_DRIVER], shop.snapshot()
    for command in "plan", "install":
        error = shop.run(command, *arguments, "--json", status=3).json["error"]
        assert (error["subject"], error["problem"]) == ("torch", "driver")
        assert "CUDA 13.0" in error["message"] and "torch==2.9.0" in error["hints"][0]
    assert shop.snapshot() == before
    assert "warning: torch 2.12.0" in shop.run("install", *arguments, "--allow", "driver").stderr
    assert installed(shop) == ["2.12.0"]


def test_pip_is_asked_as_uv_is(shop, server):
    shop.lend("pip")
    arguments = [*request_for(shop, server, "hashed"), "--gpu", "sm_70", "--json"]
    assert shop.run("install", *arguments, status=3).json["error"]["problem"] == "gpu"
    assert not installed(shop)


def test_with_no_driver_and_no_gpu_nothing_is_refused(shop):
    shop.run("install", "new")
    assert installed(shop) == ["2.12.0"]


def test_a_dependency_gets_a_torch_that_runs(shop):
    shop.add_driver()
    assert shop.run("plan", "any", "--json").json["torch"]["version"] == "2.9.0"
    shop.run("install", "any")
    assert installed(shop) == ["2.9.0"]


def test_the_choice_keeps_to_the_installers_settings(shop, server):
    link = "<a href='/{}' data-upload-time='{}-01-01T00:00:00Z'>file</a>"
    pages = {}
    for path in shop.files.glob("*.whl"):
        page = f"simple/{path.name.partition('-')[0].replace('_', '-')}/index.html"
        year = 2026 if path == shop.newest else 2024
        pages[page] = pages.get(page, "") + link.format(path.name, year)
    wheels.write_tree(shop.files, pages)
    del shop.variables["WHEELFIT_FIND_LINKS"]
    shop.variables["UV_EXCLUDE_NEWER"] = "2025-01-01"
    answer = shop.run("plan", "torch", "--index-url", f"{server.url}/simple", "--json").json
    assert answer["torch"]["version"] == "2.9.0"


def test_the_torch_that_uvs_settings_lead_to_is_the_one_judged(shop):
    answer = shop.run("plan", "torch", "--json").json
    shop.variables["UV_RESOLUTION"] = "lowest"
    lowest = shop.run("plan", "torch", "--json").json
    assert (answer["torch"]["version"], lowest["torch"]["version"]) == ("2.12.0", "2.9.0")
    (shop.folder / "overrides.txt").write_text("torch==2.12.0\n")
    shop.variables.update(UV_RESOLUTION="highest", UV_OVERRIDE="overrides.txt")
    assert "needs a driver" in shop.run("install", "any", *OLD_DRIVER, status=3).stderr


def test_a_conflict_of_the_request_is_not_blamed_on_the_driver(shop):
    error = shop.run("install", "torch", "absent", *OLD_DRIVER, "--json", status=3).json["error"]
    assert "absent" in error["message"] and not installed(shop)


@pytest.mark.parametrize(
    ("version", "gpu", "runs"),
    [
        ("2.7.1+cu128", "sm_70", False),
        ("2.7.1+cu126", "sm_70", True),
        ("2.8.0+cu128", "sm_70", True),
        ("2.8.0+cu126", "sm_120", False),
        ("2.8.0+cu128", "sm_103", True),
        ("2.12.0+cu130", "sm_87", False),
        ("2.12.0+cu132", "sm_87", True),
        ("2.12.0+cu130", "sm_110", True),
        ("2.12.0+rocm7.2", "sm_90", False),
        ("2.12.0+cu130", "sm_90,gfx1100", True),
        ("2.12.0+cpu", "sm_90", True),
    ],
)
def test_a_build_is_judged_for_the_gpu(bare, version, gpu, runs):
    wheel = torch(bare.files, version)
    answer = bare.run("plan", wheel, "--gpu", gpu, "--json", status=0 if runs else 3).json
    assert answer["torch"]["version"] == version if runs else answer["error"]["problem"] == "gpu"


def test_a_build_with_no_label_is_judged_by_its_own_word(bare):
    wheel = torch(bare.files, "2.8.0", files={"torch/version.py": "cuda: Optional[str] = '12.6'"})
    assert bare.run("plan", wheel, "--gpu", "sm_87", "--json").json["torch"]["cuda"] == "12.6"
    assert "CUDA 12.6" in bare.run("plan", wheel, "--driver-cuda", "11.8", status=3).stderr


@pytest.fixture
def pytorch(shop, server):
    """PyTorch's index. uv knows no mirror, so a proxy catches whatever it would ask the real one."""
    for version in ["2.12.0+cu134", "2.12.0+cu130", "2.12.0+cu126", "2.12.0+cpu", "2.12.0+xpu"]:
        page = shop.files / f"download.pytorch.org/whl/{version.partition('+')[2]}/torch"
        wheel = torch(page, version, files={"torch/version.py": f"__version__ = {version!r}"})
        (page / "index.html").write_text(f"<a href='{wheel.name}'>file</a>")
    shop.variables.update(
        WHEELFIT_MIRROR=f"https://={server.url}/", HTTPS_PROXY=server.url, NO_PROXY="127.0.0.1"
    )
    return shop


def test_a_new_gpu_gets_a_build_for_the_newest_cuda(pytorch):
    pytorch.variables["WHEELFIT_NO_DEFAULT_INDEX"] = "0"
    assert pytorch.run("plan", "torch", "--gpu", "sm_107", "--json").json["torch"]["cuda"] == "13.4"


@pytest.mark.parametrize(
    ("backend", "flags", "label"),
    [
        ("cu126", [], "cu126"),
        ("cpu", ["--gpu", "sm_90"], "cpu"),
        ("xpu", [], "xpu"),
        ("auto", [], "cpu"),
        ("auto", OLD_DRIVER, "cu126"),
        ("auto", ["--driver-cuda", "13.4"], "cu130"),
        ("cu130", [*OLD_DRIVER, "--allow", "driver"], "cu130"),
    ],
)
def test_uvs_torch_backend_is_obeyed(pytorch, backend, flags, label):
    pytorch.variables["UV_TORCH_BACKEND"] = backend
    pytorch.run("install", "torch", *flags)
    assert pytorch.evaluate("torch", "torch.VERSION") == f"2.12.0+{label}"


def test_a_backend_that_cannot_run_or_has_no_such_torch_is_refused(pytorch):
    pytorch.variables["UV_TORCH_BACKEND"] = "cu130"
    error = pytorch.run("install", "torch", *OLD_DRIVER, "--json", status=3).json["error"]
    assert (error["subject"], error["problem"]) == ("torch", "driver")
    assert "backend cu130" in pytorch.run("install", "torch==2.9.0", status=3).stderr
    assert not installed(pytorch)


@pytest.mark.parametrize("wanted", [["demo", "helper<2"], ["indirect"]])
def test_the_first_torch_suits_what_the_extensions_require(bare, wanted):
    for version in "2.8.0", "2.9.0":
        bare.make_torch_wheel(bare.files, version)
    wheels.make_wheel(bare.files, version="1.0", requires=["torch==2.8.0"])
    wheels.make_wheel(bare.files, version="2.0", requires=["torch==2.9.0", "helper>=2"])
    wheels.make_wheel(bare.files, "helper", "1.0", tag=wheels.PURE, requires=["torch<2.9"])
    wheels.make_wheel(bare.files, "helper", "2.0", tag=wheels.PURE)
    wheels.make_wheel(bare.files, "indirect", requires=["torch", "helper==1.0"])
    bare.run("install", *wanted, "--no-index", "--find-links", bare.files)
    assert installed(bare) == ["2.8.0"]
