import pytest
from support import native, wheels
from support.environment import codes


def install(env, test, *flags, label="", status=0):
    wheels.make_wheel(env.files, version=f"2.0{label}", files={"demo/_C.so": native.extension()})
    recipe = {"name": "demo", "stack": "any", "smoke_test": ["import demo", test]}
    return env.install("demo>=2", *flags, recipes=[recipe], status=status).package


@pytest.fixture
def gpu(env):
    env.add_driver()
    env.run("install", wheels.make_wheel(env.folder))
    return env


def test_it_runs_on_the_staged_version(gpu):
    assert install(gpu, "assert demo.VERSION == '2.0'")["smoke_test"] == "passed"


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (
            "raise RuntimeError('CUDA error: no kernel image\\nadvice')",
            "RuntimeError: CUDA error: no kernel image",
        ),
        ("import os; os.abort()", "Python died: Aborted"),
    ],
)
def test_a_failure_leaves_the_old_version(gpu, test, message):
    before = gpu.snapshot()
    assert install(gpu, test, status=3)["problems"][0]["message"].endswith(message)
    assert gpu.snapshot() == before


def test_a_full_gpu_is_inconclusive(gpu):
    package = install(gpu, "raise RuntimeError('CUDA out of memory')")
    assert (package["installed"], codes(package["warnings"])) == (True, {"smoke-test"})


def test_a_wheel_for_this_very_torch_is_tested_only_when_asked(gpu):
    assert "smoke_test" not in install(gpu, "1 / 0", label="+torch2.8")
    install(gpu, "1 / 0", "--test", "--reinstall", label="+torch2.8", status=3)


def test_without_a_gpu_it_is_left_out_or_only_loads_the_libraries(env):
    assert "smoke_test" not in install(env, "1 / 0", "--gpu", "sm_90")
    assert install(env, "1 / 0", "--test", "--reinstall")["smoke_test"] == "inconclusive"


def test_a_test_that_does_not_exist_never_passes(gpu):
    wheel = wheels.make_wheel(gpu.files, version="2.0", files={"demo/_C.so": native.extension()})
    package = gpu.install("demo>=2", "--test").package
    assert "smoke_test" not in package and "smoke-test" in package["skipped"]
    assert "passed" not in gpu.run("install", wheel, "--test", "--reinstall").stdout
