// What `convert` was asked to do.
#pragma once

#include <string>
#include <vector>

#include "convcheck/oracle.hpp"
#include "support/error.hpp"

namespace convcheck {

struct ConvertOptions {
  std::string from;
  std::string to;
  std::string round;
  std::string saturation;
  std::vector<std::string> via;
  bool ftz = false;
  bool relu = false;
  bool integral = false;
  int rbits = 0;  // Zero if not given.
  std::string scale_rule;
  std::string tensor_scale;
  std::string ptx;
  bool bits = false;
  std::string input;
  std::string output;
  std::string random;
};

// A conversion, and how many random bits each value takes: none unless it is stochastic.
struct ConvertRequest {
  Conversion conversion;
  int random_bits = 0;
};

// Throws InputError with the cause alone.
ConvertRequest read_request(const ConvertOptions& options);

// `bits` as the oracle takes them, in the top of a word. As in a case, higher bits are ignored.
constexpr u32 aligned_random(const ConvertRequest& request, u32 bits) {
  return shift_left(bits, 32 - request.random_bits);
}

// Runs `action`, and gives an InputError from it the heading of a fault in the command line.
template <class Action>
auto as_usage_error(Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(std::string("error: ") + error.what());
  }
}

}  // namespace convcheck
