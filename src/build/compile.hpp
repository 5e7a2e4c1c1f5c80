// From a module's source to something that a device loads, through the cache.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "build/toolchain.hpp"
#include "sources/file_state.hpp"
#include "sources/users_files.hpp"
#include "support/process.hpp"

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

// Compiles, and keeps account of the files that the compilers read. Where those cannot be watched,
// it caches only code that has no folder of the user's.
class CachedCompiler {
 public:
  // `scratch` is the run's.
  CachedCompiler(const Toolchain& toolchain, const UsersFiles& users_files,
                 std::filesystem::path scratch);

  // These throw BuildError. `code` gives the includes, their folders, the flags, and what to link.
  std::string compile(const std::string& source, const Code& code, const Target& target);
  std::string assemble(const std::string& ptx, const Code& code, Arch arch);
  std::string read(const std::filesystem::path& path);

  // The user's files that went into all that it has made, or failed to make, since the last call.
  // Nothing if that is not known.
  std::optional<FileStates> take_inputs();

  // For this process's own files.
  const std::filesystem::path& folder() const { return folder_; }

 private:
  // Leaves its result at `output()`, or replaces the process with a program that does.
  using Action = std::function<void()>;
  // Prepares the files of an action.
  using Preparation = std::function<Action()>;

  struct Outcome {
    ProgramResult result;
    std::optional<FileStates> inputs;
  };

  std::string compile_object(const std::string& file, const Code& code, const Target& target);
  Action module_action(const std::string& source, const Code& code, const Target& target,
                       const std::vector<std::string>& objects,
                       const std::vector<std::string>& libraries) const;
  Action compiler_action(Builder builder, std::vector<std::string> files,
                         const std::vector<std::string>& options) const;
  std::string cached(const std::string& recipe, const Code& code, Builder builder,
                     const Preparation& prepare);
  Outcome perform(const Action& action, const Code& code, Builder builder) const;
  void add_inputs(const std::optional<FileStates>& inputs);
  std::filesystem::path root() const { return folder_ / "embedded"; }
  std::filesystem::path output() const { return folder_ / "module.out"; }

  const Toolchain& toolchain_;
  const UsersFiles& users_files_;
  std::filesystem::path scratch_;
  std::filesystem::path folder_;
  std::optional<FileStates> inputs_ = FileStates{};
};

}  // namespace convcheck
