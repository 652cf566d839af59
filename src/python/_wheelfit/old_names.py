"""Replaces the removed names of torch and numpy in a package's own modules. No line moves.

A name's replacement is an expression; or attributes, such as ".a.b", that take the place of its
last part; or None for a module that is gone whole.
"""

import ast
import builtins
import io
import itertools
import json
import os
import re
import sys
import tokenize
import warnings
import zipfile
from typing import Dict, Iterator, List, Optional, Set, Tuple, Union

Names = Dict[str, Optional[str]]
Import = Union[ast.Import, ast.ImportFrom]
# For each word, all that it may stand for: dotted names, and "?" for anything else.
Meanings = Dict[str, Set[str]]

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
# Python lets a comment have bytes that are not in the file's encoding.
ANY_BYTE = "surrogateescape"


def may_use(source: bytes, names: Names) -> bool:
    """A quick look at the words spares most files the parser, which takes far longer."""
    words = set(re.findall(r"\w+", source.decode("latin-1")))
    words |= {"numpy"} if "np" in words else set()
    return any(words >= set(name.split(".")) for name in names)


def imported(statement: Import, alias: ast.alias) -> str:
    if isinstance(statement, ast.Import):
        return alias.name
    return f"{'.' * statement.level}{statement.module}.{alias.name}"


def expects_absence(statement: ast.Try) -> bool:
    """Whether it has its own answer to a name that is gone."""
    caught = " ".join(ast.dump(each.type) for each in statement.handlers if each.type)
    only_imports = all(isinstance(each, (ast.Import, ast.ImportFrom)) for each in statement.body)
    return bool(statement.handlers) and (
        only_imports or bool(re.search("'(Import|ModuleNotFound|Attribute)Error'", caught))
    )


def unguarded(node: ast.AST) -> Iterator[ast.AST]:
    skipped = node.body if isinstance(node, ast.Try) and expects_absence(node) else []
    for child in ast.iter_child_nodes(node):
        # In a `case`, a bare word would match everything.
        if child not in skipped and type(child).__name__ != "MatchValue":
            yield child
            yield from unguarded(child)


def nodes_in_scope(scope: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, FUNCTIONS):
            yield from nodes_in_scope(child)


