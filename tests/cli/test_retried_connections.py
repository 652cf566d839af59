"""pip warns of each connection that it tries again, whether or not the next one works."""

import itertools

import pytest
from support import wheels


@pytest.mark.parametrize(
    ("retries", "hang_ups", "status"),
    [(5, 1, 3), (1, 1, 3), (1, 1000, 4)],
    ids=["with tries to spare", "on the last try", "never"],
)
def test_a_conflict_is_a_network_error_only_if_the_retry_failed(
    env, server, retries, hang_ups, status
):
    env.lend("pip")
    wheels.make_wheel(env.files, requires=["helper"])
    wheels.make_wheel(env.files, "helper", tag=wheels.PURE, requires=["torch>=2.9"])
    wheels.make_wheel(env.files, "torch", "2.9.0", tag=wheels.PURE)
    tries = itertools.count()

    def hang_up_on_pip(request):
        is_pips = request.headers["User-Agent"].startswith("pip/")
        if is_pips and request.path.endswith("/helper/") and next(tries) < hang_ups:
            request.close_connection = True
            return True
        return False

    server.script = hang_up_on_pip
    env.variables["PIP_RETRIES"] = str(retries)
    done = env.run("install", "demo", "-v", "--index-url", server.publish(), status=status)
    assert "Retrying (Retry(" in done.stderr
    assert ("cannot reach the index" in done.stderr) == (status == 4)
