#include "report/annotations.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "report/escape.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool in_github_actions() { return environment_value("GITHUB_ACTIONS") == "true"; }

std::string percent_encoded(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : printable(text)) {
    if (special.find(c) == std::string_view::npos) {
      out += c;
    } else {
      out += fmt::format("%{:02X}", static_cast<int>(c));
    }
  }
  return out;
}

// GitHub places an annotation only by its path from the repository's root.
std::string path_in_workspace(const std::string& file) {
  const std::filesystem::path workspace = environment_value("GITHUB_WORKSPACE");
  if (workspace.empty()) return file;
  const std::string inside =
      std::filesystem::absolute(file).lexically_normal().lexically_relative(workspace).string();
  return inside.empty() || inside.starts_with("../") ? file : inside;
}

}  // namespace

std::string github_annotation(const CaseEntry* entry, std::string_view title,
                              std::string_view message) {
  if (!in_github_actions()) return {};
  constexpr std::string_view in_property = "%\n:,";
  constexpr size_t longest_message = 4000;
  std::string place;
  if (entry != nullptr && !entry->file.empty()) {
    place = fmt::format("file={},line={},",
                        percent_encoded(path_in_workspace(entry->file), in_property), entry->line);
  }
  return fmt::format("::error {}title={}::{}\n", place, percent_encoded(title, in_property),
                     percent_encoded(shortened(message, longest_message), "%\n"));
}

std::string github_annotations(const Ledger& ledger) {
  if (!in_github_actions()) return {};
  std::vector<RowInContext> red =
      rows_with(ledger, {RowVerdict::failure, RowVerdict::unexpected_pass});
  red.resize(std::min(red.size(), most_annotations));
  std::string lines;
  for (const auto& [row, entry, device] : red) {
    lines += github_annotation(entry, row_name(*row, *device),
                               row_summary(*row) + '\n' + row_details(*entry, *row));
  }
  return lines;
}

}  // namespace convcheck
