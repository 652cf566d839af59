#include "expect.h"

#include <cub/block/block_reduce.cuh>

struct Halve {
    __host__ __device__ double operator()(int value) const
    {
        return value / 2.0;
    }
};

using Counting = cub::CountingInputIterator<int>;

void cub_names_on_host()
{
    EXPECT(cub::Max()(2, 3.5) == 3.5 && cub::Min()(2, 3) == 2 && cub::Sum()(2, 3) == 5);
    EXPECT(cub::Max()(1.0, NAN) == 1 && std::isnan(cub::Max()(NAN, 1.0)));
    EXPECT(cub::Difference()(2, 3) == -1 && cub::Division()(7, 2) == 3);
    EXPECT(cub::Equality()(2, 2) && cub::Inequality()(2, 3));
    EXPECT(cub::ConstantInputIterator<int>(4)[9] == 4);
    // It converts to the type that it is given.
    EXPECT(cub::TransformInputIterator<int, Halve, Counting>(Counting(3), Halve())[4] == 3);
}

__global__ void largest_half(double *largest)
{
    cub::TransformInputIterator<double, Halve, Counting> halves(Counting(0), Halve());
    double value = cub::BlockReduce<double, 64>().Reduce(halves[threadIdx.x], cub::Max());
    if (threadIdx.x == 0)
        *largest = value;
}

void cub_names()
{
    double *largest;
    EXPECT(cudaMallocManaged(&largest, sizeof *largest) == cudaSuccess);
    largest_half<<<1, 64>>>(largest);
    EXPECT(cudaDeviceSynchronize() == cudaSuccess && *largest == 31.5);
}
