// What a project requires of its ledgers, and what it forgives. Strings are globs; empty is any.
#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

enum class Regression { unverified, removed, weakened, known_failure, grown };

template <>
inline constexpr auto words<Regression> = std::to_array<std::string_view>(
    {"unverified", "removed", "weakened", "known_failure", "grown"});

struct PolicyRule {
  std::string place;               // "policy.json:3"
  std::vector<std::string> cases;  // None for all.
  std::string reason;

  bool covers(const std::string& case_id) const;
};

struct RequiredDevice : PolicyRule {
  DeviceKind kind = DeviceKind::cuda;
  std::string model;
  std::string architecture;
  std::string driver;
  std::string toolkit;
  std::string runner;
  std::string description;

  bool matches(const DeviceEntry& device) const;
};

struct Waiver : PolicyRule {
  std::vector<Reason> when;  // None for any.
};

struct Acceptance : PolicyRule {
  std::vector<Regression> changes;
  std::string model;
  std::vector<std::string> digests;  // Of the exact changes that it is for; none for any.
};

struct Policy {
  std::vector<RequiredDevice> devices;
  std::vector<Waiver> waivers;
  std::vector<Acceptance> accept;
};

// Throws a located InputError.
Policy load_policy(const std::string& path);

// Whether a glob that may be empty allows the text.
bool glob_allows(const std::string& pattern, const std::string& text);

}  // namespace convcheck
