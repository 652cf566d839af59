"""A package that has adopted wheelfit.backend, installed by real pip and uv from its sdist."""

import importlib.metadata
import importlib.util
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest
from support import native, projects, wheels
from support.environment import ROOT, WHEELFIT, Environment
from support.server import Server

PYPROJECT = """[build-system]
requires = ["wheelfit"]
build-backend = "wheelfit.backend"

[tool.wheelfit]
index = "%s"
"""
# The small backend is enough behind a released sdist, whose metadata needs no setup.py.
SMALL_PYPROJECT = PYPROJECT.replace('["wheelfit"]', '["wheelfit", "backend"]').replace(
    "[tool.wheelfit]", '[tool.wheelfit]\nfallback = "backend"'
)
# For what the backend does alike under both. pip takes a second longer to start a build.
EITHER = "uv" if shutil.which("uv") else "pip"
pytestmark = native.needs("ninja")


@pytest.fixture(scope="session")
def build_tools():
    return native.made_once("build-tools", make_build_tools)


def make_build_tools(folder):
    """Wheels of wheelfit, the small backend, setuptools and wheel.

    The last two point to the installed modules, whose bytecode each build would else make again.
    """
    packer, program = ROOT / "tools/package/packaging_backend.py", folder / "wheelfit"
    # Each isolated build unpacks the program, most of which is for a debugger.
    subprocess.run(["strip", "--strip-debug", WHEELFIT, "-o", program], check=True)
    subprocess.run(
        [sys.executable, "-B", packer, program, f"linux_{wheels.ARCH}", folder], check=True
    )
    program.unlink()
    files = {"backend/__init__.py": projects.OWN_BACKEND["backend.py"]}
    wheels.make_wheel(folder, "backend", files=files, tag=wheels.PURE)
    for name, modules in [
        ("setuptools", ["setuptools", "pkg_resources", "_distutils_hack"]),
        ("wheel", ["wheel"]),
    ]:
        site = Path(importlib.util.find_spec(name).origin).parent.parent
        (info,) = site.glob(f"{name}-*-info")
        lent = native.shared(f"lent-{name}")
        for module in modules:
            (lent / module).symlink_to(site / module)
        files = {f"{name}.pth": f"{lent}\n", f"{name}/__init__.py": None}
        points = {"entry_points.txt": (info / "entry_points.txt").read_text()}
        wheels.make_wheel(
            folder, name, importlib.metadata.version(name), files, tag=wheels.PURE, info=points
        )
    return folder


class Adopter:
    def __init__(self, env, server, build_tools, pip):
        self.env, self.pip, self.tools = env, pip, build_tools
        self.checkout = env.folder / "checkout"
        self.index = f"{server.url}/index.json"
        self.write()
        wheels.write_tree(env.site, wheels.unpack(next(build_tools.glob("backend-*"))))
        wheels.make_index(env.files)
        del env.variables["WHEELFIT_PYTHON"]
        # To pip this means --no-compile. A build imports few of the modules that it is given.
        env.variables["PIP_NO_COMPILE"] = "0"
        env.variables.update(VIRTUAL_ENV=str(env.prefix), UV_CACHE_DIR=str(env.folder / "uv-cache"))

    def write(self, setuptools=False, has_index=True, sdists="sdists"):
        """Makes the project's checkout and its sdist."""
        units = {"a.cu": "", "b.cu": "", "MANIFEST.in": "include *.cu"}
        files = projects.project(units, requires=["torch"], setuptools=setuptools)
        files.pop("backend.py", None)
        text = (PYPROJECT if setuptools else SMALL_PYPROJECT) % self.index
        files["pyproject.toml"] = text if has_index else text.partition("index =")[0]
        wheels.write_tree(self.checkout, files)
        wheels.make_sdist(self.env.folder / sdists, files, requires=["torch"])

    def publish(self, version="1.0+cu12torch2.8"):
        wheels.make_wheel(
            self.env.files,
            version=version,
            files={"demo/_C.so": native.extension()},
            requires=["torch"],
        )
        wheels.make_index(self.env.files)

    def command(self, tool, *arguments):
        if tool == "pip" and not (self.env.site / "pip").exists():
            self.env.lend_pip(self.pip)
        start = {
            "pip": [self.env.python, "-m", "pip"],
            "pip from outside": [self.pip, "--python", self.env.python],
            "uv": ["uv", "pip"],
        }[tool]
        return [*start, "install", "--no-index", "-f", self.tools, "-f", "sdists", *arguments]

    def install(self, tool, *arguments, fails=False):
        done = self.env.call(*self.command(tool, *arguments), check=not fails)
        assert bool(done.returncode) == fails
        return " ".join((done.stdout + done.stderr).split())

    @property
    def label(self):
        return self.env.evaluate("demo", "demo.VERSION")

    @property
    def compiled(self):
        return [each for each in self.env.compiler_commands() if "/a.cu" in each]


