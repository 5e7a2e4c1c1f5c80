// The one check that keeps every command from writing over a file that it should not.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/file_kind.hpp"

namespace convcheck {

struct Output {
  std::string_view option;
  std::filesystem::path path;  // Empty if it was not asked for.
  FileKind kind;
  std::string_view help = "name another file, or remove this one first";
};

// Throws InputError if an output would replace an input, another output, or a file of another kind.
void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs);

}  // namespace convcheck
