import json
import os
import re
import signal
import subprocess
import time

import pytest
from support import projects, wheels
from support.environment import WHEELFIT, Environment
from support.processes import MIB, family, is_alive, wait_until, watch
from support.projects import curve

SHAPES = {
    "early spike": curve((0.6, 200), (0.62, 50), (1.2, 60)),
    "flat": curve((0.3, 150), (0.8, 150)),
    "late spike": curve((0.2, 90), (0.25, 20), (0.6, 20), (1.2, 240)),
    "ever growing": curve((1, 240)),
}


def make(env, units, *flags):
    projects.makefile(env.folder, units)
    return ["throttle", "--json", *flags, "--", "make", "-s", "-j"]


def runs(env, name):
    return len((env.folder / f"{name}.runs").read_text())


def test_progress_names_the_unit_with_its_time_and_memory(builder):
    """Without a terminal, a line comes every 15 s."""
    with builder.start(*make(builder, {"slow.cu": curve((1, 50), (60, 50))})) as process:
        line = next(line for line in process.stderr if "units" in line)
        process.terminate()
    assert re.search(r"0/1 units, 1 running, .* of .*; slow.cu for \d+s in 5\d(\.\d)? MiB", line)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_build_stays_under_the_limit(builder, shape):
    units = {f"unit{i}.cu": SHAPES[shape] for i in range(6)}
    with builder.start(*make(builder, units, "--memory", "700M", "--jobs", "6")) as process:
        peak, most_at_once = watch(process)
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert json.loads(output)["compile"]["compiled"] == 6
    assert 200 * MIB < peak <= 700 * MIB
    assert most_at_once > 1


def test_jobs_is_an_upper_bound_whatever_the_build_asks_for(builder):
    units = {f"unit{i}.cu": curve((0.02, 8), (0.4, 8)) for i in range(8)}
    with builder.start(*make(builder, units, "--jobs", "3")) as process:
        assert watch(process)[1] == 3
    assert len(list(builder.folder.glob("*.o"))) == 8


def test_a_unit_that_does_not_fit_alone_exits_7_with_both_figures(builder):
    result = builder.run(
        *make(builder, {"huge.cu": curve((4, 1000))}, "--memory", "400M"), status=7
    )
    assert re.search(r"huge.cu alone reached \d+ MiB.* 400 MiB is available", result.stderr)


def test_a_compiler_that_bypasses_the_shim_is_stopped_at_the_limit(builder):
    (builder.folder / "huge.cu").write_text(curve((4, 1000)))
    nvcc = builder.variables["WHEELFIT_TOOLKIT"] + "/bin/nvcc"
    result = builder.run(
        "throttle", "--memory", "400M", "--", nvcc, "huge.cu", "-o", "huge.o", status=7
    )
    assert "the build reached" in result.stderr


@pytest.mark.parametrize("fault", ["lose", "kill", "cut"])
def test_a_unit_that_leaves_no_whole_object_is_tried_again(builder, fault):
    summary = builder.run(*make(builder, {"a.cu": f"{fault} 2\n", "b.cu": ""})).json["compile"]
    assert (summary["compiled"], summary["retried"], runs(builder, "a.cu")) == (2, 2, 3)
    assert (builder.folder / "a.o").read_bytes() == (builder.folder / "b.o").read_bytes()


def test_a_unit_that_is_always_killed_exits_7(builder):
    assert "a.cu was killed" in builder.run(*make(builder, {"a.cu": "kill 99\n"}), status=7).stderr
    assert (runs(builder, "a.cu"), (builder.folder / "a.o").exists()) == (3, False)


def test_passes_on_the_commands_output_and_status(builder):
    result = builder.run("throttle", "sh", "-c", "echo out; echo err >&2; exit 42", status=42)
    assert (result.stdout, "err\n" in result.stderr) == ("out\n", True)
    builder.run("throttle", "--", "no-such-program", status=127)


