from __future__ import annotations

import shutil
from pathlib import Path
from typing import Iterator

import pytest
from support import wine


@pytest.fixture
def bare(tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[wine.Environment]:
    """A virtual environment with no torch, or an embedded Python if the parameter says so."""
    failures = request.session.testsfailed
    yield wine.Environment(tmp_path, is_embedded=getattr(request, "param", "") == "embedded")
    if request.session.testsfailed == failures:
        shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture
def env(bare: wine.Environment) -> wine.Environment:
    bare.add_torch()
    return bare
