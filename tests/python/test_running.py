"""What the hooks of `wheelfit run` decide without asking uv."""

import signal

import pytest
from _wheelfit import run_process, run_uv_pip, uv_project, uv_project_options
from _wheelfit.run_process import Option
from _wheelfit.run_uv_arguments import CommandLine
from support.wheels import write_tree


def line_of(text):
    command, *words = text.split()
    options = [Option(*each[2:].split("=")) for each in words if each.startswith("--")]
    return CommandLine(command, options, [each for each in words if each[0] != "-"], 1)


def test_the_hooks_come_out_of_the_environment_and_the_users_entries_stay(monkeypatch):
    monkeypatch.setattr(run_process, "settings", lambda: {"program": "/bin/wheelfit"})
    own = run_process.FOLDER
    hooked = {"PATH": f"{own}/bin:/a::/b", "PYTHONPATH": f"{own}/site", "_WHEELFIT_RUN": own}
    monkeypatch.setattr("os.environ", {**hooked, "PIP_PYTHON": "/bin/wheelfit"})
    assert run_process.unhooked() == {"PATH": "/a::/b"}


@pytest.mark.parametrize(("cache", "expected"), [("cache", [1]), ("file/cache", None)])
def test_a_note_is_kept_if_the_cache_can_be_written(tmp_path, monkeypatch, cache, expected):
    write_tree(tmp_path, {"file": ""})
    monkeypatch.setattr(run_process, "settings", lambda: {"cache": str(tmp_path / cache)})
    run_process.remember(["subject"], [1])
    assert (run_process.recall(["subject"]), run_process.recall(["other"])) == (expected, None)


def test_a_failed_child_ends_us_with_its_status_and_its_errors(capsys):
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit) as end:
        run_process.check(run_process.capture(["/bin/sh", "-c", "echo why >&2; exit 7"], {}))
    assert (end.value.code, capsys.readouterr().err) == (7, "why\n")
    assert signal.getsignal(signal.SIGTERM) == handler


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("sync --extra=gpu", "extra=gpu"),
        ("run --module --locked a", "locked inexact"),
        ("add --optional=gpu --dev --rev=main a", "extra=gpu group=dev inexact"),
        ("remove --group=test a", ""),
    ],
)
def test_the_sync_that_a_command_implies(text, options):
    assert uv_project.syncs(line_of(text))
    assert list(map(str, uv_project_options.for_sync(line_of(text)))) == options.split()


@pytest.mark.parametrize(
    "text", ["run --no-sync a", "add --frozen a", "version", "run --no-project"]
)
def test_some_commands_imply_none(text):
    assert not uv_project.syncs(line_of(text))


def test_a_replaced_package_is_not_a_removed_one():
    actions = [("old", "uninstalled"), ("both", "uninstalled"), ("both", "installed")]
    changes = [{"name": name, "action": action} for name, action in actions]
    assert run_uv_pip.removed_by(changes) == ["old"]


def test_a_failed_edit_is_taken_back(tmp_path):
    before = {"changed": "old", "deleted": "old"}
    write_tree(tmp_path, before)
    paths = [tmp_path / each for each in (*before, "made", "never")]
    with pytest.raises(SystemExit), uv_project.restored_on_failure(paths):
        write_tree(tmp_path, {"changed": "new", "made": "new"})
        (tmp_path / "deleted").unlink()
        raise SystemExit(1)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == before
