"""Usage: run.py FUZZER SECONDS [TARGET...]. Seeds each target's corpus beside FUZZER, and runs it."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import dlls, native, traps, wheels
from support.environment import ROOT


def section(path, name):
    copy = path.with_suffix(".section")
    subprocess.run(["objcopy", "-O", "binary", f"--only-section={name}", path, copy], check=True)
    return copy.read_bytes()


def gpu_code():
    yield Path("/etc/ld.so.cache").read_bytes()[:4096]
    if shutil.which("nvcc"):
        yield section(native.kernel_object("-arch=sm_90a"), ".nv_fatbin")
    if shutil.which("hipcc"):
        source = "#include <hip/hip_runtime.h>\n" + native.KERNEL
        yield section(
            native.compiled("a.o", source, "-c", "--offload-arch=gfx90a:xnack-", compiler="hipcc"),
            ".hip_fatbin",
        )


def source_archives():
    folder = Path(native.SCRATCH.name)
    packed = wheels.make_sdist(folder, {"a/b.cu": "c"}).read_bytes()
    return [packed, gzip.decompress(packed)[:3072], wheels.make_wheel(folder).read_bytes()]


def listings():
    for recipe in ROOT.glob("index/packages/*.json"):
        yield f'{{"format": 1, "packages": [{recipe.read_text()}]}}'
    yield '{"format": 1, "files": [{"url": "a-1.tar.gz", "needs": {"cuda": "12", "targets": ["sm_80"]}, "yanked": "x"}]}'
    yield '{"format": 1, "os": "linux", "python": {"version": "3.12"}, "torch": {"version": "2"}, "gpus": [{"target": "9.0"}]}'
    yield '[{"assets": [{"browser_download_url": "a-1-py3-none-any.whl", "digest": "sha256:0", "size": 1}]}]'
    yield "<base href='/x/'><!-- - --><a href=\"a-1.tar.gz#sha256=00\" data-requires-python='&gt;=3&#46;8' data-yanked>"


MACHINE = [
    "0::/\n4:memory:/a\n",
    "1 2 0:3 / /cg rw - cgroup2 cgroup2 rw\n",
    "MemAvailable: 10 kB\n",
    "1000\n",
    "inactive_file 1\n",
    "100 1000\n",
    'ID="debian"\n',
    "simd_count 1\ngfx_target_version 90010\n",
    "__version__ = '2.8.0a0+nv25.06'\ncuda: str = '12.8'\n",
    "ninja_required_version = 1\npost_cflags =\nnvcc = /x/nvcc\nbuild a.o: cuda_compile a$ b.cu\n x\n",
]
HEADERS = (
    'HTTP/1.1 206\r\nETag: "a"\r\nLast-Modified: b\r\nContent-Range: bytes 1-2/3\r\nContent-Length: 2\r\n'
    'Link: <c>; rel="next"\r\nLocation: http://h\r\nX-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 1\r\n'
)
LOCK = {
    "format": 1,
    "host": {"format": 1, "os": "linux", "python": {"version": "3.12"}, "gpus": [{"target": "9.0"}]},
    "locked": [
        {"name": "a", "url": "https://h/a-1-py3-none-any.whl", "sha256": "0" * 64, "needs": {"cuda": "12"}, "extras": ["b"]},
        {"name": "flash-attn", "version": "2", "url": "git+https://h/b@c", "without": ["alibi"], "variant": "ck"},
    ],
}  # fmt: skip
SEEDS = {
    "lock": lambda: [json.dumps(LOCK)],
    "headers": lambda: [HEADERS + " " * i for i in range(3)],
    "machine": lambda: ["\0".join(MACHINE)],
    "elf": lambda: [native.extension(native.USES_STRING, "-s", "-Wl,-z,noseparate-code,-rpath,$ORIGIN")],
    "pe": lambda: [dlls.dll("self.dll", [dlls.STABLE], {"self.dll": [dlls.STABLE, "#1"], "cudart64_12.dll": ["a"]}, [90]), dlls.ADDED_IN_2_8],
    "gpu-code": gpu_code,
    "wheel": lambda: [wheels.make_wheel(Path(native.SCRATCH.name)).read_bytes()],
    "source": source_archives,
    "repodata": lambda: ['{"info": {}, "packages.conda": {"a-1-0.conda": {"name": "a", "depends": ["pytorch"], "x": "\\"}"}}, "v3": {"conda": {"a-2-0": {"name": "a", "depends": ["pytorch[version=2]"]}}}}'],
    "requirement": lambda: ["a[b,c] (>=1!2.0a1.post2.dev3,!=3.*); (os_name == 'x' or python_version < '3') and 'a' not in extra", "v1.0-rc_2+a.1"],
    "name": lambda: ["https://u:p@h/cu128/a-1%2Bcu12torch2.8cxx11abiTRUE-1-cp39-abi3-manylinux_2_28_x86_64.whl", "8.0;9.0a+PTX", "1.5GiB"],
    "metadata": lambda: [wheels.metadata("a", "1", ["b\n c"]), '"a,""b",sha256=x,1\n', "[console_scripts]\na = b.c:d [e]\n", "#!python -x\n", "-r a # b\nc==1 \\\n --hash='sha256:0' ${HOME}\n", f"u\n{'A' * 99}=\ntrusted comment: timestamp:1\n{'A' * 86}==\n"],
    "listing": listings,
    "prune": lambda: [f'# 1 "/torch/include/a.h"\n{each.header}\n# 2 "a.cpp"\nint f() {{ {each.body} }}' for each in traps.TRAPS.values()],
    "compiler": lambda: ["-c a.cu -o a.o -MD -MF a.d -gencode arch=compute_80,code=[sm_80,compute_80] -arch sm_90a --offload-arch=gfx90a", "a.o: b\\ c \\\n d", "a(1): error: x\n y"],
}  # fmt: skip


def main(fuzzer, seconds, *targets):
    for target in targets or subprocess.check_output([fuzzer], text=True).split():
        corpus = Path(fuzzer).resolve().parent / "corpus" / target
        wheels.write_tree(corpus, {f"seed{i}": seed for i, seed in enumerate(SEEDS[target]())})
        flags = [f"-max_total_time={seconds}", "-timeout=10", f"-artifact_prefix={corpus}-"]
        done = subprocess.run(
            [fuzzer, *flags, corpus], env={**os.environ, "FUZZ_TARGET": target}, capture_output=True
        )
        log = done.stderr.decode(errors="replace")
        if done.returncode:
            sys.exit(f"{log[-6000:]}\n{target} failed")
        print(f"{target}: {re.findall('Done .*', log)[-1]}", flush=True)


main(*sys.argv[1:])
