#include "blocks/directed.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace convcheck::blocks {
namespace {

constexpr u32 random_blocks = 1 << 12;

class BlockMaker {
 public:
  BlockMaker(const BlockRule& rule, u32 tensor_scale, Calls& calls)
      : rule_(rule),
        size_(static_cast<u32>(rule.format.size)),
        sign_(static_cast<u32>(sign_bit(rule.plain))),
        largest_(static_cast<u32>(largest_finite_code(rule.plain))),
        range_(range_under(rule, tensor_scale)),
        calls_(calls) {}

  void add_witness(const Witness& witness) {
    add(witness.block_scale.value_or(0),
        [&](u32 lane) { return static_cast<u32>(witness.in[lane]); });
  }

  void add_directed() {
    if (rule_.quantises) {
      add_zeros();
      add_boundary_maxima();
      add_specials();
      add_ties();
      if (width(rule_.plain) == 16) add_every_maximum();
    } else {
      add_every_element();
    }
    add_random();
  }

 private:
  using Words = std::array<u32, max_block_size + 2>;

  template <class CodeOf>
  void add(u32 scale, CodeOf code_of) {
    Words words{};
    start_block(rule_, words.data(), scale, range_.tensor_scale);
    for (u32 lane = 0; lane < size_; ++lane)
      put_input(rule_, words.data(), static_cast<int>(lane), code_of(lane));
    calls_.add_copy(words.data());
  }

  u64 random() { return mix(++draws_); }
  u32 random_sign() { return static_cast<u32>(random()) & sign_; }

  void add_beside(u32 code, u32 position, u32 others_up_to) {
    add(0, [&](u32 lane) {
      return lane == position ? code : companion(rule_, others_up_to, random());
    });
  }

  u32 nearest_input(u32 f32_code) const {
    return convert(formats::f32, {.to = rule_.plain, .saturation = Saturation::finite}, f32_code);
  }

  void add_zeros() {
    add(0, [](u32) { return 0U; });
    add(0, [&](u32) { return sign_; });
    for (u32 position = 0; position < size_; ++position) add_beside(sign_, position, 0);
  }

  // Subnormal maxima, and scales that overflow or underflow, are among these.
  void add_boundary_maxima() {
    std::set<u32> maxima;
    const auto add_around = [&](u32 code) {
      for (const u32 near : {code - 1, code, code + 1}) {
        if (near != 0 && near <= largest_) maxima.insert(near);
      }
    };
    const u32 least_normal = 1U << rule_.plain.fraction_bits;
    for (u32 code = 1; code <= largest_; code += smaller(code, least_normal)) add_around(code);
    for (u32 scale = 0; scale + 1 < scale_count(rule_.format); ++scale)
      add_around(range_.tops[scale] + 1);
    add_around(largest_);
    for (const u32 amax : maxima) {
      // Alone, so that a finding is easy to read; then among others, at every position.
      add(0, [&](u32 lane) { return lane == 0 ? amax : 0; });
      for (u32 position = 0; position < size_; ++position) {
        // Well below the maximum, so that the scale changes if this position is left out of it.
        add_beside(amax | random_sign(), position,
                   amax - smaller(amax, (position + amax) % 2 * least_normal));
      }
    }
  }

  void add_specials() {
    const u32 infinity = largest_ + 1;
    const u32 quiet = infinity | 1U << (rule_.plain.fraction_bits - 1);
    for (const u32 magnitude : {quiet, infinity, infinity + 1, sign_ - 1}) {
      for (const u32 code : {magnitude, magnitude | sign_}) {
        for (const u32 others : {nearest_input(f32_one), 0U, 1U, largest_}) {
          for (u32 position = 0; position < size_; ++position) add_beside(code, position, others);
        }
        add(0, [&](u32) { return code; });
        add(0, [&](u32 lane) { return lane % 2 == 0 ? code : infinity; });
        add(0, [&](u32 lane) { return lane % 2 == 0 ? infinity : code; });
      }
    }
  }

