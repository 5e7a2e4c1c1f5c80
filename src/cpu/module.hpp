#pragma once

#include <filesystem>
#include <memory>

#include "device/module.hpp"

namespace convcheck {

// Throws BuildError if the shared object lacks a symbol that it needs.
std::unique_ptr<Module> load_on_cpu(const std::filesystem::path& shared_object, int sweep_threads);

}  // namespace convcheck