@pytest.fixture
def demo(builder, server, build_tools, current_pip):
    return Adopter(builder, server, build_tools, current_pip)


@pytest.mark.parametrize("tool", native.INSTALLERS)
@pytest.mark.parametrize("isolated", [True, False])
@pytest.mark.parametrize("path", ["prebuilt", "compiled"])
def test_a_plain_install_gets_the_wheel_or_the_compile(demo, tool, isolated, path):
    demo.write(setuptools=path == "compiled")
    demo.publish("1.0+cu12torch2.8" if path == "prebuilt" else "1.0+cu12torch2.7")
    if not isolated:
        demo.env.preinstall(*demo.tools.glob("wheelfit-*"))
    tool = "pip from outside" if tool == "pip" and path == "prebuilt" else tool
    demo.install(tool, "demo", *["--no-build-isolation"] * (not isolated))
    assert demo.label == ("1.0+cu12torch2.8" if path == "prebuilt" else "1.0")
    assert ["compute_80" in each for each in demo.compiled] == [False] * (path == "compiled")
    assert (demo.env.site / "demo-1.0.dist-info").is_dir()


@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_a_label_inside_the_wheel_is_removed_so_that_the_cache_serves_it_again(demo, tool):
    wheel = wheels.make_wheel(demo.env.folder, requires=["torch"])
    demo.env.run(
        "fetch", wheel, "--python", demo.env.python, "--as-version", "1.0+torch2.8", "-o", "files"
    )
    output = [demo.install(tool, "demo", "--force-reinstall", "--no-deps") for _ in range(2)]
    assert (demo.env.site / "demo-1.0.dist-info").is_dir() and not demo.compiled
    assert "Building" in output[0] and "Building" not in output[1]


@pytest.mark.parametrize("tool", native.INSTALLERS)
@pytest.mark.parametrize("flags", [[], ["-e"]])
def test_a_checkout_is_compiled_and_never_swapped(demo, tool, flags):
    demo.write(setuptools=True)
    demo.publish()
    demo.install(tool, *flags, demo.checkout)
    assert demo.label == "1.0" and len(demo.compiled) == 1
    assert demo.env.evaluate("demo", "demo.__file__").startswith(str(demo.checkout)) == bool(flags)


@pytest.mark.parametrize("flags", [[], ["-e"]])
def test_build_never_holds_for_a_checkout_too(demo, flags):
    demo.write(setuptools=True)
    demo.env.variables["WHEELFIT_BUILD"] = "never"
    assert "must be compiled" in demo.install(EITHER, *flags, demo.checkout, fails=True)
    assert not demo.compiled


def test_an_editable_refuses_a_setting_that_it_would_ignore(demo):
    demo.write(setuptools=True)
    output = demo.install(EITHER, "-e", demo.checkout, "-C", "for-model=model", fails=True)
    assert "the setting `for-model` (WHEELFIT_FOR_MODEL) cannot be applied" in output
    assert not demo.compiled


