// The closed sets of words in ledgers, case files and options.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace convcheck {

enum class InputLevel { automatic, witnesses, quick, exhaustive };
enum class Load { ptx, cubin };
enum class Status { pass, fail, unverified };
enum class Coverage { none, sampled, exhaustive };

enum class Reason {
  none,
  no_device,
  needs_arch,
  no_compiler,
  no_framework,  // Python, or a framework that the subject needs, is missing.
  no_subject,
  no_inputs,
  device_error,      // The device could not be started, or ran out of memory.
  self_test_failed,  // The fault planted on this device was not found.
  no_scratch,        // The temporary folder is full, or cannot be written.
  unsupported,       // convcheck cannot say what is right for this subject.
};

enum class FindingKind {
  value,
  clobber,
  overrun,
  overread,     // It read outside an array.
  padding,      // Of tiled block scales: it is not zero.
  statistics,   // Opaque stochastic rounding is biased, or its lanes are correlated.
  fp_state,     // The host's rounding mode or flush flags were left changed.
  result_type,  // A Python function returned another dtype, shape or device than its case says.
  codegen,
  build,
  crash,
  timeout,
  checker,  // The sweep and the CPU's judge disagree.
};

// The kinds whose failing calls are counted exactly. Of the others, a row only lists a few.
struct CountedKind {
  FindingKind kind;
  std::string_view key;     // Of its count in a ledger.
  std::string_view plural;  // In the gate's messages.
  std::string_view phrase;  // In reports, after "3 of 256 inputs".
};

inline constexpr auto counted_kinds = std::to_array<CountedKind>({
    {FindingKind::value, "mismatches", "wrong values", "gave a wrong value"},
    {FindingKind::clobber, "clobbers", "clobbers", "had the source clobbered"},
    {FindingKind::overrun, "overruns", "overruns", "wrote outside dst"},
});

// The table's size for a kind that is not in it.
constexpr size_t counted_index(FindingKind kind) {
  size_t index = 0;
  while (index < counted_kinds.size() && counted_kinds[index].kind != kind) ++index;
  return index;
}

constexpr bool is_counted(FindingKind kind) { return counted_index(kind) < counted_kinds.size(); }

enum class DiagnosisKind {
  rounding_mode,
  double_rounding,
  skipped_step,
  saturation,
  subnormal_flush,
  sticky_bits,
  nan,
  zero_sign,
  lane_order,
  cross_lane,
  sign_extension,
  single_lane,
  source_clobber,
  constant_folding,
  scale_rule,
  amax_rounding,
  zero_block,
  scale_padding,
  unknown,
};

// Each enumerator's word, in order.
template <class Enum>
inline constexpr std::nullptr_t words{};

template <>
inline constexpr auto words<InputLevel> = std::to_array<std::string_view>({"auto", "witnesses",
                                                                           "quick", "exhaustive"});
template <>
inline constexpr auto words<Load> = std::to_array<std::string_view>({"ptx", "cubin"});
template <>
inline constexpr auto words<Status> = std::to_array<std::string_view>({"pass", "fail",
                                                                       "UNVERIFIED"});
template <>
inline constexpr auto words<Coverage> = std::to_array<std::string_view>({"none", "sampled",
                                                                         "exhaustive"});
template <>
inline constexpr auto words<Reason> = std::to_array<std::string_view>(
    {"none", "no_device", "needs_arch", "no_compiler", "no_framework", "no_subject", "no_inputs",
     "device_error", "self_test_failed", "no_scratch", "unsupported"});
template <>
inline constexpr auto words<FindingKind> = std::to_array<std::string_view>(
    {"value", "clobber", "overrun", "overread", "padding", "statistics", "fp_state", "result_type",
     "codegen", "build", "crash", "timeout", "checker"});
template <>
inline constexpr auto words<DiagnosisKind> = std::to_array<std::string_view>(
    {"rounding_mode", "double_rounding", "skipped_step", "saturation", "subnormal_flush",
     "sticky_bits", "nan", "zero_sign", "lane_order", "cross_lane", "sign_extension", "single_lane",
     "source_clobber", "constant_folding", "scale_rule", "amax_rounding", "zero_block",
     "scale_padding", "unknown"});

template <class Enum>
constexpr std::string_view word(Enum value) {
  return words<Enum>.at(static_cast<size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> find_word(std::string_view text) {
  for (size_t i = 0; i < words<Enum>.size(); ++i) {
    if (words<Enum>[i] == text) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace convcheck
