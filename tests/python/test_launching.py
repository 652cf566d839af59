"""The two ways in that base/module.c has: the launcher, and a start-up hook."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import _wheelfit
import pytest
from _wheelfit.import_hook import after_import
from support.wheels import write_tree

FOLDER = Path(_wheelfit.__file__).parent
STARTUP = (FOLDER / "startup.py").read_text()


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], text=True, capture_output=True, **options)
    assert not done.stderr
    return done.stdout


def test_every_module_can_travel_on_a_command_line_to_the_oldest_python():
    for path in FOLDER.glob("*.py"):
        text = path.read_text(encoding="ascii")
        for node in ast.walk(ast.parse(text, feature_version=(3, 8))):
            if isinstance(node, ast.ImportFrom) and node.level:
                assert node.lineno == node.end_lineno, f"{path}: module.c reads one line"


@pytest.mark.parametrize(
    ("pattern", "owner"),
    [
        (r"pip\._(internal|vendor)", "pip_private.py"),
        (r"FileBaton\b|_ninja_file|_run_ninja|_import_module_from", "torch_private.py"),
        (r"\.(run_command|build_extension|get_command_obj)\b", "setuptools_private.py"),
    ],
)
def test_one_file_knows_the_insides_of_each_tool(pattern, owner):
    assert [each.name for each in FOLDER.glob("*.py") if re.search(pattern, each.read_text())] == [
        owner
    ]


def test_the_launcher_neither_takes_nor_hides_the_users_modules(tmp_path):
    write_tree(tmp_path, {"json.py": "raise SystemExit", "path/files.py": "WHOSE = 'theirs'"})
    first = "import files as b\nfrom . import files as a\nmain = lambda *c: [a.WHOSE, b.WHOSE, *c]"
    words = ["first", first, "files", "WHOSE = 'ours'", "--", "--", ""]
    launcher = (FOLDER / "launcher.py").read_text()
    said = python("-SBc", launcher, *words, cwd=tmp_path, env={"PYTHONPATH": "path"})
    assert said == '\nwheelfit:["ours", "theirs", "--", ""]\n'


def hook(folder, name):
    files = {"sitecustomize.py": f"{STARTUP}\nstart('{name}')", f"{name}.py": f"print('{name}')"}
    return str(write_tree(folder, files))


def test_each_hook_starts_once_and_the_users_sitecustomize_keeps_its_name(tmp_path):
    own = write_tree(tmp_path / "own", {"sitecustomize.py": "MARK = 'own'"})
    path = [hook(tmp_path / "1", "a"), hook(tmp_path / "2", "b"), hook(tmp_path / "3", "a")]
    variables = {"PYTHONPATH": ":".join([*path, str(own)])}
    said = python("-c", "import sitecustomize; print(sitecustomize.MARK)", env=variables)
    assert said.split() == ["a", "b", "own"]


def test_a_module_is_changed_as_it_is_imported_and_not_before(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write_tree(tmp_path, {"wanted.py": "A = 1", "unwanted.py": ""}))
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    seen = []
    after_import("wanted", lambda module: seen.append(module.A))
    del sys.modules[__import__("unwanted").__name__]
    assert seen == []
    del sys.modules[__import__("wanted").__name__]
    assert seen == [1]