@native.needs("uv")
def test_sdists_and_metadata_need_no_torch_and_a_patched_sdist_is_compiled(demo):
    env = demo.env
    demo.write(setuptools=True)
    env.uv(
        "build",
        "--sdist",
        "--no-index",
        "-f",
        demo.tools,
        "--python",
        sys.executable,
        "-o",
        "made",
        demo.checkout,
    )
    (env.folder / "wanted.txt").write_text("demo")
    assert (
        "demo==1.0"
        in env.uv(
            "pip",
            "compile",
            "--no-deps",
            "--no-index",
            "-f",
            demo.tools,
            "-f",
            "made",
            "wanted.txt",
        ).stdout
    )
    assert not (env.folder / "torch-was-imported").exists() and not demo.compiled

    demo.publish()
    with tarfile.open(env.folder / "made/demo-1.0.tar.gz") as archive:
        archive.extractall(env.folder)
    demo.install("pip", "./demo-1.0")
    assert demo.label == "1.0+cu12torch2.8"
    (env.folder / "demo-1.0/a.cu").write_text("\n")
    demo.install("uv", "./demo-1.0", "--reinstall-package", "demo")
    assert demo.label == "1.0"


@pytest.mark.parametrize(
    ("seal", "message"),
    [
        ('{"format": 2}', "has format 2"),
        ('{"format": 1, "sha', "is damaged"),
        ('{"format": 1, "sha256": []}', "is damaged"),
        ("[]", "is damaged"),
    ],
)
def test_a_seal_that_cannot_be_read_is_named(bare, seal, message):
    files = {"PKG-INFO": wheels.metadata("demo", "1.0"), "wheelfit-sdist.json": seal}
    wheels.write_tree(bare.folder, files)
    bare.variables["PYTHONPATH"] = str(ROOT / "src/python")
    hook = "import wheelfit.backend as backend; backend.get_requires_for_build_wheel()"
    done = bare.call(bare.python, "-c", hook, check=False)
    assert done.returncode == 2 and f"wheelfit-sdist.json {message}" in done.stderr


@native.needs("uv")
def test_where_the_target_is_not_certain_it_asks_for_wheelfit_python(demo):
    demo.publish()
    env = demo.env
    command = [
        "build",
        "--wheel",
        "--no-index",
        "-f",
        demo.tools,
        "-o",
        "made",
        "sdists/demo-1.0.tar.gz",
    ]
    assert "WHEELFIT_PYTHON" in env.uv(*command, check=False).stderr
    env.variables["WHEELFIT_PYTHON"] = "venv/bin/python"
    env.uv(*command)
    assert [each.name for each in env.folder.glob("made/*.whl")] == [f"demo-1.0-{wheels.TAG}.whl"]


@native.needs("uv")
def test_uv_sync_builds_for_the_torch_that_match_runtime_supplies(demo):
    env = demo.env
    demo.publish()
    env.make_torch_wheel(env.folder / "sdists")
    project = '[project]\nname = "app"\nversion = "1"\ndependencies = ["demo", "torch"]\n'
    supply = '[tool.uv.extra-build-dependencies]\ndemo = [{requirement = "torch", match-runtime = true}]\n'
    with Server(env.folder / "sdists") as index:
        sources = ["--default-index", index.publish(), "-f", demo.tools]
        sync = ["sync", *sources, "--python", sys.executable]
        (env.folder / "pyproject.toml").write_text(project)
        assert "WHEELFIT_PYTHON" in env.uv(*sync, check=False).stderr
        (env.folder / "pyproject.toml").write_text(project + supply)
        env.uv(*sync)
    env.call(".venv/bin/python", "-c", "import demo; assert 'torch2.8' in demo.VERSION")


@native.needs("uv")
def test_uvs_own_choice_of_environment_is_the_target(demo):
    other = Environment(demo.env.folder / "other")
    other.add_torch("2.9.0")
    for minor in ("2.8", "2.9"):
        demo.publish(f"1.0+cu12torch{minor}")
    (demo.env.folder / "uv.toml").write_text(f'[pip]\npython = "{other.prefix}"\n')
    demo.install("uv", "demo")
    assert other.evaluate("demo", "demo.VERSION") == "1.0+cu12torch2.9"


