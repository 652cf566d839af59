"""Wine, conda-forge's Python for Windows, and environments of it with wheelfit.exe aimed at them."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any, Callable, Iterator

from support import dlls, native, real, wheels
from support.environment import BUILD, Result

HOME = real.HOME / "windows"
PROGRAMS = BUILD / "windows"
WHEELFIT = PROGRAMS / "wheelfit.exe"
VARIABLES = {
    "PATH": "/usr/bin:/bin",
    "HOME": str(HOME),
    "LANG": "C.UTF-8",
    "WINEPREFIX": str(HOME / "prefix"),
    "WINEDEBUG": "-all",
    # Wine would offer to download .NET and a browser, and would add to the desktop's menus.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
}


def kept(name: str, make: Callable[[Path], None]) -> Path:
    """A folder that `make` fills once, and that outlasts the run."""
    folder, mark = HOME / name, HOME / f"{name}.made"
    HOME.mkdir(parents=True, exist_ok=True)
    with open(HOME / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not mark.exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            mark.touch()
    return folder


def quietly(*command: str) -> int:
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    return subprocess.call(command, env=VARIABLES, **streams)


def compiled_dll(name: str, source: str) -> Path:
    return native.compiled(name, source, "-shared", compiler=f"{dlls.MINGW}-gcc", suffix=".c")


def make_prefix(folder: Path) -> None:
    assert quietly("wine", "winecfg", "-v", "win10") == 0
    driver = compiled_dll("nvcuda.dll", (native.STANDINS / "libcuda.c").read_text())
    shutil.copy(driver, folder / "drive_c/windows/system32")


@functools.lru_cache(maxsize=None)
def boot() -> subprocess.Popen[bytes]:
    """Starts Wine's services, and a shell that keeps them running until this process ends.

    If a test's own command started them, they would hold its pipes open for as long as they ran.
    """
    (HOME / "prefix").mkdir(parents=True, exist_ok=True)
    kept("prefix", make_prefix)
    streams = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    shell = subprocess.Popen(["wine", "cmd"], env=VARIABLES, stdin=subprocess.PIPE, **streams)
    assert quietly("wine", "cmd", "/c", "exit") == 0
    return shell


def spelled(path: object) -> str:
    """A Path becomes a path of Windows, and all else stays as it is."""
    return "Z:" + str(path).replace("/", "\\") if isinstance(path, Path) else str(path)


def start(*command: object, variables: dict[str, str], **options: Any) -> subprocess.Popen[str]:
    boot()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(
        ["wine", *map(spelled, command)],
        env={**VARIABLES, **variables},
        encoding="utf-8",
        errors="replace",
        **streams,
        **options,
    )


def call(
    *command: object, status: int = 0, variables: dict[str, str] | None = None, **options: Any
) -> Result:
    with start(*command, variables=variables or {}, **options) as process:
        try:
            output, errors = process.communicate(timeout=900)
        finally:
            process.kill()
    assert process.returncode == status, f"{output}\n{errors}"
    return Result(command, process.returncode, output, errors)


def make_python(folder: Path) -> None:
    """Python 3.12 and later die under Wine 8, in a call to WMI."""
    create = "micromamba create --yes --quiet --platform win-64 --channel conda-forge python=3.11"
    real.call(*create.split(), "--prefix", folder)
    # On Linux, micromamba puts pip and other pure packages where Linux's Python would look.
    for entry in folder.glob("lib/python3.11/site-packages/*"):
        entry.rename(folder / "Lib/site-packages" / entry.name)
    shutil.rmtree(folder / "lib")
    call(folder / "python.exe", "-m", "compileall", "-q", folder / "Lib/site-packages/pip")


def make_embedded(folder: Path) -> None:
    """It is laid out as python.org's embeddable package is, which no registry serves."""
    conda = conda_python()
    folder.mkdir()
    for pattern in (
        "python*.exe",
        "python*.dll",
        "vc*.dll",
        "msvcp*.dll",
        "zlib.dll",
        "DLLs/*.pyd",
    ):
        for path in conda.glob(pattern):
            shutil.copy(path, folder)
    for path in conda.glob("Library/bin/*.dll"):
        if not path.name.startswith(("api-ms-", "ucrtbase", "tcl", "tk")):
            shutil.copy(path, folder)
    left_out = {"site-packages", "venv", "ensurepip", "test", "idlelib", "tkinter"}
    with zipfile.ZipFile(folder / "python311.zip", "w") as archive:
        for path in (conda / "Lib").rglob("*.py"):
            name = path.relative_to(conda / "Lib")
            if name.parts[0] not in left_out:
                archive.write(path, name)
    (folder / "python311._pth").write_text("python311.zip\n.\nimport site\n")


def conda_python() -> Path:
    return kept("python", make_python)


