#include <cuda/std/functional>
#include <cuda/std/type_traits>

namespace cub
{
using Sum = ::cuda::std::plus<>;
using Difference = ::cuda::std::minus<>;
using Division = ::cuda::std::divides<>;
using Equality = ::cuda::std::equal_to<>;
using Inequality = ::cuda::std::not_equal_to<>;

// These keep the first argument if either is a NaN, which cuda::maximum does not promise.
struct Max {
    template <typename A, typename B>
    __host__ __device__ ::cuda::std::common_type_t<A, B> operator()(A &&a, B &&b) const
    {
        return b > a ? b : a;
    }
};

struct Min {
    template <typename A, typename B>
    __host__ __device__ ::cuda::std::common_type_t<A, B> operator()(A &&a, B &&b) const
    {
        return b < a ? b : a;
    }
};
} // namespace cub
