"""Reads TOML 1.1, as uv and pip do. Python has no parser before 3.11, and 3.11's reads only 1.0.

The result suits cJSON: dates, inf, nan and huge numbers stay text, and a NUL becomes U+FFFD.
"""

import re
from typing import Any, Dict, List, Optional

Table = Dict[str, Any]

CONTROL = r"\x00-\x08\x0a-\x1f\x7f"
COMMENT = rf"[ \t]*(?:#[^{CONTROL}]*)?"
GAP = re.compile(rf"(?:{COMMENT}\n)*[ \t]*")
LINE_END = re.compile(rf"{COMMENT}\n")
SPACE = re.compile(r"[ \t]*")
BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
ESCAPE = r'\\(?:[btnfre"\\]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})'
STRING = re.compile(rf"""'[^'{CONTROL}]*'|"[^"\\{CONTROL}]*(?:{ESCAPE}[^"\\{CONTROL}]*)*["]""")
LONG_STRING = re.compile(
    rf"'''(?:[^{CONTROL}]|\n)*?'{{3,5}}"
    rf'|"""(?:[^\\{CONTROL}]|\n|{ESCAPE}|\\[ \t]*\n)*?"{{3,5}}'
)
DIGITS = r"[0-9](?:_?[0-9])*"
NUMBER = re.compile(
    r"0x[0-9a-fA-F](?:_?[0-9a-fA-F])*|0o[0-7](?:_?[0-7])*|0b[01](?:_?[01])*"
    rf"|[+-]?(?:0|(?=[1-9]){DIGITS})(?:\.{DIGITS})?(?:[eE][+-]?{DIGITS})?"
)
TIME = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
WORD = re.compile(
    rf"true|false|[+-]?(?:inf|nan)|{TIME}|\d{{4}}-\d\d-\d\d(?:[Tt ]{TIME}(?:[Zz]|[+-]\d\d:\d\d)?)?"
)


def unescape(escape: "re.Match[str]") -> str:
    letter, code = escape[0][1], escape[0][2:]
    if letter not in "xuU":
        return dict(zip('btnfre"\\', '\b\t\n\f\r\x1b"\\')).get(letter, "")
    # Encoding refuses a surrogate, as TOML does.
    return chr(int(code, 16) or 0xFFFD).encode().decode()


class Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at = text.replace("\r\n", "\n") + "\n", 0
        # How each table or array of tables came to be, by its id, says what may still add to it.
        self.origins: Dict[int, str] = {}

    def take(self, pattern: "re.Pattern[str]") -> str:
        match = pattern.match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def skip(self, sign: str, is_needed: bool = False) -> bool:
        self.take(SPACE)
        if self.text.startswith(sign, self.at):
            self.at += len(sign)
            return True
        if is_needed:
            raise ValueError(f"expected `{sign}`")
        return False

    def string(self, pattern: "re.Pattern[str]", quotes: int) -> Optional[str]:
        token = self.take(pattern)
        text = token[quotes + (token[quotes : quotes + 1] == "\n") : -quotes]
        if token.startswith('"'):
            return re.sub(rf"{ESCAPE}|\\[ \t\n]+", unescape, text)
        return text if token else None

    def key(self) -> List[str]:
        parts: List[str] = []
        while not parts or self.skip("."):
            self.take(SPACE)
            part = self.take(BARE_KEY) or self.string(STRING, 1)
            if part is None:
                raise ValueError("expected a key")
            parts.append(part)
        return parts

    def enter(self, table: Table, name: str, origin: str, *allowed: str) -> Any:
        """Returns the table or the array of tables of that name, which it makes if need be."""
        if name not in table:
            table[name] = [] if origin == "array" else {}
        elif self.origins.get(id(table[name])) not in allowed:
            raise ValueError(f"{name!r} is defined twice")
        if self.origins.get(id(table[name]), "implied") == "implied":
            self.origins[id(table[name])] = origin
        return table[name]

    def header(self, table: Table) -> Any:
        is_array = self.text.startswith("[", self.at) and self.skip("[")
        *parents, name = self.key()
        self.skip("]]" if is_array else "]", is_needed=True)
        for parent in parents:
            found = self.enter(table, parent, "implied", "implied", "header", "dotted", "array")
            table = found[-1] if isinstance(found, list) else found
        if is_array:
            self.enter(table, name, "array", "array").append({})
            return table[name][-1]
        return self.enter(table, name, "header", "implied")

    def pair(self, table: Table) -> None:
        *parents, name = self.key()
        self.skip("=", is_needed=True)
        for parent in parents:
            table = self.enter(table, parent, "dotted", "dotted", "implied")
        if name in table:
            raise ValueError(f"{name!r} is defined twice")
        table[name] = self.value()

    def has_item(self, closer: str, is_first: bool) -> bool:
        """Moves to the next item of an array or an inline table, or else past its end."""
        self.take(GAP)
        is_open = is_first or self.skip(",")
        self.take(GAP)
        return not self.skip(closer, is_needed=not is_open)

    def value(self) -> Any:
        if self.skip("["):
            items: List[Any] = []
            while self.has_item("]", not items):
                items.append(self.value())
            return items
        if self.skip("{"):
            table: Table = {}
            while self.has_item("}", not table):
                self.pair(table)
            return table
        word = self.take(WORD)
        if word:
            return {"true": True, "false": False}.get(word, word)
        word = self.take(NUMBER)
        if word:
            is_float = re.search("[.eE]", word) and not word.startswith("0x")
            number = float(word) if is_float or word[100:] else int(word, 0)
            return number if abs(number) <= 2**64 else word
        is_long = self.text.startswith(("'''", '"""'), self.at)
        text = self.string(LONG_STRING, 3) if is_long else self.string(STRING, 1)
        if text is None:
            raise ValueError("expected a value")
        return text

    def document(self) -> Table:
        root: Table = {}
        table = root
        self.take(GAP)
        while self.at < len(self.text):
            if self.skip("["):
                table = self.header(root)
            else:
                self.pair(table)
            if not self.take(LINE_END):
                raise ValueError("expected the end of the line")
            self.take(GAP)
        return root


def loads(text: str) -> Table:
    parser = Parser(text)
    try:
        return parser.document()
    except (ValueError, OverflowError, RecursionError) as error:
        lines = parser.text[: parser.at].split("\n")
        place = f"line {len(lines)}, column {len(lines[-1]) + 1}"
        found = parser.text[parser.at : parser.at + 1].strip("\t\n")
        if not found.isprintable():
            place += f", which has <U+{ord(found):04X}>"
        raise ValueError(f"{error} (at {place})") from None


def load(path: str) -> Table:
    with open(path, encoding="utf-8-sig", newline="") as file:
        return loads(file.read())


def shallow(value: Any, depth: int = 100) -> Any:
    """cJSON refuses a very deep document, which must not keep wheelfit from the rest of it."""
    if isinstance(value, dict):
        return {key: shallow(each, depth - 1) for key, each in value.items() if depth}
    return [shallow(each, depth - 1) for each in value if depth] if type(value) is list else value


def main(path: str) -> Table:
    try:
        return {"document": shallow(load(path))}
    except ValueError as error:
        return {"error": str(error)}
