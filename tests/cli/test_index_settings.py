"""pip's and uv's index settings, in wheelfit's own choice and in what the real tools install."""

import base64
import ssl

import pytest
from support import native, wheels
from support.server import Server, make_certificate

pytestmark = native.needs("uv")
PASSWORD = "s3cret/@ x"
LOGIN = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
BOTH = {"demo 1.0", "helper 1.0"}
PUBLIC = {"demo 9.0", "helper 9.0"}


def stock(server, version):
    """An extension, which wheelfit chooses, and its dependency, which the tool does."""
    wheels.make_wheel(server.folder, version=version, requires=["helper"])
    wheels.make_wheel(server.folder, "helper", version, tag=wheels.PURE)
    server.index = server.publish()
    return server


@pytest.fixture
def public(env, server):
    """Stands for PyPI and for every publisher."""
    del env.variables["WHEELFIT_NO_DEFAULT_INDEX"]
    env.variables["WHEELFIT_MIRROR"] = (
        f"https://pypi.org/={server.url}/ https://={server.url}/ https://127.0.0.1=https://127.0.0.1"
    )
    env.variables["XDG_CONFIG_DIRS"] = str(env.folder / "system")
    return stock(server, "9.0")


@pytest.fixture
def private(env, public):
    with Server(env.folder / "private") as running:
        yield stock(running, "1.0")


@pytest.fixture
def secure(env, public):
    certificate = make_certificate(env.folder / "ca.pem")
    with Server(env.folder / "secure", certificate) as running:
        running.certificate = certificate
        yield stock(running, "1.0")


def configure(env, settings, **names):
    """An upper-case key is a variable, and any other a file."""
    for key, text in settings.items():
        for name, value in names.items():
            text = text.replace(f"<{name}>", str(value))
        if key.isupper():
            env.variables[key] = text
        else:
            wheels.write_tree(env.folder, {key: text})


def use(env, tool):
    env.lend(*["pip"] * (tool == "pip"))


def installed(env, *flags, **options):
    result = env.run("install", "demo", "--json", *flags, **options)
    assert "s3cret" not in result.stdout + result.stderr
    return {f"demo {result.package['version']}", *result.json["dependencies"]}


def planned(env, name, *flags):
    return env.run("plan", name, "--json", "--no-deps", *flags).package["version"]


def table(url, more="", prefix=""):
    return f'[[{prefix}index]]\nurl = "{url}"\n{more}\n'


OWN, OTHER = table("<own>"), table("<other>")
PROJECT = '[project]\nname = "p"\nversion = "1"\n'
PIP_FILE = {"PIP_CONFIG_FILE": "pip.conf"}


@pytest.mark.parametrize(
    "settings",
    [
        {"UV_INDEX": "own=<own> <other>"},
        {"UV_DEFAULT_INDEX": "<own>", "UV_INDEX_URL": "<other>"},
        {"UV_EXTRA_INDEX_URL": "<own>", "uv.toml": OTHER},
        {"UV_INDEX_URL": "<own>", "uv.toml": table("<other>", "default = true")},
        {"uv.toml": OWN, "home/.config/uv/uv.toml": OTHER},
        {"uv.toml": 'extra-index-url = ["<other>"]', "system/uv/uv.toml": OWN},
        {"uv.toml": table("<other>", "default = true") + OWN},
        {"uv.toml": table("<other>", 'name = "x"\nexplicit = true') + OWN},
        {"uv.toml": table("<other>", 'name = "x"'), "UV_INDEX": "x=<own>"},
        {"uv.toml": table("private", 'format = "flat"')},
        {"uv.toml": 'no-index = true\nfind-links = ["private"]'},
        {"pyproject.toml": '[tool.uv]\nindex-url = "<other>"\npip.index-url = "<own>"'},
        {"UV_CONFIG_FILE": "named.toml", "named.toml": OWN, "uv.toml": OTHER},
        {"UV_NO_CONFIG": "1", "uv.toml": OTHER, "UV_INDEX_URL": "<own>"},
        {"PIP_EXTRA_INDEX_URL": "<own> <other>"},
        {"uv.toml": table("<other>", 'name = "x"\ndefault = true\nexplicit = true') + OWN},
        {"PIP_INDEX_URL": "<own>", "PIP_EXTRA_INDEX_URL": "https://pypi.org/simple"},
        {"PIP_EXTRA_INDEX_URL": "<other>", "uv.toml": OWN},
        {"PIP_INDEX_URL": "<other>", "uv.toml": table("<own>", "default = true")},
    ],
    ids=lambda settings: "+".join(settings),
)
def test_under_uv_the_first_index_with_a_name_is_the_only_one(env, public, private, settings):
    configure(env, settings, own=private.index, other=public.index)
    assert installed(env) == BOTH
    assert not public.requests


