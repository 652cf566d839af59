from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

SOURCES = ["csrc/operators.cpp", "csrc/rms_norm.cu", "csrc/swiglu.cu"]

setup(
    ext_modules=[CUDAExtension("wheelfit_sample._C", SOURCES, depends=["csrc/kernels.h"])],
    cmdclass={"build_ext": BuildExtension},
)
