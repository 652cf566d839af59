"""Files in each stored format, kept as text and put back into a test's folder.

A recording holds `-- path --` lines, each followed by a file. In paths and text, `{{name}}` stands
for what depends on the machine. A file that is only `{{name}}` is a binary, made here.
"""

import gzip
import io
import platform
import re
import tarfile
import zipfile

from support import native, wheels
from support.environment import ROOT

STORED = ROOT / "tests/compatibility/format-1"
# It resolves nowhere, so only a mirror can reach it.
SITE = "https://files.invalid/"
INDEX = ["--index", f"{SITE}index.json"]

# The recordings hold the hashes of these files.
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
    """Returns the binaries that a recording may name."""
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


def machine(env, binaries):
    _, library_hash, size = wheels.record_row("", binaries["library"]).strip().split(",")
    return {
        "folder": str(env.folder),
        "library in RECORD": f"{library_hash},{size}",
        "kernel": platform.release(),
        "arch": wheels.ARCH,
        "abi": wheels.PYTHON,
        "python": platform.python_version(),
    }


def read(name):
    _, *parts = re.split(r"^-- (.*) --\n", (STORED / name).read_text(), flags=re.M)
    return {path: text[:-1] for path, text in zip(parts[::2], parts[1::2])}


class Recordings:
    def __init__(self, env, server):
        self.env, self.binaries = env, publish(env, server)
        self.values = machine(env, self.binaries)

    def files(self, name):
        def fill(text):
            return re.sub(r"{{([\w ]+)}}", lambda found: self.values[found[1]], text)

        return {
            fill(path): self.binaries.get(text[2:-2]) or fill(text).encode()
            for path, text in read(name).items()
        }

    def restore(self, name, folder):
        wheels.write_tree(folder, self.files(name))
