"""Packs the wheelfit program and its Python package into a wheel.

As this repository's PEP 517 backend it builds the program with make, against the system's
libraries. As a script it packs a finished one: packaging_backend.py PROGRAM PLATFORM FOLDER [NOTICE...]
"""

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Dict, Optional, Sequence

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.findall(r'WHEELFIT_VERSION "(.*)"', (ROOT / "include/wheelfit.h").read_text())[0]
STEM = f"wheelfit-{VERSION}"
METADATA = f"""Metadata-Version: 2.4
Name: wheelfit
Version: {VERSION}
Summary: Installs compiled PyTorch extensions that fit this machine
License-Expression: Apache-2.0
Requires-Python: >=3.8
Description-Content-Type: text/markdown

{(ROOT / "README.md").read_text(encoding="utf-8")}"""
SOURCES = (
    "CHANGELOG.md LICENSE Makefile README.md docs include index kernels pyproject.toml src tools"
)


def record_row(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def pack(program: str, platform: str, folder: str, notices: Sequence[str] = ()) -> str:
    info, script = f"{STEM}.dist-info", f"{STEM}.data/scripts/{Path(program).name}"
    package = sorted(each for each in ROOT.glob("src/python/*/*") if each.is_file())
    tags = "".join(f"Tag: py3-none-{each}\n" for each in platform.split("."))
    files: Dict[str, bytes] = {
        **{f"{each.parent.name}/{each.name}": each.read_bytes() for each in package},
        script: Path(program).read_bytes(),
        **{
            f"{info}/licenses/{each.name}": each.read_bytes()
            for each in [ROOT / "LICENSE", *map(Path, notices)]
        },
        f"{info}/METADATA": METADATA.encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\n{tags}".encode(),
    }
    rows = "".join(record_row(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{rows}{info}/RECORD,,\n".encode()
    path = Path(folder, f"{STEM}-py3-none-{platform}.whl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name == script else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return path.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: Optional[str] = None
) -> str:
    with tempfile.TemporaryDirectory() as build:
        make = ["make", "-s", "-C", str(ROOT), f"-j{len(os.sched_getaffinity(0))}", "CFLAGS=-O2"]
        subprocess.run([*make, f"BUILD={build}", f"{build}/wheelfit"], check=True)
        platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
        return pack(f"{build}/wheelfit", platform, wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    path = Path(sdist_directory, f"{STEM}.tar.gz")
    with tempfile.TemporaryDirectory() as folder, tarfile.open(path, "w:gz") as archive:
        Path(folder, "PKG-INFO").write_text(METADATA, encoding="utf-8")
        for each in [Path(folder, "PKG-INFO"), *(ROOT / name for name in SOURCES.split())]:
            archive.add(
                each,
                f"{STEM}/{each.name}",
                filter=lambda member: None if "__pycache__" in member.name else member,
            )
    return path.name


if __name__ == "__main__":
    print(pack(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4:]))
