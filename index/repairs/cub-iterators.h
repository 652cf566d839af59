#include <cstddef>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace cub
{
template <typename Value, typename Function, typename Input, typename Offset = std::ptrdiff_t>
using TransformInputIterator = ::thrust::transform_iterator<Function, Input, Value, Value>;

template <typename Value, typename Offset = std::ptrdiff_t>
using CountingInputIterator =
    ::thrust::counting_iterator<Value, ::thrust::use_default, ::thrust::use_default, Offset>;

template <typename Value, typename Offset = std::ptrdiff_t>
using ConstantInputIterator = ::thrust::constant_iterator<Value, Offset>;
} // namespace cub
