#include "diagnose/case_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/case_json.hpp"
#include "cases/layout.hpp"
#include "cases/read_case.hpp"
#include "judge/judge.hpp"
#include "support/utf8.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

std::string json_text(const JsonValue& value) {
  if (value.kind == JsonValue::Kind::string) return json_string(value.text);
  const bool is_object = value.kind == JsonValue::Kind::object;
  if (!is_object && value.kind != JsonValue::Kind::array) return value.text;
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const JsonValue& item : value.items) {
    items.push_back((is_object ? json_string(item.key) + ": " : "") + json_text(item));
  }
  return fmt::format("{}{}{}", is_object ? '{' : '[', fmt::join(items, ", "),
                     is_object ? '}' : ']');
}

// A JSON object's members, each with its value as text.
class Members {
 public:
  struct Member {
    std::string key;
    std::string json;
  };

  explicit Members(const std::string& object) {
    const JsonDocument document("a case", object);
    for (const JsonValue& member : document.root().members()) set(member.key, json_text(member));
  }

  std::string find(std::string_view key) const {
    const auto found = std::ranges::find(members_, key, &Member::key);
    return found == members_.end() ? "" : found->json;
  }

  void set(const std::string& key, const std::string& json) {
    auto found = std::ranges::find(members_, key, &Member::key);
    if (found == members_.end()) found = members_.insert(found, {key});
    found->json = json;
  }

  void drop(std::string_view key) {
    std::erase_if(members_, [&](const Member& member) { return member.key == key; });
  }

  const std::vector<Member>& all() const { return members_; }

  // With no braces. Each of `line_starts` begins a line.
  std::string text(std::initializer_list<std::string_view> line_starts = {}) const {
    std::string text;
    for (const auto& [key, json] : members_) {
      if (!text.empty()) text += std::ranges::count(line_starts, key) != 0 ? ",\n   " : ", ";
      text += fmt::format("{}: {}", json_string(key), json);
    }
    return text;
  }

 private:
  std::vector<Member> members_;
};

// A step with the default modes is just its format's name.
void shorten_via(const Conversion& conversion, Members& members) {
  if (conversion.step_count == 1) return;
  const JsonDocument via("via", members.find("via"));
  std::vector<std::string> steps;
  const Format* from = &conversion.from;
  for (const Step& step : std::span(conversion.steps, conversion.step_count - 1)) {
    const JsonValue& stated = via.root().items.at(steps.size());
    const Step usual{.to = step.to, .saturation = default_saturation(*from, step.to)};
    const bool needs_mode = is_integer(step.to) && !is_integer(*from);
    steps.push_back(json_text(same_step(step, usual) && !needs_mode ? stated.at("to") : stated));
    from = &step.to;
  }
  members.set("via", fmt::format("[{}]", fmt::join(steps, ", ")));
}

// Every key that a diagnosis may change, even where it has its default.
Members changeable_members(const Contract& contract) {
  Members members(demands_json({.contract = contract}));
  shorten_via(contract.conversion, members);
  const Members defaults(R"({"via": [], "flush": "none", "relu": false, "integral": false})");
  for (const auto& [key, json] : defaults.all()) {
    if (members.find(key).empty()) members.set(key, json);
  }
  std::vector<int> places;
  for (const Lane& lane : std::span(contract.lanes, contract.lane_count))
    places.push_back(lane.dst_at);
  members.set("dst_at", fmt::format("[{}]", fmt::join(places, ", ")));
  return members;
}

