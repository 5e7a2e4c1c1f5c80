#include "diagnose/case_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/case_patch.hpp"
#include "judge/judge.hpp"
#include "keys/case_keys.hpp"
#include "keys/witnesses.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

// One pattern stands for lanes that are all alike.
Json lane_patterns(const Format& format, const std::vector<u64>& codes) {
  Json patterns;
  for (const u64 code : codes) patterns.push_back(pattern_text(format, code));
  const bool are_alike = std::ranges::count(codes, codes.front()) == std::ssize(codes);
  return are_alike ? patterns.front() : patterns;
}

std::string witness_text(const Contract& contract, const Witness& witness) {
  Calls call(contract);
  call.set_operands(witness.operands);
  call.add(witness.in, 0, witness.rbits);
  Json keys = witness_json(contract, witness);
  keys["in"] = lane_patterns(contract.conversion.from, witness.in);
  std::vector<u64> out;
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    const Expected<u64> expected = expected_lane(contract, call.operands(0), lane);
    if (expected.demand != Demand::nothing && expected.code == expected.other) {
      out.push_back(expected.code);
    }
  }
  const bool has_random_bits = contract.random_words == 0 || !witness.rbits.empty();
  if (out.size() == witness.in.size() && has_random_bits) {
    keys["out"] = lane_patterns(target(contract.conversion), out);
  }
  return spaced_json(keys);
}

// Rewrites the subject's paths, which are relative to the case's file, for a file in `folder`.
void move_subject(Case& moved, const fs::path& folder) {
  Subject& subject = moved.subject;
  Code& code = subject.code;
  if (!has_own_code(subject) || code.include_dirs.empty()) return;
  const fs::path home = code.include_dirs.front();
  if (moved.built_in && code.compiler == Compiler::automatic) code.compiler = Compiler::nvrtc;
  if (home == folder) return;
  const fs::path way_home = moved.built_in ? home : home.lexically_relative(folder);
  const auto from_folder = [&](const std::string& path) {
    return (way_home / path).lexically_normal().string();
  };
  for (std::string& stated : subject.stated_include_dirs) stated = from_folder(stated);
  if (ArraySubject* array = arrays_of(subject)) array->file = from_folder(array->file);
  const bool may_include = !code.include.empty() || !code.sources.empty() ||
                           (code.preamble + code.body).find("include") != std::string::npos;
  if (!takes_arrays(subject) && may_include) {
    subject.stated_include_dirs.insert(subject.stated_include_dirs.begin(), way_home);
  }
  for (std::string& flag : code.flags) {
    const bool is_joined = flag.starts_with("-I") || flag.starts_with("-L");
    const size_t start = is_joined                ? 2
                         : flag.starts_with('@')  ? 1
                         : flag.starts_with("-D") ? flag.size()
                                                  : flag.find('=') + 1;
    const std::string path = flag.substr(start);
    if (!path.empty() && fs::exists(home / path)) flag = flag.substr(0, start) + from_folder(path);
  }
  for (std::string& file : code.sources) file = from_folder(file);
  // A name is looked for in the case's folder.
  if (std::ranges::any_of(code.link, is_library_name))
    code.flags.push_back("-L" + way_home.string());
  for (std::string& library : code.link) {
    if (!is_library_name(library)) library = from_folder(library);
  }
}

std::string case_entry_text(Case moved, const fs::path& folder) {
  move_subject(moved, folder);
  Json keys = case_json(moved);
  shorten_via(moved.contract.conversion, keys);
  for (const char* key : {"file", "line", "known_failure", "witnesses"}) keys.erase(key);
  if (as<CvtSubject>(moved.subject) != nullptr) {
    for (const char* key : {"src_at", "dst_at", "rbits_share", "rbits_slots"}) keys.erase(key);
  }
  std::string text;
  for (const auto& [key, value] : keys.items()) {
    const bool starts_a_line = key == "note" || key == "from" || key == "subject";
    text += text.empty() ? "  {" : starts_a_line ? ",\n   " : ", ";
    text += fmt::format("\"{}\": {}", key, spaced_json(value));
  }
  if (moved.witnesses.empty()) return text + '}';
  std::vector<std::string> witnesses;
  witnesses.reserve(moved.witnesses.size());
  for (const Witness& witness : moved.witnesses) {
    witnesses.push_back(block_rule(moved) != nullptr
                            ? spaced_json(witness_json(moved.contract, witness))
                            : witness_text(moved.contract, witness));
  }
  return fmt::format("{},\n   \"witnesses\": [\n     {}]}}", text,
                     fmt::join(witnesses, ",\n     "));
}

}  // namespace

Witness witness_of(const Contract& contract, const Finding& finding) {
  Witness witness;
  for (const std::string& text : finding.in) {
    witness.in.push_back(parse_value(contract.conversion.from, text));
  }
  for (const std::string& text : finding.rbits) {
    witness.rbits.push_back(static_cast<u32>(parse_value(formats::u32, text)));
  }
  if (!finding.scale.empty())
    witness.operands.scale = static_cast<u32>(parse_value(formats::f32, finding.scale));
  if (!finding.block_scale.empty())
    witness.block_scale = static_cast<u32>(parse_value(formats::u8, finding.block_scale));
  if (!finding.zero_point.empty()) witness.operands.zero_point = std::stoi(finding.zero_point);
  return witness;
}

std::string case_file_text(const std::vector<Case>& cases, const fs::path& folder) {
  const fs::path place = fs::weakly_canonical(fs::absolute(folder / "cases.json")).parent_path();
  std::vector<std::string> entries;
  entries.reserve(cases.size());
  for (const Case& one : cases) entries.push_back(case_entry_text(one, place));
  return fmt::format("{{\"cases\": [\n{}\n]}}\n", fmt::join(entries, ",\n"));
}

}  // namespace convcheck