def test_a_flag_outranks_uvs_files_and_a_requirements_line_does_not(env, public, private):
    line = f"--extra-index-url {public.index}"
    configure(env, {"uv.toml": OWN, "r.txt": line}, own=private.index)
    assert planned(env, "demo", *line.split()) == "9.0"
    wheels.make_wheel(env.folder / "last", "rare", tag=wheels.PURE)
    with Server(env.folder / "last") as last:
        (env.folder / "r.txt").write_text(f"{line}\n--extra-index-url {last.publish()}\nrare\n")
        assert installed(env, "-r", "r.txt") >= BOTH
    assert (env.site / "rare-1.0.dist-info").is_dir()


def test_a_member_of_a_workspace_has_the_roots_settings(env, public, private):
    root = '[tool.uv.workspace]\nmembers = ["m*"]\n' + table("<own>", prefix="tool.uv.")
    member = PROJECT + table("<other>", prefix="tool.uv.")
    files = {"pyproject.toml": root, "member/pyproject.toml": member}
    configure(env, files, own=private.index, other=public.index)
    assert installed(env, cwd=env.folder / "member") == BOTH


@pytest.mark.parametrize(
    "settings",
    [
        {"WHEELFIT_INDEX_STRATEGY": "unsafe-best-match", "UV_INDEX_STRATEGY": "first-index"},
        {"UV_INDEX_STRATEGY": "unsafe-best-match"},
        {"uv.toml": '[pip]\nindex-strategy = "unsafe-best-match"'},
    ],
)
def test_the_users_own_strategy_holds(env, private, settings):
    configure(env, settings)
    assert installed(env, "--extra-index-url", private.index) == PUBLIC


def test_first_match_goes_on_only_for_a_version_that_the_first_lacks(env, private):
    flags = ["--extra-index-url", private.index, "--index-strategy", "unsafe-first-match"]
    assert [planned(env, each, *flags) for each in ("demo", "demo>1")] == ["1.0", "9.0"]
    env.run("plan", "demo>1", *flags[:2], status=3)


@pytest.mark.parametrize("flags, expected", [([], PUBLIC), (["--installer", "uv"], BOTH)])
def test_under_pip_all_compete_and_uvs_settings_do_not_count(env, private, flags, expected):
    use(env, "pip")
    configure(env, {"PIP_EXTRA_INDEX_URL": private.index, "UV_INDEX_STRATEGY": "first-index"})
    assert installed(env, *flags) == expected
    assert next(env.site.glob("helper-*/INSTALLER")).read_text().strip() == (
        flags[1] if flags else "pip"
    )


@pytest.mark.parametrize(
    "flag", ["--installer", "--index-strategy", "--keyring-provider", "--cert", "--client-cert"]
)
def test_an_unknown_value_is_a_usage_error(env, flag):
    assert "nonsense" in env.run("plan", "demo", flag, "nonsense", status=2).stderr


def test_only_a_file_that_mentions_uv_is_parsed(env, public):
    configure(env, {"pyproject.toml": "uvicorn = = ="})
    assert "pyproject" not in env.run("plan", "demo", "--no-deps").stderr
    configure(env, {"pyproject.toml": "[tool.uv] = ="})
    assert "ignoring uv's settings" in env.run("plan", "demo", "--no-deps").stderr
    configure(env, {"uv.toml": "= ="})
    assert "uv.toml" in env.run("plan", "demo", "--no-deps", status=2).stderr


@pytest.mark.parametrize("is_hashed", [False, True])
def test_pinned_packages_come_from_their_index_with_its_login(env, public, private, is_hashed):
    private.login = LOGIN
    pins = """[tool.uv.sources]
Demo = {index = "my-own"}
helper = [{index = "none", marker = "os_name == 'nt'"}, {index = "my-own", marker = "os_name != 'nt'"}]
"""
    index = table(private.index, 'name = "my-own"\nexplicit = true', "tool.uv.")
    index += table(public.index, 'name = "none"\nexplicit = true', "tool.uv.")
    login = {"UV_INDEX_MY_OWN_USERNAME": "me", "UV_INDEX_MY_OWN_PASSWORD": PASSWORD}
    configure(env, {"pyproject.toml": PROJECT + pins + index, **login})
    for path in private.folder.glob("*.whl"):
        with (env.folder / "r.txt").open("a") as lines:
            print(
                f"{path.name.partition('-')[0]}==1.0 --hash=sha256:{wheels.sha256(path)}",
                file=lines,
            )
    request = ["-r", "r.txt"] if is_hashed else ["demo"]
    env.run("install", *request, "--index-strategy", "unsafe-best-match")
    assert all((env.site / f"{name}-1.0.dist-info").is_dir() for name in ("demo", "helper"))
    assert not public.requests


