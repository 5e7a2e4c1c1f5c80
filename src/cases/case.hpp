// One expanded, validated case.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/array_subject.hpp"
#include "convcheck/block_format.hpp"
#include "harness/contract.hpp"
#include "ledger/vocabulary.hpp"

namespace convcheck {

// The folder that stands for the repository's root in a built-in case's paths.
inline constexpr std::string_view embedded_root = "/convcheck-embedded";

inline bool is_embedded(const std::filesystem::path& path) {
  return path.native().starts_with(embedded_root);
}

// A compile target: {90, 0} is sm_90, {100, 'a'} sm_100a, {120, 'f'} the sm_120f family.
struct Arch {
  int capability = 0;
  char suffix = 0;
  bool operator==(const Arch&) const = default;
};

// A regular expression over the lines of a subject's PTX.
struct CodePattern {
  std::string pattern;
  std::optional<int> count;  // For `emits`: exactly this many lines.
};

enum class Compiler { automatic, nvcc, nvrtc };

// Statements that convert `src` into `dst`, and what they need to compile.
struct Code {
  std::string body;
  std::string src_type;  // Empty for 32-bit words.
  std::string dst_type;
  std::vector<std::string> include;                 // As written.
  std::vector<std::filesystem::path> include_dirs;  // Absolute; the case file's folder is first.
  std::string preamble;
  std::vector<std::string> flags;
  std::vector<std::string> sources;  // As written, as is `link`.
  std::vector<std::string> link;
  Compiler compiler = Compiler::automatic;
  bool needs_toolkit = false;  // It includes a CUDA header, on `cpu` too.
  int min_toolkit = 0;         // As parse_release gives it.
};

enum class Language { c, cpp, cuda };

// Of a file in `sources`, by its extension.
std::optional<Language> source_language(const std::filesystem::path& file);

// Whether an entry of `link` is a name, such as "m" for libm, and not a path.
bool is_library_name(const std::string& entry);

// The element of `src` or `dst`, given `src_type` or `dst_type`.
inline std::string element_type(const std::string& stated) {
  return stated.empty() ? "convcheck::u32" : stated;
}

enum class SubjectKind { stock, ptx, body, kernel, python };

struct Subject {
  SubjectKind kind = SubjectKind::stock;  // `stock`: the toolkit's or the host's own routine.
  std::string ptx;                        // The cvt form.
  Code code;                              // For `body`, and generated for `ptx`.
  std::vector<std::string> stated_include_dirs;  // As written.
  std::vector<CodePattern> emits;
  std::vector<CodePattern> forbids;
  ArraySubject array;  // For `kernel` and `python`, whose `code` names their file as its include.
};

inline bool takes_arrays(const Subject& subject) {
  return subject.kind == SubjectKind::kernel || subject.kind == SubjectKind::python;
}

// Otherwise convcheck supplies it.
inline bool has_own_code(const Subject& subject) {
  return subject.kind == SubjectKind::body || takes_arrays(subject);
}

struct KnownFailure {
  std::string reason;
  FindingKind kind = FindingKind::value;
  std::map<InputLevel, u64> counts;  // Pinned numbers of failing inputs. Never for `automatic`.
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
  // For a block-scaled format. `contract` then gives only the call's layout and tensor scales.
  std::optional<BlockRule> block;
};

}  // namespace convcheck
