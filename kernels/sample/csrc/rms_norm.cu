#include "kernels.h"

#include <cuda_fp16.h>

constexpr int WARP = 32;

// One warp for each row.
__global__ void rms_norm(__half *output, const __half *input, int64_t width, float epsilon)
{
    input += blockIdx.x * width;
    output += blockIdx.x * width;
    float squares = 0;
    for (int64_t i = threadIdx.x; i < width; i += WARP)
        squares += __half2float(input[i]) * __half2float(input[i]);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        squares += __shfl_xor_sync(0xffffffff, squares, distance);

    float scale = rsqrtf(squares / width + epsilon);
    for (int64_t i = threadIdx.x; i < width; i += WARP)
        output[i] = __float2half(__half2float(input[i]) * scale);
}

cudaError_t launch_rms_norm(void *output, const void *input, int64_t rows, int64_t width,
                            float epsilon, cudaStream_t stream)
{
    rms_norm<<<rows, WARP, 0, stream>>>(static_cast<__half *>(output),
                                        static_cast<const __half *>(input), width, epsilon);
    return cudaGetLastError();
}
