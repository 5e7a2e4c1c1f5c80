#pragma once

#include <unistd.h>

#include <filesystem>

#include "catch.hpp"
#include "support/files.hpp"

namespace convcheck {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::canonical(std::filesystem::temp_directory_path()) /
                       "convcheck-test-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    folder_ = name;
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::filesystem::path path(const std::string& name = "") const { return folder_ / name; }
  void write(const std::string& name, std::string_view text) const {
    replace_file(path(name), text, Durability::best_effort);
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace convcheck
