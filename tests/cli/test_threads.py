"""Every kind of thread at once, for `make test-threads` to watch: to the end, and cut short."""

import random
import signal
import threading

import pytest
from support import wheels

MIB = 1 << 20
NAMES = ("one", "two")


def contents(name):
    noise = random.Random(name).randbytes(5 * MIB)
    small = {f"{name}/small/{i}.txt": str(i).encode() for i in range(200)}
    return {f"{name}/noise": noise, **small, f"{name}/text": noise[:5000] * 4000}


@pytest.fixture
def index(env, server):
    for name in NAMES:
        wheels.make_wheel(env.files, name, files=contents(name))
    wheels.make_index(env.files, needs={"torch": "==2.8.*"})
    return ["--index", f"{server.url}/index.json"]


def is_whole(env, name):
    return all((env.site / path).read_bytes() == data for path, data in contents(name).items())


def test_large_wheels_are_unpacked_as_they_arrive_and_from_a_file(env, index):
    env.run("install", *NAMES, *index)
    assert all(is_whole(env, name) for name in NAMES)
    env.run("install", "--reinstall", "--no-cache", *env.files.glob("*.whl"))
    assert all(is_whole(env, name) for name in NAMES)


def test_one_damaged_wheel_stops_the_others(env, index):
    (wheel,) = env.files.glob("two*.whl")
    damaged = bytearray(wheel.read_bytes())
    damaged[damaged.index(contents("two")["two/noise"][MIB : MIB + 16])] ^= 1
    wheel.write_bytes(damaged)
    wheels.make_index(env.files, needs={"torch": "==2.8.*"})
    before = env.snapshot()
    for request in ([*NAMES, *index], [wheel, "--no-cache"]):
        assert "two/noise" in env.run("install", *request, status=5).stderr
    assert env.snapshot() == before and not list(env.cache.glob("v1/tmp/*/*"))


def test_an_interruption_stops_them_all_and_the_next_run_finishes(env, server, index):
    is_halfway, is_over = threading.Event(), threading.Event()

    def hold(request):
        if request.first_byte == 4 * MIB:
            is_halfway.set()
            is_over.wait(60)

    server.script = hold
    before = env.snapshot()
    with env.start("install", *NAMES, *index) as process:
        assert is_halfway.wait(60)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    is_over.set()
    assert process.returncode == -signal.SIGINT, errors
    assert env.snapshot() == before
    env.run("install", *NAMES, *index)
    assert all(is_whole(env, name) for name in NAMES)
