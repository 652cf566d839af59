"""Fails as importing the package would after its compile, if torch lacks a decorator that it uses.

It is run by hooks.c in the project's folder, with the package's name. None of the package is run.
"""

import sys

if sys.path and not sys.path[0]:
    del sys.path[0]

import ast
import importlib
from pathlib import Path
from typing import Iterator, List, Set


def statements(body: List[ast.stmt]) -> Iterator[ast.stmt]:
    """Those that an import is sure to run."""
    for each in body:
        yield each
        if isinstance(each, ast.ClassDef):
            yield from statements(each.body)


def imported_by(statement: ast.stmt, path: Path, root: Path) -> List[Path]:
    if isinstance(statement, ast.Import):
        return [root.joinpath(*each.name.split(".")) for each in statement.names]
    if not isinstance(statement, ast.ImportFrom):
        return []
    start = path.joinpath(*[".."] * statement.level).resolve() if statement.level else root
    module = start.joinpath(*(statement.module or "").split("."))
    return [module, *(module / each.name for each in statement.names)]


def dotted(expression: ast.expr) -> List[str]:
    if isinstance(expression, ast.Call):
        return dotted(expression.func)
    if isinstance(expression, ast.Attribute):
        return [*dotted(expression.value), expression.attr]
    return [getattr(expression, "id", "")]


def decorators(module: Path, root: Path, seen: Set[Path]) -> Iterator[List[str]]:
    path = module / "__init__.py" if module.is_dir() else module.with_name(f"{module.name}.py")
    if path in seen:
        return
    seen.add(path)
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return
    for statement in statements(tree.body):
        yield from map(dotted, getattr(statement, "decorator_list", []))
        for other in imported_by(statement, path, root):
            yield from decorators(other, root, seen)


def look_up(names: List[str]) -> None:
    found = None
    for count, name in enumerate(names, 1):
        try:
            found = importlib.import_module(".".join(names[:count]))
        except Exception:
            # A torch that does not import is not the package's fault.
            if found is None:
                return
            found = getattr(found, name)


def main(name: str) -> None:
    for root in (Path.cwd(), Path.cwd() / "src"):
        for names in decorators(root / name.replace("-", "_"), root, set()):
            if names[0] == "torch":
                look_up(names)


main(sys.argv[1])
