#include "cli/outputs.hpp"

#include <fmt/core.h>

#include <span>

#include "support/error.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

// Neither need exist yet.
bool is_same_file(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty()) return false;
  std::error_code ignored;
  const auto place = [&](const fs::path& path) {
    const fs::path whole = fs::absolute(behind_links(path));
    const fs::path resolved = fs::weakly_canonical(whole, ignored);
    return resolved.empty() ? whole : resolved;
  };
  return fs::equivalent(a, b, ignored) || place(a) == place(b);
}

[[noreturn]] void refuse(const Output& output, std::string_view loss) {
  throw InputError(fmt::format("{}: error: {} would replace {}\n  help: {}", output.path.string(),
                               output.option, loss, output.help));
}

}  // namespace

void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs) {
  for (const Output& output : outputs) {
    if (output.path.empty() || is_stream(output.path)) continue;
    for (const std::string& input : inputs) {
      if (is_same_file(output.path, input)) refuse(output, "an input of this command");
    }
    for (const Output& earlier : std::span(outputs.data(), &output)) {
      if (is_same_file(output.path, earlier.path)) {
        refuse(output, fmt::format("what {} writes", earlier.option));
      }
    }
    const FileKind found = kind_of_file(output.path);
    if (found != FileKind::nothing && found != output.kind) refuse(output, kind_text(found));
  }
}

}  // namespace convcheck