  // Under each scale: every element, and every midpoint between two with its neighbours.
  void add_ties() {
    Format halves = rule_.format.element;
    if (is_integer(halves))
      ++halves.integer_bits;
    else
      ++halves.fraction_bits;
    halves.specials = Specials::none;
    const int exponent = rule_.format.element_exponent - (is_integer(halves) ? 1 : 0);
    const auto last = static_cast<u32>(2 * largest_finite_code(rule_.format.element) + 1);
    // A tie under a tensor scale is itself rounded, so it may lie a little further off.
    const u32 reach = has_tensor_scale(rule_.format) ? 3 : 1;
    for (u32 scale = 0; scale + 1 < scale_count(rule_.format); ++scale) {
      const u32 top = range_.tops[scale];
      if (scale != 0 && top == range_.tops[scale - 1]) continue;
      std::vector<u32> values;
      for (u32 code = 1; code <= last; ++code) {
        const u32 middle = nearest_input(multiply_f32(
            convert_shifted(halves, code, exponent, Step{formats::f32}), unit_of(scale)));
        const u32 spread = code % 2 * reach;
        for (u32 near = middle - smaller(middle, spread); near <= smaller(middle + spread, top);
             ++near) {
          values.insert(values.end(), {near, near | sign_});
        }
      }
      add_under(top, values);
    }
  }

  // What an element of 1 stands for, in f32.
  u32 unit_of(u32 scale) const {
    const u32 wide = widen(rule_.format.scale, scale);
    return takes_reciprocal_tensor_scale(rule_.scale_rule)
               ? divide_f32(wide, range_.tensor_scale)
               : multiply_f32(wide, range_.tensor_scale);
  }

  void add_under(u32 amax, const std::vector<u32>& values) {
    for (size_t first = 0; first < values.size(); first += size_ - 1) {
      const auto turn = static_cast<u32>(random() % size_);
      add(0, [&](u32 lane) {
        const u32 step = (lane + turn) % size_;
        return step == 0 ? amax : values[(first + step - 1) % values.size()];
      });
    }
  }

  void add_every_maximum() {
    for (u32 amax = 1; amax <= largest_; ++amax)
      add_beside(amax | random_sign(), amax % size_, amax);
  }

  // Every element in every lane under every scale.
  void add_every_element() {
    const auto mask = static_cast<u32>(code_mask(rule_.format.element));
    for (u32 scale = 0; scale < scale_count(rule_.format); ++scale) {
      // Neighbours differ by an odd step, which changes with the scale.
      for (u32 code = 0; code <= mask; ++code)
        add(scale, [&](u32 lane) { return (code + lane * (2 * scale + 1) + lane / 16) & mask; });
    }
  }

  void add_random() {
    const u32 first = groups_of_every_value(rule_.format) * scale_count(rule_.format);
    Words words{};
    for (u32 index = first; index < first + random_blocks; ++index) {
      sweep_block(rule_, range_, index, words.data());
      calls_.add_copy(words.data());
    }
  }

  const BlockRule& rule_;
  u32 size_;
  u32 sign_;
  u32 largest_;
  BlockRange range_;
  Calls& calls_;
  u64 draws_ = 0;
};

}  // namespace

std::vector<u32> tensor_scales(const Case& subject_case) {
  const OperandValues& scales = subject_case.contract.scales;
  if (scales.count == 0) return {f32_one};
  return {scales.words, scales.words + scales.count};
}

BlockRange range_under(const BlockRule& rule, u32 tensor_scale) {
  BlockRange range{.tensor_scale = tensor_scale};
  for (u32 scale = 0; rule.quantises && scale < scale_count(rule.format); ++scale) {
    // Scales rise with amax, so the largest amax is found a bit at a time.
    u32& top = range.tops[scale];
    for (auto bit = static_cast<u32>(sign_bit(rule.plain) / 2); bit != 0; bit /= 2) {
      if ((top | bit) <= largest_finite_code(rule.plain) &&
          scale_of_number(rule, widen(rule.plain, top | bit), tensor_scale).code <= scale) {
        top |= bit;
      }
    }
  }
  return range;
}

DirectedCalls directed_blocks(const Case& subject_case, InputLevel level) {
  const BlockRule& rule = std::get<BlockRule>(subject_case.rule);
  DirectedCalls directed{Calls(subject_case.contract)};
  const auto next_batch = [&](u32 tensor_scale) {
    if (directed.calls.size() != 0) directed.batch_starts.push_back(directed.calls.size());
    return BlockMaker(rule, tensor_scale, directed.calls);
  };
  std::set<u32> of_witnesses;
  for (const Witness& witness : subject_case.witnesses) of_witnesses.insert(witness.operands.scale);
  for (const u32 tensor_scale : of_witnesses) {
    BlockMaker maker = next_batch(tensor_scale);
    for (const Witness& witness : subject_case.witnesses) {
      if (witness.operands.scale == tensor_scale) maker.add_witness(witness);
    }
  }
  if (level == InputLevel::witnesses) return directed;
  for (const u32 tensor_scale : tensor_scales(subject_case))
    next_batch(tensor_scale).add_directed();
  directed.complete = !rule.quantises && !has_tensor_scale(rule.format);
  return directed;
}

}  // namespace convcheck::blocks
