#include "support/file_kind.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>

#include "support/files.hpp"
#include "support/json_document.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

using Names = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view name, Names names) { return std::ranges::count(names, name) != 0; }

// The keys of a JSON file's outermost object. It builds no tree, since a ledger may be huge.
class OuterKeys : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit OuterKeys(std::istream& file) {
    json_sax* const events = this;
    is_whole_ = nlohmann::json::sax_parse(file, events, nlohmann::json::input_format_t::json,
                                          /*strict=*/true, /*ignore_comments=*/true);
  }

  bool has(const std::string& name) const { return strings_.contains(name); }
  bool has_only(Names names) const {
    return std::ranges::all_of(strings_,
                               [&](const auto& member) { return is_one_of(member.first, names); });
  }
  std::string string_at(const std::string& name) const {
    return has(name) ? strings_.at(name) : "";
  }
  bool is_whole_object() const { return is_whole_; }
  bool is_surely_a_ledger() const { return has("version") && has("complete") && has("asked"); }

 private:
  // Returning false ends the parse. Any value outside an object does so.
  bool null() override { return depth_ > 0; }
  bool boolean(bool /*value*/) override { return depth_ > 0; }
  bool number_integer(number_integer_t /*value*/) override { return depth_ > 0; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return depth_ > 0; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return depth_ > 0;
  }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return ++depth_ <= max_json_depth; }
  bool start_array(size_t size) override { return depth_ > 0 && start_object(size); }
  bool end_array() override { return end_object(); }
  bool end_object() override {
    --depth_;
    return true;
  }
  bool string(string_t& text) override {
    if (depth_ == 1) strings_[key_] = text;
    return depth_ > 0;
  }
  bool key(string_t& name) override {
    if (depth_ == 1) strings_.try_emplace(key_ = name);
    return !is_surely_a_ledger();
  }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

  std::map<std::string, std::string> strings_;  // Empty for a value that is not a string.
  std::string key_;
  size_t depth_ = 0;
  bool is_whole_ = false;
};

// convcheck spells every default out, and writes no known failures.
bool looks_written_out(const JsonValue& entry) {
  const Names always{"id", "from", "to", "round", "saturation", "nan", "on"};
  return std::ranges::all_of(always, [&](std::string_view key) { return entry.find(key); }) &&
         entry.find("known_failure") == nullptr && entry.find("matrix") == nullptr;
}

FileKind kind_of_case_file(const fs::path& path) try {
  const JsonDocument document(path);
  const std::span<const JsonValue> cases = document.root().at("cases").array();
  if (cases.empty() || !std::ranges::all_of(cases, looks_written_out)) return FileKind::case_file;
  const auto is_saved = [](const JsonValue& entry) {
    return entry.at("id").text.ends_with(witnesses_suffix);
  };
  return std::ranges::all_of(cases, is_saved) ? FileKind::saved_witnesses
                                              : FileKind::identified_cases;
} catch (const InputError&) {
  return FileKind::case_file;
}

std::optional<FileKind> kind_of_json(const fs::path& path, const OuterKeys& keys) {
  const bool starts_as_a_ledger =
      keys.has("complete") &&
      keys.has_only({"version", "complete", "tool", "commit", "ci_run", "runner", "shard"});
  if (keys.is_surely_a_ledger() || starts_as_a_ledger) return FileKind::ledger;
  if (keys.has("cases"))
    return keys.has_only({"cases"}) ? kind_of_case_file(path) : FileKind::case_file;
  if (!keys.is_whole_object()) return std::nullopt;
  if (keys.has_only({"devices", "waivers", "accept"})) return FileKind::policy;
  if (keys.has("environment") && keys.has("rows") && keys.has_only({"environment", "rows"})) {
    return FileKind::report;
  }
  if (keys.string_at("$schema").find("json-schema.org") == std::string::npos)
    return FileKind::other;
  return keys.string_at("title") == "convcheck case file" ? FileKind::case_schema
                                                          : FileKind::other_schema;
}

