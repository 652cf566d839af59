"""Two machines are two environments, each with its own folder, cache and toolkit."""

import shutil
import time

import pytest
from support import native, projects, wheels
from support.environment import Environment
from support.nginx import PROGRAM, free_port, nginx

pytestmark = native.needs("ninja")

UNITS = {"a.cu": "", "host.cpp": "int host;"}
COMPILE = ["g++", "-c", "a.cpp", "-o", "a.o"]


@pytest.fixture
def machine(bare):
    """A real toolkit's preflight would take seconds in each new cache."""
    bare.add_standin_toolkit()
    return bare


@pytest.fixture
def other(tmp_path_factory):
    """With no toolkit."""
    machine = Environment(tmp_path_factory.mktemp("other"))
    machine.hasten()
    machine.add_torch()
    machine.variables.update(WHEELFIT_GPU="sm_90")
    return machine


@pytest.fixture
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture
def sdist(builder, other):
    shutil.copy(projects.sdist(builder.files, UNITS), other.files)


def throttle(machine, *flags):
    """Whether the unit was reused, and the warnings."""
    (machine.folder / "a.cpp").write_text("int a;")
    result = machine.run("throttle", "--json", *flags, "--", *COMPILE)
    assert b"ELF" in (machine.folder / "a.o").read_bytes()
    warnings = [line for line in result.stderr.splitlines() if "shared cache" in line]
    return result.json["compile"]["cached"] == 1, warnings


def forget(machine):
    shutil.rmtree(machine.cache)


@native.needs(PROGRAM)
def test_one_machine_compiles_and_the_other_downloads(builder, other, sdist, store):
    (store / "logins").write_text("team:{PLAIN}secret\n")
    with nginx(store, f"auth_basic cache; auth_basic_user_file {store}/logins;") as url:
        shared = ["--shared-cache", url.replace("//", "//team:secret@")]
        builder.install("demo", *shared)
        assert not any((store / "files").iterdir())
        assert "Put the wheel" in builder.install("demo", *shared, "--share", "--reinstall").stderr

        assert other.install("demo", *shared, "--dry-run").package["shared"]
        result = other.install("demo", *shared, "--build", "never", "--verbose")
        assert "compile" not in result.package
        assert "secret" not in result.stdout + result.stderr
        assert other.evaluate("demo", "demo.VERSION") == "1.0"

        never = [*shared, "--build", "never", "--reinstall"]
        assert "--key" in other.install("demo", *never, "--require-hashes", status=3).stderr
        assert "secret" not in other.run("throttle", *shared, "--", "env").stdout
        other.install("demo", *never, "--gpu", "sm_80", status=3)
        other.install("demo", *never, "-C", "flavour=other", status=3)
        other.add_torch("2.8.1")
        other.install("demo", *never, status=3)


def test_objects_serve_a_checkout_elsewhere(builder, other, store):
    other.lend("setuptools", "pkg_resources", "_distutils_hack", "wheel", "packaging")
    other.add_standin_toolkit()
    for machine, host in ((builder, "int host;"), (other, "int edited;")):
        wheels.write_tree(machine.folder / "demo", projects.project({**UNITS, "host.cpp": host}))
        result = machine.install("./demo", "--shared-cache", store, "--share")
    assert (result.package["compile"]["cached"], result.package["compile"]["compiled"]) == (1, 1)
    assert not other.compiler_commands()


def test_a_damaged_wheel_is_compiled_and_mended(builder, other, sdist, store):
    shared = ["--shared-cache", store]
    builder.install("demo", *shared, "--share")
    (wheel,) = (each for each in store.iterdir() if each.read_bytes().startswith(b"PK"))
    wheel.write_bytes(wheel.read_bytes().replace(b"demo", b"evil"))
    assert "damaged" in other.install("demo", *shared, "--build", "never", status=3).stderr

    forget(builder)
    result = builder.install("demo", *shared, "--share", "--reinstall")
    assert (result.stderr.count("is damaged"), result.package["compile"]["cached"]) == (1, 2)
    other.install("demo", *shared, "--build", "never")


