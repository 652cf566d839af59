"""What a release stored, kept as text and put back into a test's folder.

A recording holds `-- path --` lines, each followed by a file. In paths and text, `{{name}}` stands
for what depends on the machine. A file that is only `{{name}}` is a binary, made here.
"""

import gzip
import hashlib
import io
import json
import os
import platform
import re
import shutil
import subprocess
import tarfile
import zipfile

from support import native, wheels
from support.environment import BUILD, ROOT, SANITIZERS

CLIENT = ROOT / "tests/compatibility/client.c"
STORED = ROOT / "tests/compatibility/0.1.0"
# It resolves nowhere, so only a mirror can reach it.
SITE = "https://files.invalid/"
INDEX = ["--index", f"{SITE}index.json"]

# The recordings hold the hashes of these files. Changing one means recording again.
SOURCE = {
    "PKG-INFO": "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n",
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "own"\nbackend-path = ["."]\n',
    "a.cu": "// a kernel\n",
    "own.py": """import base64, hashlib, os, subprocess, zipfile

def build_wheel(folder, *settings, **more):
    subprocess.run(["nvcc", "-c", "a.cu", "-o", "a.o"], check=True)
    files = {
        "demo/__init__.py": b"VERSION = '1.0'\\n",
        "demo/_C.so": open(os.environ["LIBRARY"], "rb").read(),
        "demo-1.0.dist-info/METADATA": open("PKG-INFO", "rb").read(),
        "demo-1.0.dist-info/WHEEL": b"Wheel-Version: 1.0\\nRoot-Is-Purelib: false\\nTag: py3-none-any\\n",
    }
    record = "demo-1.0.dist-info/RECORD,,\\n"
    with zipfile.ZipFile(f"{folder}/demo-1.0-py3-none-any.whl", "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode()
            record += f"{name},sha256={digest.rstrip('=')},{len(content)}\\n"
        wheel.writestr("demo-1.0.dist-info/RECORD", record)
    return "demo-1.0-py3-none-any.whl"
""",
}


def plain_zip(members):
    """The same bytes on every machine."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def ready_wheel(version):
    info = f"ready-{version}.dist-info"
    members = {
        "ready/__init__.py": f"VERSION = {version!r}\n",
        f"ready/only_in_{version[0]}.py": "",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: ready\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n",
    }
    rows = "".join(wheels.record_row(name, text.encode()) for name, text in members.items())
    return plain_zip({**members, f"{info}/RECORD": f"{rows}{info}/RECORD,,\n"})


def sdist():
    plain, packed = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, text in SOURCE.items():
            entry = tarfile.TarInfo(f"demo-1.0/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=0, mtime=0) as file:
        file.write(plain.getvalue())
    return packed.getvalue()


def publish(env, server):
    """Returns the binaries that a recording may name, but for the built wheel."""
    library = native.claims_gpu(90)
    env.variables.update(LIBRARY=str(library), WHEELFIT_MIRROR=f"{SITE}={server.url}/")
    files = {
        "ready-1.0+cu12torch2.8-py3-none-any.whl": ready_wheel("1.0"),
        "demo-1.0.tar.gz": sdist(),
    }
    wheels.write_tree(env.files, files)
    return {
        "ready wheel": ready_wheel("1.0"),
        "sdist": sdist(),
        "library": library.read_bytes(),
        "object": native.standin_object().read_bytes(),
    }


def digest(*fields):
    return hashlib.sha256("".join(f"{each}\0" for each in fields).encode()).hexdigest()


def stamp(path):
    if not os.path.exists(path):
        return "missing"
    status = os.stat(path)
    return "{}@{}.{:09}".format(status.st_size, *divmod(status.st_mtime_ns, 10**9))


def keys(env):
    """0.1.0's names for the build and its object. Recording checks them against the release."""

    def ask(*command):
        return env.call(*command).stdout

    def find(program):
        return shutil.which(program, path=env.variables["PATH"])

    cxx, toolkit = find("g++"), env.variables["WHEELFIT_TOOLKIT"]
    nvcc = f"{toolkit}/bin/nvcc"
    helpers = [find(ask(cxx, f"-print-prog-name={each}").strip()) for each in ("cc1plus", "as")]
    macros = ask(cxx, "-dM", "-E", "-x", "c++", "/dev/null")
    host = " ".join([cxx, *map(stamp, [cxx, *helpers]), macros])
    parts = "bin/nvcc bin/ptxas bin/cudafe++ bin/fatbinary bin/nvcc.profile nvvm/bin/cicc bin/hipcc llvm/bin/clang"
    stamps = [stamp(f"{toolkit}/{each}") for each in parts.split()]
    toolchain = digest(host, toolkit, ask(nvcc, "--version"), *stamps)[:32]

    source = hashlib.sha256(sdist()).hexdigest()
    record = read("built-wheel.txt")["demo-1.0.dist-info/wheelfit-build.json"]
    torch = (env.site / "torch/version.py").read_text()
    unset = [""] * 7
    build = digest(source, record, toolchain, wheels.PYTHON, wheels.ARCH, "", "", torch, *unset)[
        :32
    ]

    folder = env.cache / f"v1/builds/demo-{build[:12]}/source/demo-1.0"
    flags = ["-c", "a.cu", "-gencode=arch=compute_90,code=sm_90", "-ccbin", cxx]
    unset = [""] * 15
    command = digest(toolchain, nvcc, stamp(nvcc), folder, *unset, *flags)[:32]
    unit = digest(command, f"a.cu {len(SOURCE['a.cu'])}", SOURCE["a.cu"] + "./a.cu")
    return {"build key": build, "command key": command, "object key": unit}


