#include "diagnose/edits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

using Edits = std::vector<Edit>;

constexpr std::array definite_modes{Rounding::nearest_even,    Rounding::nearest_away,
                                    Rounding::toward_zero,     Rounding::toward_negative,
                                    Rounding::toward_positive, Rounding::odd};

std::string rounding_words(Rounding mode) {
  constexpr std::array manners{"to nearest, ties to even",
                               "to nearest, ties away from zero",
                               "toward zero",
                               "down",
                               "up",
                               "to odd",
                               "stochastically"};
  return fmt::format("{} ({})", manners.at(static_cast<size_t>(mode)), rounding_name(mode));
}

Step& final_step(Variant& variant) {
  Conversion& conversion = variant.contract.conversion;
  return conversion.steps[conversion.step_count - 1];
}

template <class Change>
std::function<bool(Variant&)> always(Change change) {
  return [change](Variant& variant) {
    change(variant);
    return true;
  };
}

// `place` counts from the first step; a negative one, back from the end.
std::function<bool(Variant&)> inserting(const Step& step, int place = -1) {
  return [step, place](Variant& variant) {
    Conversion& conversion = variant.contract.conversion;
    if (conversion.step_count == max_steps) return false;
    Step* at = conversion.steps + (place < 0 ? conversion.step_count + place : place);
    Step* end = conversion.steps + conversion.step_count++;
    std::copy_backward(at, end, end + 1);
    *at = step;
    // The input is flushed as it is read, whatever comes next.
    if (at == conversion.steps) std::swap(at[0].flush_input, at[1].flush_input);
    return true;
  };
}