def bindings(scope: ast.AST, outer: Meanings) -> Meanings:
    own: Meanings = {}
    nodes = list(nodes_in_scope(scope))
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                is_top = isinstance(node, ast.Import) and not alias.asname
                own.setdefault(name, set()).add(name if is_top else imported(node, alias))
    known = {**outer, **own}
    values = {each: n.value for n in nodes if isinstance(n, ast.Assign) for each in n.targets}
    for node in nodes:
        value = values.get(node) if isinstance(node, ast.Name) else None
        # `np = None`, after an import that has failed, has no attributes to get wrong.
        if isinstance(value, ast.Constant) and value.value is None:
            own.setdefault(getattr(node, "id", ""), set())
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            choices = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
            copied = [known.get(getattr(each, "id", ""), set()) for each in choices]
            own[node.id] = own.get(node.id, set()).union({"?"}, *copied)
        elif isinstance(node, (ast.arg, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            own.setdefault(node.arg if isinstance(node, ast.arg) else node.name, set()).add("?")
    return own


class Module:
    def __init__(self, source: bytes) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(source)
        self.encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        # ast counts columns in bytes of UTF-8.
        self.text = source.decode(self.encoding, ANY_BYTE).encode("utf-8", ANY_BYTE)
        self.starts = [0, *itertools.accumulate(map(len, self.text.splitlines(keepends=True)))]
        self.meanings: Dict[ast.AST, Set[str]] = {}
        self.bound: Set[str] = set()
        self.resolve(self.tree, {})

    def resolve(self, scope: ast.AST, outer: Meanings) -> None:
        own = bindings(scope, outer)
        known = {**outer, **own}
        self.bound |= set(own)
        for node in nodes_in_scope(scope):
            if isinstance(node, FUNCTIONS):
                self.resolve(node, known)
            elif isinstance(node, ast.Name):
                found = known.get(node.id, {"?"})
                # An `np` that another module has passed on is most likely numpy.
                is_passed_on = node.id not in known or any(each.endswith(".np") for each in found)
                self.meanings[node] = (
                    found | {"numpy"} if node.id == "np" and is_passed_on else found
                )

    def dotted(self, node: ast.AST) -> Set[str]:
        if isinstance(node, ast.Attribute):
            return {f"{each}.{node.attr}" for each in self.dotted(node.value)}
        return self.meanings.get(node, {"?"})

    def named_to(self, function: str) -> Iterator[str]:
        """Yields the names, as patterns, in calls such as hasattr(torch.jit, "script")."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == function:
                owner, name = [*node.args, node, node][:2]
                last = name.value if isinstance(name, ast.Constant) else "*"
                yield from (f"{each}.{last!s}" for each in self.dotted(owner))

    def supplied(self) -> Iterator[str]:
        yield from self.named_to("setattr")
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                yield from self.dotted(node)

    def spell(self, expression: str) -> str:
        """The module may have taken a builtin's name for something of its own."""
        taken = set(dir(builtins)) - {"True", "False", "__import__"}
        taken &= taken if "*" in self.bound else self.bound
        return re.sub(
            r"(?<![.'])\b\w+",
            lambda word: "__import__('builtins')." * (word[0] in taken) + word[0],
            expression,
        )

    def span(self, node: Union[ast.stmt, ast.expr]) -> Tuple[int, int]:
        end = self.starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
        return self.starts[node.lineno - 1] + node.col_offset, end

    def for_attribute(self, node: ast.Attribute, old: str, name: str, value: str) -> str:
        # Before Python 3.12, a position inside an f-string may be wrong.
        if not old.endswith(node.attr):
            return old
        plain, breaks = re.sub(r"#.*|[\s\\()]", "", old), "\n" * old.count("\n")
        owner = plain.rpartition(".")[0]
        new = owner + value if value.startswith(".") else self.spell(value)
        if len(self.dotted(node)) > 1:
            asked = self.spell("getattr") + f"({owner}, '__name__', 0)"
            new = f"({new} if {asked} == {name.rpartition('.')[0]!r} else {plain})"
        # Nor can a string there have the f-string's own quotes.
        for outer in ast.walk(self.tree) if "'" in new else []:
            if isinstance(outer, ast.JoinedStr) and node in ast.walk(outer):
                is_single = self.text[: self.span(outer)[1]].endswith(b"'")
                new = new.replace("'", '"') if is_single else new
        return f"({new}{breaks})" if breaks else new

    def brought_by(self, node: Import, names: Names) -> Dict[str, str]:
        """Maps each variable that this import binds to the old name that it stands for."""
        found = {alias.asname or alias.name: imported(node, alias) for alias in node.names}
        if "*" in found:
            words = {each.id for each in self.meanings if isinstance(each, ast.Name)} - self.bound
            found = {word: found["*"][:-1] + word for word in sorted(words - set(dir(builtins)))}
        return {word: name for word, name in found.items() if name in names}

    def for_import(self, node: Import, old: str, names: Names) -> str:
        steps = []
        for alias in node.names:
            name = imported(node, alias)
            owner = name.rpartition(".")[0]
            if name not in names and not (alias.name == "*" and owner in names):
                start = "" if isinstance(node, ast.Import) else f"from {owner} "
                renamed = f" as {alias.asname}" if alias.asname else ""
                steps.append(f"{start}import {alias.name}{renamed}")
            elif isinstance(node, ast.Import) and not alias.asname:
                steps.append(f"import {owner}")
        for word, name in self.brought_by(node, names).items():
            value, owner = names[name], f"__import__({name.rpartition('.')[0]!r}, fromlist=['_'])"
            if value:
                steps.append(f"{word} = {owner + value if value[0] == '.' else self.spell(value)}")
        breaks = "\n" * old.count("\n")
        return "; ".join(steps + [f"({breaks})"] * bool(breaks)) or "pass"

    def repaired(self, names: Names, used: Set[str]) -> bytes:
        names = without(names, set(self.named_to("hasattr")))
        edits = []
        for node in unguarded(self.tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                found = set(self.brought_by(node, names).values())
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                found = {name for name in self.dotted(node) if names.get(name)}
            else:
                continue
            if not found:
                continue
            start, end = self.span(node)
            old = self.text[start:end].decode(errors=ANY_BYTE)
            if isinstance(node, ast.Attribute):
                new = self.for_attribute(node, old, min(found), names[min(found)] or "")
            else:
                new = self.for_import(node, old, names)
            if new != old:
                edits.append((start, end, new.encode()))
                used |= found
        text = self.text
        for start, end, new_bytes in sorted(edits, reverse=True):
            text = text[:start] + new_bytes + text[end:]
        return text.decode(errors=ANY_BYTE).encode(self.encoding, ANY_BYTE)


def without(names: Names, patterns: Set[str]) -> Names:
    return {
        name: value
        for name, value in names.items()
        if not patterns & {name, f"{name.rpartition('.')[0]}.*"}
    }


def repair(sources: Dict[str, bytes], names: Names, used: Set[str]) -> Dict[str, bytes]:
    """Returns the sources that change, and removes from `names` those that the package supplies."""
    modules = {}
    for path, source in sources.items():
        try:
            if may_use(source, names):
                modules[path] = Module(source)
        except (SyntaxError, ValueError, RecursionError):
            continue  # It is a template, or for Python 2. Nothing can import it.
    supplied = {name for module in modules.values() for name in module.supplied()}
    for name in set(names) - set(without(names, supplied)):
        del names[name]
    results = {path: module.repaired(names, used) for path, module in modules.items()}
    return {path: result for path, result in results.items() if result != sources[path]}


def sources_in_wheel(path: str) -> Dict[str, bytes]:
    with zipfile.ZipFile(path) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if name.endswith(".py")}


def sources_in_folder(top: str) -> Dict[str, bytes]:
    sources = {}
    for folder, inner, files in os.walk(top):
        inner[:] = [each for each in inner if not re.match(r"\.|build$|.*-packages$", each)]
        # A data set's folders may hold millions of files.
        if folder != top and len(inner) > 100 and not any(each.endswith(".py") for each in files):
            inner.clear()
        for path in (os.path.join(folder, each) for each in files if each.endswith(".py")):
            if os.path.isfile(path) and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    sources[path] = file.read()
    return sources


def main(kind: str, path: str, names: str, folder: str) -> Dict[str, List[str]]:
    """Reads a "wheel" or a "folder". A wheel's changed files are written to `folder`, by number."""
    # A long chain of operators makes a deep tree.
    sys.setrecursionlimit(20000)
    used: Set[str] = set()
    sources = sources_in_wheel(path) if kind == "wheel" else sources_in_folder(path)
    left = json.loads(names)
    changed = repair(sources, left, used)
    files = list(changed) if kind == "wheel" else []
    for number, name in enumerate(files):
        with open(os.path.join(folder, str(number)), "wb") as file:
            file.write(changed[name])
    return {"used": sorted(used), "left": list(left), "files": files}
