"""What `make install` delivers, used as a C program would use it."""

import json
import re
import subprocess

import pytest
from support import wheels
from support.environment import BUILD, ROOT

CLIENT = r"""#include <stdio.h>
#include <wheelfit.h>

int main(void)
{
    const char *demo[] = {"demo", NULL};
    wheelfit *wf = wheelfit_new(), *other = wheelfit_new();
    const char *settings[][2] = {{"python", "venv"}, {"index", "files/index.json"}, {"no-default-index", "1"}};
    for (int i = 0; i < 3; i++)
        if (wheelfit_set(wf, settings[i][0], settings[i][1]) != WHEELFIT_OK)
            return 10;
    if (wheelfit_set(other, "gpus", "x") != WHEELFIT_USAGE || *wheelfit_error(wf) || !*wheelfit_error(other))
        return 11;
    wheelfit_cancel(wf);
    if (wheelfit_install(wf, demo) != WHEELFIT_FAILED)
        return 12;
    int status = wheelfit_install(wf, demo);
    puts(wheelfit_result(wf));
    wheelfit_free(wf);
    wheelfit_free(other);
    return status;
}
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    arguments = [
        f"BUILD={BUILD.relative_to(ROOT) if ROOT in BUILD.parents else BUILD}",
        f"DESTDIR={stage}",
        "PREFIX=/opt/wf",
    ]
    subprocess.run(["make", "-s", "-C", ROOT, "install", *arguments], check=True)
    return stage / "opt/wf"


def test_a_c_program_installs_a_wheel_and_the_library_prints_nothing(env, prefix):
    wheels.make_wheel(env.files)
    wheels.make_index(env.files)
    (env.folder / "client.c").write_text(CLIENT)
    sanitizers = ["-fsanitize=address,undefined"] * (BUILD.name == "sanitized")
    library = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lwheelfit"]
    env.call("gcc", "-std=c99", "-Wall", "-Werror", *sanitizers, "client.c", *library)
    env.variables["PATH"] = f"{prefix}/bin:{env.variables['PATH']}"
    done = env.call("./a.out")
    assert json.loads(done.stdout)["packages"][0]["installed"]
    assert not done.stderr


def test_the_shared_library_exports_the_header_and_nothing_else(prefix):
    table = subprocess.check_output(
        ["nm", "-D", "--defined-only", prefix / "lib/libwheelfit.so"], text=True
    )
    declared = re.findall(
        r"^(?!typedef)\w.*\b(wheelfit_\w+)\(", (prefix / "include/wheelfit.h").read_text(), re.M
    )
    assert set(re.findall(r" T (\w+)", table)) == set(declared)
