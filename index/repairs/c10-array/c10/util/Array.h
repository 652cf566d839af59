#pragma once
#include <array>
#include <utility>

namespace c10
{
template <typename Element, typename... Values>
constexpr std::array<Element, sizeof...(Values)> array_of(Values &&...values)
{
    return {{std::forward<Values>(values)...}};
}
} // namespace c10
