"""A real virtual environment with a miniature torch, and wheelfit aimed at it."""

import contextlib
import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support import native, wheels

ROOT = Path(__file__).parent.parent.parent
BUILD = Path(os.environ.get("WHEELFIT_TEST_BUILD", ROOT / "build"))
WHEELFIT = BUILD / "wheelfit"
DIST = BUILD / "dist"
SANITIZERS = ["-fsanitize=address,undefined"] * (BUILD.name == "sanitized")

TORCH = """import ctypes, os, types
from . import version
_lib = os.path.join(os.path.dirname(__file__), "lib")
ctypes.CDLL(os.path.join(_lib, "libtorch_global_deps.so"), ctypes.RTLD_GLOBAL)
ctypes.CDLL(os.path.join(_lib, "libc10.so"))
open(os.environ["TORCH_WAS_IMPORTED"], "w").close()
cuda = types.SimpleNamespace(
    is_available=lambda: "STANDIN_DRIVER" in os.environ,
    device_count=lambda: 1,
    get_device_properties=lambda device: types.SimpleNamespace(major=9, minor=0),
    set_device=lambda device: None,
    synchronize=lambda: None,
)
"""


# Collecting cycles takes a third of a short run of pip or setuptools, and frees little.
NO_COLLECTOR = "import atexit, gc; gc.disable(); atexit.register(gc.freeze)\n"
TOOLS = "sh make gcc g++ nvcc hipcc cmake ninja git minisign openssl pkg-config pip uv srun ip zsh"
# A search for toolkits waits a quarter of a second for hipcc, and each pip runs lsb_release.
SLOW_PROGRAMS = ("hipcc", "lsb_release")


@functools.lru_cache(maxsize=None)
def tools_path():
    """PATH without the user's other folders: pip would run their rustc, and hipcc their pyenv."""
    used = {os.path.dirname(shutil.which(each) or "/usr/bin/") for each in TOOLS.split()}
    used |= {"/usr/bin", "/usr/sbin", "/bin", "/sbin"}
    return ":".join(each for each in os.environ["PATH"].split(":") if each.rstrip("/") in used)


@functools.lru_cache(maxsize=None)
def without_slow_programs(folder):
    if not any(os.path.exists(f"{folder}/{each}") for each in SLOW_PROGRAMS):
        return folder
    real = os.path.realpath(folder)

    def link(links):
        for name in set(os.listdir(real)) - set(SLOW_PROGRAMS):
            os.symlink(f"{real}/{name}", links / name)

    return str(native.made_once(f"path{real.replace('/', '-')}", link))


class BareBuilder(venv.EnvBuilder):
    def setup_scripts(self, context):
        """The scripts that activate it would be most of each snapshot."""


@functools.lru_cache(maxsize=None)
def version_line(program):
    return subprocess.check_output([program, "--version"], text=True)


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def package(self):
        return self.json["packages"][0]


def codes(findings):
    return {finding["code"] for finding in findings}


