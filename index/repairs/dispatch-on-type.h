// AT_DISPATCH calls ::detail::scalar_type. This overload takes what tensor.type() returns.
namespace detail
{
template <typename Type> auto scalar_type(const Type &type) -> decltype(type.scalarType())
{
    return type.scalarType();
}
} // namespace detail
