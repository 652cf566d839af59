"""Bad links and hostile servers. Each test also looks at what is left on the disk."""

import base64
import functools
import hashlib
import itertools
import json
import random
import threading
import time

import pytest
from support import wheels
from support.server import Server, make_certificate

MIB = 1 << 20
PASSWORD = "s3cret-word"
LOGIN = "Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode()
LARGE_WHEELS = {}


@functools.lru_cache(maxsize=None)
def payload(seed):
    return random.Random(seed).randbytes(13 * MIB)


def large_wheel(env, seed=1):
    if seed not in LARGE_WHEELS:
        made = wheels.make_wheel(env.files, files={"demo/data": payload(seed)})
        LARGE_WHEELS[seed] = made.name, made.read_bytes()
    name, content = LARGE_WHEELS[seed]
    return wheels.write_tree(env.files, {name: content}) / name


def install(env, url, *flags, status=0, hashed=True):
    (wheel,) = env.files.glob("*.whl")
    entry = {"url": f"{url}/{wheel.name}", "needs": {"torch": "==2.8.*"}}
    entry.update({"sha256": wheels.sha256(wheel)} if hashed else {})
    (env.folder / "index.json").write_text(json.dumps({"format": 1, "files": [entry]}))
    before = env.snapshot()
    result = env.run("install", "demo", "--index", "index.json", *flags, status=status)
    assert status == 0 or env.snapshot() == before
    assert not list(env.cache.glob("v1/tmp/*/*"))
    return result


def is_installed(env, seed=1):
    assert not list(env.cache.glob("v1/partial/*"))
    return (env.site / "demo/data").read_bytes() == payload(seed)


def test_a_large_file_comes_over_several_connections_at_once(env, server):
    wheel, together = large_wheel(env), threading.Barrier(3, timeout=20)

    def meet(request):
        if request.first_byte:
            together.wait()

    server.script = meet
    install(env, server.url)
    assert is_installed(env) and server.sent() == wheel.stat().st_size