@pytest.mark.parametrize("how", ["mirror", "no-default-index"])
def test_our_options_can_take_an_index_out_of_uvs_files(env, public, private, how):
    configure(env, {"uv.toml": table(f"{public.url}/simple/")})
    flags = {
        "mirror": ["--mirror", f"{public.url}/={private.url}/"],
        "no-default-index": ["--no-default-index", "--index-url", private.index],
    }
    assert installed(env, *flags[how]) == BOTH
    assert not public.requests


def test_a_publisher_does_not_beat_a_private_index(env, public, private):
    links = ""
    for version in ("1.0", "9.0"):
        name = wheels.make_wheel(public.folder, "xformers", version).name
        links += f'<a href="{public.url}/{name}">{name}</a>'
    wheels.write_tree(public.folder, {"download.pytorch.org/whl/cu128/xformers/index.html": links})
    wheels.make_sdist(private.folder, {"setup.py": ""}, "xformers")
    env.add_standin_toolkit()
    env.variables["WHEELFIT_GPU"] = "sm_90"

    def chosen(*flags):
        package = env.run("plan", "xformers", "--json", "--no-deps", *flags).package
        return package["version"], "own" if private.url in package["url"] else "pytorch"

    assert chosen("--extra-index-url", private.publish()) == ("1.0", "own")
    assert not public.requests
    # A main index may be a copy of PyPI, so its releases may have their wheels elsewhere.
    assert chosen("--index-url", private.index) == ("1.0", "pytorch")
    assert chosen("--index-url", private.index, "--trust", "pytorch") == ("9.0", "pytorch")
    assert chosen("--index-url", private.index, "--installer", "pip") == ("9.0", "pytorch")


def forbid(server):
    server.script = lambda request: request.answer(403)


@pytest.mark.parametrize(
    "settings",
    [
        {"WHEELFIT_INSTALLER": "pip", "PIP_EXTRA_INDEX_URL": "<own>"},
        {"UV_INDEX": "<own>", "UV_INDEX_STRATEGY": "unsafe-best-match"},
        {"uv.toml": table("<own>", "ignore-error-codes = [403]")},
        {"UV_INDEX": "https://download.pytorch.org/whl/cu128"},
    ],
)
def test_a_403_for_a_package_that_an_index_lacks_stops_no_compile(
    builder, public, private, settings
):
    forbid(private)
    public.script = lambda request: "pytorch" in request.path and request.answer(403)
    wheels.make_sdist(public.folder, {"setup.py": "import torch"}, "source")
    public.publish()
    configure(builder, settings, own=private.index)
    result = builder.run("plan", "source", "--json", "--no-deps")
    assert result.package["url"].endswith("source-1.0.tar.gz") and "403" not in result.stderr


@pytest.mark.parametrize(
    "settings",
    [{"uv.toml": table("<own>", "ignore-error-codes = [403]")}, {"PIP_EXTRA_INDEX_URL": "<own>"}],
)
def test_uv_goes_on_after_a_403_where_its_file_or_pip_would(env, private, settings):
    forbid(private)
    private.login = "Basic " + base64.b64encode(b"me:s3cret@").decode()
    configure(env, settings, own=private.index.replace("//", "//me:s3cret%40@"))
    assert installed(env) == PUBLIC


def test_under_first_index_a_refusal_lets_no_public_package_in(env, public, private):
    forbid(private)
    errors = env.run("plan", "demo", "--extra-index-url", private.index, status=4).stderr
    assert "answered 403" in errors and "ignore-error-codes" in errors
    assert not public.requests


def test_under_pip_a_refused_login_is_told(env, private):
    forbid(private)
    flags = ["--no-deps", "--installer", "pip", "--extra-index-url", private.index]
    assert "wants a login" in env.run("plan", "absent", *flags, status=3).stderr
    configure(env, {"home/.netrc": "machine 127.0.0.1 login me password wrong\n"})
    assert "refuses your login" in env.run("plan", "demo", *flags).stderr
    assert "refuses your login" in env.run("plan", "absent", *flags, status=4).stderr


@pytest.mark.parametrize(
    "tool, settings",
    [
        ("pip", {"r.txt": "--trusted-host 127.0.0.1"}),
        ("pip", {"WHEELFIT_CERT": "ca.pem"}),
        ("uv", {**PIP_FILE, "pip.conf": "[global]\ntrusted-host =\n  other\n  <host>"}),
        ("uv", {"UV_INSECURE_HOST": "https://<host>"}),
        ("uv", {"uv.toml": 'allow-insecure-host = ["<host>"]'}),
    ],
)
def test_a_server_with_a_certificate_of_its_own(env, secure, tool, settings):
    use(env, tool)
    configure(env, settings, host=f"127.0.0.1:{secure.server_port}")
    flags = ["-r", "r.txt"] if "r.txt" in settings else []
    assert installed(env, "--index-url", secure.index, *flags) == BOTH


