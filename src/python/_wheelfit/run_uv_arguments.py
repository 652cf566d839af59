"""Reads a uv command line by what that uv says of its own options."""

import re
from typing import Dict, Iterable, Iterator, List, NamedTuple, Optional, Tuple

from . import run_process
from .files import stamp
from .run_process import Option

# For each command, such as "pip install", each spelling's long name and whether it takes a value.
Grammar = Dict[str, Dict[str, Tuple[str, bool]]]


class CommandLine(NamedTuple):
    command: str
    options: List[Option]
    operands: List[str]
    # The index of the argument that follows the command's name.
    command_end: int

    def has(self, *names: str) -> bool:
        return any(each.name in names for each in self.options)

    def value(self, name: str) -> Optional[str]:
        return next((each.value for each in reversed(self.options) if each.name == name), None)


class Mistake(Exception):
    """uv itself would refuse this command line."""


def flags(options: Iterable[Option]) -> List[str]:
    return [f"--{each}" for each in options]


def only(options: Iterable[Option], names: Iterable[str]) -> List[Option]:
    wanted = set(names)
    return [each for each in options if each.name in wanted]


def without(options: Iterable[Option], names: Iterable[str]) -> List[Option]:
    unwanted = set(names)
    return [each for each in options if each.name not in unwanted]


def read_grammar(program: str) -> Grammar:
    """A completion script has the options that the help hides. nushell's is the plainest."""
    command = [program, "generate-shell-completion", "nushell"]
    script = run_process.check(run_process.capture(command, run_process.unhooked()))
    grammar: Grammar = {}
    for name, body in re.findall(r'extern "?uv ?([^"\[]*)"? ?\[\n(.*?)^ *\]$', script, re.M | re.S):
        spellings = grammar[name] = {}
        for long, short, colon in re.findall(r"^ +--([\w-]+)(?:\((-\w)\))?(:?)", body, re.M):
            for spelling in filter(None, [f"--{long}", short]):
                spellings[spelling] = (long, bool(colon))
    if "pip install" not in grammar:
        run_process.refuse(f"wheelfit cannot read the options of {program}")
    return grammar


class Uv:
    def __init__(self, program: str, grammar: Grammar) -> None:
        self.program, self.grammar = program, grammar

    @classmethod
    def at(cls, program: str) -> "Uv":
        subject = ["uv's options", [program, *(stamp(program) or [])]]
        grammar = run_process.recall(subject)
        if grammar is None:
            grammar = read_grammar(program)
            run_process.remember(subject, grammar)
        return cls(program, grammar)

    def names(self, command: str) -> List[str]:
        return [name for name, _ in self.grammar[command].values()]

    def ask_about_alias(self, command: str, flag: str) -> Tuple[str, bool]:
        """Only uv's errors give the option behind an alias such as --force-reinstall."""
        for word, takes_value in ((flag, True), (f"{flag}=x", False)):
            # With --help, nothing is carried out.
            probe = [self.program, "--color=never", *command.split(), word, "--help"]
            errors = run_process.capture(probe, run_process.unhooked()).stderr
            named = re.search(r"^error: .*(?:required|'x') for '--([\w-]+)", errors, re.M)
            if named:
                return named[1], takes_value
            if "unexpected argument" in errors:
                raise Mistake
        run_process.refuse(f"wheelfit cannot tell what uv means by {flag}")

    def look_up(self, command: str, flag: str) -> Tuple[str, bool]:
        return self.grammar[command].get(flag) or self.ask_about_alias(command, flag)

    def read_options(self, command: str, word: str, rest: Iterator[str]) -> Iterator[Option]:
        """One word may hold several, as -qUr does. A value may be the next word."""
        while word:
            if word.startswith("--"):
                flag, equals, value = word.partition("=")
                joined, word = (value if equals else None), ""
            else:
                flag, joined, word = word[:2], None, word[2:]
            name, takes_value = self.look_up(command, flag)
            if takes_value and word:
                joined, word = re.sub("^=", "", word), ""
            if takes_value and joined is None:
                joined = next(rest, None)
            if takes_value != (joined is not None) or word.startswith("-"):
                raise Mistake
            yield Option(name, joined)
            word = word and f"-{word}"

    def parse(self, arguments: List[str], commands: Iterable[str]) -> Optional[CommandLine]:
        """Returns None if it is none of these commands."""
        command, end, wanted = "", 0, list(commands)
        options: List[Option] = []
        operands: List[str] = []
        left = list(reversed(arguments))
        rest = iter(lambda: left.pop() if left else None, None)
        for word in rest:
            if word == "--":
                operands.extend(rest)
            elif word.startswith("-") and word != "-":
                options.extend(self.read_options(command, word, rest))
            elif command not in wanted:
                command, end = f"{command} {word}".strip(), len(arguments) - len(left)
                is_ahead = any(f"{each} ".startswith(f"{command} ") for each in wanted)
                if not is_ahead or command not in self.grammar:
                    return None
            elif command == "run":
                # All that follows belongs to the program that it runs.
                operands.extend([word, *rest])
            else:
                operands.append(word)
        return CommandLine(command, options, operands, end) if command in wanted else None
