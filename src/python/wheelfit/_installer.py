"""The pip or uv that runs this hook. Neither tells a backend about itself, so /proc does."""

import contextlib
import os
import re
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Optional


class Process(NamedTuple):
    proc: Path
    arguments: List[str]
    variables: Dict[str, str]
    folder: Path

    @property
    def is_uv(self) -> bool:
        return os.path.basename(self.arguments[0]) == "uv"

    @property
    def is_pip(self) -> bool:
        names = [os.path.basename(each) for each in self.arguments[1:6]]
        return any(re.fullmatch(r"(-m)?pip[\d.]*|__pip-runner__\.py", name) for name in names)

    @property
    def is_pip_like(self) -> bool:
        """Whether it is pip or `uv pip`, and not one of uv's project commands."""
        return not self.is_uv or bool({"install", "sync"} & set(self.after("pip")))

    def after(self, word: str) -> List[str]:
        return self.arguments[self.arguments.index(word) + 1 :] if word in self.arguments else []

    def open_files(self) -> Iterator[Path]:
        for descriptor in self.proc.glob("fd/*"):
            with contextlib.suppress(OSError):
                yield Path(os.readlink(descriptor))


def _ancestors() -> Iterator[Process]:
    pid = os.getppid()
    while pid > 0:
        proc = Path(f"/proc/{pid}")
        try:
            words, settings = (
                os.fsdecode((proc / name).read_bytes()).split("\0")[:-1]
                for name in ("cmdline", "environ")
            )
            variables = dict(each.partition("=")[::2] for each in settings)
            yield Process(proc, words or [""], variables, (proc / "cwd").resolve())
            pid = int((proc / "stat").read_text().rpartition(")")[2].split()[1])
        except OSError:
            return


def find_installer() -> Optional[Process]:
    return next((each for each in _ancestors() if each.is_uv or each.is_pip), None)


def users_folder() -> Path:
    """Finds where the user gave the command. The hook itself runs in the source's folder."""
    return next((each.folder for each in _ancestors()), Path.cwd())
