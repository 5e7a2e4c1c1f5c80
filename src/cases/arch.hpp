#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cases/case.hpp"

namespace convcheck {

std::optional<Arch> parse_arch(std::string_view name);
std::string arch_name(Arch arch);

// Whether code for `arch` runs on a GPU of this compute capability (90 for 9.0).
bool runs_on(Arch arch, int capability);

// A toolkit's "12.8" or "12.8.93" as 1208; zero for anything else.
int parse_release(const std::string& version);
std::string release_name(int release);

}  // namespace convcheck