def test_a_failed_feature_test_does_not_stop_the_build(builder):
    wheels.write_tree(builder.folder, {"bad.cu": "fail\n", "good.cu": ""})
    builder.run("throttle", "--", "sh", "-c", "! nvcc -c bad.cu 2>/dev/null && nvcc -c good.cu")
    assert (builder.folder / "good.o").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_stops_every_child_and_the_next_run_resumes(builder, how):
    slow = curve((0.1, 8), (1, 8))
    arguments = make(builder, {"a.cu": "", "b.cu": slow + "\n", "c.cu": slow}, "--jobs", "3")
    with builder.start(*arguments) as process:

        def busy_compilers():
            members = family(process.pid)
            busy = [
                pid for pid, (name, _, size) in members.items() if name == "nvcc" and size > 6 * MIB
            ]
            return len(busy) == 2 and (busy, members)

        busy, members = wait_until(busy_compilers)
        for pid in busy:
            os.kill(pid, signal.SIGSTOP)
        wait_until((builder.folder / "a.o").exists)
        process.send_signal(how)
        assert process.wait(30) == -how
    wait_until(lambda: not any(map(is_alive, members)), timeout=10)
    assert sorted(path.name for path in builder.folder.glob("*.o")) == ["a.o"]
    assert not list(builder.folder.glob("wheelfit-*"))

    (builder.folder / "a.o").unlink()
    summary = builder.run(*arguments).json["compile"]
    assert (summary["cached"], summary["compiled"], runs(builder, "a.cu")) == (1, 2, 1)


def test_a_wheelfit_under_another_joins_it(builder):
    projects.makefile(builder.folder, {"a.cu": "", "b.cu": ""})
    result = builder.run("throttle", "--json", "--", WHEELFIT, "throttle", "--", "make", "-s")
    assert result.json["compile"]["compiled"] == 2
    assert [command.count("-ccbin") for command in builder.compiler_commands()] == [1, 1]


def test_with_json_the_commands_output_goes_to_stderr(builder):
    result = builder.run("throttle", "--json", "--", "echo", "built")
    assert result.json["status"] == 0 and "built" in result.stderr


@pytest.mark.parametrize("call", ["throw std::bad_alloc()", 'fail("CUDA out of memory")'])
def test_an_error_that_quotes_such_words_is_not_taken_for_a_kill(builder, call):
    (builder.folder / "a.cpp").write_text(f"void f() {{ {call}; }}")
    result = builder.run("throttle", "--json", "--", "g++", "-c", "a.cpp", status=1)
    assert "a.cpp:1:" in result.stderr and result.json["compile"]["retried"] == 0


def start_in(
    env: Environment, name: str, units: dict[str, str], memory: str
) -> "subprocess.Popen[str]":
    """With a cache of its own."""
    folder = projects.makefile(env.folder / name, units)
    flags = ["--memory", memory, "--jobs", "4", "--no-cache"]
    return env.start("throttle", *flags, "--", "make", "-s", "-j", cwd=folder)


def test_builds_of_one_user_share_one_budget(builder: Environment) -> None:
    units = {f"unit{i}.cu": curve((0.4, 120), (0.6, 120)) for i in range(3)}
    builds, peak = [start_in(builder, name, units, "450M") for name in "abc"], 0
    while any(each.poll() is None for each in builds):
        members = [member for each in builds for member in family(each.pid).values()]
        peak = max(peak, sum(size for name, _, size in members if name == "nvcc"))
        time.sleep(0.01)
    errors = [each.communicate()[1] for each in builds]
    assert [each.returncode for each in builds] == [0] * 3, errors
    assert 120 * MIB < peak <= 450 * MIB and "Sharing memory" in "".join(errors)


def test_a_share_holds_up_only_its_user_and_is_freed_by_a_kill(builder: Environment) -> None:
    small = {"small.cu": curve((0.3, 150), (0.4, 150))}
    with start_in(builder, "a", {"long.cu": curve((1, 200), (100, 200))}, "350M") as holder:
        try:
            wait_until(lambda: any(size > 195 * MIB for *_, size in family(holder.pid).values()))
            waiter = start_in(builder, "b", small, "350M")
            builder.variables["HOME"] += "-of-another"
            stranger = start_in(builder, "c", small, "350M")
            assert "Sharing" not in stranger.communicate()[1] and stranger.returncode == 0
            assert waiter.poll() is None
        finally:
            holder.kill()
    assert "Sharing" in waiter.communicate(timeout=60)[1] and waiter.returncode == 0
