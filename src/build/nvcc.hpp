// nvcc splits its arguments at commas, and hands them to a shell.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace convcheck {

// The same options, in a form that arrives whole. Throws for one that cannot be kept from the
// shell. `scratch` is where nvcc will work.
std::vector<std::string> shielded_from_shell(const std::vector<std::string>& options,
                                             const std::filesystem::path& scratch);

// One option that gives these, which start with -Xlinker, whole to the host compiler as it links.
std::string past_nvcc_to_linker(const std::vector<std::string>& options,
                                const std::filesystem::path& scratch);

}  // namespace convcheck
