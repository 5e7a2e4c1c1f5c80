#include "inputs/calls.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>
#include <utility>

#include "harness/spans.hpp"
#include "inputs/adjusted.hpp"
#include "inputs/boundaries.hpp"

namespace convcheck {
namespace {

using LaneCodes = std::array<u64, max_lanes>;

// Few values are repeated, beside other neighbours or other random bits, up to this many calls.
constexpr size_t least_mixed_calls = 1 << 15;

// A narrow domain may hold few boundaries, so its ends and an even spread are added.
void add_domain_values(const Contract& contract, std::vector<u64>& values) {
  constexpr u64 spread = 1 << 12;
  const Format& from = contract.conversion.from;
  const u64 least = rank(from, contract.domain.min);
  const u64 range = rank(from, contract.domain.max) - least;
  const u64 sign = sign_bit(from);
  std::set<u64> extra;
  const auto add = [&](u64 offset) {
    const u64 key = least + std::min(offset, range);
    extra.insert(is_integer(from) || key >= sign ? key ^ sign : (sign - key) | sign);
  };
  const u64 gap = range / spread + 1;
  for (u64 i = 0; i < spread; ++i) add(i * gap + mix(i) % gap);
  for (u64 i = 0; i < 4; ++i) {
    add(i);
    add(range - i);
  }
  for (const u64 value : values) extra.erase(value);
  values.insert(values.end(), extra.begin(), extra.end());
}

// Returns how many of the values lay outside.
u64 keep_inside_domain(const Contract& contract, std::vector<u64>& values) {
  if (!contract.domain.bounded) return 0;
  add_domain_values(contract, values);
  return std::erase_if(values, [&](u64 code) { return !in_domain(contract, code); });
}

// Words that put the sum exactly at, or one short of, a carry when the input is a boundary.
u32 directed_random_word(const Contract& contract, u64 noise) {
  const bool halves = contract.random == RandomLayout::ptx;
  const int bits = halves ? 32 - __builtin_clz(usable_random_bits(contract) & 0xffff)
                          : larger(contract.random_bits, 1);
  const u32 half = 1U << (bits - 1);
  const std::array<u32, 5> choices{0, 1, half - 1, half, low_bits<u32>(bits)};
  const u32 low = choices.at(noise % choices.size());
  return halves ? choices.at((noise >> 8) % choices.size()) << 16 | low : low;
}

class CallMaker {
 public:
  explicit CallMaker(const Contract& contract)
      : contract_(contract),
        lanes_(static_cast<size_t>(contract.lane_count)),
        made_{Calls(contract)} {}

  void add_witnesses(const std::vector<Witness>& witnesses) {
    for (const Witness& witness : witnesses) {
      const auto inside = [&](u64 code) { return in_domain(contract_, code); };
      if (!std::all_of(witness.in.begin(), witness.in.end(), inside)) {
        ++made_.excluded;
      } else if (operand_words(contract_) > contract_.src_words ||
                 witnessed_.insert(witness.in).second) {
        made_.calls.set_operands(witness.operands);
        made_.calls.add(witness.in, made_.calls.size(), witness.rbits);
      }
    }
  }

  void add_boundaries() {
    made_.complete = sweep_kind(contract_) == SweepKind::none;
    const std::vector<u64> plain = boundary_values(contract_.conversion);
    for (u32 index = 0; index < setting_count(contract_); ++index) {
      made_.calls.set_operands(setting(contract_, index));
      add_values(adjusted_boundaries(contract_, index, plain));
    }
    add_open_operand_calls(plain, made_.calls);
  }

  DirectedCalls take() { return std::move(made_); }

 private:
  void add_values(std::vector<u64> values) {
    const int register_bits = width(contract_.conversion.from) * contract_.lane_count;
    const bool stochastic = contract_.random_words != 0;
    if (register_bits <= 16 && !stochastic && (lanes_ > 1 || contract_.domain.bounded))
      return add_whole_register(register_bits);

    made_.excluded += keep_inside_domain(contract_, values);
    if (values.empty()) return;
    size_t rounds = lanes_ > 1 || stochastic
                        ? least_mixed_calls / setting_count(contract_) / values.size() + 1
                        : 1;
    if (stochastic) ++rounds;
    for (size_t round = 0; round < rounds; ++round) add_mixed(values, round);
    if (lanes_ > 1) add_alike(values);
  }

  void add(const LaneCodes& codes, bool directs_random_bits = false) {
    const std::span<const u64> in(codes.data(), lanes_);
    // A witness has run already, and must not be counted twice.
    if (!witnessed_.empty() && witnessed_.contains(in)) return;
    const u64 seed = made_.calls.size();
    std::array<u32, max_lanes> rbits;
    const auto words = static_cast<size_t>(directs_random_bits ? contract_.random_words : 0);
    for (size_t i = 0; i < words; ++i)
      rbits[i] = directed_random_word(contract_, mix(seed << 8 | i));
    made_.calls.add(in, seed, std::span(rbits).first(words));
  }

  void add_whole_register(int register_bits) {
    const int lane_bits = width(contract_.conversion.from);
    LaneCodes codes{};
    for (u32 bits = 0; bits < 1U << register_bits; ++bits) {
      bool inside = true;
      for (size_t lane = 0; lane < lanes_; ++lane) {
        codes[lane] = read_field(&bits, static_cast<int>(lane) * lane_bits, lane_bits);
        inside = inside && in_domain(contract_, codes[lane]);
      }
      if (inside) {
        add(codes);
      } else {
        ++made_.excluded;
      }
    }
  }

