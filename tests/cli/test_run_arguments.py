"""How the hooks of `wheelfit run` read pip's and uv's command lines."""

import re
import shutil
import subprocess

import pytest
from _wheelfit import run_pip, run_process, run_uv, run_uv_arguments
from _wheelfit import uv_project_options as classes
from support import native

pytestmark = native.needs("uv")

# Every step inherits these, and wheelfit's own uv settings take in the ones that bear on it.
INHERITED_VARIABLES = classes.words("""
    UV_COMPILE_BYTECODE UV_CONSTRAINT UV_DEFAULT_INDEX UV_DEV UV_ENV_FILE UV_EXCLUDE_NEWER
    UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_FORK_STRATEGY UV_INDEX UV_INDEX_STRATEGY UV_INDEX_URL
    UV_INSECURE_HOST UV_KEYRING_PROVIDER UV_LINK_MODE UV_MANAGED_PYTHON UV_NO_BUILD_ISOLATION
    UV_NO_CACHE UV_NO_CONFIG UV_NO_DEFAULT_GROUPS UV_NO_DEV UV_NO_EDITABLE UV_NO_ENV_FILE
    UV_NO_GROUP UV_NO_MANAGED_PYTHON UV_NO_PROGRESS UV_OFFLINE UV_PRERELEASE UV_PYTHON
    UV_PYTHON_DOWNLOADS UV_RESOLUTION UV_SYSTEM_CERTS
""")
# The hooks read these themselves.
READ_VARIABLES = classes.words("UV_FROZEN UV_ISOLATED UV_NO_PROJECT UV_NO_SYNC UV_WORKING_DIR")


@pytest.fixture(scope="module")
def uv():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run_process, "settings", lambda: {"program": "wheelfit"})
        program = shutil.which("uv")
        yield run_uv_arguments.Uv(program, run_uv_arguments.read_grammar(program))


def shown(parsed):
    return " ".join([*map(str, parsed.options), "|", *parsed.operands])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("-q --cache-dir pip pip -n install a", "pip install: quiet cache-dir=pip no-cache | a"),
        ("pip install -Ur r.txt -e=. -ff", "pip install: upgrade requirements=r.txt editable=. find-links=f |"),
        ("pip install --force-reinstall --constraint c a", "pip install: reinstall constraints=c | a"),
        ("pip install a --index=n=u -r - -- -b", "pip install: index=n=u requirements=- | a -b"),
        ("run -p 3 --with a -m b --extra c", "run: python=3 with=a module | b --extra c"),
        ("run -- --help", "run: | --help"),
        ("--project sync add --group run b", "add: project=sync group=run | b"),
        ("pip list", None),
        ("tool run pip install", None),
        ("pip", None),
        ("sync --no-such-flag", None),
        ("sync --extra", None),
        ("sync --frozen=1", None),
    ],
)  # fmt: skip
def test_a_uv_command_line(uv, typed, expected):
    line = run_uv.read(uv, typed.split())
    assert (line and f"{line.command}: {shown(line)}") == expected


def test_a_pip_command_line():
    from pip._internal.commands import create_command

    typed = "--timeout 60 -qUr r.txt a --force --no-dependencies --no-binary=b,c -e install"
    request = run_pip.parse(create_command("install", isolated=True), typed.split())
    assert shown(request) == (
        "timeout=60 quiet upgrade requirement=r.txt force-reinstall no-deps no-binary=b,c "
        "editable=install | a"
    )


@pytest.mark.parametrize("command", run_uv.PROJECT_COMMANDS)
def test_every_option_and_variable_of_a_project_command_has_a_class(uv, command):
    manual = subprocess.check_output([uv.program, "help", command], text=True)
    listed = set(re.findall(r"^  (?:-\w,|   ) --([\w-]+)", manual, re.M))
    assert listed and listed <= set(uv.names(command))
    options = [run_process.Option(name) for name in uv.names(command)]
    assert classes.unknown(run_uv_arguments.CommandLine(command, options, [], 1)) == []
    known = INHERITED_VARIABLES | READ_VARIABLES | classes.PATH_VARIABLES
    known |= classes.LOCKING_VARIABLES | classes.FILTERING_VARIABLES | classes.BUILDING_VARIABLES
    assert set(re.findall(r"\[env:\s+\W?(UV_\w+)", manual)) - known == set()


def test_what_is_handed_on_is_an_option_of_the_step_that_gets_it(uv):
    assert set(uv.names("sync")) >= classes.FOR_SYNC
    translated = {"binary", "no-binary-package", "no-build-package"}
    assert set(uv.names("pip install")) >= classes.INSTALLING - translated


def test_bans_on_builds_and_wheels_reach_wheelfit(uv, monkeypatch):
    monkeypatch.setenv("UV_NO_BINARY_PACKAGE", "a b")
    line = run_uv.read(uv, ["sync", "--no-build", "--offline", "--extra=x"])
    given = [each.partition("=")[2] for each in classes.for_wheelfit(line)]
    assert given == ["uv", "offline", "only-binary=:all:", "no-binary=a", "no-binary=b"]