@native.needs("uv")
def test_a_system_python_is_the_target_when_uv_says_so(demo):
    env, base = demo.env, demo.env.folder / "base"
    stdlib = Path(sysconfig.get_path("stdlib"))
    python = base / "bin" / stdlib.name
    for folder in (python.parent, base / "lib" / stdlib.name):
        folder.mkdir(parents=True)
    shutil.copy(sys.executable, python)
    for each in stdlib.iterdir():
        if each.name not in ("EXTERNALLY-MANAGED", "site-packages"):
            (base / "lib" / stdlib.name / each.name).symlink_to(each)
    ask = "import sysconfig; print(sysconfig.get_path('platlib'))"
    site = Path(env.call(python, "-c", ask).stdout.strip())
    assert base in site.parents
    env.add_torch("2.9.0", site=site)
    for minor in ("2.8", "2.9"):
        demo.publish(f"1.0+cu12torch{minor}")
    demo.install("uv", "demo", "--python", python)
    assert "torch2.9" in (site / "demo/__init__.py").read_text()


@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_a_torch_that_the_same_command_would_change_is_not_built_for(demo, tool):
    demo.publish()
    wheels.make_wheel(demo.env.folder / "sdists", "torch", "2.9.0")
    assert "or torch==2.8.0" in demo.install(tool, "--force-reinstall", "demo", fails=True)
    demo.install(tool, "--force-reinstall", "--no-deps", "demo")
    assert demo.label == "1.0+cu12torch2.8" and (demo.env.site / "torch-2.8.0.dist-info").is_dir()


@native.needs("uv")
def test_wheelfit_python_may_be_a_name_and_a_key_a_file_of_the_users(demo):
    env = demo.env
    demo.write(setuptools=True)
    wheels.write_tree(demo.checkout, {"python/bindings.txt": ""})
    env.variables.update(WHEELFIT_PYTHON="python", PATH=f"{env.prefix}/bin:{env.variables['PATH']}")
    demo.install("uv", demo.checkout)
    assert demo.label == "1.0"

    demo.publish()
    for name in ("a", "b"):
        env.call("minisign", "-G", "-W", "-p", f"{name}.pub", "-s", f"{name}.key")
    env.call("minisign", "-S", "-s", "b.key", "-m", "files/index.json")
    env.variables["WHEELFIT_KEY"] = "a.pub b.pub"
    demo.install("uv", "demo", "--reinstall-package", "demo")
    assert demo.label == "1.0+cu12torch2.8"


@pytest.mark.parametrize(("tool", "flags"), [("pip", []), (EITHER, ["-e"])])
def test_a_relative_path_in_a_setting_is_from_the_users_folder(demo, tool, flags):
    env = demo.env
    demo.write(setuptools=True)
    host = env.profile(gpus=[{"target": "sm_80"}])
    del env.variables["WHEELFIT_GPU"]
    toolkit = Path(env.variables["WHEELFIT_TOOLKIT"]).relative_to(env.folder)
    env.variables.update(WHEELFIT_CACHE_DIR="kept", WHEELFIT_TOOLKIT=str(toolkit))
    wheels.write_tree(env.folder, {"own.toml": "", "limits.txt": "setuptools>1"})
    env.variables.update(UV_CONFIG_FILE="own.toml", UV_BUILD_CONSTRAINT="limits.txt")
    demo.install(tool, *flags, demo.checkout, "-C", f"host={host.name}")
    assert "compute_90" not in demo.compiled[0]
    assert (env.folder / "kept").is_dir() and not (demo.checkout / "kept").exists()


def test_a_profile_names_the_gpu_but_not_the_torch(demo):
    demo.env.add_torch("2.7.0")
    demo.publish("1.0+cu12torch2.8")
    for label, source in [("cu128", native.USES_TORCH_2_8), ("cu126", native.USES_TORCH)]:
        files = {"demo/_C.so": native.extension(source)}
        wheels.make_wheel(demo.env.files, version=f"1.0+{label}torch2.7", files=files)
    wheels.make_index(demo.env.files)
    demo.install(EITHER, "demo", "-C", f"host={demo.env.profile()}")
    assert demo.label == "1.0+cu126torch2.7"


def test_a_project_with_no_index_takes_the_users(demo):
    demo.write(has_index=False)
    demo.publish()
    demo.install(EITHER, "demo", "-C", "index=files/index.json")
    assert demo.label == "1.0+cu12torch2.8"


