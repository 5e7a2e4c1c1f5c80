#include "check/spec.hpp"

namespace convcheck {

void Spec::add_lone_lane(Calls& calls, const u32* call, int lane, const u32* right_call) const {
  calls.add_copy(call);
  for (int other = 0; other < contract().lane_count; ++other) {
    if (other != lane) calls.set_last_lane(other, source_lane(contract(), right_call, other));
  }
}

}  // namespace convcheck
