"""What a transcript cannot show. The rest is in tests/transcripts."""

import os
import pty

import pytest
from support import wheels


def test_flags_stand_before_or_after_the_operands(env):
    wheel = wheels.make_wheel(env.files)
    before = env.run("--json", "--gpu=sm_90", "plan", wheel).json
    assert before == env.run("plan", wheel, "--gpu", "sm_90", "--json").json
    assert before["gpu_source"] == "--gpu"


def test_an_openssl_with_no_sha256_is_named(env):
    text = "openssl_conf = a\n[a]\nproviders = b\n[b]\nnull = c\n[c]\nactivate = 1\n"
    (env.folder / "openssl.cnf").write_text(text)
    env.variables["OPENSSL_CONF"] = str(env.folder / "openssl.cnf")
    assert "OpenSSL offers no SHA-256" in env.run("plan", "demo", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["instal", "demo"], "no command `instal`"),
        (["plan", "demo", "--memroy", "1G"], "no option --memroy"),
        (["plan", "demo", "--memory", "16"], "expected a size"),
        (["plan", "demo", "-qj"], "--jobs needs a value"),
        (["plan"], "at least one package"),
        (["plan", "flash-attn", "--without", "dropuot"], "the recipe offers alibi"),
        (["plan", "flash-attn", "--variant", "vulkan"], "cuda, ck, triton"),
        (["fetch", "torch", "-o", "out"], "never installs or changes torch"),
    ],
)
def test_bad_usage_exits_2_with_a_message_and_a_document(env, arguments, message):
    result = env.run("--json", *arguments, status=2)
    assert message in result.stderr
    assert result.json["format"] == 1
    assert result.json["error"]["code"] == "usage"
    assert message in result.json["error"]["message"]


def test_text_from_an_index_cannot_control_the_terminal(env, server):
    wheels.make_wheel(env.files)
    url = server.publish('data-yanked="\x1b[2Jgone"')
    output = env.run("plan", "demo", "--index-url", url, status=3).stdout
    assert "?[2Jgone" in output
    assert "\x1b" not in output


def test_colour_is_for_terminals(env):
    assert "\x1b" not in env.run("plan", status=2).stderr
    assert "\x1b[1;31merror" in env.run("plan", "--color", status=2).stderr
    ours, theirs = pty.openpty()
    env.run("plan", status=2, stderr=theirs)
    assert b"\x1b[1;31merror" in os.read(ours, 1000)


@pytest.mark.parametrize(
    ("flag", "said"), [("-U", "is not upgraded"), ("--force-reinstall", "is not reinstalled")]
)
def test_whoever_asks_to_replace_torch_hears_that_it_stays(env, flag, said):
    env.add_installer()
    result = env.run("install", flag, "torch")
    assert f"torch 2.8.0 {said}, since an install never changes torch" in result.stderr
    assert ("wheelfit switch " in result.stderr) == (flag == "-U")
    assert result.stdout == "There is nothing to install\n"
