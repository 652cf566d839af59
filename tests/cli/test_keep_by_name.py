"""--keep and --for-model for a source with no recipe, whose units are named for their kernels."""

import json

import pytest
from support import native, projects, wheels
from support.environment import codes

pytestmark = native.needs("ninja")

TYPES = {"fp16": "half_t", "bf16": "bfloat16_t"}
DECLARED = "struct half_t; struct bfloat16_t; template <class, int> int run();\n"
# The stand-in for nvcc defines no function, so the kernel that is kept is in a host unit.
UNITS = {
    **{f"fwd_hdim{size}_{name}.cu": "" for size in (64, 128) for name in TYPES},
    "host_hdim64_bf16.cpp": DECLARED + "template <> int run<bfloat16_t, 64>() { return 64; }",
    "api.cpp": DECLARED
    + """#include <exception>
static int (*kernels[])() = {run<bfloat16_t, 64>, run<half_t, 64>, run<half_t, 128>};
extern "C" const char *call(int n) {
    try { return kernels[n]() == 64 ? "works" : "wrong"; }
    catch (const std::exception &error) { return __builtin_strdup(error.what()); }
}""",
}
MODEL = {
    "hidden_size": 640,
    "num_attention_heads": 8,
    "torch_dtype": "bfloat16",
    "attention_dropout": 0.0,
    "rope_theta": 10000.0,
    "sliding_window": 4096,
}


def call(env, kernel):
    (library,) = env.site.glob("demo/_C*.so")
    function = (
        f"ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_int)(('call', ctypes.CDLL('{library}')))"
    )
    return env.evaluate("ctypes", f"{function}({kernel}).decode()")


def test_only_the_kept_units_are_compiled_and_the_others_raise(builder):
    projects.sdist(builder.files, UNITS)
    package = builder.install("demo", "--keep", "hdim64,bf16").package
    assert (package["compile"]["compiled"], package["without"]) == (3, ["fp16", "hdim128"])
    assert "trimmed" in codes(package["warnings"])
    assert call(builder, 0) == "works"
    assert call(builder, 2) == (
        "demo was compiled without hdim128 and fp16, which this call needs. "
        "To add that, install it again with --keep hdim64,bf16,hdim128,fp16"
    )
    asked = [["--keep", "bf16,hdim64"], ["--keep", "hdim64"], []]
    plans = [builder.install("demo", *each, "--dry-run").package for each in asked]
    assert [(each["action"], each["without"]) for each in plans] == [
        ("keep", ["fp16", "hdim128"]),
        ("build", ["hdim128"]),
        ("build", []),
    ]
    # A repair repeats the record, and so finds the same wheel in the cache.
    next(builder.site.glob("demo/_C*.so")).unlink()
    assert "compiled earlier" in builder.run("check", "--fix").stderr
    assert call(builder, 1).startswith("demo was compiled without fp16,")


def test_a_lock_holds_what_is_left_out(builder):
    projects.sdist(builder.files, UNITS)
    builder.run("lock", "demo", "-f", builder.files, "--keep", "hdim128", "-o", "lock.json")
    assert builder.run("plan", "--locked", "lock.json", "--json").package["without"] == ["hdim64"]


@pytest.mark.parametrize(
    ("units", "cause"),
    [
        (UNITS, "no unit of demo is for `hdim96`; there are hdim64, hdim128, bf16, fp16"),
        ({"scan_bf16.cu": ""}, "no unit of demo is for `bf16`, since none is named by its head"),
    ],
)
def test_a_word_that_suits_no_unit_is_refused_before_the_compile(builder, units, cause):
    projects.sdist(builder.files, units)
    errors = builder.install("demo", "--keep", "hdim96,bf16", status=2).stderr
    assert cause in errors and "Compiling" not in errors


def test_a_header_too_large_to_scan_does_not_hide_the_refusal(builder):
    projects.sdist(builder.files, {**UNITS, "large.h": " " * 2**21})
    result = builder.install("demo", "--keep", "hdim96", "--dry-run", status=2)
    assert "no unit of demo is for `hdim96`" in result.stderr


def test_one_package_with_such_units_is_enough(builder):
    projects.sdist(builder.files, UNITS)
    projects.sdist(builder.files, {"scan_fp16.cu": "", "scan_bf16.cu": ""}, name="other")
    plan = builder.install("demo", "other", "--keep", "bf16", "--dry-run").json["packages"]
    assert {each["name"]: each["without"] for each in plan} == {"demo": ["fp16"], "other": []}


def test_a_model_chooses_for_each_package_and_flags_add_to_it(builder):
    model = wheels.write_tree(builder.folder / "model", {"config.json": json.dumps(MODEL)})
    features = {
        **{f"hdim{n}": {"group": "size", "units": "", "symbols": ""} for n in (64, 96, 128)},
        **{name: {"defines": ["OFF"]} for name in ("backward", "dropout", "local", "uneven-k")},
    }
    recipes = [{"name": "other", "build": {"features": features}}]
    projects.sdist(builder.files, UNITS)
    projects.sdist(builder.files, {"a.cu": ""}, name="other")

    def chosen(*flags):
        result = builder.install("demo", "other", "--dry-run", *flags, recipes=recipes)
        assert "the head size is 80, and the type is bf16" in result.stderr
        return [each["hints"][-1].partition(" with ")[2] for each in result.json["packages"]]

    assert chosen("--for-model", model) == [
        "--keep hdim128,bf16",
        "--keep hdim96 --without dropout",
    ]
    builder.variables["WHEELFIT_FOR_MODEL"] = "model/config.json"
    assert chosen("--keep", "hdim64", "--without", "local") == [
        "--keep hdim64,hdim128,bf16",
        "--keep hdim64,hdim96 --without dropout,local",
    ]


def test_a_model_that_is_not_here_is_refused(env):
    errors = env.install("demo", "--for-model", "org/model", status=2).stderr
    assert "org/model" in errors and "config.json on this machine" in errors


def test_a_smoke_test_of_a_kernel_that_was_left_out_is_no_failure(env):
    env.add_driver()
    wheels.make_wheel(env.files, files={"demo/_C.so": native.extension()})
    error = "raise RuntimeError('demo was compiled without fp16, which this call needs.')"
    recipe = {"name": "demo", "stack": "any", "smoke_test": [error]}
    assert env.install("demo", "--test", recipes=[recipe]).package["smoke_test"] == "inconclusive"


def test_a_plan_lists_the_omitted_head_sizes_in_rising_order(builder):
    projects.sdist(builder.files, {f"fwd_hdim{size}_bf16.cu": "" for size in (32, 64, 128, 256)})
    said = builder.run("plan", "demo", "--no-index", "-f", "files", "--keep", "hdim32").stdout
    assert "  without hdim64, hdim128, hdim256\n" in said
