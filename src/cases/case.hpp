// One expanded, validated case.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cases/subject.hpp"
#include "convcheck/block_format.hpp"
#include "harness/contract.hpp"
#include "ledger/device_kinds.hpp"

namespace convcheck {

// A compile target: {90, 0} is sm_90, {100, 'a'} sm_100a, {120, 'f'} the sm_120f family.
struct Arch {
  int capability = 0;
  char suffix = 0;
  bool operator==(const Arch&) const = default;
};

struct KnownFailure {
  std::string reason;
  FindingKind kind = FindingKind::value;
  std::map<InputLevel, u64> counts;  // Pinned numbers of failing inputs. Never for `automatic`.
  // Pinned digests of the wrong results, as a failing row has them. Zero where none is pinned.
  u64 directed_results = 0;
  u64 swept_results = 0;
  bool is_optional = false;  // Some toolchains do not have it, so a pass is no surprise.
  // Where it applies; an empty limit holds everywhere.
  std::optional<DeviceKind> device;
  std::optional<Load> load;
  std::vector<std::string> arch;     // "sm_90"
  std::vector<std::string> driver;   // A release, or its first parts: "580", "580.159".
  std::vector<std::string> toolkit;  // Likewise.
};

// The loader has checked any stated `out` against the oracle, so only the inputs remain.
struct Witness {
  std::vector<u64> in;     // One code for each lane.
  std::vector<u32> rbits;  // Contract::random_words words, or none for seeded ones.
  Operands operands;
  std::optional<u32> block_scale;  // Where the source is a block.
};

// Each lane is converted by itself, as Case::contract says.
struct ElementwiseRule {};

// What is right. Under any rule but the first, Case::contract gives only the call's layout and its
// run-time scales.
using RuleKind = std::variant<ElementwiseRule, BlockRule>;

struct Case {
  std::string id;
  std::string note;
  std::string file;              // As the user named it; a built-in file's path in the repository.
  std::filesystem::path folder;  // The file's, absolute.
  std::string file_hash;         // Of the file as it was read; empty for a built-in one.
  int line = 0;
  bool built_in = false;
  Contract contract;
  std::vector<Witness> witnesses;
  std::vector<u64> constants;  // Source codes to convert as constants; none for the usual ones.
  std::vector<DeviceKind> on;
  std::vector<Arch> arch;  // Any one of these will do; none for every GPU.
  std::vector<KnownFailure> known_failures;
  Subject subject;
  RuleKind rule;
};

// Null unless one side of the case is a block-scaled format.
inline const BlockRule* block_rule(const Case& subject_case) {
  return std::get_if<BlockRule>(&subject_case.rule);
}

// A user's body may have global variables, and may do anything.
inline bool is_users_body(const Case& subject_case) {
  return !subject_case.built_in && as<BodySubject>(subject_case.subject) != nullptr;
}

}  // namespace convcheck
