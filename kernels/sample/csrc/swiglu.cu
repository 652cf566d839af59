#include "kernels.h"

#include <cuda_fp16.h>

constexpr int THREADS = 256;

__global__ void swiglu(__half *output, const __half *gate, const __half *value, int64_t count)
{
    int64_t i = int64_t{blockIdx.x} * THREADS + threadIdx.x;
    if (i >= count)
        return;
    float x = __half2float(gate[i]);
    output[i] = __float2half(x / (1 + expf(-x)) * __half2float(value[i]));
}

cudaError_t launch_swiglu(void *output, const void *gate, const void *value, int64_t count,
                          cudaStream_t stream)
{
    swiglu<<<(count + THREADS - 1) / THREADS, THREADS, 0, stream>>>(
        static_cast<__half *>(output), static_cast<const __half *>(gate),
        static_cast<const __half *>(value), count);
    return cudaGetLastError();
}
