// Feeds a calculator from the command line or from standard input.
#pragma once

#include <string>
#include <vector>

#include "convert/calculator.hpp"

namespace convcheck {

void answer_arguments(const Calculator& calculator, const std::vector<std::string>& arguments);

// Answers all that has arrived before it waits for more, so it works as a coprocess.
void answer_standard_input(const Calculator& calculator);

void write_standard_output(std::string_view text);

}  // namespace convcheck
