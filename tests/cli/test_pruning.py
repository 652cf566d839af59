"""Pruned units, with real compilers and small headers in the place of torch's."""

import os
import subprocess

import pytest
from support import native, traps, wheels
from support.traps import TRAPS, Trap

# Without -fno-weak, the linker would merge the inline functions of all the programs.
MAKEFILE = """CXXFLAGS = -std=c++20 -fno-weak -I$(basename $<)/torch/include
program: $(patsubst %.cpp,%.o,$(wildcard *.cpp))
\t$(CXX) $(CPPFLAGS) -o $@ $^
"""
# Any compile that still has this fails.
UNUSED = "inline int unused() { return undeclared; }"
# The call finds the function through its argument, which the first round does not foresee.
MISSED = TRAPS["found by a base"]


def write(env, programs):
    """A unit for each, which prints its value. All have a macro and a function of the same names."""
    files = {"Makefile": MAKEFILE}
    for n, each in enumerate(programs):
        files[f"u{n}/torch/include/api.h"] = each.header + "\n"
        files[f"u{n}.cpp"] = (
            f"#include <api.h>\n#define NUMBER {n}\nstatic int own() {{ {each.body} }}\n"
            f'void show{n}() {{ __builtin_printf("%d %d\\n", NUMBER, own()); }}\n'
        )
    calls = "".join(f"void show{n}(); show{n}();" for n in range(len(programs)))
    wheels.write_tree(env.folder, {**files, "main.cpp": f"int main() {{ {calls} }}"})


def make(env, *flags, status=0):
    return env.run("throttle", "--json", *flags, "--", "make", "-s", "-j", "-B", status=status)


def values(env):
    lines = subprocess.check_output([env.folder / "program"], text=True).splitlines()
    assert [line.split()[0] for line in lines] == [str(n) for n in range(len(lines))]
    return [int(line.split()[1]) for line in lines]


def compiled_whole(env):
    return sorted(each.read_text().split()[0] for each in env.cache.rglob("*.whole"))


def test_no_trap_changes_a_value(builder):
    write(builder, TRAPS.values())
    make(builder)
    assert dict(zip(TRAPS, values(builder))) == {name: each.value for name, each in TRAPS.items()}
    assert compiled_whole(builder) == [f"u{list(TRAPS.values()).index(MISSED)}.cpp"]


@pytest.mark.parametrize("batch", range(int(os.environ.get("WHEELFIT_TEST_SEEDS", "1"))))
def test_invented_programs_have_the_values_of_a_plain_compile(builder, batch):
    write(builder, [traps.Inventor(batch * 20 + n).invent() for n in range(20)])
    builder.call("make", "-sj2")
    plain = values(builder)
    make(builder)
    assert values(builder) == plain
    assert len(set(plain)) > 3 and len(compiled_whole(builder)) < 10


@pytest.mark.parametrize("flags", ["-O0", "-O2 -fno-inline"])
def test_a_function_whose_code_is_in_another_unit_keeps_its_body(builder, flags):
    """From a hollow body, gcc would conclude that the real function neither throws nor returns."""
    header = """namespace a { struct A {}; template <class T> inline int f(T) { throw 2; } }
        namespace b { struct B : a::A {}; } namespace a { extern template int f(b::B); }"""
    caller = Trap(header, "try { return f(b::B()); } catch (int n) { return n; }", 2)
    write(builder, [caller, Trap(header.replace("extern", ""), "return 1;", 1)])
    builder.variables["CPPFLAGS"] = flags
    make(builder)
    assert values(builder) == [2, 1]


def test_a_name_in_a_pragma_is_a_use(builder):
    header = "constexpr int n = 1; namespace a { constexpr int n = 2; }"
    source = """return n * a::f(); } namespace a { int f() { int count = 0;
        #pragma omp parallel num_threads(n) reduction(+ : count)
        count++; return count; }"""
    write(builder, [Trap(header + "namespace a { int f(); }", source, 2)])
    builder.variables["CPPFLAGS"] = "-fopenmp"
    make(builder)
    assert values(builder) == [2] and not compiled_whole(builder)


def test_what_is_unused_is_compiled_only_without_shortcuts(builder):
    write(builder, [Trap(UNUSED, "return 1;", 1)])
    make(builder)
    assert "undeclared" in make(builder, "--no-shortcuts", status=2).stderr


@pytest.mark.parametrize("flag", ["-flto", "-g3", "-fkeep-inline-functions", "-Werror"])
def test_some_flags_keep_a_unit_whole(builder, flag):
    write(builder, [Trap(UNUSED, "return 1;", 1)])
    builder.variables["CPPFLAGS"] = flag
    assert "undeclared" in make(builder, status=2).stderr


def test_a_failed_try_is_not_shown_and_not_made_again(builder):
    write(builder, [MISSED])
    assert "rror" not in make(builder).stderr
    write(builder, [Trap(UNUSED, "return 1;", 1)])
    assert "undeclared" in make(builder, status=2).stderr


def test_an_error_is_told_once_as_a_plain_compile_tells_it(builder):
    write(builder, [Trap("#define TWICE(n) (2 * (n))", "return TWICE(undeclared);", None)])
    plain = builder.call("make", "-s", "u0.o", check=False).stderr.partition("make")[0]
    assert "error" in plain and make(builder, status=2).stderr.count(plain) == 1
    assert not compiled_whole(builder)


def test_an_edit_compiles_only_the_units_that_read_it(builder):
    programs = [TRAPS["overload"], TRAPS["layout"], TRAPS["operator"]]
    write(builder, programs)
    make(builder)
    programs[1] = programs[1]._replace(header="struct A { char unused[3]; };")
    write(builder, programs)
    assert make(builder).json["compile"]["compiled"] == 1
    assert values(builder) == [2, 3, 2]


@native.needs("nvcc")
@pytest.mark.parametrize("code", ["sm_90", "compute_90"])
def test_a_kernel_never_calls_a_function_that_has_lost_its_body(env, code):
    """Only ptxas refuses such a function, and nvcc runs it even if the object is to hold PTX."""
    header = MISSED.header.replace("int f(", "__device__ int f(")
    source = "#include <api.h>\n__global__ void kernel(int *out) { *out = f(b::B()); }\n"
    wheels.write_tree(env.folder, {"x/torch/include/api.h": header, "a.cu": source})
    env.share_preflights()
    command = [
        "nvcc",
        native.QUICK_NVCC,
        "-Ix/torch/include",
        f"-gencode=arch=compute_90,code={code}",
    ]
    env.run("throttle", "--gpu=sm_90", "--", *command, "-c", "a.cu")
    assert compiled_whole(env) == ["a.cu"]
