#include "report/breakdown.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/explain.hpp"
#include "text/block_names.hpp"

namespace convcheck {

std::string breakdown_heading(const Row& row) {
  const std::uint64_t inputs = row.breakdown.inputs;
  if (inputs == row.inputs) return "wrong results among all " + counted(inputs, "input");
  return fmt::format("wrong results among {} only", counted(inputs, "directed input"));
}

std::string witness_summary(const CaseEntry& entry, const Finding& witness) {
  if (find_block_format(entry.from) || find_block_format(entry.to)) return witness.message;
  if (witness.lanes.empty()) return "";
  const auto lane = static_cast<size_t>(witness.lanes.front());
  if (lane >= std::min({witness.in.size(), witness.want.size(), witness.got.size()})) return "";
  std::string text = fmt::format("{} gives {}, not {}", lanes_text(entry.from, {witness.in[lane]}),
                                 lanes_text(entry.to, {witness.got[lane]}),
                                 lanes_text(entry.to, {witness.want[lane]}));
  if (const std::string operands = operands_text(witness); !operands.empty()) {
    text += ", with " + operands;
  }
  if (witness.in.size() == 1) return text;
  text += fmt::format(", in lane {}", lane);
  constexpr size_t most_lanes_shown = 8;
  if (witness.in.size() > most_lanes_shown) return text;
  return fmt::format("{} of [{}]", text, fmt::join(witness.in, ", "));
}

std::string lane_counts_text(const Breakdown& breakdown) {
  const std::vector<std::uint64_t>& lanes = breakdown.lanes;
  std::vector<std::string> runs;
  for (size_t first = 0, end = 0; lanes.size() > 1 && first < lanes.size(); first = end) {
    while (end < lanes.size() && lanes[end] == lanes[first]) ++end;
    runs.push_back(end == first + 1 ? fmt::format("{}: {}", first, count_text(lanes[first]))
                                    : fmt::format("{} to {}: {} each", first, end - 1,
                                                  count_text(lanes[first])));
  }
  return fmt::format("{}", fmt::join(runs, "; "));
}

std::string worst_error_text(const Breakdown& breakdown) {
  return breakdown.worst_ulps == 0 ? "" : counted(breakdown.worst_ulps, "ulp");
}

std::string breakdown_text(const CaseEntry& entry, const Row& row) {
  const Breakdown& breakdown = row.breakdown;
  if (breakdown.classes.empty()) return "";
  std::string text = breakdown_heading(row) + ":\n";
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) text += fmt::format("  {:11}{}\n", label, value);
  };
  const size_t digits =
      count_text(std::ranges::max(breakdown.classes, {}, &ClassCount::count).count).size();
  for (const auto& [name, count, witness] : breakdown.classes) {
    add(name,
        fmt::format("{:>{}}  {}", count_text(count), digits, witness_summary(entry, witness)));
  }
  add("by lane", lane_counts_text(breakdown));
  if (!breakdown.exponents.empty()) {
    add("exponents", fmt::format("{} to {}", breakdown.lowest_exponent,
                                 breakdown.lowest_exponent + std::ssize(breakdown.exponents) - 1));
  }
  add("worst", worst_error_text(breakdown));
  return text;
}

}  // namespace convcheck
