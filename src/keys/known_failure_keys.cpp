#include "keys/known_failure_keys.hpp"

#include <limits>

#include "cases/arch.hpp"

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

Json counts_json(const KnownFailure& known) {
  Json counts;
  for (const auto& [level, count] : known.counts) counts[std::string(word(level))] = count;
  return counts;
}

// An empty limit holds everywhere, which an empty list would not lead anyone to expect.
std::span<const JsonValue> limit_values(const JsonValue& limit) {
  if (limit.one_or_many().empty()) limit.fail("an empty list", "remove the key, or fill it");
  return limit.one_or_many();
}

std::vector<std::string> read_releases(const JsonValue& limit) {
  std::vector<std::string> releases;
  for (const JsonValue& value : limit_values(limit)) {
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

Key<KnownFailure> results_key(std::string_view name, u64 KnownFailure::*digest) {
  return {.name = name,
          .read =
              [=](const JsonValue& value, KnownFailure& known) {
                if (!value.string().starts_with("0x") || read_value(value, formats::u64) == 0)
                  value.fail("this is no digest",
                             "copy \"wrong_results\" from the failing row of a ledger");
                known.*digest = read_value(value, formats::u64);
              },
          .write =
              [=](const KnownFailure& known) {
                return only_if(known.*digest != 0, pattern_text(formats::u64, known.*digest));
              }};
}

const Keys<KnownFailure>& results_keys() {
  static const Keys<KnownFailure> keys{results_key("directed", &KnownFailure::directed_results),
                                       results_key("swept", &KnownFailure::swept_results)};
  return keys;
}

void read_wrong_results(const JsonValue& digests, KnownFailure& known) {
  if (known.kind != FindingKind::value)
    digests.fail_at_key("only a failure of kind \"value\" has wrong results");
  digests.allow_keys(names_of(results_keys()));
  read_keys(results_keys(), digests, known);
}

void read_reason(const JsonValue& reason, KnownFailure& known) {
  known.reason = reason.string();
  if (known.reason.find_first_not_of(" \t\r\n") == std::string::npos)
    reason.fail("the reason is empty", "say why the case is expected to fail");
}

void read_finding_kind(const JsonValue& kind, KnownFailure& known) {
  known.kind = read_word<FindingKind>(kind);
  if (known.kind == FindingKind::checker)
    kind.fail("a fault of the checker itself cannot be a known failure");
}

}  // namespace

const Keys<KnownFailure>& known_failure_keys() {
  using K = KnownFailure;
  static const Keys<K> keys{
      {.name = "reason",
       .read = read_reason,
       .write = [](const K& k) { return k.reason; },
       .need = always("say why the case is expected to fail")},
      {.name = "kind", .read = read_finding_kind, .write = [](const K& k) { return word(k.kind); }},
      {.name = "count",
       .write = counts_json,
       .read_among = [](const JsonValue& entry, K& k) { k.counts = read_counts(entry); }},
      {.name = "inputs"},  // "count" reads it.
      {.name = "wrong_results",
       .read = read_wrong_results,
       .write = [](const K& k) { return unless_empty(written_keys(results_keys(), k)); }},
      {.name = "optional",
       .read = [](const JsonValue& value, K& k) { k.is_optional = value.boolean(); },
       .write = [](const K& k) { return only_if(k.is_optional, true); }},
      {.name = "device",
       .read = [](const JsonValue& value, K& k) { k.device = read_word<DeviceKind>(value); },
       .write = [](const K& k) { return k.device ? Json(word(*k.device)) : Json(); }},
      {.name = "load",
       .read = [](const JsonValue& value, K& k) { k.load = read_word<Load>(value); },
       .write = [](const K& k) { return k.load ? Json(word(*k.load)) : Json(); }},
      {.name = "arch",
       .read =
           [](const JsonValue& limit, K& k) {
             for (const JsonValue& name : limit_values(limit))
               k.arch.push_back(arch_name({read_arch(name).capability}));
           },
       .write = [](const K& k) { return unless_empty(k.arch); }},
      {.name = "driver",
       .read = [](const JsonValue& limit, K& k) { k.driver = read_releases(limit); },
       .write = [](const K& k) { return unless_empty(k.driver); }},
      {.name = "toolkit",
       .read = [](const JsonValue& limit, K& k) { k.toolkit = read_releases(limit); },
       .write = [](const K& k) { return unless_empty(k.toolkit); }}};
  return keys;
}

void read_known_failures(const JsonValue& entries, std::vector<KnownFailure>& into) {
  for (const JsonValue& entry : entries.one_or_many()) {
    entry.allow_keys(names_of(known_failure_keys()));
    read_keys(known_failure_keys(), entry, into.emplace_back());
  }
}

Json known_failures_json(const Case& subject_case) {
  return unless_empty(subject_case.known_failures, [](const KnownFailure& known) {
    return written_keys(known_failure_keys(), known);
  });
}

}  // namespace convcheck
