#include "expect.h"

template <typename T> __global__ void store(T *place, T value);

void template_stubs()
{
    int *place;
    EXPECT(cudaMallocManaged(&place, sizeof *place) == cudaSuccess);
    store<<<1, 1>>>(place, 42);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess && *place == 42);
}
