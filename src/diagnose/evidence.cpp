#include "diagnose/evidence.hpp"

#include <algorithm>
#include <numeric>

#include "judge/judge.hpp"

namespace convcheck {
namespace {

class Predictor {
 public:
  explicit Predictor(const Variant& variant) : variant_(variant), all_(all_predictions(variant)) {}

  Expected<u64> operator()(const Evidence& evidence, size_t call, int lane) const {
    return all_.empty() ? prediction(variant_, evidence.lane_input(call, lane))
                        : all_[evidence.input(call, lane)];
  }

 private:
  const Variant& variant_;
  std::vector<Expected<u64>> all_;
};

// The source's extreme value that lies within the format's range, on one side.
u64 range_end(const Format& from, const Format& format, bool negative) {
  const auto extreme = [&](const Format& of) {
    return !negative        ? largest_finite_code(of)
           : is_integer(of) ? sign_bit(of)
           : of.is_signed   ? sign_bit(of) | largest_finite_code(of)
                            : 0;
  };
  if (negative && !from.is_signed) return 0;
  // An unsigned float format takes magnitudes, so its range is the same on both sides.
  Format signed_format = format;
  signed_format.is_signed = format.is_signed || !is_integer(format);
  const Step inward{
      .to = from, .rounding = Rounding::toward_zero, .saturation = Saturation::finite};
  return prediction({{.conversion = {signed_format, 1, {inward}}}}, {extreme(signed_format)}).code;
}

}  // namespace

LaneInput lane_input_of(const Contract& contract, const u32* operands, int lane) {
  return {source_lane(contract, operands, lane), lane, random_word(contract, operands, lane),
          read_operands(contract, operands)};
}

void Evidence::add(const Evidence& more) {
  calls_.add_words(more.calls_.words(0, more.size()));
  results_.insert(results_.end(), more.results_.begin(), more.results_.end());
}

u64 Evidence::input(size_t call, int lane) const {
  return source_lane(contract(), calls_.operands(call), lane);
}

LaneInput Evidence::lane_input(size_t call, int lane) const {
  return lane_input_of(contract(), calls_.operands(call), lane);
}

u64 Evidence::output(size_t call, int lane) const {
  return result_lane(contract(), dst(call), lane);
}

bool Evidence::is_wrong(size_t call, int lane) const {
  return !accepts(contract(), expected_lane(contract(), calls_.operands(call), lane),
                  output(call, lane));
}

u64 plain_value(const Contract& contract) {
  return in_domain<u64>(contract, 0) ? 0 : contract.domain.min;
}

void add_reduced_call(Calls& calls, const u32* operands, LaneSet kept, std::optional<u64> filler) {
  const Contract& contract = calls.contract();
  std::vector<u32> words(operands, operands + operand_words(contract));
  const u64 plain = filler.value_or(plain_value(contract));
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    if (kept[static_cast<size_t>(lane)]) continue;
    write_field(words.data(), contract.lanes[lane].src_at, width(contract.conversion.from), plain);
  }
  calls.add_words(words);
}

ClassBounds class_bounds_of(const Contract& contract) {
  const Conversion& conversion = contract.conversion;
  const Format& from = conversion.from;
  ClassBounds bounds{.from = from,
                     .to = target(conversion),
                     .range = {true, range_end(from, from, true), range_end(from, from, false)},
                     .precision = word_bits<u64>,
                     .least_unit = lowest_binade,
                     .least_normal = is_integer(from) ? lowest_binade : min_exponent(from)};
  // Once scaled or offset, the input alone does not say where a value lies in the target.
  if (adjusts(contract.adjustment)) return bounds;
  const auto by_value = [&](u64 a, u64 b) { return rank(from, a) < rank(from, b); };
  for (const Step& step : std::span(conversion.steps, conversion.step_count)) {
    const Format& to = step.to;
    bounds.range.min = std::max(bounds.range.min, range_end(from, to, true), by_value);
    bounds.range.max = std::min(bounds.range.max, range_end(from, to, false), by_value);
    if (is_integer(to) || step.integral) bounds.least_unit = larger(bounds.least_unit, 0);
    if (is_integer(to)) continue;
    bounds.precision = smaller(bounds.precision, to.fraction_bits);
    bounds.least_unit = larger(bounds.least_unit, min_exponent(to) - to.fraction_bits);
    bounds.least_normal = larger(bounds.least_normal, min_exponent(to));
  }
  return bounds;
}

