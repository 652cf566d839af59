"""Generated projects and settings, through real pip or uv and through wheelfit.

Every wheel fits, so the two must install the same versions from the same places, or both refuse.
WHEELFIT_TEST_SEEDS=N tries N times as many cases.
"""

import hashlib
import os
import random

import pytest
from support import indexes, native, wheels
from support.environment import WHEELFIT

pytestmark = native.needs("uv")

TIMES = int(os.environ.get("WHEELFIT_TEST_SEEDS", 1))
NAMES = ["demo", "kern", "plain", "lib"]
BOUNDS = ["", "", "", "<3", "<2", ">=2", "!=3.0"]


class Case:
    def __init__(self, seed, tool, server):
        self.random, self.tool = random.Random(f"{tool} {seed}"), tool
        self.public, self.private = (indexes.Index(server, each) for each in ("public", "private"))
        self.files, self.variables, self.arguments, self.settings = {}, {}, [], []
        self.wheels = {}
        for place, name in enumerate(NAMES):
            # The same for every version, so that the two solvers cannot prefer different answers.
            requires = self.requirements(NAMES[place + 1 :], most=1, least=0)
            for version in ("1.0", "2.0", "3.0", "4.0rc1"):
                self.wheels[name, version] = self.public.add(name, version, requires)
            if self.chance(0.7):
                self.private.add(name, self.random.choice(["1.5", "2.5"]), requires)
        self.random.choice(self.requests())()
        for policy in self.random.sample(self.policies(), self.random.choice([0, 1, 1, 2, 2, 3])):
            policy()
        table = "[global]" if tool == "pip" else "[pip]"
        self.files["settings"] = "\n".join([*self.top_settings(), table, *self.settings, ""])
        self.variables[f"{tool.upper()}_CONFIG_FILE"] = "settings"

    def chance(self, odds):
        return self.random.random() < odds

    def requirements(self, names=NAMES, most=3, least=1):
        chosen = self.random.sample(names, min(self.random.randint(least, most), len(names)))
        return [name + self.random.choice(BOUNDS) for name in chosen]

    def top_settings(self):
        top = [each for each in self.settings if "-dependencies" in each]
        self.settings = [each for each in self.settings if each not in top]
        return top

    def requests(self):
        common = [self.names, self.file, self.hashed_file, self.folder, self.lock]
        return common + [self.pyproject, self.pyproject, self.workspace] * (self.tool == "uv")

    def names(self):
        self.arguments += self.requirements()

    def file(self):
        options = [f"--extra-index-url {self.private.url}", f"-i {self.private.url}"]
        options += ["--only-binary demo", "--no-binary kern"]
        self.files["r.txt"] = "\n".join([*self.requirements(), *self.random.sample(options, 1)])
        self.arguments += ["-r", "r.txt"]

    def digest(self, name, version):
        algorithm = self.random.choice(["sha256", "sha256", "sha512"])
        content = self.wheels[name, version].read_bytes() + b"?" * self.chance(0.05)
        return algorithm, hashlib.new(algorithm, content).hexdigest()

    def hashed_file(self):
        pins = [(name, self.random.choice(["1.0", "2.0"])) for name in NAMES]
        lines = [f"{n}=={v} --hash={':'.join(self.digest(n, v))}" for n, v in pins]
        self.files["r.txt"] = "\n".join(lines[: 3 + self.chance(0.8)])
        self.arguments += ["-r", "r.txt", "--no-deps"]

    def lock(self):
        text = 'lock-version = "1.0"\ncreated-by = "test"\nextras = ["more"]\n'
        text += 'dependency-groups = ["dev"]\ndefault-groups = ["default"]\n'
        markers = ["'more' in extras", "os_name == 'nt'", "os_name != 'nt'", "os_name != 'nt'"]
        markers += [f"'{each}' in dependency_groups" for each in ("dev", "default")]
        for name in NAMES:
            version = self.random.choice(["1.0", "2.0"])
            url = self.public.url_of(self.wheels[name, version])
            hashes = '{} = "{}"'.format(*self.digest(name, version))
            text += f'[[packages]]\nname = "{name}"\nversion = "{version}"\n'
            text += f'marker = "{self.random.choice(markers)}"\n'
            text += f'wheels = [{{url = "{url}", hashes = {{{hashes}}}}}]\n'
        self.files["pylock.toml"] = text
        self.arguments += ["-r", "pylock.toml", "--no-deps"]
        if self.tool == "uv":
            self.arguments += self.random.choice([[], ["--extra", "more"], ["--group", "dev"]])

    def project(self, folder, dependencies=()):
        own, extra, group = (self.requirements(most=2) for _ in range(3))
        more = f"[project.optional-dependencies]\nmore = {extra!r}\n"
        more += f"[dependency-groups]\ninner = {group!r}\ndev = [{{include-group = 'inner'}}]\n"
        if self.tool == "uv":
            more += self.sources(folder, extra, group)
        self.files.update(indexes.project("app", "1.0", [*own, *dependencies], more, folder))

    def sources(self, folder, extra, group):
        text = f'[[tool.uv.index]]\nname = "own"\nurl = "{self.private.url}"\nexplicit = true\n'
        text += "[tool.uv.sources]\n"
        for name in self.random.sample(NAMES, 2):
            conditions = ["", "", ", marker = \"os_name == 'nt'\""]
            conditions += [', extra = "more"'] * any(each.startswith(name) for each in extra)
            conditions += [', group = "inner"'] * any(each.startswith(name) for each in group)
            source = 'index = "own"'
            if name == "lib" and self.chance(0.6):
                self.files.update(indexes.project("lib", "2.2", folder=f"{folder}/vendor"))
                source = 'path = "vendor"'
            text += f"{name} = [{{{source}{self.random.choice(conditions)}}}]\n"
        return text

    def folder(self):
        self.project("app")
        self.arguments += [*["-e"] * self.chance(0.3), "./app" + "[more]" * self.chance(0.5)]

    def pyproject(self):
        self.project("app")
        choices = [[], ["--extra", "more"], ["--group", "app/pyproject.toml:dev"], ["--all-extras"]]
        self.arguments += ["-r", "app/pyproject.toml", *self.random.choice(choices)]

    def workspace(self):
        self.project("all/app", ["sibling"])
        self.files.update(indexes.project("sibling", "1.0", self.requirements(), "", "all/sibling"))
        self.public.add("sibling", "9.0")
        root = '[tool.uv.workspace]\nmembers = ["app", "sibling"]\n'
        root += "[tool.uv.sources]\nsibling = {workspace = true}\n"
        self.files.update(indexes.project("root", more=root, folder="all"))
        self.arguments += ["./all/app"]

    def set(self, key, value, variable=None):
        """In a variable or in the file. A list is one of pip's words or of uv's strings."""
        is_pip = self.tool == "pip"
        text = " ".join(value) if isinstance(value, list) else str(value).replace("True", "true")
        if (is_pip or variable) and self.chance(0.5):
            self.variables[variable or f"PIP_{key.upper().replace('-', '_')}"] = text
        else:
            self.settings.append(f"{key} = {text if is_pip or value is True else repr(value)}")

    def limit(self, key, variable, lines):
        if self.tool == "uv" and self.chance(0.5):
            self.settings.append(f"{key}-dependencies = {lines!r}")
        else:
            self.files[f"{key}.txt"] = "\n".join(lines)
            self.variables[variable] = f"{key}.txt"

    def policies(self):
        """Those that a lock or a file of hashes leaves room for."""
        choice, name = self.random.choice, self.random.choice([*NAMES, ":all:"])
        date = f"202{choice('0123')}-06-01T00:00:00Z"
        common = [lambda: self.set("only-binary", [name]), lambda: self.set("no-binary", [name])]
        if "pylock.toml" in self.files:
            return [*common, lambda: None]
        prefix = self.tool.upper()
        common += [
            lambda: self.limit("constraint", f"{prefix}_CONSTRAINT", self.requirements()),
            lambda: self.set("extra-index-url", [self.private.url], f"{prefix}_EXTRA_INDEX_URL"),
            lambda: (
                self.chance(0.3) and self.set("require-hashes", True, f"{prefix}_REQUIRE_HASHES")
            ),
            lambda: self.chance(0.3) and self.set("no-index", True),
            lambda: self.set("no-deps", True),
        ]
        if self.tool == "pip":
            return [
                *common,
                lambda: self.set("uploaded-prior-to", date),
                lambda: self.set(
                    *choice([("pre", True), ("all-releases", [name]), ("only-final", [name])])
                ),
            ]
        return [
            *common,
            lambda: self.limit("override", "UV_OVERRIDE", self.requirements(most=2)),
            lambda: self.limit("exclude", "UV_EXCLUDE", [choice(NAMES)]),
            lambda: self.set("exclude-newer", date, "UV_EXCLUDE_NEWER"),
            lambda: self.settings.append(f"exclude-newer-package = {{{choice(NAMES)} = '{date}'}}"),
            lambda: self.set("prerelease", choice(["allow", "disallow"]), "UV_PRERELEASE"),
            lambda: self.set("resolution", "lowest", "UV_RESOLUTION"),
            lambda: self.set("index-strategy", "unsafe-best-match", "UV_INDEX_STRATEGY"),
            lambda: self.set("no-sources", True, "UV_NO_SOURCES"),
        ]


def outcome(env, *command):
    done = env.call(*command, check=False)
    found = indexes.installed(env)
    indexes.uninstall_all(env)
    return ("refused" if done.returncode else found), done.stderr


@pytest.mark.parametrize(
    ("tool", "seed"),
    [(tool, seed) for tool, count in [("uv", 20), ("pip", 3)] for seed in range(count * TIMES)],
)
def test_wheelfit_installs_what_the_installer_would(env, server, current_pip, tool, seed):
    case = Case(seed, tool, server)
    wheels.write_tree(env.folder, case.files)
    indexes.use_default(env, case.public)
    env.variables.update(case.variables)
    if tool == "pip":
        env.lend_pip(current_pip)
    installer = [env.python, "-m", "pip"] if tool == "pip" else ["uv", "pip"]
    env.variables["VIRTUAL_ENV"] = str(env.prefix)
    theirs, their_log = outcome(env, *installer, "install", *case.arguments)
    ours, our_log = outcome(env, WHEELFIT, "install", *case.arguments)
    files = [f"# {name}\n{text}" for name, text in case.files.items() if name[-3:] != ".py"]
    assert ours == theirs, "\n".join(
        map(str, [*files, case.variables, case.arguments, their_log, our_log])
    )
