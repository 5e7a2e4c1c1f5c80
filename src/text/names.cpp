#include "text/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "support/error.hpp"
#include "text/letters.hpp"

namespace convcheck {
namespace {

template <class T>
struct Spelling {
  T value;
  std::string_view name;
  std::string_view aliases;  // Separated by spaces.
};

constexpr Spelling<Format> format_spellings[] = {
    {formats::f64, "f64", "fp64 float64 double binary64"},
    {formats::f32, "f32", "fp32 float32 float single binary32"},
    {formats::tf32, "tf32", "tfloat32"},
    {formats::f16, "f16", "fp16 float16 half binary16"},
    {formats::bf16, "bf16", "bfloat16"},
    {formats::e4m3, "e4m3", "e4m3fn float8_e4m3fn float_e4m3 fp8_e4m3 float8e4nv"},
    {formats::e5m2, "e5m2", "float8_e5m2 float_e5m2 fp8_e5m2 float8e5"},
    {formats::e4m3fnuz, "e4m3fnuz", "float8_e4m3fnuz float8e4b8"},
    {formats::e5m2fnuz, "e5m2fnuz", "float8_e5m2fnuz float8e5b16"},
    {formats::e2m3, "e2m3", "e2m3fn float6_e2m3fn float_e2m3 fp6_e2m3"},
    {formats::e3m2, "e3m2", "e3m2fn float6_e3m2fn float_e3m2 fp6_e3m2"},
    {formats::e2m1, "e2m1", "e2m1fn float4_e2m1fn float_e2m1 fp4_e2m1"},
    {formats::e8m0, "e8m0", "ue8m0 e8m0fnu float8_e8m0fnu float_ue8m0 fp8_e8m0"},
    {formats::ue4m3, "ue4m3", "float_ue4m3"},
    {formats::ue5m3, "ue5m3", "fp8_ue5m3"},
    {formats::i2, "i2", "s2 int2 int2b"},
    {formats::i4, "i4", "s4 int4 int4b"},
    {formats::i8, "i8", "s8 int8 byte"},
    {formats::i16, "i16", "s16 int16 short"},
    {formats::i32, "i32", "s32 int32 int intc"},
    {formats::i64, "i64", "s64 int64 long longlong"},
    {formats::u2, "u2", "uint2 uint2b"},
    {formats::u4, "u4", "uint4 uint4b"},
    {formats::u8, "u8", "uint8 ubyte"},
    {formats::u16, "u16", "uint16 ushort"},
    {formats::u32, "u32", "uint32 uintc"},
    {formats::u64, "u64", "uint64 ulong ulonglong"},
    {{.exponent_bits = 4, .fraction_bits = 3, .bias = 7, .specials = Specials::ieee},
     "float8_e4m3"},
    {{.exponent_bits = 3, .fraction_bits = 4, .bias = 3, .specials = Specials::ieee},
     "float8_e3m4"},
    {{.exponent_bits = 4,
      .fraction_bits = 3,
      .bias = 11,
      .specials = Specials::nan_at_negative_zero},
     "float8_e4m3b11fnuz"},
};

constexpr Spelling<Rounding> rounding_spellings[] = {
    {Rounding::nearest_even, "rn", "rne rni rtne nearest_even"},
    {Rounding::nearest_away, "rna", "nearest_away"},
    {Rounding::toward_zero, "rz", "rzi rtz toward_zero"},
    {Rounding::toward_negative, "rm", "rmi rd toward_negative"},
    {Rounding::toward_positive, "rp", "rpi ru toward_positive"},
    {Rounding::odd, "ro", "odd"},
    {Rounding::stochastic, "rs", "stochastic"},
};

constexpr Spelling<Saturation> saturation_spellings[] = {
    {Saturation::none, "none", "nosat"},
    {Saturation::finite, "finite", "satfinite"},
    {Saturation::keep_inf, "keep_inf"},
    {Saturation::unit, "unit"},
};

constexpr Spelling<Specials> specials_spellings[] = {
    {Specials::none, "none"},
    {Specials::ieee, "ieee"},
    {Specials::nan_at_all_ones, "nan_at_all_ones", "fn"},
    {Specials::nan_at_negative_zero, "nan_at_negative_zero", "fnuz"},
    {Specials::p3109, "p3109"},
};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

bool take_number(std::string_view& text, int& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc{};
}

bool lists_word(std::string_view words, std::string_view word) {
  while (!words.empty()) {
    const std::string_view first = words.substr(0, words.find(' '));
    if (first == word) return true;
    words.remove_prefix(std::min(first.size() + 1, words.size()));
  }
  return false;
}

template <class T, std::size_t count>
std::optional<T> spelt_value(const Spelling<T> (&table)[count], std::string_view name) {
  const std::string lower = in_lower_case(name);
  for (const auto& row : table) {
    if (row.name == lower || lists_word(row.aliases, lower)) return row.value;
  }
  return std::nullopt;
}

template <class T, std::size_t count>
std::string_view main_spelling(const Spelling<T> (&table)[count], const T& value) {
  for (const auto& row : table) {
    if (row.value == value) return row.name;
  }
  return {};
}

template <class T, std::size_t count>
std::vector<std::string_view> main_spellings(const Spelling<T> (&table)[count]) {
  std::vector<std::string_view> names;
  for (const auto& row : table) names.push_back(row.name);
  return names;
}

// [u]eEmM_biasB_SPECIALS[_nozero]
std::optional<Format> described_format(std::string_view name) {
  Format format;
  format.is_signed = !take_prefix(name, "u");
  format.has_zero = !take_suffix(name, "_nozero");
  const bool well_formed = take_prefix(name, "e") && take_number(name, format.exponent_bits) &&
                           take_prefix(name, "m") && take_number(name, format.fraction_bits) &&
                           take_prefix(name, "_bias") && take_number(name, format.bias) &&
                           take_prefix(name, "_");
  const auto specials = find_specials(name);
  if (!well_formed || !specials) return std::nullopt;
  format.specials = *specials;
  try {
    check_format(format);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return format;
}

}  // namespace

std::string format_name(const Format& format) {
  const std::string_view name = main_spelling(format_spellings, format);
  if (!name.empty()) return std::string(name);
  return fmt::format("{}e{}m{}_bias{}_{}{}", format.is_signed ? "" : "u", format.exponent_bits,
                     format.fraction_bits, format.bias, specials_name(format.specials),
                     format.has_zero ? "" : "_nozero");
}

std::optional<Format> find_format(std::string_view name) {
  const std::string lower = in_lower_case(name);
  std::string_view bare = lower;
  for (const std::string_view prefix : {"torch.", "numpy.", "np.", "ml_dtypes.", "jnp.", "tl.",
                                        "cutlass::", "__nv_", "nv_", "__", "."}) {
    if (take_prefix(bare, prefix)) break;
  }
  take_suffix(bare, "_t");
  const auto built_in = spelt_value(format_spellings, bare);
  return built_in ? built_in : described_format(lower);
}

std::string_view rounding_name(Rounding rounding) {
  return main_spelling(rounding_spellings, rounding);
}

std::optional<Rounding> find_rounding(std::string_view name) {
  return spelt_value(rounding_spellings, name);
}

std::string_view saturation_name(Saturation saturation) {
  return main_spelling(saturation_spellings, saturation);
}

std::optional<Saturation> find_saturation(std::string_view name) {
  return spelt_value(saturation_spellings, name);
}

std::string_view specials_name(Specials specials) {
  return main_spelling(specials_spellings, specials);
}

std::optional<Specials> find_specials(std::string_view name) {
  return spelt_value(specials_spellings, name);
}

std::vector<std::string_view> format_names() { return main_spellings(format_spellings); }
std::vector<std::string_view> rounding_names() { return main_spellings(rounding_spellings); }
std::vector<std::string_view> saturation_names() { return main_spellings(saturation_spellings); }
std::vector<std::string_view> specials_names() { return main_spellings(specials_spellings); }

}  // namespace convcheck