def pypi_wheel(requirement: str) -> Path:
    def download(folder: Path) -> None:
        flags = "--no-deps --only-binary :all: --platform win_amd64 --python-version 3.11"
        real.call(
            sys.executable, "-m", "pip", "download", *flags.split(), "-d", folder, requirement
        )

    return next(kept(requirement.replace("==", "-"), download).glob("*.whl"))


# Rust's library takes its random numbers from a DLL that Wine 8 lacks.
RANDOM_NUMBERS = """unsigned char SystemFunction036(void *, unsigned long);
int ProcessPrng(void *bytes, unsigned long long size) { return SystemFunction036(bytes, size); }
"""


def make_uv(folder: Path) -> None:
    folder.mkdir()
    (program,) = (
        each for name, each in wheels.unpack(pypi_wheel("uv")).items() if name.endswith("/uv.exe")
    )
    (folder / "uv.exe").write_bytes(program)
    shutil.copy(compiled_dll("bcryptprimitives.dll", RANDOM_NUMBERS), folder)


def uv_folder() -> Path:
    return kept("uv-folder", make_uv)


# Adds a certificate to the user's roots, or removes it.
CHANGE_ROOTS = """import ctypes, ssl, sys
from ctypes import c_void_p
crypt = ctypes.WinDLL("crypt32")
for name in ("CertOpenSystemStoreW", "CertCreateCertificateContext", "CertFindCertificateInStore"):
    getattr(crypt, name).restype = c_void_p
der = ssl.PEM_cert_to_DER_cert(open(sys.argv[2]).read())
store = c_void_p(crypt.CertOpenSystemStoreW(None, "ROOT"))
own = c_void_p(crypt.CertCreateCertificateContext(1, der, len(der)))
if sys.argv[1] == "add":
    assert crypt.CertAddCertificateContextToStore(store, own, 3, None)
else:
    found = c_void_p(crypt.CertFindCertificateInStore(store, 1, 0, 13 << 16, own, None))
    assert crypt.CertDeleteCertificateFromStore(found)
crypt.CertCloseStore(store, 0)
"""


@contextlib.contextmanager
def trusted(python: Path, certificate: Path) -> Iterator[None]:
    """Meanwhile the certificate is among the roots of the tests' own Wine prefix."""
    call(python, "-c", CHANGE_ROOTS, "add", certificate)
    try:
        yield
    finally:
        call(python, "-c", CHANGE_ROOTS, "remove", certificate)


class Environment:
    """Its folder has a space, and letters that no single code page has."""

    def __init__(self, folder: Path, is_embedded: bool = False) -> None:
        self.folder = folder / "my café 模型"
        self.files, self.prefix = self.folder / "files", self.folder / "env"
        self.site = self.prefix / "Lib/site-packages"
        self.files.mkdir(parents=True)
        self.variables = {
            "PIP_CONFIG_FILE": "nul",
            "PYTHONDONTWRITEBYTECODE": "1",
            "WHEELFIT_PYTHON": spelled(self.prefix),
            "WHEELFIT_CACHE_DIR": spelled(self.folder / "cache"),
            "WHEELFIT_NO_DEFAULT_INDEX": "1",
            # Intel's OpenMP, which torch uses, dies as it asks Wine about the cores.
            "KMP_AFFINITY": "disabled",
        }
        if is_embedded:
            shutil.copytree(kept("embedded", make_embedded), self.prefix)
            self.python = self.prefix / "python.exe"
        else:
            call(conda_python() / "python.exe", "-m", "venv", "--without-pip", self.prefix)
            self.python = self.prefix / "Scripts/python.exe"

    def add_pip(self) -> None:
        for path in conda_python().glob("Lib/site-packages/pip*"):
            shutil.copytree(path, self.site / path.name)

    def add_torch(self, version: str = "2.8.0", cuda: str | None = "12.8") -> None:
        files = dlls.torch_files(version, cuda)
        wheel = wheels.make_wheel(self.folder / "torch", "torch", version, files, tag=dlls.TAG)
        wheels.write_tree(self.site, wheels.unpack(wheel))

    def call(self, *command: object, status: int = 0) -> Result:
        return call(*command, status=status, variables=self.variables, cwd=self.folder)

    def run(self, *arguments: object, status: int = 0) -> Result:
        return self.call(WHEELFIT, *arguments, status=status)

    def install(self, *arguments: object, status: int = 0) -> Result:
        """From an index of `files`."""
        index = wheels.make_index(self.files)
        return self.run("install", "--json", "--index", index, *arguments, status=status)

    def evaluate(self, module: str, expression: str) -> str:
        return self.call(self.python, "-c", f"import {module}; print({expression})").stdout.strip()

    def snapshot(self) -> dict[Path, bytes | None]:
        return {
            path: path.read_bytes() if path.is_file() else None
            for path in self.prefix.rglob("*")
            if path.name != ".lock" and "__pycache__" not in path.parts
        }
