#pragma once

#include <utility>
#include <variant>

namespace convcheck {

template <class... Functions>
struct Overloads : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Overloads(Functions...) -> Overloads<Functions...>;

// Calls the function that takes what the variant holds. It does not compile if one is missing.
template <class Variant, class... Functions>
decltype(auto) match(Variant& variant, Functions... functions) {
  return std::visit(Overloads{std::move(functions)...}, variant);
}

}  // namespace convcheck
