"""Small real DLLs, made by mingw-w64: a torch for Windows in miniature, and extensions of it."""

from __future__ import annotations

import hashlib
import subprocess
from pathlib import Path
from typing import Mapping, Sequence

from support import native, wheels

MINGW = "x86_64-w64-mingw32"
TAG = "cp311-cp311-win_amd64"
# As MSVC spells c10::stable() and c10::added_in_2_8().
STABLE, ADDED_IN_2_8 = "?stable@c10@@YAHXZ", "?added_in_2_8@c10@@YAHXZ"

needs_mingw = native.needs(f"{MINGW}-gcc")

# A PyModuleDef with only its name filled in, so that no header of Python's is needed.
MODULE = """static void *definition[16] = {{(void *)1, [5] = "{name}"}};
void *PyModuleDef_Init(void *);
void *PyInit_{name}(void) {{ return PyModuleDef_Init(definition); }}
"""

TORCH = """import ctypes, os, types
from . import version
_lib = os.path.join(os.path.dirname(__file__), "lib")
os.add_dll_directory(_lib)
ctypes.CDLL(os.path.join(_lib, "c10.dll"))
cuda = types.SimpleNamespace(is_available=lambda: False)
"""


def fatbin(levels: Sequence[int]) -> str:
    """A section as nvcc names it on Windows, with machine code for each level in name only."""
    entries = "".join(
        f".short 2, 0x101; .long 64; .quad 0, 0; .long 0, {each}; .zero 32;" for each in levels
    )
    header = f".balign 8; .long 0xBA55ED50; .short 1, 16; .quad {64 * len(levels)};"
    return f'__asm__(".section .nv_fatb, \\"dr\\"; {header} {entries} .text");\n' if levels else ""


def dll(
    name: str,
    exports: Sequence[str] = (),
    imports: Mapping[str, Sequence[str]] | None = None,
    gpus: Sequence[int] = (),
    python: str = "python311.dll",
) -> bytes:
    """A name that ends in .pyd makes a module. An import such as "#7" is by ordinal."""
    source, module = fatbin(gpus), name.partition(".")[0]
    exported = [f'"{symbol}" = own{i}' for i, symbol in enumerate(exports)]
    source += "".join(f"int own{i}(void) {{ return 42; }}\n" for i in range(len(exports)))
    imported: dict[str, list[str]] = {}
    for place, (library, symbols) in enumerate((imports or {}).items()):
        for i, symbol in enumerate(symbols):
            alias = f"other{place}_{i}"
            source += f"int {alias}(void); int use_{alias}(void) {{ return {alias}(); }}\n"
            how = f"@{symbol[1:]} NONAME" if symbol[0] == "#" else f'== "{symbol}"'
            imported.setdefault(library, []).append(f"{alias} {how}")
    if name.endswith(".pyd"):
        source += MODULE.format(name=module)
        exported.append(f"PyInit_{module}")
        imported.setdefault(python, []).append("PyModuleDef_Init")

    def definition(library: str, lines: Sequence[str]) -> str:
        return "\n".join([f'LIBRARY "{library}"', "EXPORTS", *lines, ""])

    def make(folder: Path) -> None:
        wheels.write_tree(folder, {"source.c": source, "own.def": definition(name, exported)})
        command = [f"{MINGW}-gcc", "-shared", "-nostdlib", "-s", "-Wl,--entry=0", "-o", name]
        command += ["source.c", "own.def"]
        for i, (library, lines) in enumerate(imported.items()):
            (folder / f"{i}.def").write_text(definition(library, lines))
            dlltool = [f"{MINGW}-dlltool", "-d", f"{i}.def", "-l", f"lib{i}.a"]
            subprocess.run(dlltool, cwd=folder, check=True)
            command.append(f"lib{i}.a")
        subprocess.run(command, cwd=folder, check=True)

    key = hashlib.sha256(repr([name, source, exported, imported]).encode()).hexdigest()[:16]
    return (native.made_once(key, make) / name).read_bytes()


def extension(symbol: str = STABLE, gpus: Sequence[int] = (), **others: Sequence[str]) -> bytes:
    """Each keyword names one more DLL, less its suffix, and what is imported from it."""
    imports = {"c10.dll": [symbol], **{f"{name}.dll": each for name, each in others.items()}}
    return dll("_C.pyd", imports=imports, gpus=gpus)


def make_wheel(
    folder: Path, module: bytes, version: str = "1.0", name: str = "demo", **more: object
) -> Path:
    """Of a package that imports its extension module."""
    files = {
        f"{name}/__init__.py": f"import torch\nfrom . import _C\nVERSION = {version!r}\n",
        f"{name}/_C.pyd": module,
        **more.pop("files", {}),
    }
    return wheels.make_wheel(folder, name, version, files, tag=TAG, **more)


def torch_files(version: str = "2.8.0", cuda: str | None = "12.8") -> dict[str, str | bytes]:
    is_newer = tuple(map(int, version.split(".")[:2])) >= (2, 8)
    files: dict[str, str | bytes] = {
        "torch/__init__.py": TORCH,
        "torch/version.py": f"__version__ = {version!r}\ncuda = {cuda!r}\nhip = None\n",
        "torch/lib/c10.dll": dll("c10.dll", [STABLE, ADDED_IN_2_8] if is_newer else [STABLE]),
    }
    if cuda:
        runtime = f"cudart64_{cuda.partition('.')[0]}.dll"
        files[f"torch/lib/{runtime}"] = dll(runtime, ["cudaFree"])
    return files