bool is_possible(const Format& from, const Step& step) {
  try {
    check_format(step.to);
    check_step(from, step);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// What the last step converts.
const Format& last_source(const Conversion& conversion) {
  return conversion.step_count == 1 ? conversion.from
                                    : conversion.steps[conversion.step_count - 2].to;
}

// Truncates to a format that has the subnormal range of `like`, and never overflows before it.
Step truncation_to(const Format& like, int fraction_bits) {
  return {.to = {.exponent_bits = smaller(like.exponent_bits + 1, formats::f64.exponent_bits),
                 .fraction_bits = fraction_bits,
                 .bias = like.bias,
                 .specials = Specials::ieee},
          .rounding = Rounding::toward_zero};
}

// Flushing as x86 and NVIDIA's GPUs do it: of what is tiny once rounded with no limit on exponents.
std::function<bool(Variant&)> flushing_as_hardware(const Format& format, Rounding mode) {
  Step unlimited{.to = formats::f64, .rounding = mode};
  unlimited.to.fraction_bits = format.fraction_bits;
  Step flush = truncation_to(format, format.fraction_bits);
  flush.flush_result = true;
  return [first = inserting(unlimited), second = inserting(flush)](Variant& variant) {
    return first(variant) && second(variant);
  };
}

int precision_of(const Format& format) {
  return is_integer(format) ? width(format) - 1 : format.fraction_bits;
}

Edits signedness_edits(const Format& from) {
  if (!is_integer(from)) return {};
  return {{{DiagnosisKind::sign_extension,
            from.is_signed ? "reads its input as unsigned, with no sign extension"
                           : "sign-extends its input, which is unsigned"},
           0,
           always([](Variant& variant) { variant.contract.conversion.from.is_signed ^= true; })}};
}

Edits scaling_edits(Scaling scaling) {
  const auto edit = [](const Cause& cause, Scaling other) {
    return Edit{cause, 0,
                always([other](Variant& variant) { variant.contract.adjustment.scaling = other; })};
  };
  if (scaling == Scaling::divide) {
    return {edit({DiagnosisKind::double_rounding,
                  "multiplies by the scale's rounded reciprocal, and does not divide"},
                 Scaling::reciprocal)};
  }
  if (scaling != Scaling::reciprocal) return {};
  return {edit({DiagnosisKind::skipped_step, "divides by the scale, and takes no reciprocal"},
               Scaling::divide)};
}

void add_chain_edits(const Conversion& conversion, Edits& edits) {
  const int inner_steps = conversion.step_count - 1;
  for (int kept = 0; kept + 1 < 1 << inner_steps; ++kept) {
    Conversion shorter{conversion.from, 0};
    std::string skipped;
    for (int i = 0; i <= inner_steps; ++i) {
      if (i == inner_steps || (kept >> i & 1) != 0) {
        shorter.steps[shorter.step_count++] = conversion.steps[i];
      } else {
        skipped += (skipped.empty() ? "" : " and ") + format_name(conversion.steps[i].to);
      }
    }
    const int lost = conversion.step_count - shorter.step_count;
    edits.push_back({{DiagnosisKind::skipped_step,
                      fmt::format("skips the {} step{}", skipped, lost > 1 ? "s" : "")},
                     lost - 2,
                     always([shorter](Variant& variant) {
                       variant.contract.conversion.step_count = shorter.step_count;
                       std::ranges::copy(shorter.steps, variant.contract.conversion.steps);
                     })});
  }
  for (int i = 0; i < inner_steps; ++i) {
    const Step& step = conversion.steps[i];
    const std::string name = format_name(step.to);
    const auto add = [&](DiagnosisKind kind, const std::string& behaviour, auto change) {
      edits.push_back(
          {{kind, fmt::format("{} in the {} step", behaviour, name)},
           1,
           always([=](Variant& variant) { change(variant.contract.conversion.steps[i]); })});
    };
    for (const Rounding mode : definite_modes) {
      if (mode == step.rounding) continue;
      add(DiagnosisKind::rounding_mode, "rounds " + rounding_words(mode),
          [mode](Step& own) { own.rounding = mode; });
    }
    const bool clamps = step.saturation == Saturation::none;
    add(DiagnosisKind::saturation, clamps ? "saturates" : "does not saturate",
        [clamps](Step& own) { own.saturation = clamps ? Saturation::finite : Saturation::none; });
    add(DiagnosisKind::subnormal_flush,
        step.flush_result ? "keeps subnormal results" : "flushes subnormal results to zero",
        [](Step& own) { own.flush_result = !own.flush_result; });
  }
}

void add_detours(const Conversion& conversion, Edits& edits) {
  const Format& from = last_source(conversion);
  const Step& last = last_step(conversion);
  if (conversion.step_count > 1 && last.rounding != Rounding::stochastic) {
    edits.push_back({{DiagnosisKind::double_rounding,
                      fmt::format("converts to {} before the {} step, not only after it",
                                  format_name(last.to), format_name(conversion.steps[0].to))},
                     2,
                     inserting(last, 0)});
  }
  using namespace formats;
  if (from == f64 && last.to != f32) {
    edits.push_back({{DiagnosisKind::double_rounding,
                      "rounds twice, first to an f32 whose subnormals are flushed"},
                     3,
                     flushing_as_hardware(f32, Rounding::nearest_even)});
  }
  for (const Format& via : {f32, f16, bf16, tf32, f64, e5m2, e4m3, i32, i64, i16, formats::u32}) {
    if (via == from || via == last.to) continue;
    for (const Rounding mode : definite_modes) {
      const bool rounds = !is_integer(from) || !is_integer(via);
      if (!rounds && mode != Rounding::nearest_even) continue;
      // With no infinity, an overflow would be a NaN that no later step is judged on.
      const Saturation saturation =
          via == e4m3 ? Saturation::finite : default_saturation(from, via);
      const Step step{.to = via, .rounding = mode, .saturation = saturation};
      const bool usual = mode == Rounding::nearest_even && !(rounds && is_integer(via));
      const std::string manner = usual ? "" : ", " + rounding_words(mode);
      edits.push_back(
          {{DiagnosisKind::double_rounding,
            fmt::format("{} twice, first to {}{}", is_integer(via) ? "converts" : "rounds",
                        format_name(via), manner)},
           usual || mode == last.rounding ? 2 : 5,
           inserting(step)});
    }
  }
}

void add_truncations(const Conversion& conversion, Edits& edits) {
  const Format& from = last_source(conversion);
  const Format& to = target(conversion);
  const auto add = [&](const Cause& cause, int rarity, const Step& step) {
    if (is_possible(from, step)) edits.push_back({cause, rarity, inserting(step)});
  };
  const int kept = is_integer(to) ? 0 : to.fraction_bits;
  for (int bits = kept + 1; bits < precision_of(from) && !is_integer(from); ++bits) {
    Step masked{.to = from, .rounding = Rounding::toward_zero};
    masked.to.fraction_bits = bits;
    masked.to.padding_bits = 0;
    const int lost = from.fraction_bits - bits;
    add({DiagnosisKind::sticky_bits,
         fmt::format("loses sticky bits: it rounds without the input's low {}",
                     lost == 1 ? "bit" : fmt::format("{} bits", lost))},
        3, masked);
  }
  if (is_integer(to) || !to.has_zero) return;
  for (int bits = kept + 1; bits <= precision_of(from); ++bits) {
    add({DiagnosisKind::sticky_bits,
         fmt::format("loses sticky bits: it rounds on only {} past the result's last",
                     bits == kept + 1 ? "1 bit" : fmt::format("{} bits", bits - kept))},
        4, truncation_to(to, bits));
  }
  add({DiagnosisKind::rounding_mode, "truncates, and yet overflows past the largest finite value"},
      2, truncation_to(to, kept));
}

Edits path_edits(const Conversion& conversion) {
  Edits edits;
  add_chain_edits(conversion, edits);
  add_detours(conversion, edits);
  add_truncations(conversion, edits);
  if (!is_integer(target(conversion)) && !is_integer(last_source(conversion))) {
    edits.push_back({{DiagnosisKind::rounding_mode, last_step(conversion).integral
                                                        ? "does not round to a whole number"
                                                        : "rounds to a whole number"},
                     1,
                     always([](Variant& variant) { final_step(variant).integral ^= true; })});
  }
  return edits;
}

Edits rounding_edits(const Step& last) {
  Edits edits;
  for (const Rounding mode : definite_modes) {
    if (mode == last.rounding) continue;
    edits.push_back({{DiagnosisKind::rounding_mode, "rounds " + rounding_words(mode)},
                     0,
                     always([mode](Variant& variant) {
                       final_step(variant).rounding = mode;
                       variant.contract.random = RandomLayout::none;
                     })});
  }
  return edits;
}

Edits saturation_edits(const Conversion& conversion) {
  const Format& to = target(conversion);
  Edits edits;
  const auto add = [&](Saturation mode, const std::string& behaviour) {
    Step step = last_step(conversion);
    if (std::exchange(step.saturation, mode) == mode || !is_possible(last_source(conversion), step))
      return;
    edits.push_back({{DiagnosisKind::saturation, behaviour}, 0, always([mode](Variant& variant) {
                       final_step(variant).saturation = mode;
                     })});
  };
  add(Saturation::none, is_integer(to)     ? "wraps around, and does not saturate"
                        : has_infinity(to) ? "overflows to infinity, and does not saturate"
                                           : "overflows to NaN, and does not saturate");
  add(Saturation::finite, is_integer(to) ? "saturates" : "saturates at the largest finite value");
  if (has_nan(to) && has_infinity(conversion.from)) {
    add(Saturation::keep_inf, "saturates finite inputs, and not infinities");
  }
  add(Saturation::unit, "clamps its results to [0, 1]");
  return edits;
}

Edits relu_edits(const Step& last) {
  if (!last.to.has_zero) return {};
  return {{{DiagnosisKind::saturation, last.relu ? "does not clamp negative inputs to zero"
                                                 : "clamps negative inputs to zero"},
           1,
           always([](Variant& variant) { final_step(variant).relu ^= true; })}};
}

Edits input_flush_edits(const Conversion& conversion) {
  if (is_integer(conversion.from)) return {};
  return {
      {{DiagnosisKind::subnormal_flush, conversion.steps[0].flush_input
                                            ? "does not flush subnormal inputs"
                                            : "flushes subnormal inputs to zero"},
       0,
       always([](Variant& variant) { variant.contract.conversion.steps[0].flush_input ^= true; })}};
}

Edits result_flush_edits(const Conversion& conversion) {
  const Format& from = last_source(conversion);
  const Step& last = last_step(conversion);
  if (is_integer(last.to) || !last.to.has_zero) return {};
  Edits edits{
      {{DiagnosisKind::subnormal_flush, last.flush_result ? "does not flush subnormal results"
                                                          : "flushes subnormal results to zero"},
       0,
       always([](Variant& variant) { final_step(variant).flush_result ^= true; })}};
  Step early = truncation_to(last.to, larger(precision_of(from), 1));
  early.flush_result = true;
  if (is_possible(from, early)) {
    edits.push_back({{DiagnosisKind::subnormal_flush,
                      "flushes subnormal results to zero before it rounds them"},
                     1,
                     inserting(early)});
  }
  if (last.rounding != Rounding::stochastic && last.to.fraction_bits > 0 &&
      is_possible(from, early)) {
    edits.push_back(
        {{DiagnosisKind::subnormal_flush, "flushes results that are tiny after rounding to zero"},
         2,
         flushing_as_hardware(last.to, last.rounding)});
  }
  return edits;
}

Edits zero_sign_edits(const Format& to) {
  if (is_integer(to) || !to.is_signed || !to.has_zero || nan_replaces_negative_zero(to)) return {};
  const auto edit = [](const char* behaviour, int rarity, bool zero, bool underflow) {
    return Edit{{DiagnosisKind::zero_sign, behaviour}, rarity, always([=](Variant& variant) {
                  variant.zero_loses_sign = zero;
                  variant.underflow_loses_sign = underflow;
                })};
  };
  return {edit("gives +0 wherever the result should be -0", 0, true, true),
          edit("gives +0 for -0", 1, true, false),
          edit("gives +0 for a negative input that underflows", 1, false, true)};
}

}  // namespace

std::vector<std::vector<Edit>> edit_groups(const Contract& contract) {
  const Conversion& conversion = contract.conversion;
  return {signedness_edits(conversion.from),
          scaling_edits(contract.adjustment.scaling),
          path_edits(conversion),
          rounding_edits(last_step(conversion)),
          saturation_edits(conversion),
          relu_edits(last_step(conversion)),
          result_flush_edits(conversion),
          input_flush_edits(conversion),
          zero_sign_edits(target(conversion))};
}

}  // namespace convcheck