std::string excerpt(std::ifstream& file, std::uintmax_t offset, size_t most_bytes) {
  std::string text(most_bytes, '\0');
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  text.resize(static_cast<size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  return text;
}

bool starts_as_a_report(std::string_view start) {
  const auto has = [&](std::string_view mark) {
    return start.find(mark) != std::string_view::npos;
  };
  return start.starts_with("## convcheck: ") || start.starts_with("## convcheck gate: ") ||
         start.starts_with("## convcheck diff: ") ||
         (start.starts_with("<!DOCTYPE html>") && has("<title>convcheck: ")) ||
         (start.starts_with("<?xml") && has(R"(<testsuites name="convcheck")"));
}

// Reports in plain text are known by their last line that is not indented.
bool ends_as_a_report(const std::string& end) {
  static const std::regex last_words(
      R"(gate: (GREEN|RED: .*)|.*: [\d,]+ pass, [\d,]+ fail, .*UNVERIFIED.*|)"
      R"(The ledger is incomplete: .*|no differences|(no|[\d,]+) rows? changed)");
  constexpr size_t longest_line = 1000;
  std::istringstream lines(end);
  std::string last;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("  ")) last = line;
  }
  return last.size() <= longest_line && std::regex_match(last, last_words);
}

// A few one-byte values may well be printable, so it takes more than that to be text.
bool is_text(const fs::path& path, std::string_view start) {
  const auto is_control = [](unsigned char byte) {
    return byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t';
  };
  if (std::ranges::any_of(start, is_control)) return false;
  const size_t lines_end = start.rfind('\n');
  return (lines_end != std::string_view::npos && is_utf8(start.substr(0, lines_end))) ||
         is_one_of(path.extension().native(), {".txt", ".md", ".json", ".csv", ".py", ".h", ".hpp",
                                               ".cuh", ".c", ".cpp", ".cu"});
}

bool is_program_or_archive(std::string_view start) {
  const Names marks{"\177ELF", "!<arch>\n", "PK\3\4", "\x89PNG", "%PDF-"};
  return std::ranges::any_of(marks, [&](std::string_view mark) { return start.starts_with(mark); });
}

}  // namespace

FileKind kind_of_file(const fs::path& path) {
  constexpr size_t excerpt_bytes = 1 << 13;
  if (is_stream(path)) return FileKind::nothing;
  std::error_code absent;
  if (fs::is_directory(path, absent)) return FileKind::folder;
  const std::uintmax_t size = fs::file_size(path, absent);
  if (absent || size == 0) return FileKind::nothing;
  std::ifstream file(path, std::ios::binary);
  if (!file) return FileKind::unreadable;
  if (const std::optional<FileKind> kind = kind_of_json(path, OuterKeys(file))) return *kind;

  const std::string start = excerpt(file, 0, excerpt_bytes);
  if (start.starts_with(npy_magic)) return FileKind::npy;
  if (start.starts_with(timings_start)) return FileKind::timings;
  if (starts_as_a_report(start) ||
      ends_as_a_report(excerpt(file, size - std::min(size, excerpt_bytes), excerpt_bytes))) {
    return FileKind::report;
  }
  return is_text(path, start) || is_program_or_archive(start) ? FileKind::other : FileKind::raw;
}

std::string_view kind_text(FileKind kind) {
  switch (kind) {
    case FileKind::nothing: return "an empty file";
    case FileKind::folder: return "a folder";
    case FileKind::unreadable: return "a file that cannot be read";
    case FileKind::ledger: return "a ledger";
    case FileKind::policy: return "a policy";
    case FileKind::case_schema: return "the schema of case files";
    case FileKind::other_schema: return "a JSON schema";
    case FileKind::case_file: return "a case file";
    case FileKind::saved_witnesses: return "a file of saved witnesses";
    case FileKind::identified_cases: return "a file of identified cases";
    case FileKind::timings: return "a table of timings";
    case FileKind::report: return "a report";
    case FileKind::npy: return "an .npy array";
    case FileKind::raw: return "a file of raw bytes";
    case FileKind::other: return "a file that convcheck did not write";
  }
  std::abort();
}

bool holds_cases(FileKind kind) {
  return kind == FileKind::case_file || kind == FileKind::saved_witnesses ||
         kind == FileKind::identified_cases;
}

}  // namespace convcheck