@pytest.mark.parametrize("seed", range(3))
def test_cut_connections_resume_where_they_stopped(env, server, seed):
    wheel, chance = large_wheel(env), random.Random(seed)
    server.script = lambda request: request.serve(cut_at=chance.randrange(MIB // 2, 3 * MIB))
    install(env, server.url)
    assert is_installed(env) and server.sent() == wheel.stat().st_size


def test_a_stalled_connection_is_given_up_and_resumed(env, server):
    large_wheel(env)
    calls, finished = itertools.count(), threading.Event()
    server.script = lambda request: next(calls) == 1 and (finished.wait(60) or True)
    install(env, server.url, "--timeout", 1)
    finished.set()
    assert is_installed(env)


def test_a_download_resumes_in_the_next_run_and_is_called_truncated(env, server):
    wheel = large_wheel(env)
    server.script = lambda request: request.first_byte >= 8 * MIB and request.answer(503)
    message = install(env, server.url, status=4).stderr
    assert "truncated at 8 MiB" in message and "hash" not in message
    server.script, server.requests = None, []
    assert "Resuming" in install(env, server.url).stderr
    assert is_installed(env) and server.sent() == wheel.stat().st_size - 8 * MIB


def test_a_cut_that_no_length_reveals_is_named_as_a_possible_cause(env, server):
    wheel = large_wheel(env)

    def answer_with_no_length(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + wheel.read_bytes()[:size])
        request.close_connection = True
        return True

    server.script, size = answer_with_no_length, 2 * MIB
    assert "may be truncated" in install(env, server.url, status=5).stderr
    size = None
    install(env, server.url)
    assert is_installed(env)


def test_a_damaged_partial_file_is_fetched_again(env, server):
    large_wheel(env)
    server.script = lambda request: request.first_byte >= 8 * MIB and request.answer(404)
    install(env, server.url, status=4)
    (partial,) = (each for each in env.cache.glob("v1/partial/*") if not each.suffix)
    partial.write_bytes(bytes(partial.stat().st_size))
    server.script = None
    install(env, server.url)
    assert is_installed(env)


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_obeyed_unless_it_is_too_long(env, server, status):
    large_wheel(env)
    server.script = lambda request: request.answer(status, headers=[("Retry-After", 3600)])
    assert "asks to wait 1h" in install(env, server.url, status=4).stderr
    assert len(server.requests) == 1
    calls = itertools.count()
    server.script = lambda request: (
        next(calls) in (0, 2) and request.answer(status, headers=[("Retry-After", 1)])
    )
    install(env, server.url)
    assert is_installed(env)


@pytest.mark.parametrize("hashed", [True, False])
@pytest.mark.parametrize("lack", ["has_ranges", "has_etags"])
def test_a_server_with_no_ranges_or_no_validator_still_serves(env, server, lack, hashed):
    large_wheel(env)
    setattr(server, lack, False)
    calls = itertools.count()
    server.script = lambda request: next(calls) == 0 and request.serve(cut_at=MIB)
    install(env, server.url, hashed=hashed)
    assert is_installed(env)


@pytest.mark.parametrize("hashed", [True, False])
def test_a_file_replaced_midway_is_never_mixed(env, server, hashed):
    large_wheel(env)
    other = wheels.make_wheel(env.folder, files={"demo/data": payload(2)})

    def replace(request):
        if request.first_byte and other.exists():
            other.replace(env.files / other.name)

    server.script = replace
    if hashed:
        message = install(env, server.url, status=5).stderr
        assert "wrong hash" in message and "truncated" not in message
        assert not [*env.cache.glob("v1/partial/*"), *env.cache.glob("v1/wheels/*")]
    else:
        install(env, server.url, hashed=False)
        assert is_installed(env, seed=2)


def test_a_redirect_is_followed_once_and_again_when_its_signature_expires(env, server):
    large_wheel(env)
    signatures = itertools.count()
    with Server(env.files) as storage:
        server.script = lambda request: request.answer(
            302, headers=[("Location", f"{storage.url}{request.path}?{next(signatures)}")]
        )
        storage.script = lambda request: (
            request.first_byte == 8 * MIB and request.path.endswith("?0") and request.answer(403)
        )
        install(env, server.url)
    assert is_installed(env) and len(server.requests) == 2


def test_a_proxy_is_used(env, server):
    large_wheel(env)
    with Server(env.files) as proxy:
        env.variables["http_proxy"] = proxy.url
        install(env, server.url)
    assert is_installed(env) and proxy.requests and not server.requests


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "PIP_CERT"])
def test_a_private_ca_works_and_an_unknown_one_is_refused(env, variable):
    large_wheel(env)
    certificate = make_certificate(env.folder / "ca.pem")
    with Server(env.files, certificate) as secure:
        assert "certificate" in install(env, secure.url, status=4).stderr
        env.variables[variable] = str(certificate)
        install(env, secure.url)
    assert is_installed(env)


@pytest.mark.parametrize("starts_plain", [False, True])
def test_https_is_never_redirected_to_http(env, server, starts_plain):
    large_wheel(env)
    env.variables["SSL_CERT_FILE"] = str(make_certificate(env.folder / "ca.pem"))
    with Server(env.files, env.folder / "ca.pem") as secure, Server(env.files) as first:
        for source, target in [(first, secure), (secure, server)]:
            source.script = lambda request, to=target: request.answer(
                302, headers=[("Location", to.url + request.path)]
            )
        url = first.url if starts_plain else secure.url
        assert "from HTTPS to HTTP" in install(env, url, status=4).stderr
    assert not server.requests


def test_netrc_logs_in(env, server):
    large_wheel(env)
    server.login = LOGIN
    install(env, server.url, status=4)
    wheels.write_tree(
        env.folder, {"home/.netrc": f"machine 127.0.0.1 login ann password {PASSWORD}\n"}
    )
    install(env, server.url)
    assert is_installed(env)


def test_a_password_reaches_its_own_server_and_nothing_else(env, server):
    large_wheel(env)
    server.login = LOGIN
    flags = ["demo", "-v", "--index-url", server.publish().replace("://", f"://ann:{PASSWORD}@")]
    with Server(env.files) as storage:
        server.script = lambda request: (
            request.path.endswith(".whl")
            and request.answer(302, headers=[("Location", storage.url + request.path)])
        )
        runs = [env.run("install", "--json", *flags), env.run("lock", *flags, "-o", "lock.json")]
    assert is_installed(env) and not [
        each for each in storage.requests if "Authorization" in each.headers
    ]
    written = [env.folder / "lock.json", *env.cache.rglob("*"), *env.site.glob("demo-*/*")]
    texts = [each.read_bytes() for each in written if each.is_file()]
    texts += [(each.stdout + each.stderr).encode() for each in runs]
    assert not [text for text in texts if PASSWORD.encode() in text]


