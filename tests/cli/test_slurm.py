import json
import re
import shutil

import pytest
from support import native, projects, slurm, wheels

pytestmark = [slurm.needed, native.needs("ninja")]

INSTALL = '"$WHEELFIT" install demo --find-links files --json -v'
WHEN_BUSY = 'until grep -q "to node2" log; do sleep 0.05; done; sleep 0.3'


def sdist(env, count=8, seconds=0.5, **units):
    sleepers = {f"u{i}.cu": projects.curve((seconds, 1 + i)) for i in range(count)}
    projects.sdist(env.files, {**sleepers, **units})


def summary(done):
    return json.loads(done.stdout)["packages"][0]["compile"]


def test_units_spread_over_the_nodes_and_progress_shows_each(builder):
    sdist(builder, seconds=1)
    done = slurm.run(
        builder, f"$IN script -qec '{INSTALL} --slurm >result' log >/dev/null; cat result"
    )
    screen = (builder.folder / "log").read_text()
    assert summary(done)["compiled"] == 8
    assert len(re.findall("Sending .* to node1", screen)) == len(
        re.findall("Sending .* to node2", screen)
    )
    assert re.search(r"node1 \d done", screen)
    assert len([each for each in builder.compiler_commands() if re.search(r"u\d.cu", each)]) == 8


@pytest.mark.parametrize(
    "mishap",
    ["scancel --signal=KILL $(squeue -hs -w node2 -o %i)", "scontrol update NodeName=node2 State=DOWN Reason=test"],
    ids=["killed step", "node down"],
)  # fmt: skip
def test_a_lost_nodes_units_run_elsewhere(builder, mishap):
    sdist(builder, count=4, seconds=2)
    done = slurm.run(
        builder, f": >log; $IN {INSTALL} --slurm 2>log & {WHEN_BUSY}; {mishap}; wait $!"
    )
    assert "lost the node node2" in (builder.folder / "log").read_text()
    assert summary(done)["retried"] == 2 and builder.evaluate("demo", "demo.VERSION") == "1.0"


def test_workers_ask_for_none_of_the_jobs_gpus(builder):
    sdist(builder, count=4)
    done = slurm.run(builder, f"$IN --gpus=2 {INSTALL} --slurm 2>log")
    log = (builder.folder / "log").read_text()
    assert summary(done)["compiled"] == 4 and "to node2" in log and "lost" not in log


def test_a_job_that_is_ended_resumes_in_the_next(builder):
    sdist(builder, count=3, seconds=0.1, **{"slow.cu": projects.curve((3, 1))})
    finished = (
        'until [ "$(ls cache/v1/objects | grep -c inputs)" = 3 ]; do sleep 0.05; done 2>/dev/null'
    )
    first = (
        f"job=$(sbatch --parsable -N2 -n2 -c2 --wrap '{INSTALL} --slurm'); {finished}; scancel $job"
    )
    done = slurm.run(builder, f"{first}; $IN {INSTALL} --slurm")
    assert (summary(done)["compiled"], summary(done)["cached"]) == (1, 3)


@pytest.mark.parametrize("hidden", ["scratch", "cuda-12.8", "venv"])
def test_what_a_node_cannot_see_is_reported_before_compiling(builder, hidden):
    sdist(builder)
    (builder.folder / "scratch").mkdir()
    builder.variables["NODE2_HIDES"] = str(builder.folder / hidden)
    done = slurm.run(builder, f"$IN {INSTALL} --slurm --build-dir scratch", status=2)
    assert f"node2 cannot see {builder.folder / hidden}" in done.stderr
    assert not [each for each in builder.compiler_commands() if "u0.cu" in each]


def test_errors_and_memory_limits_are_those_of_a_local_build(builder):
    sdist(builder, count=2, **{"bad.cu": "fail\n"})
    assert "bad.cu" in slurm.run(builder, f"$IN {INSTALL} --slurm", status=6).stdout
    sdist(builder, count=0, **{"big.cu": projects.curve((1, 600), (3, 600))})
    assert (
        "big.cu alone reached"
        in slurm.run(builder, f"$IN {INSTALL} --slurm --memory 300M", status=7).stderr
    )


@pytest.mark.parametrize(("flag", "status"), [("--slurm", 2), ("", 3)])
def test_a_login_node_gets_an_sbatch_command_that_works(builder, flag, status):
    sdist(builder, count=2)
    # sbatch --wait would look only after 2 and 10 seconds.
    submit = (
        "grep -m1 -o '^ *sbatch .*' log | sed 's/sbatch/sbatch -Q/; s/ --mem=64G//' | sh; "
        'while [ "$(squeue -h)" ]; do sleep 0.2; done; scontrol show job | grep ExitCode=0:0'
    )
    slurm.run(
        builder,
        f"{INSTALL} {flag} 2>log >/dev/null || [ $? = {status} ]; [ ! -d venv/lib/*/*/demo ]; {submit}",
        cpus=16,
    )
    assert builder.evaluate("demo", "demo.VERSION") == "1.0"


def test_build_always_compiles_on_a_login_node(builder):
    sdist(builder, count=1)
    assert summary(slurm.run(builder, f"{INSTALL} --build always"))["compiled"] == 1


@native.needs("nvcc")
def test_real_nvcc_survives_a_lost_node_and_gives_the_same_code(bare):
    units = {f"k{i}.cu": native.KERNEL.replace("twice", f"twice{i}") for i in range(2)}
    trees = [
        projects.makefile(bare.folder / name, units, native.QUICK_NVCC)
        for name in ("local", "spread")
    ]
    bare.variables["WHEELFIT_GPU"] = "sm_90"
    bare.share_preflights()
    bare.run("throttle", "--", "make", "-j2", cwd=trees[0])
    shutil.rmtree(bare.cache / "v1/objects")
    build = '$IN "$WHEELFIT" throttle --slurm -v -- make -j2 2>log'
    sent = 'until grep -q "to node2" log; do sleep 0.02; done'
    kill = "scancel --signal=KILL $(squeue -hs -w node2 -o %i)"
    slurm.run(bare, f": >log; {build} & {sent}; {kill}; wait $!", cpus=1, cwd=trees[1])
    assert "lost the node node2" in (trees[1] / "log").read_text()
    for name in units:
        local, spread = (native.machine_code(tree / name.replace(".cu", ".o")) for tree in trees)
        assert local and local == spread


def test_two_builds_of_one_thing_share_a_cache(builder):
    sdist(builder, count=4, seconds=0.2)
    build = '"$WHEELFIT" build demo --find-links files --slurm'
    slurm.run(
        builder, f"salloc -Q -N1 {build} -o one & salloc -Q -N1 {build} -o two; wait $!", cpus=1
    )
    one, two = (next(builder.folder.glob(f"{name}/*.whl")) for name in ("one", "two"))
    assert wheels.sha256(one) == wheels.sha256(two)
    assert len([each for each in builder.compiler_commands() if "u0.cu" in each]) == 1


def test_what_the_nodes_compile_is_shared_and_found_again(builder):
    sdist(builder, count=2, **{"here.cpp": "const char *place = __FILE__;"})
    shared = ["--shared-cache", builder.folder / "store"]
    slurm.run(builder, f"$IN {INSTALL} --slurm --shared-cache store --share")
    shutil.rmtree(builder.cache)
    sdist(builder, count=3, **{"here.cpp": "const char *place = __FILE__;"})
    again = builder.install("demo", "--reinstall", *shared).package["compile"]
    assert (again["compiled"], again["cached"]) == (1, 3)
