// The files that a subject includes, found by reading them, with no compiler. It serves where
// nothing was watched: for built-in code, on a machine that forbids tracing, and for a ledger from
// convcheck 0.1.0.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "cases/case.hpp"
#include "sources/file_state.hpp"
#include "sources/mentions.hpp"

namespace convcheck {

struct Scan {
  FileStates files;
  std::string doubt;  // Why the subject may read others; empty if nothing suggests it.
};

// It reads each file once, so keep one only for as long as they may be taken to stay the same.
class Scanner {
 public:
  using Filter = std::function<bool(const std::string& path)>;

  // A file that the filter refuses is neither listed nor followed.
  explicit Scanner(Filter filter = {}) : filter_(std::move(filter)) {}

  // Follows every #include, in every branch, that resolves in the code's own folders (-I flags too)
  // or in `system_dirs`. In Python it follows imports in the same way.
  Scan scan(const Code& code, std::span<const std::filesystem::path> system_dirs = {});

 private:
  struct File {
    std::string state;
    Mentions mentions;
  };

  const std::optional<File>& file_at(const std::filesystem::path& path);

  Filter filter_;
  std::map<std::string, std::optional<File>> files_;
};

}  // namespace convcheck
