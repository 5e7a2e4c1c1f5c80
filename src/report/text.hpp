#pragma once

#include <string>

#include "ledger/ledger.hpp"

namespace convcheck {

// New failures in full, known ones in a line each, what was not verified and why, and totals.
std::string text_report(const Ledger& ledger, bool colour);

// A line for each device.
std::string totals_lines(const Ledger& ledger);

// Whether standard output is a terminal, and NO_COLOR allows colour.
bool wants_colour();

enum class Tint { red = 31, green = 32, yellow = 33 };
std::string tinted(std::string_view text, Tint tint, bool colour);

}  // namespace convcheck
