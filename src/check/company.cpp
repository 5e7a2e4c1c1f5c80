#include "check/company.hpp"

#include <algorithm>
#include <utility>

namespace convcheck {

// Null if every call has the fault. A NaN or a zero is a poor neighbour, since it hides much.
const u32* CompanyTest::harmless_call(FindingKind kind) const {
  constexpr size_t most_candidates = 256;
  const Contract& contract = spec_.contract();
  const Format& from = contract.conversion.from;
  const std::vector<bool> faulty = faulty_calls(verdict_, directed_.size(), {kind});
  std::vector<size_t> right;
  for (size_t call = 0; call < faulty.size(); ++call) {
    if (!faulty[call]) right.push_back(call);
  }
  const u32* best = nullptr;
  int most_plain_lanes = -1;
  for (size_t draw = 0; draw < most_candidates && !right.empty(); ++draw) {
    const u32* call = directed_.operands(right[mix(draw + 1) % right.size()]);
    int plain_lanes = 0;
    for (int lane = 0; lane < contract.lane_count; ++lane) {
      const u64 code = source_lane(contract, call, lane);
      plain_lanes += is_finite(from, code) && (code & magnitude_mask(from)) != 0 ? 1 : 0;
    }
    if (plain_lanes <= most_plain_lanes) continue;
    most_plain_lanes = plain_lanes;
    best = call;
  }
  return best;
}

Blame CompanyTest::blame(const Calls& calls, const Judgement& judgement, FindingKind kind) const {
  const Contract& contract = spec_.contract();
  std::vector<size_t> open;
  for (const Fault& fault : judgement.faults) {
    if (fault.kind == kind) open.push_back(fault.call);
  }
  const u32* harmless = open.empty() ? nullptr : harmless_call(kind);
  if (harmless == nullptr) return {.on_input = std::move(open)};

  // The work grows with the square of the number of lanes.
  constexpr size_t most_lane_results = 1 << 22;
  const auto lanes = static_cast<size_t>(contract.lane_count);
  const size_t stride = open.size() * lanes * lanes / most_lane_results + 1;
  std::erase_if(open, [&](size_t call) { return mix(call) % stride != 0; });

  Blame blame;
  for (int lane = 0; lane < contract.lane_count && !open.empty(); ++lane) {
    Calls alone(contract);
    for (const size_t call : open) spec_.add_lone_lane(alone, calls.operands(call), lane, harmless);
    const std::vector<bool> fails = faulty_calls(subject_.check(alone), alone.size(), {kind});
    std::vector<size_t> still_open;
    std::vector<u64> inputs;
    for (size_t at = 0; at < open.size(); ++at) {
      (fails[at] ? blame.on_input : still_open).push_back(open[at]);
      if (fails[at]) inputs.push_back(source_lane(contract, alone.operands(at), lane));
    }
    std::ranges::sort(inputs);
    blame.faulty_inputs +=
        static_cast<u64>(std::unique(inputs.begin(), inputs.end()) - inputs.begin());
    open = std::move(still_open);
  }
  blame.on_company = std::move(open);
  return blame;
}

}  // namespace convcheck
