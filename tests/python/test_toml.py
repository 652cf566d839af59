"""The TOML reader, against Python's own where that has an opinion."""

import random

import pytest
import tomllib
from _wheelfit import toml

SAMPLE = r'''# a comment
title = "a\tb \u00e9 \U0001F600 \"q\""
'odd key'."" . x-1 = 'C:\path'
numbers = [0, -17, 1_000, 0xdead_BEEF, 0o17, 0b10, +1.5, 6e-2, 1_0.0_1E+2]
flags = [true, false, [], {}, [[1], ["two"]],  # here too
]
long = """
one \
   two""""
raw = ''' + "'''\nit's ''so'''''" + r'''
[tool.uv.sources]
a = { path = "x", nested.key = { deep = 1 } }
[tool]
own = 1
[[package]]
name = "a"
[package.vcs]
url.base = "u"
[[package.wheels]]
size = 3
[[package]]
name = "b"
'''  # fmt: skip


def outcome(read, text):
    try:
        return read(text)
    except ValueError:
        return None


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_it_reads_what_tomllib_reads(ending):
    text = SAMPLE.replace("\n", ending)
    assert toml.loads(text) == tomllib.loads(text)


def test_it_agrees_with_tomllib_on_damaged_text():
    chance, lines = random.Random(1), SAMPLE.splitlines(keepends=True)
    for _ in range(1500):
        at = chance.randrange(len(SAMPLE))
        text = SAMPLE[:at] + chance.choice(["", *"\"'[].=#_0 \r"]) + SAMPLE[at + 1 :]
        if chance.random() < 0.3:
            text = "".join(chance.choices(lines[10:], k=5))
        ours = outcome(toml.loads, text)
        # Only TOML 1.1 allows an inline table to end with a comma.
        if ours is None or ", }" not in text:
            assert ours == outcome(tomllib.loads, text), text


def test_it_reads_version_1_1():
    text = 'a = {\n  b = "\\e\\x41",  # }\n  c = 07:32,\n}'
    assert toml.loads(text) == {"a": {"b": "\x1bA", "c": "07:32"}}


@pytest.mark.parametrize("word", ["1979-05-27 07:32:00.5-07:00", "1979-05-27", "-inf", "9" * 5000])
def test_what_json_cannot_hold_stays_text(word):
    assert toml.loads(f"a = {word} # so") == {"a": word}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1\na = 2", "'a' is defined twice (at line 2,"),
        ("[a]\n[a]", "'a' is defined twice"),
        ("a = {}\n[a.b]", "'a' is defined twice"),
        ("a = []\n[[a]]", "'a' is defined twice"),
        ("a.b = 1\n[a]", "'a' is defined twice"),
        ("a = [1 2]", "expected `]` (at line 1, column 8)"),
        ("a =\u00a01", "expected a value (at line 1, column 4, which has <U+00A0>)"),
        ("a = 01", "expected the end of the line"),
        ('a = "\\ud800"', "surrogates"),
        ("a = " + "[" * 5000, "recursion"),
    ],
    ids=range(10),
)
def test_an_error_says_what_and_where(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    assert message in toml.main(tmp_path / "a.toml")["error"]
