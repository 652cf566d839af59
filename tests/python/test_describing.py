"""What an interpreter says of itself, against the library that pip uses."""

from _wheelfit import describe_python
from packaging import markers, tags
from support.wheels import write_tree


def test_the_markers_and_the_abi_are_those_of_packaging():
    facts = describe_python.main()
    assert facts["markers"] == markers.default_environment()
    assert facts["abi"] == next(tags.sys_tags()).abi


def test_a_target_folder_takes_every_kind_of_file(tmp_path):
    paths = describe_python.main("target", str(tmp_path))["paths"]
    for kind in ("purelib", "platlib", "data", "scripts", "headers"):
        assert paths[kind].startswith(str(tmp_path))


def test_what_an_uninstall_leaves_behind_is_no_package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write_tree(tmp_path, {"whole/__init__.py": "1/0", "left/a": ""}))
    assert describe_python.package_folder("whole") == str(tmp_path / "whole")
    assert describe_python.package_folder("left") is None
