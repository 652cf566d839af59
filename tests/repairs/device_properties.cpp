#include "expect.h"

#include <ATen/cuda/CUDAContext.h>

static int attribute(cudaDeviceAttr which)
{
    int value;
    EXPECT(cudaDeviceGetAttribute(&value, which, 0) == cudaSuccess);
    return value;
}

void device_properties()
{
    cudaDeviceProp own, *torchs = at::cuda::getCurrentDeviceProperties();
    EXPECT(cudaGetDeviceProperties(&own, 0) == cudaSuccess && own.warpSize == 32);
    int clockRate = own.clockRate;
    EXPECT(clockRate > 0 && clockRate == attribute(cudaDevAttrClockRate));
    EXPECT(own.computeMode == attribute(cudaDevAttrComputeMode));
    EXPECT(torchs->memoryClockRate == attribute(cudaDevAttrMemoryClockRate));
}