def machine(env, binaries):
    _, library_hash, size = wheels.record_row("", binaries["library"]).strip().split(",")
    return {
        "folder": str(env.folder),
        "library in RECORD": f"{library_hash},{size}",
        "library in entry": f'{library_hash}","stamp":"{size}',
        "kernel": platform.release(),
        "arch": wheels.ARCH,
        "abi": wheels.PYTHON,
        "python": platform.python_version(),
    }


def read(name):
    _, *parts = re.split(r"^-- (.*) --\n", (STORED / name).read_text(), flags=re.M)
    return {path: text[:-1] for path, text in zip(parts[::2], parts[1::2])}


def write(name, files, binaries, values):
    def hide(text):
        for placeholder, value in values.items():
            text = text.replace(value, f"{{{{{placeholder}}}}}")
        return text

    names = {content: f"{{{{{name}}}}}" for name, content in binaries.items()}
    texts = {hide(path): names.get(data) or hide(data.decode()) for path, data in files.items()}
    (STORED / name).write_text("".join(f"-- {path} --\n{texts[path]}\n" for path in sorted(texts)))


class Recordings:
    def __init__(self, env, server):
        self.env, self.binaries = env, publish(env, server)
        self.values = {**machine(env, self.binaries), **keys(env)}
        built = self.binaries["built wheel"] = plain_zip(self.files("built-wheel.txt"))
        self.values["built hash"] = hashlib.sha256(built).hexdigest()

    def files(self, name):
        def fill(text):
            return re.sub(r"{{([\w ]+)}}", lambda found: self.values[found[1]], text)

        return {
            fill(path): self.binaries.get(text[2:-2]) or fill(text).encode()
            for path, text in read(name).items()
        }

    def restore(self, name, folder):
        wheels.write_tree(folder, self.files(name))

    def restore_cache(self):
        self.restore("cache.txt", self.env.cache)
        # An unpacked file counts only with the time that its entry gives.
        for entry in self.env.cache.glob("v1/wheels/*/entry.json"):
            for file in json.loads(entry.read_text())["files"]:
                moment = int(file["stamp"].partition("@")[2].replace(".", ""))
                os.utime(entry.parent / "files" / file["path"], ns=(moment, moment))


def build_client(env):
    """Against the release's header, and the shared library under test."""
    library = [f"-I{STORED}", BUILD / "libwheelfit.so.0", f"-Wl,-rpath,{BUILD}"]
    flags = ["-std=c99", "-Wall", "-Werror", *SANITIZERS, "-o", env.folder / "client"]
    subprocess.run(["gcc", *flags, CLIENT, *library], check=True)
    return env.folder / "client"
