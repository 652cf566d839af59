"""Which of pip's and uv's command lines the build backend takes for a threat to torch."""

import shlex
from pathlib import Path

import pytest
from wheelfit._installer import Process
from wheelfit._torch_change import risk_to_torch

REFUSED = """
pip install demo Torch==2.9.0
pip install demo 'torch>=2'
pip install demo wheels/torch-2.9.0-cp311-cp311-linux_x86_64.whl
pip install --force demo
pip install --force-reinstall demo torch==2.8.0
pip install --force-reinstall --no-deps demo torch
pip install -qI demo
pip install -qU demo torch
pip install -U --upgrade-strategy=eager demo
pip install -t extra demo
PIP_UPGRADE=1 PIP_UPGRADE_STRATEGY=eager pip install demo
PIP_FORCE_REINSTALL=yes pip install demo
uv pip install -U demo
uv -q pip install --reinstall demo
uv pip install -P torch demo
uv pip install -Ptorch demo
uv pip install --upgrade-package=torch==2.9.0 demo
uv pip install --reinstall-package torch demo
uv pip install --no-build-isolation --target extra demo
uv pip install --prefix=extra demo
"""
SERVED = """
pip install demo torchvision torch-scatter
pip install demo torch
pip install demo torch==2.8.0
pip install -U demo
pip install --upgrade-strategy eager demo
pip install --force-reinstall --no-deps demo
pip install --force-reinstall demo torch==2.8.0+cu128
pip install demo -C 'cflags=-O2 -I/opt/include'
pip install --timeout 5 --find-links wheels --ignore-requires-python demo
pip install -i https://example.org/simple -e .
python -I -m pip install demo
PIP_NO_DEPS=1 pip install --force-reinstall demo
PIP_FORCE_REINSTALL=0 pip install demo
uv pip install -U demo torch==2.8.0+cu128
uv pip install -U --no-deps demo
uv pip install --reinstall-package demo demo
uv pip sync --reinstall requirements.txt
uv sync --reinstall
uv add -U pip demo
"""


def risk(line, installed="2.8.0+cu128"):
    words = shlex.split(line)
    variables = dict(each.split("=") for each in words if each.startswith("PIP_"))
    installer = Process(Path(), words[len(variables) :], variables, Path())
    return risk_to_torch(installer, lambda: installed)


@pytest.mark.parametrize("line", REFUSED.strip().splitlines())
def test_a_command_that_may_change_torch(line):
    assert risk(line)


@pytest.mark.parametrize("line", SERVED.strip().splitlines())
def test_a_command_that_keeps_torch(line):
    assert risk(line) is None


def test_the_advice_suits_the_command():
    assert risk("pip install demo torch", installed="").endswith("Install torch first")
    assert risk("uv pip install -U demo").endswith("Add --no-deps, or torch==2.8.0+cu128")
