#include "kernels.h"

#include <ATen/ops/empty_like.h>
#include <Python.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

static void check(const at::Tensor &tensor)
{
    TORCH_CHECK(tensor.is_cuda() && tensor.scalar_type() == at::kHalf && tensor.is_contiguous(),
                "expected a contiguous float16 tensor on a CUDA device");
}

static at::Tensor swiglu(const at::Tensor &gate, const at::Tensor &value)
{
    check(gate);
    check(value);
    TORCH_CHECK(gate.sizes() == value.sizes() && gate.device() == value.device(),
                "gate and value must have one shape and one device");
    c10::cuda::CUDAGuard guard(gate.device());
    at::Tensor output = at::empty_like(gate);
    if (gate.numel())
        C10_CUDA_CHECK(launch_swiglu(output.data_ptr(), gate.data_ptr(), value.data_ptr(),
                                     gate.numel(), c10::cuda::getCurrentCUDAStream()));
    return output;
}

static at::Tensor rms_norm(const at::Tensor &rows, double epsilon)
{
    check(rows);
    c10::cuda::CUDAGuard guard(rows.device());
    at::Tensor output = at::empty_like(rows);
    if (rows.numel())
        C10_CUDA_CHECK(launch_rms_norm(output.data_ptr(), rows.data_ptr(),
                                       rows.numel() / rows.size(-1), rows.size(-1), epsilon,
                                       c10::cuda::getCurrentCUDAStream()));
    return output;
}

TORCH_LIBRARY(wheelfit_sample, library)
{
    library.def("swiglu", swiglu);
    library.def("rms_norm", rms_norm);
}

PyMODINIT_FUNC PyInit__C()
{
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_C"};
    return PyModule_Create(&module);
}