  // Each lane walks all the values with a start and a stride of its own.
  void add_mixed(const std::vector<u64>& values, size_t round) {
    const size_t count = values.size();
    std::array<size_t, max_lanes> at{};
    std::array<size_t, max_lanes> stride{1};
    for (size_t lane = 1; lane < lanes_; ++lane) {
      const u64 noise = mix(round * max_lanes + lane);
      at[lane] = noise % count;
      stride[lane] = (noise >> 32) % count;
      while (std::gcd(stride[lane], count) != 1) ++stride[lane];
    }
    if (lanes_ == 1 && takes_source_alone(contract_) && !contract_.junk_between_lanes &&
        witnessed_.empty())
      return made_.calls.add_each(values);
    LaneCodes codes{};
    for (size_t call = 0; call < count; ++call) {
      for (size_t lane = 0; lane < lanes_; ++lane) {
        codes[lane] = values[at[lane]];
        at[lane] += stride[lane];
        if (at[lane] >= count) at[lane] -= count;
      }
      add(codes, round % 2 == 1);
    }
  }

  // Lanes that are close, or equal: a routine may take a shortcut when all are of one kind.
  void add_alike(const std::vector<u64>& values) {
    LaneCodes codes{};
    for (size_t first = 0; first < values.size(); first += lanes_) {
      for (size_t lane = 0; lane < lanes_; ++lane)
        codes[lane] = values[(first + lane) % values.size()];
      add(codes);
    }
    for (size_t i = 0; i < values.size(); i += values.size() / 1024 + 1) {
      codes.fill(values[i]);
      add(codes);
    }
  }

  struct ByCodes {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    bool operator()(std::span<const u64> a, std::span<const u64> b) const {
      return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
    }
  };

  const Contract& contract_;
  size_t lanes_;
  DirectedCalls made_;
  std::set<std::span<const u64>, ByCodes> witnessed_;
};

}  // namespace

Calls::Calls(const Contract& contract)
    : contract_(&contract),
      stride_(static_cast<size_t>(operand_words(contract))),
      run_time_(setting(contract, 0)) {}

void Calls::add(std::span<const u64> codes, u64 seed, std::span<const u32> rbits) {
  words_.resize(words_.size() + stride_);
  u32* operands = &words_[words_.size() - stride_];
  pack_operands(*contract_, codes.data(), seed, operands);
  write_operands(*contract_, run_time_, operands);
  std::copy(rbits.begin(), rbits.end(), operands + contract_->src_words);
}

void Calls::add_each(std::span<const u64> codes) {
  const int at = contract_->lanes[0].src_at;
  const int bits = width(contract_->conversion.from);
  size_t word = words_.size();
  words_.resize(word + codes.size() * stride_);
  for (const u64 code : codes)
    write_field(&words_[std::exchange(word, word + stride_)], at, bits, code);
}

void Calls::set_last_lane(int lane, u64 code) {
  write_field(&words_[words_.size() - stride_], contract_->lanes[lane].src_at,
              width(contract_->conversion.from), code);
}

Calls Calls::picked(std::span<const size_t> indices) const {
  Calls some(*contract_);
  for (const size_t index : indices) some.add_copy(operands(index));
  return some;
}

Calls Calls::where(const std::function<bool(size_t call)>& is_wanted) const {
  Calls some(*contract_);
  for (size_t call = 0; call < size(); ++call) {
    if (is_wanted(call)) some.add_copy(operands(call));
  }
  return some;
}

Calls Calls::with_operands_of(const u32* call) const {
  const int first = scale_word(*contract_);
  return where(
      [&](size_t own) { return std::equal(call + first, call + stride_, operands(own) + first); });
}

std::map<std::pair<u32, int>, std::vector<size_t>> Calls::by_operands() const {
  std::map<std::pair<u32, int>, std::vector<size_t>> groups;
  for (size_t call = 0; call < size(); ++call) {
    const Operands own = read_operands(*contract_, operands(call));
    groups[{own.scale, own.zero_point}].push_back(call);
  }
  return groups;
}

Calls Calls::cycled(size_t count, size_t first) const {
  Calls copies(*contract_);
  for (size_t done = 0; done < count;) {
    const size_t at = (first + done) % size();
    const size_t part = std::min(count - done, size() - at);
    copies.add_words(words(at, part));
    done += part;
  }
  return copies;
}

void DirectedCalls::for_each_batch(
    const std::function<void(const Calls&, size_t first)>& use) const {
  if (batch_starts.empty()) return use(calls, 0);
  for (size_t batch = 0, first = 0; batch <= batch_starts.size(); ++batch) {
    const size_t end = batch < batch_starts.size() ? batch_starts[batch] : calls.size();
    use(calls.cycled(end - first, first), first);
    first = end;
  }
}

std::vector<u64> directed_values(const Contract& contract, u32 setting_index) {
  std::vector<u64> values =
      adjusted_boundaries(contract, setting_index, boundary_values(contract.conversion));
  keep_inside_domain(contract, values);
  return values;
}

DirectedCalls directed_calls(const Case& subject_case, InputLevel level) {
  CallMaker maker(subject_case.contract);
  maker.add_witnesses(subject_case.witnesses);
  if (level != InputLevel::witnesses) maker.add_boundaries();
  return maker.take();
}

void add_sweep_call(Calls& calls, u64 index) {
  const Contract& contract = calls.contract();
  const auto span = static_cast<u32>(index >> span_bits);
  const auto step = static_cast<u32>(index % span_length);
  LaneCodes codes{};
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    codes.at(static_cast<size_t>(lane)) =
        lane_code(contract, lane_run<u64>(contract, span, lane), lane, step);
  }
  keep_to_domain(contract, codes.data());
  calls.set_operands(setting(contract, setting_of_span(contract, span)));
  calls.add(codes, call_seed(contract, span, step));
}

}  // namespace convcheck
