// The names of formats and modes. Look-ups take any letter case and every documented spelling.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convcheck/oracle.hpp"

namespace convcheck {

// A format that is not built in gets a name that describes it, and find_format reads that too.
std::string format_name(const Format& format);
std::optional<Format> find_format(std::string_view name);

std::string_view rounding_name(Rounding rounding);
std::optional<Rounding> find_rounding(std::string_view name);

std::string_view saturation_name(Saturation saturation);
std::optional<Saturation> find_saturation(std::string_view name);

std::string_view specials_name(Specials specials);
std::optional<Specials> find_specials(std::string_view name);

// The main spelling of each, for messages and the schema.
std::vector<std::string_view> format_names();
std::vector<std::string_view> rounding_names();
std::vector<std::string_view> saturation_names();
std::vector<std::string_view> specials_names();

// `finite` from float to integer and into a float format with no infinity or NaN; else `none`.
Saturation default_saturation(const Format& from, const Format& to);

// Both throw InputError with the cause alone: for a described float format that the oracle cannot
// handle exactly, and for modes that mean nothing between the two formats.
void check_format(const Format& format);
void check_step(const Format& from, const Step& step);

}  // namespace convcheck