def test_trust_goes_by_port_and_does_not_follow_a_redirect(env, secure):
    with Server(env.folder / "front", secure.certificate) as front:
        front.script = lambda asked: asked.answer(302, b"", [("Location", secure.url + asked.path)])
        flags = ["--index-url", f"{front.url}/simple"]
        trust = [f"--trusted-host=127.0.0.1:{each.server_port}" for each in (front, secure)]
        for one in reversed(trust):
            assert "certificate" in env.run("plan", "demo", *flags, one, status=4).stderr
            assert bool(front.requests) == (one == trust[0]) and not secure.requests
        assert planned(env, "demo", *flags, *trust) == "1.0"


@pytest.mark.parametrize("tool, variable", [("pip", "WHEELFIT"), ("uv", "PIP")])
def test_a_client_certificate(env, secure, tool, variable):
    use(env, tool)
    client = make_certificate(env.folder / "client.pem")
    secure.socket.context.verify_mode = ssl.CERT_REQUIRED
    secure.socket.context.load_verify_locations(client)
    client.write_text(client.read_text() + client.with_suffix(".key").read_text())
    flags = ["--index-url", secure.index, "--trusted-host", "127.0.0.1"]
    env.run("plan", "demo", *flags, status=4)
    env.variables[f"{variable}_CLIENT_CERT"] = "client.pem"
    assert installed(env, *flags) == BOTH


KEYRING_PROGRAM = f"""#!/bin/sh
case "$*" in
*--output=json*"<host>"*) echo '{{"username": "me", "password": "{PASSWORD}"}}' ;;
"get <host> me") echo '{PASSWORD}' ;;
"get <host> --mode creds") printf 'me\\n{PASSWORD}\\n' ;;
*) exit 1 ;;
esac
"""
KEYRING_MODULE = f"""import types
def get_credential(service, user):
    if service == "<host>":
        return types.SimpleNamespace(username="me", password="{PASSWORD}")
"""


def add_keyring(env, server, is_program):
    server.login = LOGIN
    package = env.site.relative_to(env.folder) / "keyring"
    module = {f"{package}/__init__.py": KEYRING_MODULE, f"{package}/core.py": ""}
    program = {"bin/keyring": KEYRING_PROGRAM, "PATH": f"{env.folder}/bin:{env.variables['PATH']}"}
    configure(env, program if is_program else module, host=f"127.0.0.1:{server.server_port}")
    if is_program:
        (env.folder / "bin/keyring").chmod(0o755)


@pytest.mark.parametrize(
    "tool, provider", [("uv", "subprocess"), ("pip", "subprocess"), ("pip", "")]
)
def test_a_login_from_the_keyring(env, private, tool, provider):
    use(env, tool)
    add_keyring(env, private, provider)
    flags = ["--index-url", private.index.replace("//", "//me@")]
    refused = env.run("plan", "demo", *flags, "--keyring-provider", "disabled", status=4)
    assert "answered 401" in refused.stderr
    env.variables[f"{tool.upper()}_KEYRING_PROVIDER"] = provider or "auto"
    assert installed(env, *flags, "-v") == BOTH
    stored = [path for top in (env.cache, *env.site.glob("*-info")) for path in top.rglob("*")]
    assert not any(b"s3cret" in path.read_bytes() for path in stored if path.is_file())


def test_pip_asks_the_keyring_for_a_server_that_only_it_reaches(env, private, current_pip):
    add_keyring(env, private, True)
    (env.folder / "bin/pip3").symlink_to(current_pip)
    url = f"{private.url}/{next(private.folder.glob('helper*')).name}"
    wheel = wheels.make_wheel(env.folder / "local", requires=["outer"])
    wheels.make_wheel(wheel.parent, "outer", tag=wheels.PURE, requires=[f"helper @ {url}"])
    env.run("install", wheel, "--installer", "pip", "--find-links", wheel.parent)
    assert (env.site / "helper-1.0.dist-info").is_dir()


def test_a_download_asks_the_keyring_too(env, private):
    add_keyring(env, private, True)
    url = f"{private.url}/{next(private.folder.glob('demo*')).name}"
    env.run("install", url, "--no-deps", "--keyring-provider", "subprocess")
    assert (env.site / "demo-1.0.dist-info").is_dir()
