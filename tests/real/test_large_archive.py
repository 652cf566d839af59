"""ZIP64 at full size, which takes too long and too much disk for `make test`."""

import shutil
import zipfile

from support import wheels


def test_a_member_over_4_gib_installs_whole(env):
    content = bytes(range(256)) * ((1 << 24) + 1)
    wheel = wheels.make_wheel(env.files, files={"demo/weights": content})
    assert zipfile.ZipFile(wheel).getinfo("demo/weights").file_size > 1 << 32
    try:
        env.run("install", wheel, timeout=600)
        assert (env.site / "demo/weights").stat().st_size == len(content)
        env.run("check", "demo", "--deep", timeout=600)
    finally:
        shutil.rmtree(env.folder)
