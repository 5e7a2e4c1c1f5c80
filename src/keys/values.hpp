// The kinds of value that many keys take.
#pragma once

#include "cases/case.hpp"
#include "keys/key.hpp"
#include "text/values.hpp"

namespace convcheck {

// A name, or an object that describes a float format.
Format read_format(const JsonValue& value);
Rounding read_rounding(const JsonValue& value);
Saturation read_saturation(const JsonValue& value);
// The code of a number, a bit pattern or a word such as "nan".
u64 read_value(const JsonValue& value, const Format& format);
Arch read_arch(const JsonValue& name);
std::span<const JsonValue> one_for_each_lane(const JsonValue& list, const Contract& contract);

// As bit patterns. Null if there are none.
template <class Range>
Json patterns_json(const Format& format, const Range& codes) {
  return unless_empty(codes, [&](u64 code) { return pattern_text(format, code); });
}

}  // namespace convcheck
