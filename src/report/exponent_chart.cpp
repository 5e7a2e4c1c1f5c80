#include "report/exponent_chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/explain.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

// The exponents at which a format's values begin, become normal, and have ended.
struct ExponentRange {
  long least = 0;
  long normal = 0;
  long end = 0;
};

ExponentRange exponent_range(const Format& format) {
  if (is_integer(format)) return {0, 0, width(format) - (format.is_signed ? 1 : 0)};
  const int normal = min_exponent(format);
  return {normal - (format.has_zero ? format.fraction_bits : 0), normal, max_exponent(format) + 1};
}

}  // namespace

ExponentChart exponent_chart(const CaseEntry& entry, const Breakdown& breakdown) {
  constexpr long most_bars = 300;
  constexpr long margin = 4;
  const std::vector<std::uint64_t>& counts = breakdown.exponents;
  const std::optional<Format> from = find_format(entry.from);
  const std::optional<Format> to = find_format(entry.to);
  if (counts.empty() || !from || !to) return {};
  // The axis covers the wrong results, and as much of the target's range as the source reaches.
  const ExponentRange source = exponent_range(*from);
  const ExponentRange target = exponent_range(*to);
  const long lowest = breakdown.lowest_exponent;
  const long first = std::min(lowest, std::max(source.least, target.least - margin));
  const long end = std::max(lowest + std::ssize(counts), std::min(source.end, target.end + margin));
  const auto box = [&](long left, long right, std::string label) {
    const auto place = [&](long exponent) {
      return 100.0 * static_cast<double>(std::clamp(exponent, first, end) - first) /
             static_cast<double>(end - first);
    };
    return ExponentChart::Box{place(left), place(right) - place(left), 0, std::move(label)};
  };

  ExponentChart chart;
  const long group = (end - first - 1) / most_bars + 1;
  std::uint64_t tallest = 0;
  for (long at = 0; at < std::ssize(counts); at += group) {
    const long past = std::min(at + group, std::ssize(counts));
    const auto count =
        std::accumulate(counts.begin() + at, counts.begin() + past, std::uint64_t{0});
    if (count == 0) continue;
    tallest = std::max(tallest, count);
    chart.bars.push_back(
        box(lowest + at, lowest + past,
            fmt::format("2^{} to 2^{}: {}", lowest + at, lowest + past, count_text(count))));
    chart.bars.back().height = std::log2(static_cast<double>(count)) + 1;
  }
  for (ExponentChart::Box& bar : chart.bars)
    bar.height *= 100 / (std::log2(static_cast<double>(tallest)) + 1);
  chart.tallest = count_text(tallest);

  chart.zones = {box(first, target.least, "underflow"),
                 box(target.least, target.normal, "subnormal"),
                 box(target.normal, target.end, "normal"), box(target.end, end, "overflow")};
  std::erase_if(chart.zones, [](const ExponentChart::Box& zone) { return zone.width == 0; });
  long spacing = 1;
  while ((end - first) / spacing > 16) spacing *= 2;
  for (long exponent = first / spacing * spacing; exponent < end; exponent += spacing) {
    if (exponent >= first) chart.ticks.push_back(box(exponent, exponent, std::to_string(exponent)));
  }
  return chart;
}

}  // namespace convcheck
