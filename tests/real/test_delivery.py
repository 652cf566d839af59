"""What `make dist` gives, the sample extension, and the Dockerfile of the docs."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import native, real, wheels
from support.environment import DIST, ROOT
from support.sample import Sample


@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_the_program_needs_only_an_old_glibc(arch):
    listing = real.call("readelf", "-dVW", DIST / f"wheelfit-{arch}")
    assert max(int(each) for each in re.findall(r"GLIBC_2\.(\d+)", listing)) <= 28
    assert all(
        re.match(r"lib(c|m|dl|pthread)\.so|ld-linux", each)
        for each in re.findall(r"NEEDED.*\[(.*)\]", listing)
    )


def test_the_arm_program_downloads_and_reads_a_real_wheel(env):
    emulated = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", DIST / "wheelfit-aarch64"]
    host = env.profile(arch="aarch64", gpus=[], torch={"version": "2.8.0", "cuda": None})
    flags = ["--only", "pypi", "--host", host, "--no-cache", "--no-deps", "-o", env.files, "--json"]
    (path,) = json.loads(real.call(*emulated, "fetch", "torchvision", *flags))["wheels"]
    assert re.search(r"torchvision-0\.23\.0-.*aarch64", path)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_gives_a_working_program_outside_the_checkout(env, source):
    wheel = next(DIST.glob(f"*{wheels.ARCH}.whl"))
    real.call(
        "pip",
        "--python",
        env.python,
        "install",
        wheel if source == "wheel" else f"git+file://{ROOT}",
    )
    env.add_driver()
    env.call(env.prefix / "bin/wheelfit", "install", wheels.make_wheel(env.files))
    assert "sm_90" in env.call(env.python, "-m", "wheelfit", "probe", "--test").stdout


@native.needs("nvcc")
def test_the_sample_is_compiled_and_then_prebuilt_under_pip_and_uv(tmp_path):
    sample = Sample(tmp_path, real.python_with(real.CUDA_13_TORCH), WHEELFIT_GPU="sm_90")
    check = "import torch, wheelfit_sample; print(torch.ops.wheelfit_sample.swiglu.default._schema)"
    for python in sample.installs():
        assert "swiglu" in real.call(python, "-c", check)
        audit = real.wheelfit("check", "wheelfit-sample", "--python", python, "--gpu", "sm_90")
        assert audit["packages"][0]["needs"]["targets"] == ["sm_90"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_the_dockerfiles_steps_work_in_a_minimal_root(tmp_path):
    page = (ROOT / "docs/guides/docker.md").read_text().replace("\\\n", " ")
    dockerfile, requirements = (
        re.search(rf"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("dockerfile", "text")
    )
    root = tmp_path / "root"
    real.call(
        "/usr/sbin/debootstrap", "--variant=minbase", "--include=ca-certificates", "bookworm", root
    )
    # The machine's own way to the registries.
    bundle = "/etc/ssl/certs/ca-certificates.crt"
    for path in ("/etc/hosts", "/etc/resolv.conf", bundle):
        shutil.copy(path, f"{root}{path}")
    variables = {
        "PATH": "/usr/local/bin:/usr/sbin:/usr/bin",
        "HOME": "/root",
        "WHEELFIT_ONLY": "pypi",
        "PIP_CERT": bundle,
    }
    context = {
        "wheelfit-x86_64": (DIST / "wheelfit-x86_64").read_bytes(),
        "requirements.txt": requirements,
    }
    inside = 'mount -t proc proc "$0/proc" && exec chroot "$0" sh -c "$1"'
    enter = ["unshare", "--mount", "--pid", "--fork", "sh", "-c", inside, root]
    try:
        for word, rest in re.findall(r"^(\w+) (.*)", dockerfile, re.M):
            if word in ("ENV", "ARG"):
                for setting in rest.split():
                    name, _, value = setting.partition("=")
                    variables[name] = re.sub(r"\$(\w+)", lambda used: variables[used[1]], value)
            elif word == "COPY":
                *_, source, target = rest.split()
                Path(f"{root}{target}").write_bytes(wheels.as_bytes(context[source]))
                Path(f"{root}{target}").chmod(0o755)
            elif word == "RUN":
                output = real.call(*enter, re.sub(r"--mount=\S+", "", rest), env=variables)
        assert re.search(r"xformers \S+ fits", output)
        real.call(*enter, "python -c 'import xformers.ops, transformers'", env=variables)
    finally:
        subprocess.run(["rm", "-rf", "--one-file-system", root], check=True)
