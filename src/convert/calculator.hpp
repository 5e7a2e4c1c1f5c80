// From the words of one conversion to the text of its answer.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "convert/options.hpp"

namespace convcheck {

struct Calculator {
  std::size_t operand_count = 1;
  std::string operand_names;  // For messages.
  // Appends whole lines to `out`, or throws InputError with the cause alone.
  std::function<void(std::span<const std::string_view> operands, std::string& out)> answer;
};

Calculator make_calculator(const ConvertOptions& options);

}  // namespace convcheck
