// The CPU's judge of elementwise values, and of what any call did to its source and its guards.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "harness/launch.hpp"
#include "inputs/calls.hpp"
#include "judge/judgement.hpp"

namespace convcheck {

// Adds the verdict on calls from `first` on, given their records as `apply` leaves them.
void judge(const Calls& calls, size_t first, std::span<const u32> records, Judgement& judgement);

// The same for one call of which only `dst` is known.
void judge_result(const Calls& calls, size_t call, const u32* dst, Judgement& judgement);

// Clobbers and overruns alone, from the two records of one call.
void judge_side_effects(const Calls& calls, size_t call, const u32* first_run,
                        Judgement& judgement);

// Where an audit of the calls from `first` on departs from the CPU's oracle.
std::optional<size_t> first_disputed_call(const Calls& calls, size_t first,
                                          std::span<const u32> audit);

u64 source_lane(const Contract& contract, const u32* operands, int lane);
u64 result_lane(const Contract& contract, const u32* dst, int lane);
Expected<u64> expected_lane(const Contract& contract, const u32* operands, int lane);

// "word 1 of src", "scale"
std::string operand_name(const Contract& contract, int word);

// A finding of this kind with the call's input filled in.
Finding finding_for(FindingKind kind, const Contract& contract, const u32* operands);

}  // namespace convcheck
