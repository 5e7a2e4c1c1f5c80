// The names of formats and modes. Look-ups take any letter case and every documented spelling.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "convcheck/oracle.hpp"

namespace convcheck {

// A format that is not built in gets a name that describes it, and find_format reads that too.
std::string format_name(const Format& format);
std::optional<Format> find_format(std::string_view name);

std::string_view rounding_name(Rounding rounding);
std::optional<Rounding> find_rounding(std::string_view name);

std::string_view saturation_name(Saturation saturation);
std::optional<Saturation> find_saturation(std::string_view name);

}  // namespace convcheck
