// Writes a plain struct as C++ that initialises it. The members are found by the compiler, so a new
// one reaches the device with no code here.
#pragma once

#include <fmt/core.h>

#include <string>
#include <type_traits>
#include <utility>

namespace convcheck {

namespace initialiser_detail {

struct AnyScalar {
  template <class T>
  requires std::is_scalar_v<T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

// Each member gets braces of its own, so that an array counts as one.
template <class Struct, size_t... Index>
constexpr bool has_members(std::index_sequence<Index...> /*unused*/) {
  return requires { Struct{{(void(Index), AnyScalar{})}...}; };
}

template <class Struct, size_t Count = 1>
constexpr size_t member_count() {
  if constexpr (has_members<Struct>(std::make_index_sequence<Count + 1>{})) {
    return member_count<Struct, Count + 1>();
  } else {
    return Count;
  }
}

// C++20 cannot bind a pack of names, so each count has a line.
#define CONVCHECK_BIND(count, ...)                   \
  if constexpr (member_count<Struct>() == (count)) { \
    const auto& [__VA_ARGS__] = value;               \
    return use(__VA_ARGS__);                         \
  } else

template <class Struct, class Use>
std::string with_members(const Struct& value, Use use) {
  // clang-format off
  CONVCHECK_BIND(2, a, b)
  CONVCHECK_BIND(3, a, b, c)
  CONVCHECK_BIND(4, a, b, c, d)
  CONVCHECK_BIND(5, a, b, c, d, e)
  CONVCHECK_BIND(6, a, b, c, d, e, f)
  CONVCHECK_BIND(7, a, b, c, d, e, f, g)
  CONVCHECK_BIND(8, a, b, c, d, e, f, g, h)
  CONVCHECK_BIND(9, a, b, c, d, e, f, g, h, i)
  CONVCHECK_BIND(10, a, b, c, d, e, f, g, h, i, j)
  CONVCHECK_BIND(11, a, b, c, d, e, f, g, h, i, j, k)
  CONVCHECK_BIND(12, a, b, c, d, e, f, g, h, i, j, k, l)
  CONVCHECK_BIND(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  CONVCHECK_BIND(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  CONVCHECK_BIND(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  CONVCHECK_BIND(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  CONVCHECK_BIND(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  CONVCHECK_BIND(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  CONVCHECK_BIND(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  CONVCHECK_BIND(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  static_assert(sizeof(Struct) == 0, "add a line for this many members");
  // clang-format on
}

#undef CONVCHECK_BIND

}  // namespace initialiser_detail

template <class T>
std::string initialiser(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_enum_v<T>) {
    return fmt::format("convcheck::Enumerator{{{}}}", static_cast<int>(value));
  } else if constexpr (std::is_integral_v<T>) {
    return fmt::format("{}{}", value, std::is_signed_v<T> ? "" : "U");
  } else if constexpr (std::is_array_v<T>) {
    // Items at the end that are as they start out need not be written.
    const std::string unused = initialiser(std::remove_extent_t<T>{});
    std::string text;
    size_t needed = 0;
    for (const auto& item : value) {
      const std::string own = initialiser(item);
      text += own + ',';
      if (own != unused) needed = text.size();
    }
    return '{' + text.substr(0, needed) + '}';
  } else {
    return initialiser_detail::with_members(value, [](const auto&... members) {
      return '{' + ((initialiser(members) + ',') + ...) + '}';
    });
  }
}

}  // namespace convcheck
