"""Wheels, sdists and indexes, made from dictionaries of files."""

import base64
import hashlib
import io
import json
import platform
import sys
import tarfile
import zipfile
import zlib

PYTHON = f"cp{sys.version_info[0]}{sys.version_info[1]}"
ARCH = platform.machine()
TAG = f"{PYTHON}-{PYTHON}-linux_{ARCH}"
PURE = "py3-none-any"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def record_row(path, content):
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(content)}\n"


def metadata(name, version, requires=()):
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    return "\n".join([*lines, *(f"Requires-Dist: {each}" for each in requires), ""])


def whole_metadata(name, version, requires=()):
    """In this format an sdist's requirements are complete, so its build need not be asked."""
    return metadata(name, version, requires).replace("Version: 2.1", "Version: 2.2", 1)


def make_wheel(folder, name="demo", version="1.0", files=None, requires=(), tag=TAG, info=None):
    """`version` may carry a label, which goes into the file's name alone, as publishers do it.

    A file whose content is None is left out.
    """
    module, public = name.replace("-", "_"), version.partition("+")[0]
    dist_info = f"{module}-{public}.dist-info"
    members = {f"{module}/__init__.py": f"VERSION = {version!r}\n", **(files or {})}
    members = {path: content for path, content in members.items() if content is not None}
    own = {
        "METADATA": metadata(name, public, requires),
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: {tag == PURE}\nTag: {tag}\n",
        **(info or {}),
    }
    members.update({f"{dist_info}/{path}": content for path, content in own.items()})
    rows = "".join(record_row(path, as_bytes(content)) for path, content in members.items())
    members.setdefault(f"{dist_info}/RECORD", f"{rows}{dist_info}/RECORD,,\n")
    folder.mkdir(parents=True, exist_ok=True)
    return pack(folder / f"{module}-{version}-{tag}.whl", members)


def is_noise(content):
    """Deflate stores such bytes as they are, after a long search. A benchmark's are larger."""
    sample = as_bytes(content)[:: max(len(content) >> 12, 1)]
    return 1 << 20 <= len(content) <= 32 << 20 and len(zlib.compress(sample)) >= len(sample)


def pack(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content, compresslevel=0 if is_noise(content) else None)
    return path


def unpack(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def make_sdist(folder, files, name="demo", version="1.0", requires=()):
    stem = f"{name.replace('-', '_')}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for member, content in {"PKG-INFO": metadata(name, version, requires), **files}.items():
            entry = tarfile.TarInfo(f"{stem}/{member}")
            entry.size, entry.mtime = len(as_bytes(content)), 1700000000
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return path


def write_tree(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def make_index(folder, recipes=(), **facts):
    """Lists the folder's files. `facts` go into every entry."""
    paths = sorted([*folder.glob("*.whl"), *folder.glob("*.tar.gz")])
    files = [{"url": path.name, "sha256": sha256(path), **facts} for path in paths]
    index = folder / "index.json"
    index.write_text(json.dumps({"format": 1, "files": files, "packages": list(recipes)}))
    return index
