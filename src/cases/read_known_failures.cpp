#include <limits>

#include "cases/arch.hpp"
#include "cases/read_case.hpp"

namespace convcheck {
namespace {

constexpr auto pinned_levels = std::span(words<InputLevel>).subspan<1>();  // All but "auto".

u64 read_count(const JsonValue& count) {
  return static_cast<u64>(count.integer(0, std::numeric_limits<std::int64_t>::max()));
}

std::map<InputLevel, u64> read_counts(const JsonValue& entry) {
  const JsonValue* count = entry.find("count");
  const JsonValue* inputs = entry.find("inputs");
  const bool is_number = count != nullptr && count->kind != JsonValue::Kind::object;
  if (is_number) {
    const JsonValue& level =
        entry.at("inputs", R"(a count holds at one level, such as "inputs": "quick")");
    return {{static_cast<InputLevel>(1 + level.choice(pinned_levels)), read_count(*count)}};
  }
  if (inputs != nullptr) {
    inputs->fail_at_key(R"("inputs" goes with a "count" that is a number)",
                        R"(write "count": 3, "inputs": "quick", or "count": {"quick": 3})");
  }
  std::map<InputLevel, u64> counts;
  if (count == nullptr) return counts;
  count->allow_keys(pinned_levels);
  for (size_t i = 0; i < pinned_levels.size(); ++i) {
    if (const JsonValue* pinned = count->find(pinned_levels[i])) {
      counts[static_cast<InputLevel>(1 + i)] = read_count(*pinned);
    }
  }
  return counts;
}

// An empty limit holds everywhere, which an empty list would not lead anyone to expect.
std::span<const JsonValue> limit_values(const JsonValue& entry, std::string_view key) {
  const JsonValue* limit = entry.find(key);
  if (limit == nullptr) return {};
  if (limit->one_or_many().empty()) limit->fail("an empty list", "remove the key, or fill it");
  return limit->one_or_many();
}

std::vector<std::string> read_releases(const JsonValue& entry, std::string_view key) {
  std::vector<std::string> releases;
  for (const JsonValue& value : limit_values(entry, key)) {
    const std::string& text = value.kind == JsonValue::Kind::number ? value.text : value.string();
    if (text.empty() || text.find_first_not_of("0123456789.") != std::string::npos ||
        text.starts_with('.') || text.ends_with('.')) {
      value.fail(in_quotes(text) + " is not a release",
                 R"(give it whole or its first parts, such as "580" or "13.0")");
    }
    releases.push_back(text);
  }
  return releases;
}

KnownFailure read_known_failure(const JsonValue& entry) {
  entry.allow_keys(
      {"reason", "kind", "count", "inputs", "device", "arch", "driver", "toolkit", "load"});
  KnownFailure known;
  const JsonValue& reason = entry.at("reason", "say why the case is expected to fail");
  known.reason = reason.string();
  if (known.reason.find_first_not_of(" \t\r\n") == std::string::npos) {
    reason.fail("the reason is empty", "say why the case is expected to fail");
  }
  if (const JsonValue* kind = entry.find("kind")) {
    known.kind = read_word<FindingKind>(*kind);
    if (known.kind == FindingKind::checker) {
      kind->fail("a fault of the checker itself cannot be a known failure");
    }
  }
  known.counts = read_counts(entry);
  if (const JsonValue* device = entry.find("device")) known.device = read_word<DeviceKind>(*device);
  if (const JsonValue* load = entry.find("load")) known.load = read_word<Load>(*load);
  for (const JsonValue& name : limit_values(entry, "arch")) {
    known.arch.push_back(arch_name({read_arch(name).capability}));
  }
  known.driver = read_releases(entry, "driver");
  known.toolkit = read_releases(entry, "toolkit");
  return known;
}

}  // namespace

void read_known_failures(const JsonValue& entries, std::vector<KnownFailure>& into) {
  for (const JsonValue& entry : entries.one_or_many()) into.push_back(read_known_failure(entry));
}

}  // namespace convcheck
