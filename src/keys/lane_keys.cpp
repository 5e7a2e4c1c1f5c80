#include <fmt/core.h>

#include <cstdlib>

#include "cases/layout.hpp"
#include "keys/elementwise.hpp"

namespace convcheck {
namespace {

constexpr int max_array_bits = 8192;

// Returns the number of words that the lanes span.
int read_offsets(const JsonValue& list, int bits, int Lane::*at, Contract& contract) {
  const std::span<const JsonValue> offsets = one_for_each_lane(list, contract);
  int end = 0;
  for (int i = 0; i < contract.lane_count; ++i) {
    const int offset = static_cast<int>(offsets[i].integer(0, max_array_bits - bits));
    for (int other = 0; other < i; ++other) {
      if (std::abs(offset - contract.lanes[other].*at) >= bits) continue;
      offsets[i].fail(fmt::format("lane {} overlaps lane {}", i, other),
                      fmt::format("offsets count bits, and each lane has {}", bits));
    }
    contract.lanes[i].*at = offset;
    end = larger(end, offset + bits);
  }
  return words_for(end);
}

void read_lane_count(const JsonValue& entry, Contract& contract) {
  const JsonValue* lanes = entry.find("lanes");
  contract = dense_contract(contract.conversion,
                            lanes != nullptr ? static_cast<int>(lanes->integer(1, max_lanes)) : 1);
}

Json offsets_json(const Contract& contract, int Lane::*at) {
  return unless_empty(std::span(contract.lanes, contract.lane_count),
                      [&](const Lane& lane) { return lane.*at; });
}

bool has_dense_results(const Contract& contract) {
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    if (contract.lanes[lane].dst_at != dense_offset(target(contract.conversion), lane))
      return false;
  }
  return true;
}

}  // namespace

const Keys<Contract>& lane_keys() {
  static const Keys<Contract> keys{
      {.name = "lanes",
       .write = [](const Contract& c) { return c.lane_count; },
       .read_among = read_lane_count},
      {.name = "src_at",
       .read =
           [](const JsonValue& list, Contract& c) {
             c.src_words = read_offsets(list, width(c.conversion.from), &Lane::src_at, c);
             c.junk_between_lanes = true;
           },
       .write =
           [](const Contract& c) {
             return c.junk_between_lanes ? offsets_json(c, &Lane::src_at) : Json();
           }},
      {.name = "dst_at",
       .read =
           [](const JsonValue& list, Contract& c) {
             c.dst_words = read_offsets(list, width(target(c.conversion)), &Lane::dst_at, c);
           },
       .write =
           [](const Contract& c) {
             return has_dense_results(c) ? Json() : offsets_json(c, &Lane::dst_at);
           }}};
  return keys;
}

}  // namespace convcheck
