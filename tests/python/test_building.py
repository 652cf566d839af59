"""What runs inside a build's Python: its hooks, the trace, the guard and the stand-in GPU."""

import hashlib
import os
import types
from types import SimpleNamespace

import pytest
from _wheelfit import build_hooks, guard_writes, parallel_compile, target_gpu, trace_reads
from _wheelfit.setuptools_private import replacing
from support.wheels import write_tree


def test_our_own_backend_gives_way_to_its_fallback():
    system = {"build-backend": "wheelfit.backend", "requires": ["wheelfit>=1", "wheelfit-x"]}
    assert build_hooks.build_system({"build-system": system}) == {
        "build-backend": "setuptools.build_meta",
        "requires": ["wheelfit-x", "setuptools>=61"],
    }
    assert build_hooks.build_system({})["build-backend"].endswith(":__legacy__")


def test_a_setting_that_is_given_twice_becomes_a_list():
    text = '{"settings": ["a=1", "b=x=y", "a=2"]}'
    assert build_hooks.config_settings(text) == {"a": ["1", "2"], "b": "x=y"}
    assert build_hooks.config_settings('{"settings": []}') is None


@pytest.mark.parametrize(
    ("source", "libraries", "expected"),
    [
        ("absent.cu", [], {"missing": "absent.cu"}),
        ("a.cpp", ["torch_cpu"], {"lacks_gpu_code": True}),
        ("a.cpp", ["own_kernels"], None),
        ("a.cu", [], None),
    ],
)
def test_a_hopeless_build_stops_early(tmp_path, monkeypatch, source, libraries, expected):
    monkeypatch.chdir(write_tree(tmp_path, {"a.cpp": "", "a.cu": ""}))
    parts = {"libraries": libraries, "extra_objects": [], "extra_link_args": []}
    answer = None
    try:
        build_hooks.review([SimpleNamespace(sources=[source], **parts)], needs_gpu_code=True)
    except build_hooks.Stop as stop:
        (answer,) = stop.args
    assert answer == expected


def test_replacing_leaves_no_trace_even_after_an_error():
    owner = type("Compiler", (), {"inherited": 1})()
    owner.own = 2
    with pytest.raises(KeyError), replacing(owner, "inherited", 3), replacing(owner, "own", 4):
        assert (owner.inherited, owner.own) == (3, 4)
        raise KeyError
    assert vars(owner) == {"own": 2}


def test_a_shared_source_gets_a_second_folder_or_waits_for_the_first_link():
    backlog, linked = parallel_compile.Backlog(), []
    assert backlog.folder_for_objects("tmp", ["a.cu", "../b.cu"]) == "tmp"
    backlog.links.append(lambda: linked.append("first"))
    assert backlog.folder_for_objects("tmp", ["c.cu"]) == "tmp"
    assert (backlog.folder_for_objects("tmp", ["./a.cpp"]), linked) == ("tmp-1", [])
    assert (backlog.folder_for_objects("tmp", ["../b.cu"]), linked) == ("tmp", ["first"])


def test_the_longest_unit_starts_first(tmp_path, monkeypatch):
    announce = write_tree(tmp_path, {"announce": "#!/bin/sh\necho 0 0 70"}) / "announce"
    announce.chmod(0o755)
    monkeypatch.setattr(parallel_compile, "ANNOUNCE", str(announce))
    jobs = [parallel_compile.Job([], [each]) for each in ("a.cpp", "b.cu", "slow.cpp")]
    assert parallel_compile.longest_first(jobs) == jobs[::-1]


@pytest.fixture
def traced(tmp_path, monkeypatch):
    """Returns a function that gives the names of one kind that have been noted."""
    trace = write_tree(tmp_path, {"trace": ""}) / "trace"
    state = {"TRACE": trace, "PROJECT": str(tmp_path), "noted": set(), "searched": set()}
    for name, value in state.items():
        monkeypatch.setattr(trace_reads, name, value)
    trace_reads.project_files.cache_clear()
    lines = lambda: (each.split(" ", 1) for each in trace.read_text().splitlines())  # noqa: E731
    return lambda kind: {name for own, name in lines() if own == kind}


def test_a_command_counts_the_variables_of_the_scripts_that_it_reaches(tmp_path, traced):
    files = {"go.sh": "cmake . ${FAST}", "sub/CMakeLists.txt": "$ENV{ARCH} find_package(Mpi)"}
    write_tree(tmp_path, {**files, "unused.sh": "$UNUSED"})
    trace_reads.note_command("bash go.sh $MODE", str(tmp_path))
    expected = "MODE FAST ARCH Mpi_ROOT MPI_ROOT Mpi_DIR CMAKE_* PKG_CONFIG_*"
    assert traced("variable") == set(expected.split())
    assert traced("file") == {str(tmp_path / each) for each in files}


def test_code_that_searches_the_environment_counts_what_it_spells(tmp_path, traced):
    write_tree(tmp_path, {"setup.py": "k.startswith('USE_'); copy['DEBUG']; f'{x}_HOME'"})
    trace_reads.note_names_in_code(str(tmp_path / "setup.py"))
    assert {"USE_*", "DEBUG", "*_HOME"} <= traced("variable")


def test_the_guard_keeps_the_users_version_and_never_the_builds(tmp_path, monkeypatch):
    path = write_tree(tmp_path / "project", {"version.py": "first"}) / "version.py"
    kept, note = (tmp_path / f"guard/{each}{path}" for each in ("old", "made"))
    kept.parent.mkdir(parents=True)
    monkeypatch.setattr(guard_writes, "GUARD", str(tmp_path / "guard"))

    def build(text):
        guard_writes.audit("open", (str(path), "w", os.O_WRONLY))
        path.write_text(text)
        guard_writes.audit("import", ())

    build("built")
    build("built again")
    assert kept.read_text() == "first"
    assert note.read_text() == hashlib.sha256(b"built again").hexdigest()
    path.write_text("edited")
    build("built")
    assert kept.read_text() == "edited"


@pytest.mark.parametrize(("present", "name"), [([], "sm_120"), ([(12, 0), (9, 4)], "real")])
def test_a_build_is_told_of_its_target_unless_that_is_here(present, name):
    torch = types.ModuleType("torch")
    torch.__path__ = ["/site/torch"]
    gpus = [SimpleNamespace(major=major, minor=minor) for major, minor in present]
    torch.cuda = SimpleNamespace(
        is_available=lambda: bool(gpus),
        device_count=lambda: len(gpus),
        get_device_properties=lambda device: gpus[device],
        get_device_name=lambda: "real",
    )
    target_gpu.stand_in(torch, ["sm_120", "gfx942"])
    assert (torch.cuda.is_available(), torch.cuda.get_device_name()) == (True, name)
    assert torch.cuda.get_device_properties(1).minor == 4
    in_library = compile("torch.cuda.is_available()", "/site/apex/__init__.py", "eval")
    assert eval(in_library) == bool(present)
