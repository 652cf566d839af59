"""tools/need, with a stand-in apt-get that, like the real one, will not run twice at once."""

import shutil
import subprocess

from support.environment import ROOT

APT_GET = """#!/bin/sh
mkdir "$PATH/busy" || exit 100
sleep 0.2
echo "$1" >>"$PATH/calls"
[ "$1" = update ] || for name in "$@"; do ln -s "$PATH/sleep" "$PATH/$name"; done
rmdir "$PATH/busy"
"""


def test_the_goals_of_a_parallel_make_install_what_they_lack_once(tmp_path):
    for name in ("flock", "ln", "mkdir", "rmdir", "sh", "sleep"):
        (tmp_path / name).symlink_to(shutil.which(name))
    for name, text in [("apt-get", APT_GET), ("id", "#!/bin/sh\necho 0\n")]:
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    command, variables = [ROOT / "tools/need", "ci"], {"PATH": str(tmp_path)}
    goals = [subprocess.Popen(command, env=variables) for _ in range(3)]
    assert [goal.wait() for goal in goals] == [0, 0, 0]
    assert (tmp_path / "calls").read_text().split() == ["update", "install"]
