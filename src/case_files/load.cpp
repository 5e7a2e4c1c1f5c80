#include "case_files/load.hpp"

#include <fmt/core.h>

#include <iostream>
#include <set>
#include <unordered_map>

#include "case_files/expand.hpp"
#include "case_files/find.hpp"
#include "keys/case_keys.hpp"
#include "keys/known_failure_keys.hpp"
#include "support/hash.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

// A cvt form has a rounding of its own.
JsonValue with_a_rounding(JsonValue entry) {
  const JsonValue* subject = entry.find("subject");
  if (entry.find("round") != nullptr || (subject != nullptr && subject->find("ptx") != nullptr)) {
    return entry;
  }
  entry.items.push_back(
      {JsonValue::Kind::string, "rn", "round", {}, entry.document, entry.offset, entry.offset});
  return entry;
}

class Loader {
 public:
  explicit Loader(Modes modes = Modes::stated) : modes_(modes) {}

  void add_embedded(std::string_view path) {
    const size_t first = cases_.size();
    add(JsonDocument(std::string(path), std::string(resource(path))),
        (fs::path(embedded_root) / path).parent_path());
    for (size_t i = first; i < cases_.size(); ++i) cases_[i].built_in = true;
  }

  void add_file(const std::string& path) {
    const JsonDocument document(path);
    const fs::path folder = fs::canonical(fs::absolute(path).parent_path());
    // A file that is named twice, by itself and through its folder, counts once.
    if (!files_.insert(folder / fs::path(path).filename()).second) return;
    const size_t first = cases_.size();
    add(document, folder);
    const std::string hash = content_hash(document.text());
    for (size_t i = first; i < cases_.size(); ++i) cases_[i].file_hash = hash;
  }

  void add_text(std::string text, const fs::path& folder) {
    add(JsonDocument("the cases", std::move(text)), fs::canonical(folder));
  }

  std::vector<Case> take() { return std::move(cases_); }

 private:
  void add(const JsonDocument& document, const fs::path& folder) {
    const JsonValue& root = document.root();
    if (root.kind != JsonValue::Kind::object || root.find("id") != nullptr) {
      root.fail("not a case file", R"(put the cases in a list: {"cases": [...]})");
    }
    if (root.find("results") != nullptr) {
      root.fail("a ledger, not a case file", "give ledgers to `gate`, `diff` or `report`");
    }
    root.allow_keys({"$schema", "defaults", "cases", "known_failures"});
    const JsonValue* defaults = root.find("defaults");
    if (defaults != nullptr) defaults->allow_keys(case_key_names());
    const size_t first = cases_.size();
    for (const JsonValue& entry : root.at("cases", R"(write {"cases": [...]})").array()) {
      expander_.expand(entry, defaults, [&](const JsonValue& plain) { add_case(plain, folder); });
    }
    if (const JsonValue* by_id = root.find("known_failures")) mark_failures(*by_id, first);
  }

  void add_case(const JsonValue& entry, const fs::path& folder) {
    try {
      cases_.push_back(read_case(modes_ == Modes::stated ? entry : with_a_rounding(entry), folder));
    } catch (const InputError& error) {
      const JsonValue* id = entry.find("id");
      if (id == nullptr || id->kind != JsonValue::Kind::string) throw;
      throw InputError(fmt::format("{}\n  note: in case {}", error.what(), in_quotes(id->text)));
    }
    const Case& added = cases_.back();
    const auto [slot, is_new] = index_by_id_.emplace(added.id, cases_.size() - 1);
    if (is_new) return;
    const Case& twin = cases_[slot->second];
    entry.at("id").fail(
        "duplicate id " + in_quotes(added.id),
        fmt::format("{}:{} has it too; rename one, or put each {{name}} of a matrix in the id",
                    twin.file, twin.line));
  }

  void mark_failures(const JsonValue& by_id, size_t first_of_file) {
    for (const JsonValue& entry : by_id.members()) {
      const auto slot = index_by_id_.find(entry.key);
      if (slot == index_by_id_.end() || slot->second < first_of_file) {
        entry.fail_at_key("this file has no case " + in_quotes(entry.key),
                          "use an id as `convcheck list` prints it");
      }
      read_known_failures(entry, cases_[slot->second].known_failures);
    }
  }

  Modes modes_;
  Expander expander_;
  std::vector<Case> cases_;
  std::unordered_map<std::string, size_t> index_by_id_;
  std::set<fs::path> files_;
};

}  // namespace

std::vector<Case> load_cases(const std::vector<std::string>& paths, Modes modes) {
  if (paths.empty()) return load_embedded_cases("cases/");
  Loader loader(modes);
  const CaseFiles found = find_case_files(paths);
  for (const std::string& note : found.notes) std::cerr << note << '\n';
  for (const std::string& file : found.files) loader.add_file(file);
  return loader.take();
}

std::vector<Case> load_cases_from_text(std::string text, const fs::path& folder) {
  Loader loader;
  loader.add_text(std::move(text), folder);
  return loader.take();
}

std::vector<Case> load_embedded_cases(std::string_view resource_path) {
  Loader loader;
  for (const Resource& file : resources()) {
    if (file.path.starts_with(resource_path) && has_case_file_name(file.path)) {
      loader.add_embedded(file.path);
    }
  }
  return loader.take();
}

}  // namespace convcheck