def test_a_wheel_for_this_very_cpu_stays_here(builder, store):
    projects.sdist(builder.files, UNITS, flags="-Xcompiler -march=native")
    assert "not shared" in builder.install("demo", "--shared-cache", store, "--share").stderr
    assert not list(store.glob("wheel-*"))


@native.needs("minisign")
def test_with_a_key_only_signed_entries_count(machine, store):
    for name in ("team", "stranger"):
        machine.call("minisign", "-GW", "-p", f"{name}.pub", "-s", f"{name}.key")
    reading, writing = (
        ["--shared-cache", store, "--key", "team.pub"],
        ["--shared-cache", store, "--share"],
    )
    for signing, cause in (([], "not signed"), (["--sign-key", "stranger.key"], "not the one")):
        shutil.rmtree(store)
        throttle(machine, *writing, *signing)
        forget(machine)
        assert throttle(machine, "--shared-cache", store) == (True, [])
        is_cached, (warning,) = throttle(machine, *reading)
        assert (is_cached, cause in warning) == (False, True)

    shutil.rmtree(store)
    throttle(machine, *writing, "--sign-key", "team.key")
    forget(machine)
    assert throttle(machine, *reading) == (True, [])

    (first, second) = store.glob("*.entry")
    second.write_bytes(first.read_bytes())
    forget(machine)
    assert not throttle(machine, *reading)[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--share"], "needs a --shared-cache"),
        (["--shared-cache", "ftp://127.0.0.1/x"], "takes a folder"),
        (["--shared-cache", "x", "--sign-key", "absent"], "cannot sign"),
        (["--shared-cache", "x", "--share", "--key", "any"], "--sign-key"),
    ],
)
def test_wrong_settings_are_refused(machine, flags, message):
    assert message in machine.run("throttle", *flags, "--", "true", status=2).stderr


def trickle(handler):
    handler.send_response(200)
    handler.send_header("Content-Length", "60000")
    handler.end_headers()
    while True:
        handler.wfile.write(b"." * 10)
        time.sleep(0.1)


@pytest.mark.parametrize("fault", ["down", "failing", "slow", "junk", "full", "no folder"])
def test_a_fault_costs_one_warning(machine, server, fault):
    server.script = {
        "failing": lambda handler: handler.answer(503),
        "slow": trickle,
        "junk": lambda handler: handler.answer(200, b"<html>Sign in</html>"),
    }.get(fault)
    places = {"down": f"http://127.0.0.1:{free_port()}", "full": "a.cpp/x", "no folder": "absent"}
    flags = ["--shared-cache", places.get(fault, server.url), *["--share"] * (fault == "full")]
    wheels.write_tree(machine.folder, {f"{name}.cpp": f"int {name};" for name in "abc"})
    script = "for x in a b c; do g++ -c $x.cpp -o $x.o; done"
    result = machine.run("throttle", "--json", "--timeout", "1", *flags, "--", "sh", "-c", script)
    assert (result.json["compile"]["compiled"], result.stderr.count("shared cache")) == (3, 1)
    assert fault != "failing" or len(server.requests) == 1


@native.needs(PROGRAM)
def test_a_server_that_refuses_writes_is_still_read(machine, store):
    throttle(machine, "--shared-cache", store / "files", "--share")
    forget(machine)
    (machine.folder / "b.cpp").write_text("int b;")
    with nginx(store, "location / { limit_except GET { deny all; } }") as url:
        script = f"g++ -c b.cpp -o b.o && {' '.join(COMPILE)}"
        result = machine.run(
            "throttle", "--json", "--shared-cache", url, "--share", "--", "sh", "-c", script
        )
    assert (result.json["compile"]["cached"], result.stderr.count("shared cache")) == (1, 1)


@native.needs(PROGRAM)
def test_writers_at_once_leave_it_whole(machine, store):
    (machine.folder / "a.cpp").write_text("int a;")
    with nginx(store) as url:
        shared = ["--shared-cache", url]
        command = ["throttle", "--no-cache", *shared, "--share", "--", *COMPILE[:-1]]
        writers = [machine.start(*command, f"{number}.o") for number in range(4)]
        assert not any("warning" in each.communicate()[1] for each in writers)
        assert throttle(machine, *shared) == (True, [])
