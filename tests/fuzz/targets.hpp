// Each target takes any bytes. It returns if they are refused with an InputError, and stops the
// process if a property of what was accepted does not hold.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace convcheck::fuzz {

void case_file(std::string_view input);
void value(std::string_view input);
void ptx_form(std::string_view input);
void npy_header(std::string_view input);
void ledger_file(std::string_view input);
void policy_file(std::string_view input);

void require(bool holds, std::string_view property);
void require_equal(std::string_view first, std::string_view second, std::string_view property);

// Any other exception escapes, which is a fault.
template <class Read>
auto accepted(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Overwrites one file of the working folder, and returns its name.
std::string saved(std::string_view content);

}  // namespace convcheck::fuzz
