// What cases and cvt forms share: the default places of lanes, and the meaning of some modes.
#pragma once

#include "harness/contract.hpp"

namespace convcheck {

// The bits that one value takes: 6- and 7-bit formats have a byte each.
constexpr int stored_bits(const Format& format) {
  const int bits = width(format) + format.padding_bits;
  return bits == 6 || bits == 7 ? 8 : bits;
}

constexpr int dense_offset(const Format& format, int lane) {
  return lane * stored_bits(format) + format.padding_bits;
}

constexpr int words_for(int bits) { return (bits + 31) / 32; }

constexpr Contract dense_contract(const Conversion& conversion, int lanes) {
  Contract contract{.conversion = conversion, .lane_count = lanes};
  for (int i = 0; i < lanes; ++i) {
    contract.lanes[i].src_at = dense_offset(conversion.from, i);
    contract.lanes[i].dst_at = dense_offset(target(conversion), i);
  }
  contract.src_words = words_for(contract.lanes[lanes - 1].src_at + width(conversion.from));
  contract.dst_words = words_for(contract.lanes[lanes - 1].dst_at + width(target(conversion)));
  return contract;
}

// The values that one cvt.rs converts; zero if no form gives this format.
constexpr int stochastic_slots(const Format& to) {
  if (to == formats::f16 || to == formats::bf16) return 2;
  const bool narrow = to == formats::e4m3 || to == formats::e5m2 || to == formats::e2m3 ||
                      to == formats::e3m2 || to == formats::e2m1;
  return narrow ? 4 : 0;
}

constexpr int default_share(const Contract& contract) {
  return contract.random == RandomLayout::ptx ? stochastic_slots(target(contract.conversion)) : 1;
}

// Gives each run of `share` lanes a word of `rbits`. `contract.random` is already set.
constexpr void share_random_words(Contract& contract, int share) {
  for (int i = 0; i < contract.lane_count; ++i) {
    contract.lanes[i].random_word = i / share;
    contract.lanes[i].slot = i % default_share(contract);
  }
  contract.random_words = (contract.lane_count + share - 1) / share;
}

// PTX's .ftz, which touches f32 alone.
constexpr void set_ftz(const Format& from, Step& step, bool ftz) {
  step.flush_input = ftz && from == formats::f32;
  step.flush_result = ftz && step.to == formats::f32;
}

constexpr bool same_step(const Step& a, const Step& b) {
  return a.to == b.to && a.rounding == b.rounding && a.saturation == b.saturation &&
         a.relu == b.relu && a.flush_input == b.flush_input && a.flush_result == b.flush_result &&
         a.integral == b.integral && a.positive_zero == b.positive_zero;
}

}  // namespace convcheck