class Environment:
    def __init__(self, folder):
        self.folder, self.prefix = folder, folder / "venv"
        BareBuilder(symlinks=True).create(self.prefix)
        self.python = self.prefix / "bin/python"
        self.site = self.prefix / f"lib/python{sysconfig.get_python_version()}/site-packages"
        self.files, self.cache = folder / "files", folder / "cache"
        self.files.mkdir(parents=True)
        # Nothing of the user's reaches the tests, and no setting of pip's names an outside host.
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder / "home"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "CUDA_VISIBLE_DEVICES": "",
            "TORCH_WAS_IMPORTED": str(folder / "torch-was-imported"),
            "WHEELFIT_PYTHON": str(self.python),
            "WHEELFIT_CACHE_DIR": str(self.cache),
            "WHEELFIT_NO_DEFAULT_INDEX": "1",
            # For fault(). Were it set only there, wheelfit would ask Python about itself again.
            "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0",
            "TSAN_OPTIONS": "exitcode=99:halt_on_error=1",
            "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
        }

    def hasten(self):
        """For tests. A benchmark must measure Python as users have it."""
        (self.site / "no-collector.pth").write_text(NO_COLLECTOR)
        # Each command looks through this folder for what a killed one has left.
        self.variables["TMPDIR"] = str(native.shared("tmp"))
        folders = map(without_slow_programs, tools_path().split(":"))
        self.variables["PATH"] = ":".join(dict.fromkeys(folders))

    def lend(self, *packages):
        """Makes packages of the Python that runs the tests visible here."""
        lent = self.folder / "lent"
        lent.mkdir(exist_ok=True)
        (self.site / "lent.pth").write_text(f"{lent}\n")
        for name in packages:
            spec = importlib.util.find_spec(name)
            if spec is None:
                continue
            source = Path(spec.origin).parent
            for path in [source, *source.parent.glob(f"{name}-*-info")]:
                if not (lent / path.name).exists():
                    (lent / path.name).symlink_to(path)

    def add_installer(self):
        """For a test that needs pip or uv and does not care which. uv takes a fifth of the time."""
        if not shutil.which("uv"):
            self.lend("pip")

    def lend_pip(self, program):
        """The pip of that program, in place of the one that the tests' Python has."""
        folder = Path(version_line(program).partition(" from ")[2].rpartition(" (")[0])
        for path in [folder, *folder.parent.glob("pip-*-info")]:
            (self.site / path.name).symlink_to(path)

    def add_torch(self, version="2.8.0", cuda="12.8", hip=None, cxx11_abi=True, site=None):
        site = site or self.site
        for old in site.glob("torch*"):
            shutil.rmtree(old)
        runtime = native.cudart((cuda or "12").partition(".")[0])
        dependencies = native.library(
            "libtorch_global_deps.so", "", runtime, "-Wl,-rpath,$ORIGIN/../../nvidia/runtime/lib"
        )
        is_newer = tuple(map(int, version.split(".")[:2])) >= (2, 8)
        info = f"torch-{version}.dist-info"
        files = {
            "torch/__init__.py": TORCH,
            "torch/version.py": f"__version__ = {version!r}\ncuda = {cuda!r}\nhip = {hip!r}\n",
            "torch/lib/libc10.so": native.c10(is_newer, cxx11_abi).read_bytes(),
            "torch/lib/libtorch_global_deps.so": dependencies.read_bytes(),
            f"nvidia/runtime/lib/{runtime.name}": runtime.read_bytes(),
            f"{info}/METADATA": wheels.metadata("torch", version),
        }
        rows = [wheels.record_row(name, wheels.as_bytes(data)) for name, data in files.items()]
        shutil.rmtree(site / "nvidia", ignore_errors=True)
        wheels.write_tree(site, {**files, f"{info}/RECORD": "".join(rows)})

    def make_torch_wheel(self, folder, version="2.8.0", requires=()):
        """Of the miniature that add_torch would install."""
        site = self.folder / "unpacked-torch"
        self.add_torch(version, site=site)
        paths = [each for each in site.rglob("*") if each.is_file() and "-info" not in str(each)]
        files = {str(each.relative_to(site)): each.read_bytes() for each in paths}
        return wheels.make_wheel(folder, "torch", version, files, requires=requires)

    def add_driver(self, mode="works"):
        self.variables.update(LD_LIBRARY_PATH=str(native.standin_driver()), STANDIN_DRIVER=mode)

    def add_standin_toolkit(self, release="12.8"):
        self.compiler_log = self.folder / "compiler.log"
        self.compiler_log.touch()
        self.variables.update(
            WHEELFIT_TOOLKIT=str(native.standin_toolkit(self.folder / f"cuda-{release}", release)),
            STANDIN_OBJECT=str(native.standin_object()),
            STANDIN_LOG=str(self.compiler_log),
        )

    def share(self, area):
        """The tests of one run keep one record of this part of the cache."""
        (self.cache / "v1").mkdir(parents=True, exist_ok=True)
        (self.cache / "v1" / area).symlink_to(native.shared(area))

    def stop_sharing(self):
        """A test that lists or prunes the whole cache must not meet what other tests are writing."""
        for area in self.cache.glob("v1/*"):
            if area.is_symlink():
                area.unlink()

    def share_preflights(self):
        """A real toolchain's trial compile takes seconds."""
        self.share("preflights")

    def compiler_commands(self):
        return self.compiler_log.read_text().splitlines()

    def start(self, *arguments, **options):
        options = {
            "cwd": self.folder,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            **options,
        }
        return subprocess.Popen(
            [WHEELFIT, *map(str, arguments)], env=self.variables, text=True, **options
        )

    def run(self, *arguments, status=0, timeout=120, **options):
        with self.start(*arguments, **options) as process:
            try:
                output, errors = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert process.returncode == status, f"{output}\n{errors}"
        return Result(arguments, process.returncode, output, errors)

    def install(self, *arguments, recipes=(), status=0):
        """From an index of `files`."""
        index = wheels.make_index(self.files, recipes)
        return self.run("install", "--json", "--index", index, *arguments, status=status)

    def call(self, *command, check=True):
        done = subprocess.run(
            command, env=self.variables, cwd=self.folder, text=True, capture_output=True
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def fault(self, fault):
        """Arguments for env(1) that preload tests/standins/faults.c."""
        library = native.standin("faults", "faults.so", "-shared", "-fPIC")
        return [f"LD_PRELOAD={library}", f"FAULT={fault}"]

    def with_mounts(self, script, *command):
        """The script's mounts are seen by the command alone."""
        start = [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            f'{script} && exec "$@"',
            "sh",
        ]
        if self.call(*start, "true", check=False).returncode:
            pytest.skip("needs a mount namespace")
        return self.call(*start, *command, check=False)

    def pip(self, *arguments):
        self.lend("pip")
        return self.call(self.python, "-m", "pip", *arguments).stdout

    def preinstall(self, *paths):
        """Puts wheels in as the user's own installer does, with no part for wheelfit."""
        flags = ["--no-index", "--no-deps", "--force-reinstall"]
        if shutil.which("uv"):
            self.call("uv", "pip", "install", "--link-mode=copy", "-p", self.python, *flags, *paths)
        else:
            self.pip("install", *flags, *paths)

    def evaluate(self, module, expression):
        return self.call(self.python, "-c", f"import {module}; print({expression})").stdout.strip()

    def really_loads(self, path):
        code = "import ctypes, sys, torch; ctypes.CDLL(sys.argv[1])"
        return self.call(self.python, "-c", code, path, check=False).returncode == 0

    def snapshot(self):
        return {
            path: path.read_bytes() if path.is_file() and not path.is_symlink() else None
            for path in self.prefix.rglob("*")
            if path.name != ".lock"
        }

    def uv(self, *arguments, check=True):
        self.variables.update(
            UV_CACHE_DIR=str(self.folder / "uv-cache"), UV_PYTHON_DOWNLOADS="never"
        )
        return self.call("uv", *arguments, check=check)

    def profile(self, **changes):
        """A --host file that starts from a common machine."""
        host = {
            "format": 1,
            "os": "linux",
            "arch": wheels.ARCH,
            "libc": {"kind": "glibc", "version": "2.35"},
            "python": {"version": sys.version.split()[0].rstrip("+"), "abi": wheels.PYTHON},
            "torch": {"version": "2.8.0", "cuda": "12.8", "hip": None, "cxx11_abi": True},
            "driver": {"cuda": "12.8"},
            "gpus": [{"target": "sm_90"}],
            "toolkits": [{"kind": "nvcc", "version": "12.8", "path": "/opt/cuda"}],
            **changes,
        }
        path = self.folder / "host.json"
        path.write_text(json.dumps(host))
        return path

    def on_terminal(self, *arguments, typed="", program=WHEELFIT):
        """All that it writes to a terminal of its own."""
        primary, secondary = os.openpty()
        command = ["setsid", "--ctty", "--wait", program, *map(str, arguments)]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], secondary)
        with subprocess.Popen(command, env=self.variables, cwd=self.folder, **streams) as process:
            os.close(secondary)
            os.write(primary, typed.encode())
            screen = b""
            with contextlib.suppress(OSError):
                while more := os.read(primary, 4096):
                    screen += more
        os.close(primary)
        assert process.returncode in (0, 3), screen
        return screen.decode()