Variant declared_variant(const Contract& contract) {
  Variant variant{contract};
  variant.contract.domain = {};
  return variant;
}

Rule declared_rule(const Contract& contract) {
  Rule rule;
  std::ranges::fill(rule.variants, declared_variant(contract));
  for (int lane = 0; lane < contract.lane_count; ++lane) rule.lanes[lane].source = lane;
  return rule;
}

Expected<u64> prediction(const Variant& variant, const LaneInput& lane_input) {
  return predict<u64, false>(variant, lane_input.lane, lane_input.code, lane_input.random,
                             lane_input.operands);
}

std::vector<Expected<u64>> all_predictions(const Variant& variant) {
  const int bits = width(variant.contract.conversion.from);
  if (bits > 16 || !takes_source_alone(variant.contract)) return {};
  std::vector<Expected<u64>> all(size_t{1} << bits);
  for (u64 code = 0; code < all.size(); ++code) all[code] = prediction(variant, {code});
  return all;
}

bool is_covered(const Rule& rule, const Evidence& evidence, size_t call, int lane) {
  const u64 signs = rule.lanes[lane].covering_signs;
  const int at = evidence.contract().lanes[lane].dst_at;
  return signs != 0 && (read_field(evidence.dst(call), at / 64 * 64, at % 64) & signs) != 0;
}

Unexplained unexplained_by(const Rule& rule, const Evidence& evidence) {
  const Contract& contract = evidence.contract();
  const std::array<Predictor, most_variants> predictors{Predictor(rule.variants[0]),
                                                        Predictor(rule.variants[1])};
  const u64 all_ones = code_mask(target(contract.conversion));
  Unexplained unexplained;
  for (size_t call = 0; call < evidence.size(); ++call) {
    for (int lane = 0; lane < contract.lane_count; ++lane) {
      const LaneRule& own = rule.lanes[lane];
      const Predictor& predictor = predictors.at(static_cast<size_t>(own.variant));
      const u64 got = evidence.output(call, lane);
      if (is_covered(rule, evidence, call, lane)
              ? got == all_ones
              : accepts(contract, predictor(evidence, call, own.source), got)) {
        continue;
      }
      unexplained.lanes.set(static_cast<size_t>(lane));
      unexplained.calls.at(static_cast<size_t>(lane)).push_back(static_cast<u32>(call));
      ++unexplained.count;
      const Exact<u64> value = decode(contract.conversion.from, evidence.input(call, lane));
      unexplained.simplest = larger(unexplained.simplest, witness_key(value, call, lane));
    }
  }
  return unexplained;
}

ErrorHistogram histogram_of(const Evidence& evidence, size_t calls) {
  const Contract& contract = evidence.contract();
  const Variant declared = declared_variant(contract);
  const Predictor predictor(declared);
  const ClassBounds bounds = class_bounds_of(contract);
  ErrorHistogram histogram;
  HistogramWriter writer(histogram);
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    for (size_t call = 0; call < calls; ++call) {
      const Expected<u64> want = predictor(evidence, call, lane);
      const u64 got = evidence.output(call, lane);
      if (accepts(contract, want, got)) continue;
      writer.add_wrong(bounds, call, lane, evidence.input(call, lane), want.code, got);
    }
    writer.end_lane(lane);
  }
  writer.finish();
  return histogram;
}

u64 wrong_results(const ErrorHistogram& histogram) {
  return std::accumulate(std::begin(histogram.by_class), std::end(histogram.by_class), u64{0});
}

void merge_into(ErrorHistogram& sum, const ErrorHistogram& part) {
  const auto add = [](std::span<u64> to, const u64* from) {
    for (u64& count : to) count += *from++;
  };
  add(sum.by_class, part.by_class);
  add(sum.by_lane, part.by_lane);
  add(sum.by_binade, part.by_binade);
  for (int kind = 0; kind < input_classes; ++kind) {
    sum.simplest[kind] = larger(sum.simplest[kind], part.simplest[kind]);
  }
  sum.worst_ulps = larger(sum.worst_ulps, part.worst_ulps);
  sum.work += part.work;
  sum.unexplained += part.unexplained;
  sum.simplest_unexplained = larger(sum.simplest_unexplained, part.simplest_unexplained);
}

}  // namespace convcheck