std::string lane_patterns(const Format& format, const std::vector<u64>& codes) {
  std::vector<std::string> texts;
  texts.reserve(codes.size());
  for (const u64 code : codes) texts.push_back(json_string(pattern_text(format, code)));
  const bool are_alike = std::ranges::count(codes, codes.front()) == std::ssize(codes);
  return are_alike ? texts.front() : fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string witness_text(const Contract& contract, const Witness& witness) {
  Calls call(contract);
  call.set_operands(witness.operands);
  call.add(witness.in, 0, witness.rbits);
  Members members(witness_json(contract, witness));
  members.set("in", lane_patterns(contract.conversion.from, witness.in));
  std::vector<u64> out;
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    const Expected<u64> expected = expected_lane(contract, call.operands(0), lane);
    if (expected.demand != Demand::nothing && expected.code == expected.other) {
      out.push_back(expected.code);
    }
  }
  const bool has_random_bits = contract.random_words == 0 || !witness.rbits.empty();
  if (out.size() == witness.in.size() && has_random_bits) {
    members.set("out", lane_patterns(target(contract.conversion), out));
  }
  return '{' + members.text() + '}';
}

// Rewrites the subject's paths, which are relative to the case's file, for a file in `folder`.
void move_subject(Case& moved, const fs::path& folder) {
  Subject& subject = moved.subject;
  Code& code = subject.code;
  if (subject.kind == SubjectKind::ptx || code.include_dirs.empty()) return;
  const fs::path home = code.include_dirs.front();
  if (moved.built_in && code.compiler == Compiler::automatic) code.compiler = Compiler::nvrtc;
  if (home == folder) return;
  const fs::path way_home = moved.built_in ? home : home.lexically_relative(folder);
  const auto from_folder = [&](const std::string& path) {
    return (way_home / path).lexically_normal().string();
  };
  for (std::string& stated : subject.stated_include_dirs) stated = from_folder(stated);
  if (takes_arrays(subject)) subject.array.file = from_folder(subject.array.file);
  const bool may_include = !code.include.empty() || !code.sources.empty() ||
                           (code.preamble + code.body).find("include") != std::string::npos;
  if (subject.kind == SubjectKind::body && may_include) {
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
  Members members(case_json(moved));
  shorten_via(moved.contract.conversion, members);
  for (const char* key : {"file", "line", "known_failure"}) members.drop(key);
  if (moved.subject.kind == SubjectKind::ptx) {
    for (const char* key : {"src_at", "dst_at", "rbits_share", "rbits_slots"}) members.drop(key);
  }
  std::string witnesses;
  for (const Witness& witness : moved.witnesses) {
    witnesses += (witnesses.empty() ? "\n     " : ",\n     ") +
                 (moved.block ? witness_json(moved.contract, witness)
                              : witness_text(moved.contract, witness));
  }
  if (!witnesses.empty()) members.set("witnesses", '[' + witnesses + ']');
  return "  {" + members.text({"note", "from", "subject", "witnesses"}) + '}';
}

}  // namespace

std::string declaring_keys(const Contract& before, const Contract& after) {
  const Members old_members = changeable_members(before);
  const Members new_members = changeable_members(after);
  // The last step's defaults follow from the format before it.
  const auto takes_integers = [](const Conversion& conversion) {
    const int steps = conversion.step_count;
    return is_integer(steps == 1 ? conversion.from : conversion.steps[steps - 2].to);
  };
  const bool defaults_move = is_integer(target(after.conversion)) &&
                             takes_integers(before.conversion) != takes_integers(after.conversion);
  Members changed("{}");
  for (const auto& [key, json] : new_members.all()) {
    if (json != old_members.find(key) ||
        (defaults_move && (key == "round" || key == "saturation"))) {
      changed.set(key, json);
    }
  }
  return changed.text();
}

Contract with_keys(const Contract& before, const std::string& keys) {
  Members members(demands_json({.contract = before}));
  const Members changes('{' + keys + '}');
  for (const auto& [key, json] : changes.all()) members.set(key, json);
  Contract after =
      read_contract(JsonDocument("the identified case", '{' + members.text() + '}').root());
  // An array subject's own layout may decide these.
  after.junk_between_lanes = before.junk_between_lanes;
  after.src_words = before.src_words;
  after.dst_words = before.dst_words;
  for (int lane = 0; lane < before.lane_count; ++lane)
    after.lanes[lane].src_at = before.lanes[lane].src_at;
  return after;
}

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
