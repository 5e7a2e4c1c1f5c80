#pragma once

#include <filesystem>
#include <memory>

#include "arrays/runner.hpp"
#include "check/spec.hpp"

namespace convcheck {

// For a kernel or a Python function, which `runner` calls. `device` gives memory. Workers that
// share a device share `lock_file`.
std::unique_ptr<Executor> array_executor(const Spec& spec, Module& device, ArrayRunner& runner,
                                         int cores, std::filesystem::path lock_file);

}  // namespace convcheck
