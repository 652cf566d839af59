"""Source packages that build the way torch extensions do."""

from support import native, wheels

GENCODES = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 --threads 4"

# It writes build.ninja in the form that torch.utils.cpp_extension does.
SETUP = """import glob, os, subprocess
%(imports)s
import torch

NINJA = '''ninja_required_version = 1.3
cxx = {cxx}
nvcc = {nvcc}

post_cflags =
rule compile
  command = $cxx -MMD -MF $out.d -fPIC -c $in -o $out
  depfile = $out.d
  deps = gcc
rule cuda_compile
  command = $nvcc -MD -MF $out.d -c $in -o $out %(flags)s
  depfile = $out.d
  deps = gcc
'''

class Build(build_ext):
    def build_extension(self, extension):
        %(hook)s
        nvcc = os.environ.get("OWN_NVCC") or %(compiler)s
        text, objects = NINJA.format(cxx=os.environ["CXX"], nvcc=nvcc), []
        for source in map(os.path.abspath, extension.sources):
            objects.append(os.path.abspath(f"{self.build_temp}/{os.path.basename(source)}.o"))
            text += f"build {objects[-1]}: {'cuda_' * source.endswith('.cu')}compile {source}\\n"
        os.makedirs(self.build_temp, exist_ok=True)
        with open(f"{self.build_temp}/build.ninja", "w") as file:
            file.write(text)
        subprocess.run(["ninja", "-v", "-j", os.environ["MAX_JOBS"]], cwd=self.build_temp, check=True)
        output = self.get_ext_fullpath(extension.name)
        os.makedirs(os.path.dirname(output), exist_ok=True)
        subprocess.run([%(linker)s, "-shared", *objects, "-o", output], check=True)

setup(
    name=%(name)r, version=%(version)r, packages=[%(module)r], install_requires=%(requires)r,
    ext_modules=[Extension(%(module)r + "._C", sorted(glob.glob("*.cu") + glob.glob("*.cpp")))],
    cmdclass={"build_ext": Build},
)
"""
SETUPTOOLS = """from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext"""
OWN_IMPORTS = "from backend import Extension, build_ext, setup"
OWN_BACKEND = {
    "pyproject.toml": '[build-system]\nrequires = ["torch"]\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "backend.py": (native.STANDINS / "backend.py").read_text(),
}
NVCC = 'os.environ["CUDA_HOME"] + "/bin/nvcc"'
HIPCC = 'os.environ["ROCM_HOME"] + "/bin/hipcc"'


def project(
    units, name="demo", version="1.0", requires=(), flags=GENCODES, hook="pass",
    compiler=NVCC, linker=None, setuptools=False,
):  # fmt: skip
    """It brings its own small backend, unless `setuptools` asks for the real one."""
    imports = SETUPTOOLS if setuptools else OWN_IMPORTS
    # Reading libstdc++'s symbols is most of a link, and the stand-in's objects use none.
    is_bare = all(each.endswith(".cu") for each in units)
    linker = linker or 'os.environ["CXX"]' + ', "-nostdlib"' * is_bare
    module = name.replace("-", "_")
    values = {**locals(), "requires": list(requires)}
    return {
        "setup.py": SETUP % values,
        f"{module}/__init__.py": f"VERSION = {version!r}\n",
        **({} if setuptools else OWN_BACKEND),
        **units,
    }


def sdist(folder, units, name="demo", version="1.0", requires=(), **options):
    files = project(units, name, version, requires, **options)
    files = {"PKG-INFO": wheels.whole_metadata(name, version, requires), **files}
    return wheels.make_sdist(folder, files, name, version, requires)


def curve(*points):
    """A source for the stand-in compiler, from (seconds, MiB) pairs."""
    return "".join(f"at {seconds:.4f} {mib:.2f}\n" for seconds, mib in points)


def makefile(folder, units, *flags):
    objects, nvcc = " ".join(name[:-2] + "o" for name in units), " ".join(["nvcc", *flags])
    rules = f"all: {objects}\n%.o: %.cu\n\t{nvcc} -c $< -o $@\n"
    return wheels.write_tree(folder, {"Makefile": rules, **units})