def test_pips_venv_isolation_and_config_settings(demo):
    flags = ["demo", "--use-feature=venv-isolation"]
    assert "no index lists" in demo.install("pip", *flags, "-C", "build=never", fails=True)
    demo.install("pip from outside", *flags, "-C", "gpu=sm_80")
    assert "compute_90" not in demo.compiled[0]


def test_a_network_error_is_not_a_compile_and_a_second_compile_resumes(demo, server):
    server.login = "someone else's"
    assert "answered 401" in demo.install(EITHER, "demo", fails=True)
    assert not demo.compiled
    for _ in range(2):
        demo.install(
            "pip", "demo", "-C", "build=always", "--no-cache-dir", "--force-reinstall", "--no-deps"
        )
    assert len(demo.compiled) == 1


def test_a_compile_is_not_silent_on_a_terminal(demo):
    pip, *arguments = demo.command("pip", "demo")
    assert "Compiling demo for sm_90" in demo.env.on_terminal(*arguments, program=pip)


def test_wheelfit_itself_builds_such_a_package_with_its_real_backend(demo):
    demo.write(setuptools=True)
    shutil.rmtree(demo.env.files)
    demo.env.run("install", "demo", "-f", "sdists")
    assert demo.label == "1.0"


@pytest.mark.parametrize(
    ("tool", "destination"),
    [("pip", []), pytest.param("uv", ["--target", "extra"], marks=native.needs("uv"))],
)
def test_install_r_puts_torch_first_and_passes_its_options_on(demo, tool, destination):
    env = demo.env
    env.lend(*["pip"] * (tool == "pip"))
    for torch in env.site.glob("torch*"):
        shutil.rmtree(torch)
    for version in ("2.8.0", "2.9.0"):
        env.make_torch_wheel(env.folder / "sdists", version)
    wheels.make_wheel(env.folder / "sdists", "models", requires=["torch<2.9"], tag=wheels.PURE)
    (env.folder / "wanted.txt").write_text(f"-f sdists\n-f {demo.tools}\ndemo\ntorch\nmodels\n")
    request = ["install", "-r", "wanted.txt", "--gpu", "sm_80", *destination]

    refusal = env.run(*request, "--build", "never", status=3).stderr
    assert refusal.endswith("hint: pass --build auto to compile it\n") and not demo.compiled
    env.run(*request)
    assert ["compute_90" in each for each in demo.compiled] == [False]
    env.variables["PYTHONPATH"] = "extra"
    assert demo.label == "1.0"
    assert env.evaluate("torch", "torch.version.__version__") == "2.8.0"


@native.needs("uv")
def test_install_r_keeps_a_backend_from_the_default_sources(demo, server):
    env = demo.env
    demo.write(setuptools=True, has_index=False, sdists="my sdists")
    del env.variables["WHEELFIT_NO_DEFAULT_INDEX"]
    (env.folder / "wanted.txt").write_text("--no-index\ndemo\n")
    sources = ["-f", "my sdists", "-f", demo.tools, "--mirror", f"https://={server.url}/"]
    env.run("install", "-r", "wanted.txt", *sources)
    assert demo.label == "1.0" and not server.requests


@pytest.mark.parametrize("tool", native.INSTALLERS)
def test_install_r_tells_a_backends_failure_from_another_builds(demo, tool):
    env = demo.env
    env.lend(*["pip"] * (tool == "pip"))
    broken = {
        "pyproject.toml": '[build-system]\nrequires = ["wheelfit"]\nbuild-backend = "own"\nbackend-path = ["."]\n',
        "own.py": "from wheelfit.backend import *\ndef build_wheel(*a, **k): raise SystemExit(5)",
    }
    wheels.make_sdist(env.folder / "sdists", broken, "broken")
    # pip builds in order and goes on after a failure; uv stops at the first.
    lines, status = ("broken\ndemo\n", 3) if tool == "pip" else ("broken\n", 1)
    (env.folder / "wanted.txt").write_text(lines)
    with Server(env.folder / "sdists") as index:
        sources = ["--index-url", index.publish(), "-f", demo.tools]
        env.run("install", "-r", "wanted.txt", *sources, "--build", "never", status=status)
