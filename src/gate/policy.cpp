#include "gate/policy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ledger/shard.hpp"
#include "support/json_document.hpp"
#include "text/letters.hpp"

namespace convcheck {
namespace {

const std::string& filled_string(const JsonValue& value) {
  if (value.string().find_first_not_of(" \t\r\n") == std::string::npos) value.fail("this is blank");
  return value.string();
}

// An empty list would otherwise stand for everything.
std::span<const JsonValue> one_or_more(const JsonValue& value) {
  if (value.one_or_many().empty()) value.fail("this list is empty", "fill it, or remove the entry");
  return value.one_or_many();
}

template <class Enum>
std::vector<Enum> word_list(const JsonValue& value) {
  std::vector<Enum> list;
  for (const JsonValue& item : one_or_more(value)) {
    list.push_back(static_cast<Enum>(item.choice(words<Enum>)));
  }
  return list;
}

PolicyRule read_rule(const JsonValue& value) {
  PolicyRule rule{.place = fmt::format("{}:{}", value.document->name(), value.line())};
  if (const JsonValue* cases = value.find("cases")) {
    for (const JsonValue& glob : one_or_more(*cases)) rule.cases.push_back(filled_string(glob));
  }
  if (const JsonValue* reason = value.find("reason")) rule.reason = filled_string(*reason);
  return rule;
}

PolicyRule read_exception(const JsonValue& value) {
  value.at("cases", R"(name them with a glob, such as "cases": "fp4/*")");
  value.at("reason", "say why, for whoever reviews the policy");
  return read_rule(value);
}

RequiredDevice read_required_device(const JsonValue& value) {
  if (value.kind != JsonValue::Kind::object) {
    value.fail("expected an object", R"(describe the device, such as {"model": "*H100*"})");
  }
  value.allow_keys(
      {"kind", "model", "architecture", "driver", "toolkit", "runner", "cases", "reason"});
  RequiredDevice device{read_rule(value)};
  if (const JsonValue* kind = value.find("kind")) {
    device.kind = static_cast<DeviceKind>(kind->choice(words<DeviceKind>));
  }
  device.description = word(device.kind);
  const auto read_glob = [&](std::string_view key, std::string& glob) {
    if (const JsonValue* given = value.find(key)) {
      glob = filled_string(*given);
      device.description += fmt::format(", {} {}", key, glob);
    }
  };
  read_glob("model", device.model);
  read_glob("architecture", device.architecture);
  device.architecture = in_lower_case(device.architecture);  // As ledgers spell it.
  read_glob("driver", device.driver);
  read_glob("toolkit", device.toolkit);
  read_glob("runner", device.runner);
  return device;
}

Waiver read_waiver(const JsonValue& value) {
  value.allow_keys({"cases", "when", "reason"});
  Waiver waiver{read_exception(value)};
  if (const JsonValue* when = value.find("when")) waiver.when = word_list<Reason>(*when);
  return waiver;
}

Acceptance read_acceptance(const JsonValue& value) {
  value.allow_keys({"cases", "change", "digest", "model", "reason"});
  Acceptance acceptance{read_exception(value)};
  acceptance.changes = word_list<Regression>(value.at(
      "change", fmt::format("give one or more of {}", fmt::join(words<Regression>, ", "))));
  if (const JsonValue* model = value.find("model")) acceptance.model = filled_string(*model);
  if (const JsonValue* digests = value.find("digest")) {
    for (const JsonValue& digest : one_or_more(*digests))
      acceptance.digests.push_back(filled_string(digest));
  } else if (std::ranges::count(acceptance.changes, Regression::grown) != 0) {
    value.fail(R"("grown" is accepted one change at a time, by its "digest")",
               "copy the entry that the gate prints beside the regression");
  }
  return acceptance;
}

template <class Rule>
std::vector<Rule> read_rules(const JsonValue* list, Rule (*read)(const JsonValue&)) {
  std::vector<Rule> rules;
  if (list != nullptr) std::ranges::transform(list->array(), std::back_inserter(rules), read);
  return rules;
}

}  // namespace

bool glob_allows(const std::string& pattern, const std::string& text) {
  return pattern.empty() || matches_glob(pattern, text);
}

bool PolicyRule::covers(const std::string& case_id) const {
  return matches_filters(cases, case_id);
}

bool RequiredDevice::matches(const DeviceEntry& device) const {
  return device.kind == kind && glob_allows(model, device.model) &&
         glob_allows(architecture, device.architecture) && glob_allows(driver, device.driver) &&
         glob_allows(toolkit, device.toolkit) && glob_allows(runner, device.runner);
}

Policy load_policy(const std::string& path) {
  const JsonDocument document(path);
  const JsonValue& root = document.root();
  root.allow_keys({"devices", "waivers", "accept"});
  return {.devices = read_rules(root.find("devices"), read_required_device),
          .waivers = read_rules(root.find("waivers"), read_waiver),
          .accept = read_rules(root.find("accept"), read_acceptance)};
}

}  // namespace convcheck
