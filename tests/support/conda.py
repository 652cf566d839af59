"""A conda channel, made from dictionaries of files."""

from __future__ import annotations

import io
import json
import subprocess
import sysconfig
import tarfile
import zipfile
from pathlib import Path
from typing import Any

from support import native, wheels

SITE = f"lib/python{sysconfig.get_python_version()}/site-packages"
SUBDIR = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[wheels.ARCH]
PYTHON_ABI = f"python_abi {sysconfig.get_python_version()}.* *_{wheels.PYTHON}"
TORCH = "pytorch >=2.8.0,<2.9.0a0"
PREFIX = "/build/_h_env_placehold_placehold"


def zstd(content: bytes) -> bytes:
    return subprocess.run(["zstd", "-q"], input=content, capture_output=True, check=True).stdout


def special(kind: bytes, target: str = "") -> tarfile.TarInfo:
    """In place of a file's content: a link, a device or a pipe."""
    entry = tarfile.TarInfo()
    entry.type, entry.linkname = kind, target
    return entry


def tar(members: list[tuple[str, Any]]) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in members:
            if isinstance(content, tarfile.TarInfo):
                content.name = name
                archive.addfile(content)
            elif content is not None:
                entry = tarfile.TarInfo(name)
                entry.size = len(wheels.as_bytes(content))
                archive.addfile(entry, io.BytesIO(wheels.as_bytes(content)))
    return output.getvalue()


def gcc_14_extension(*more_symbols: str) -> bytes:
    """Linked against a libstdc++ with CXXABI_1.3.15, and a libpython that no machine has."""
    symbols = ["__cxa_call_terminate", *more_symbols]
    script = native.shared("conda") / "libstdcxx.map"
    if not script.exists():
        wheels.write_tree(script.parent, {script.name: "CXXABI_1.3.15 { global: *; };"})
    definitions = "".join(f'extern "C" void {each}(void *) {{}}\n' for each in symbols)
    runtime = native.library(
        "libstdc++.so.6", definitions, "-nostdlib", f"-Wl,--version-script={script}"
    )
    source = definitions.replace(" {}", ";") + 'extern "C" void fail() {'
    source += "".join(f"{each}(0);" for each in symbols) + "}\n"
    python = native.library("libpython3.0.so.1.0", "")
    return bytes(native.extension(native.USES_TORCH + source, "-nostdlib", python, runtime))


class Channel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / SUBDIR
        self.records: dict[str, dict[str, Any]] = {}
        self.write()

    def write(self, **options: Any) -> None:
        document = {"info": {"subdir": SUBDIR}, "packages.conda": self.records, "removed": ["a"]}
        packed = zstd(json.dumps(document, **options).encode())
        wheels.write_tree(self.folder, {"repodata.json.zst": packed})

    def add(
        self,
        name: str = "demo",
        version: str = "1.0",
        files: dict[str, Any] | None = None,
        *,
        depends: tuple[str, ...] = (TORCH, PYTHON_ABI),
        build: str = "h0",
        number: int = 0,
        project: str | None = None,
        requires: tuple[str, ...] = (),
        parts: dict[str, bytes | None] | None = None,
    ) -> Path:
        """`files` are from the environment's top. `parts` replace the zip's "info" or "pkg"."""
        module, stem = (project or name).replace("-", "_"), f"{name}-{version}-{build}_{number}"
        info = f"{SITE}/{module}-{version}.dist-info"
        members = {
            f"{SITE}/{module}/__init__.py": f"BUILD = {stem!r}\n",
            f"{SITE}/{module}/__pycache__/stale.pyc": "",
            f"{SITE}/{module}/_C.so": native.extension(),
            f"{info}/METADATA": wheels.metadata(project or name, version, requires),
            f"{info}/INSTALLER": "conda",
            f"{info}/RECORD": "gone.py,,\n",
            f"{info}/direct_url.json": '{"url": "file:///build", "dir_info": {}}',
            **(files or {}),
        }
        record = {"name": name, "version": version, "build": f"{build}_{number}"}
        index = {**record, "build_number": number, "depends": depends, "subdir": SUBDIR}
        paths = [
            {"_path": path, "prefix_placeholder": PREFIX, "file_mode": "text"}
            for path, content in members.items()
            if isinstance(content, str) and PREFIX in content
        ]
        about = {"index.json": index, "paths.json": {"paths": paths}}
        packed = {
            "info": zstd(tar([(f"info/{key}", json.dumps(each)) for key, each in about.items()])),
            "pkg": zstd(tar(list(members.items()))),
            **(parts or {}),
        }
        path = self.folder / f"{stem}.conda"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
            for part, content in packed.items():
                if content is not None:
                    archive.writestr(f"{part}-{stem}.tar.zst", content)
        facts = {"sha256": wheels.sha256(path), "size": path.stat().st_size}
        self.records[path.name] = {**index, **facts}
        self.write()
        return path
