"""A package with every old habit that index/repairs.json mends in C++ and CUDA.

Each source has a function that throws unless it gets the old result.
"""

from glob import glob

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

sources = sorted(glob("*.cpp") + glob("*.cu"))
setup(
    name="old-habits",
    version="1",
    packages=["old_habits"],
    ext_modules=[CUDAExtension("old_habits._C", sources, libraries=["nvToolsExt"])],
    cmdclass={"build_ext": BuildExtension},
)
