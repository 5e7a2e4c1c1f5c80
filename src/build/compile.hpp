// From a module's source to something that a device loads, through the cache.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "build/toolchain.hpp"

namespace convcheck {

// The subject does not build. Holds the compiler's message.
class BuildError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Builder { host, nvcc, nvrtc };
enum class Artifact { shared_object, ptx, cubin };

struct Target {
  Builder builder = Builder::host;
  Artifact artifact = Artifact::shared_object;
  Arch arch;  // Not for a shared object.
};

// `code` gives the includes, their folders and the flags. `scratch` is this process's own folder.
std::string compile(const std::string& source, const Code& code, const Target& target,
                    const Toolchain& toolchain, const std::filesystem::path& scratch);

}  // namespace convcheck
