import os
import pty

import pytest
from support import wheels


def test_flags_stand_before_or_after_the_operands(env):
    wheel = wheels.make_wheel(env.files)
    before = env.run("--json", "--gpu=sm_90", "plan", wheel).json
    assert before == env.run("plan", wheel, "--gpu", "sm_90", "--json").json
    assert before["gpu_source"] == "--gpu"


def test_short_flags_combine_and_long_ones_may_be_cut_short(env):
    assert env.run("probe", "-qj2", "--js", "--gp=9.0").json["gpus"] == [{"target": "sm_90"}]


def test_a_flag_for_another_command_gets_a_warning(env):
    errors = env.run("probe", "--fix", "--gpu", "9.0", "-U").stderr
    assert errors == "warning: `probe` has no use for --upgrade, --fix\n"


def test_an_openssl_with_no_sha256_is_named(env):
    text = "openssl_conf = a\n[a]\nproviders = b\n[b]\nnull = c\n[c]\nactivate = 1\n"
    (env.folder / "openssl.cnf").write_text(text)
    env.variables["OPENSSL_CONF"] = str(env.folder / "openssl.cnf")
    assert "OpenSSL offers no SHA-256" in env.run("plan", "demo", status=1).stderr


def test_a_flag_overrules_its_variable(env):
    env.variables.update(WHEELFIT_GPU="8.0;8.6", WHEELFIT_JSON="true")
    assert env.run("probe").json["gpus"] == [{"target": "sm_80"}, {"target": "sm_86"}]
    assert env.run("probe", "--gpu", "9.0").json["gpus"] == [{"target": "sm_90"}]


def test_a_bad_variable_is_named(env):
    env.variables["WHEELFIT_MEMORY"] = "lots"
    assert "WHEELFIT_MEMORY" in env.run("plan", "demo", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["instal", "demo"], "no command `instal`"),
        (["plan"], "at least one package"),
        (["plan", "demo", "--memroy", "1G"], "did you mean --memory"),
        (["plan", "demo", "--memory", "16"], "expected a size"),
        (["plan", "demo", "--jobs", "0"], "positive number"),
        (["plan", "demo", "--build", "maybe"], "auto, never or always"),
        (["plan", "demo", "--gpu", "hopper"], "not a GPU target"),
        (["plan", "demo", "--gpu"], "needs a value"),
        (["plan", "demo", "--gpu", "--offline"], "needs a value"),
        (["plan", "demo", "-qj"], "--jobs needs a value"),
        (["plan", "demo", "-x"], "no option -x"),
        (["plan", "demo", "--allow", "no-hash"], "cannot be allowed"),
        (["plan", "demo", "--only", "nobody"], "not a publisher"),
        (["plan", "demo", "--python", "/nowhere/python"], "no Python interpreter"),
        (["plan", "demo", "--driver-cuda", "570.86"], "such as 12.8"),
        (["plan", "flash-attn", "--without", "dropuot"], "the recipe offers alibi"),
        (["plan", "flash-attn", "--variant", "vulkan"], "cuda, ck, triton"),
        (["plan", "demo=1.0"], "not a valid requirement"),
        (["plan", "./missing.whl"], "no file or folder"),
        (["install", "torch"], "never installs or changes torch"),
        (["probe", "extra"], "unexpected argument"),
        (["build", "demo"], "-o DIR"),
        (["throttle"], "name a command"),
    ],
)
def test_bad_usage_exits_2_with_a_message_and_a_document(env, arguments, message):
    result = env.run("--json", *arguments, status=2)
    assert message in result.stderr
    assert result.json["format"] == 1
    assert result.json["error"]["code"] == "usage"
    assert message in result.json["error"]["message"]


def test_help_shows_the_options_of_its_command(env):
    assert "throttle" in env.run("--help").stdout
    assert "--fix" in env.run("check", "--help").stdout
    assert "--fix" not in env.run("help", "plan").stdout
    assert env.run("--version").stdout.startswith("wheelfit 0.")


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
