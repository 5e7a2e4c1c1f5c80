// A subject's source text, and what it needs to compile.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ledger/vocabulary.hpp"

namespace convcheck {

// The folder that stands for the repository's root in a built-in case's paths.
inline constexpr std::string_view embedded_root = "/convcheck-embedded";

inline bool is_embedded(const std::filesystem::path& path) {
  return path.native().starts_with(embedded_root);
}

enum class Compiler { automatic, nvcc, nvrtc };

template <>
inline constexpr auto words<Compiler> = std::to_array<std::string_view>({"auto", "nvcc", "nvrtc"});

// Statements that convert `src` into `dst`, and what they need to compile.
struct Code {
  std::string body;
  std::string src_type;  // Empty for 32-bit words.
  std::string dst_type;
  std::vector<std::string> include;                 // As written.
  std::vector<std::filesystem::path> include_dirs;  // Absolute; the case file's folder is first.
  std::string preamble;
  std::vector<std::string> flags;
  std::vector<std::string> sources;  // As written, as is `link`.
  std::vector<std::string> link;
  Compiler compiler = Compiler::automatic;
  bool needs_toolkit = false;  // It includes a CUDA header, on `cpu` too.
  int min_toolkit = 0;         // As parse_release gives it.
};

enum class Language { c, cpp, cuda };

// Of a file in `sources`, by its extension.
std::optional<Language> source_language(const std::filesystem::path& file);

// Whether an entry of `link` is a name, such as "m" for libm, and not a path.
bool is_library_name(const std::string& entry);

// The element of `src` or `dst`, given `src_type` or `dst_type`.
inline std::string element_type(const std::string& stated) {
  return stated.empty() ? "convcheck::u32" : stated;
}

}  // namespace convcheck
