"""Text as it is really saved and served, and pages that are not what was asked for."""

import json

import pytest
from support import projects, wheels

LATIN = "caf\xe9"


def serve_listing(server, body, kind, path="/simple/demo/"):
    headers = [("Content-Type", kind)] if kind else []
    server.script = lambda request: (
        request.path.partition("?")[0] == path and request.answer(200, body, headers)
    )
    return ["--index-url", f"{server.url}/simple"]


@pytest.mark.parametrize(
    ("encoding", "first_line"),
    [
        ("utf-8-sig", ""),
        ("utf-16", ""),
        ("utf-16-be", "\ufeff"),
        ("utf-32", ""),
        ("latin-1", "# -*- coding: latin-1 -*-"),
        ("cp1252", "# coding=cp1252"),
    ],
)
def test_a_requirements_file_names_its_encoding(env, encoding, first_line):
    wheels.make_wheel(env.folder / LATIN)
    text = f"{first_line}\r\n--find-links {LATIN}\r\ndemo\r\n"
    (env.folder / "r.txt").write_bytes(text.encode(encoding))
    env.run("install", "-r", "r.txt")
    assert env.evaluate("demo", "demo.VERSION") == "1.0"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_pips_settings_count_however_they_were_saved(env, encoding):
    wheels.make_wheel(env.files)
    text = f"[global]\r\n# {LATIN}\r\nno-index = 1\r\nfind-links = {env.files}\r\n"
    (env.folder / "pip.conf").write_bytes(text.encode(encoding))
    env.variables.update(PIP_CONFIG_FILE=str(env.folder / "pip.conf"), PIP_NO_INDEX="1")
    del env.variables["WHEELFIT_NO_DEFAULT_INDEX"]
    assert env.run("plan", "demo", "--offline", "--json").package["action"] == "wheel"


def test_json_is_utf8(env):
    text = json.dumps({"format": 1, "by": LATIN, "files": []}, indent=1, ensure_ascii=False)
    (env.folder / "index.json").write_bytes(text.encode("utf-8-sig"))
    env.run("index", "check", "index.json")
    (env.folder / "index.json").write_bytes(text.encode("utf-16"))
    told = env.run("index", "check", "index.json", status=2).stderr
    assert "it is UTF-16 text" in told and "save it as UTF-8" in told
    (env.folder / "index.json").write_bytes(text.encode("cp1252"))
    error = env.run("plan", "demo", "--index", "index.json", "--json", status=2).json["error"]
    assert "line 3 is not UTF-8" in error["message"] and error["hints"] == ["save it as UTF-8"]


@pytest.mark.parametrize(
    ("encoding", "kind"),
    [("latin-1", 'text/html; Charset="ISO-8859-1"'), ("utf-16", "text/html"), ("utf-8", None)],
)
def test_a_page_is_read_in_its_charset_also_from_the_cache(env, server, encoding, kind):
    link = f'<a href="/{wheels.make_wheel(env.files).name}" data-yanked="{LATIN} &#233;">x</a>'
    flags = serve_listing(server, link.encode(encoding), kind)
    for more in [[], ["--offline"]]:
        assert (
            f"{LATIN} \xe9" in env.run("install", "demo==1.0", "--reinstall", *flags, *more).stderr
        )


def test_a_page_that_is_not_in_its_charset_is_a_network_error(env, server):
    flags = serve_listing(server, LATIN.encode("latin-1"), "text/html")
    assert "cannot be read as UTF-8" in env.run("plan", "demo", *flags, status=4).stderr


def test_a_redirect_to_a_page_with_no_files_is_reported_and_compiles_nothing(builder, server):
    projects.sdist(builder.files, {"a.cu": ""})
    flags = serve_listing(server, b"<p>Bonjour</p>", "text/html", "/sso")
    page = server.script
    server.script = lambda request: (
        page(request) or request.answer(302, headers=[("Location", "/sso?token=secret")])
    )
    told = builder.run("install", "demo", "-f", "files", *flags, status=4).stderr
    assert f"answered 200 with text/html from {server.url}/sso" in told and "secret" not in told
    assert not builder.compiler_commands()


@pytest.mark.parametrize(
    ("page", "status"),
    [
        (b'<meta name="pypi:repository-version" content="1.1"><a href="/login">Log in</a>', 3),
        (b'<h1>Index of /wheels/</h1><a href="../">../</a>', 3),
        (b"<h1>Links for staff</h1><a href='/login'>Log in</a>", 4),
        (b"<!DOCTYPE html>\n<html><body></body></html>", 3),
        (b"<p>Bitte anmelden</p>", 4),
    ],
)
def test_a_page_with_no_files_must_show_that_it_is_a_listing(env, server, page, status):
    flags = serve_listing(server, page, "text/html")
    told = env.run("plan", "demo", *flags, status=status).stderr
    assert ("answered 200 with text/html" in told) == (status == 4)


def test_a_web_page_in_place_of_an_index_is_described(env, server):
    serve_listing(server, b"<html>", "text/html", "/index.json")
    told = env.run("plan", "demo", "--index", f"{server.url}/index.json", status=2).stderr
    assert "not valid JSON" in told and "answered 200 with text/html" in told
