#include "case_files/find.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "support/error.hpp"
#include "support/file_kind.hpp"
#include "text/letters.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

bool ends_with_any(std::string_view path, std::initializer_list<std::string_view> endings) {
  const std::string name = in_lower_case(path);
  return std::ranges::any_of(endings, [&](std::string_view end) { return name.ends_with(end); });
}

bool has_json_name(const fs::path& path) {
  return ends_with_any(path.native(), {".json", ".jsonc", ".json5"});
}

bool has_data_name(const fs::path& path) {
  return has_json_name(path) || ends_with_any(path.native(), {".jsonl", ".yaml", ".yml", ".toml"});
}

bool has_another_purpose(FileKind kind) {
  using enum FileKind;
  return std::ranges::count(std::array{ledger, policy, case_schema, other_schema, timings, report},
                            kind) != 0;
}

// Whether a file that cannot be read as JSON has "cases" as a key, in any language's way.
bool mentions_cases(const fs::path& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::erase_if(line, [](char c) { return c == ' ' || c == '"' || c == '\'' || c == '\0'; });
    for (const char* key : {"cases:", "cases=", "[[cases"}) {
      if (line.find(key) != std::string::npos) return true;
    }
  }
  return false;
}

bool may_hold_cases(const fs::path& path, FileKind kind) {
  if (holds_cases(kind)) return true;
  if (!has_data_name(path) || kind == FileKind::nothing || has_another_purpose(kind)) return false;
  return kind == FileKind::unreadable || mentions_cases(path);
}

class CaseSearch {
 public:
  void add_path(const std::string& path) {
    if (std::error_code absent; fs::is_directory(path, absent)) return add_folder(path);
    const FileKind kind = kind_of_file(path);
    if (!has_another_purpose(kind)) return found_.files.push_back(path);
    if (first_refusal_.empty())
      first_refusal_ = fmt::format("{}: error: {}, not a case file", path, kind_text(kind));
    passed_over_[path] = fmt::format("it is {}", kind_text(kind));
  }

  CaseFiles take() {
    if (found_.files.empty()) {
      throw InputError(first_refusal_ +
                       "\n  help: name a file of cases; `convcheck init` writes a starter");
    }
    std::set<fs::path> read;
    std::error_code absent;
    for (const std::string& file : found_.files) read.insert(fs::weakly_canonical(file, absent));
    for (const auto& [path, cause] : passed_over_) {
      if (!read.contains(fs::weakly_canonical(path, absent))) {
        found_.notes.push_back(fmt::format("{}: note: not read, because {}", path, cause));
      }
    }
    return std::move(found_);
  }

 private:
  // Linked and hidden folders wait, so that a folder with several names goes by its plain one.
  void add_folder(const std::string& root) {
    const size_t first = found_.files.size();
    visited_.clear();
    for (linked_ = {root}; !linked_.empty(); linked_.pop_front()) search(linked_.front(), false);
    for (; !hidden_.empty(); hidden_.pop_front()) search(hidden_.front(), true);
    if (found_.files.size() == first) {
      std::string unread;
      for (const auto& [path, cause] : passed_over_) {
        unread += fmt::format("\n  note: {} is not read, because {}", path, cause);
      }
      throw InputError(
          fmt::format("{}: error: the folder holds no .json file of cases{}\n  help: "
                      "`convcheck init` writes a starter",
                      root, unread));
    }
    std::sort(found_.files.begin() + static_cast<std::ptrdiff_t>(first), found_.files.end());
  }

  void search(const fs::path& folder, bool is_hidden) {
    std::error_code error;
    if (!visited_.insert(fs::canonical(folder, error)).second) return;
    std::set<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      entries.insert(*entry);
    }
    if (error && !is_hidden) {
      throw InputError(fmt::format("{}: error: cannot read: {}", folder.string(), error.message()));
    }
    if (error) passed_over_[folder] = "it is hidden, and cannot be listed";
    for (const fs::directory_entry& entry : entries) {
      if (is_hidden || entry.path().filename().native().starts_with('.')) {
        add_hidden(entry);
      } else {
        add_visible(entry);
      }
    }
  }

  // Hidden folders, such as .venv, may be huge, so only files with likely names are opened.
  void add_hidden(const fs::directory_entry& entry) {
    const fs::path& path = entry.path();
    if (std::error_code absent; entry.is_directory(absent)) {
      if (path.filename() != ".git") hidden_.push_back(path);
    } else if (has_data_name(path) && may_hold_cases(path, kind_of_file(path))) {
      passed_over_[path] = "it is hidden; to run its cases, give its path";
    }
  }

  void add_visible(const fs::directory_entry& entry) {
    const fs::path& path = entry.path();
    std::error_code absent;
    if (entry.is_directory(absent)) {
      return entry.is_symlink() ? linked_.push_back(path) : search(path, false);
    }
    if (!entry.exists(absent)) return add_broken_link(path);
    const FileKind kind = kind_of_file(path);
    if (has_another_purpose(kind)) return;
    if (has_case_file_name(path.native()) || (has_json_name(path) && may_hold_cases(path, kind))) {
      found_.files.push_back(path);
    } else if (may_hold_cases(path, kind)) {
      passed_over_[path] =
          "its name does not end in .json; if it holds cases, save it as JSON under such a name";
    } else if (ends_with_any(path.native(), {".jsonc", ".json5"})) {
      passed_over_[path] = R"(it has no "cases")";
    }
  }

  // One with no extension probably stood for a folder.
  void add_broken_link(const fs::path& path) {
    if (has_json_name(path) || !path.has_extension()) {
      throw InputError(
          fmt::format("{}: error: the link leads nowhere, so cases may be missing\n"
                      "  help: mend it, or remove it",
                      path.string()));
    }
    passed_over_[path] = "the link leads nowhere";
  }

  CaseFiles found_;
  std::map<std::string, std::string> passed_over_;  // Why, by path.
  std::string first_refusal_;
  std::set<fs::path> visited_;
  std::deque<fs::path> linked_;
  std::deque<fs::path> hidden_;
};

}  // namespace

CaseFiles find_case_files(const std::vector<std::string>& paths) {
  CaseSearch search;
  for (const std::string& path : paths) search.add_path(path);
  return search.take();
}

bool has_case_file_name(std::string_view path) {
  return ends_with_any(path, {".json"}) && !ends_with_any(path, {".schema.json"});
}

}  // namespace convcheck
