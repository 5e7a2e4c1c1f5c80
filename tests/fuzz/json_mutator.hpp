// Edits that keep JSON well-formed. Edits of bytes alone seldom get past the syntax.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// libFuzzer's own edit of bytes.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace convcheck::fuzz {

// Both return nothing for text that is not JSON.
std::string mutated_json(std::string_view text, unsigned seed);
// Moves a member of `donor` into an object at the same depth, such as a key into a case.
std::string crossed_json(std::string_view text, std::string_view donor, unsigned seed);

}  // namespace convcheck::fuzz
