// No torch header reaches nvcc, which keeps these units quick to compile.
#pragma once

#include <cstdint>
#include <cuda_runtime_api.h>

// The pointers are to half-precision numbers on the current device.
cudaError_t launch_swiglu(void *output, const void *gate, const void *value, int64_t count,
                          cudaStream_t stream);
cudaError_t launch_rms_norm(void *output, const void *input, int64_t rows, int64_t width,
                            float epsilon, cudaStream_t stream);