def test_several_packages_download_side_by_side(env, server):
    together = threading.Barrier(2, timeout=20)

    def key_of(name):
        return hashlib.sha256(f"{server.url}/{name}-1.0-{wheels.TAG}.whl\0".encode()).hexdigest()

    # URLs whose keys start alike must not share a lock.
    two = next(f"p{n}" for n in itertools.count() if key_of(f"p{n}")[:2] == key_of("one")[:2])
    for name in ("one", two):
        wheels.make_wheel(env.files, name)
    wheels.make_index(env.files, needs={"torch": "==2.8.*"})

    def meet(request):
        if request.path.endswith(".whl"):
            together.wait()

    server.script = meet
    env.run("install", "one", two, "--index", f"{server.url}/index.json")
    assert env.evaluate(f"one, {two}", f"one.VERSION + {two}.VERSION") == "1.01.0"


def test_progress_has_bytes_rate_and_time_left(env, server):
    wheel, calls = large_wheel(env), itertools.count()
    server.script = lambda request: (
        next(calls) == 3 and request.answer(503, headers=[("Retry-After", 1)])
    )
    screen = env.on_terminal("install", f"{server.url}/{wheel.name}", "--no-deps")
    assert " of 13 MiB, " in screen and "iB/s, " in screen and " left" in screen


def test_a_server_that_allows_two_connections_gets_no_more(env, server):
    wheel, slots = large_wheel(env), threading.Semaphore(2)

    def limit(request):
        if not request.first_byte:
            return False
        if not slots.acquire(blocking=False):
            return request.answer(503)
        # Longer than a refused connection's four tries.
        time.sleep(1.6 * (len(server.requests) < 4))
        slots.release()

    server.script = limit
    install(env, server.url)
    assert is_installed(env) and server.sent() == wheel.stat().st_size


def test_a_verified_archive_that_cannot_be_unpacked_is_downloaded_once(env, server):
    wheel = wheels.make_wheel(env.files, files={"demo/data": payload(1)}, info={"RECORD": ""})
    for _ in range(2):
        assert "not listed in RECORD" in install(env, server.url, status=5).stderr
    assert server.sent() == wheel.stat().st_size and not list(env.cache.glob("v1/wheels/*"))


def test_each_index_of_one_server_gets_its_own_login(env, server):
    flags = []
    for name in ("one", "two"):
        wheel = wheels.make_wheel(env.files / name / "files", name)
        page = f'<a href="../../files/{wheel.name}">{wheel.name}</a>'
        wheels.write_tree(env.files / name, {f"simple/{name}/index.html": page})
        flags += ["--extra-index-url", f"{server.url}/{name}/simple".replace("//", f"//{name}:x@")]

    def admit(request):
        login = base64.b64encode(f"{request.path.split('/')[1]}:x".encode()).decode()
        return request.headers["Authorization"] != f"Basic {login}" and request.answer(401)

    server.script = admit
    env.run("install", "one", "two", *flags)
    assert env.evaluate("one, two", "one.VERSION + two.VERSION") == "1.01.0"


@pytest.mark.parametrize(("marker", "status"), [("os_name == 'nt'", 0), ("nonsense", 2)])
def test_a_line_is_quoted_without_its_password(env, server, marker, status):
    url = f"{server.url}/demo-1.0-{wheels.TAG}.whl"
    line = f"demo @ {url.replace('//', f'//ann:{PASSWORD}@')} ; {marker}"
    done = env.run("install", "--json", line, status=status)
    assert url in done.stderr and PASSWORD not in done.stdout + done.stderr


def test_connections_come_back_after_a_short_outage(env, server):
    wheels.make_wheel(env.files, files={"demo/data": payload(1), "demo/more": payload(2) * 2})
    is_over, serving, crowds = threading.Event(), [], []

    def stumble(request):
        if request.first_byte and not is_over.is_set():
            threading.Timer(0.3, is_over.set).start()
            return request.answer(503)
        serving.append(request)
        crowds.append(len(serving))
        time.sleep(0.2)
        serving.remove(request)

    server.script = stumble
    assert "connections to use: 1" in install(env, server.url, "-v").stderr
    assert is_installed(env) and max(crowds) > 1
