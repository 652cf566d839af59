"""Which modules the import test tries, and whom it blames."""

import types

import pytest
from _wheelfit import import_test
from support.wheels import write_tree


@pytest.mark.parametrize(
    ("packages", "extensions", "expected"),
    [
        (["demo", "other", "tests"], [], {"demo": True}),
        (["other", "tests", "not-a-name"], [], {"other": True}),
        (["one", "two"], [], {"one": False, "two": False}),
        (["core", "utils"], ["core._C"], {"core": True}),
        (["other"], ["demo_cuda"], {"other": False, "demo_cuda": True}),
        ([], ["space._C"], {"space._C": True}),
    ],
)
def test_the_modules_that_are_tried(tmp_path, packages, extensions, expected):
    write_tree(tmp_path, {f"{each}/__init__.py": "" for each in packages})
    roots = [str(tmp_path / each) for each in packages]
    assert import_test.choose_modules("demo", roots, extensions) == expected


def failure(code, path="/site/demo/__init__.py"):
    try:
        exec(compile(code, path, "exec"))
    except Exception as error:
        return error


@pytest.mark.parametrize(
    ("code", "package", "has_gpu", "is_own"),
    [
        ("1 / 0", "demo", False, True),
        ("1 / 0", "demo_other", False, False),
        ("import no_such_module", "demo", False, True),
        ("raise OSError('libx.so: cannot open shared object file')", "demo", True, False),
        ("raise RuntimeError('Found no NVIDIA driver')", "demo", False, False),
        ("raise RuntimeError('Found no NVIDIA driver')", "demo", True, True),
        ("raise ImportError('CUDA is not available')", "demo", False, False),
    ],
)
def test_whose_fault_a_failure_is(code, package, has_gpu, is_own):
    torch = types.SimpleNamespace(cuda=types.SimpleNamespace(is_available=lambda: has_gpu))
    error = failure(code, f"/site/{package}/__init__.py")
    assert import_test.is_own(error, ["/site/demo"], torch) == is_own


def test_a_failure_is_told_with_its_first_cause():
    error = failure(
        "try: import absent_one\nexcept ImportError as e: raise OSError('a\\n b') from e"
    )
    assert import_test.missing_module(error) == "absent_one"
    assert import_test.describe("demo:op", error) == (
        "`from demo import op` raises OSError: a b, "
        "from ModuleNotFoundError: No module named 'absent_one'"
    )


def test_a_compile_is_stopped_and_a_question_to_the_compiler_is_not():
    for command in (["nvcc", "--version"], ["git", "status"]):
        import_test.forbid_compiling("subprocess.Popen", (None, command))
    for command in (["/usr/bin/ninja", "-v"], "ccache nvcc -c a.cu"):
        with pytest.raises(import_test.WouldCompile):
            import_test.forbid_compiling("subprocess.Popen", (None, command))
