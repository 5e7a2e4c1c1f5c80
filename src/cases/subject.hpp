// The code that a case tests.
#pragma once

#include <variant>

#include "cases/array_subject.hpp"
#include "cases/code.hpp"
#include "support/match.hpp"

namespace convcheck {

// A regular expression over the lines of a subject's PTX.
struct CodePattern {
  std::string pattern;
  std::optional<int> count;  // For `emits`: exactly this many lines.
};

// The toolkit's or the host's own routine.
struct StockSubject {};

// One PTX instruction.
struct CvtSubject {
  std::string form;
};

// The user's statements, which Subject::code holds.
struct BodySubject {};

using SubjectKind =
    std::variant<StockSubject, CvtSubject, BodySubject, KernelSubject, PythonSubject>;

struct Subject {
  SubjectKind kind;
  // It is generated for a cvt form. That of an array subject names the subject's file as its
  // include.
  Code code;
  std::vector<std::string> stated_include_dirs;  // As written.
  std::vector<CodePattern> emits;
  std::vector<CodePattern> forbids;
};

struct SubjectTraits {
  bool has_own_code = false;    // Otherwise convcheck supplies it.
  bool is_interpreted = false;  // It is not compiled, and runs in a process of its own.
};

inline SubjectTraits traits_of(const Subject& subject) {
  return match(
      subject.kind, [](const StockSubject&) { return SubjectTraits{}; },
      [](const CvtSubject&) { return SubjectTraits{}; },
      [](const BodySubject&) { return SubjectTraits{.has_own_code = true}; },
      [](const KernelSubject&) { return SubjectTraits{.has_own_code = true}; },
      [](const PythonSubject&) {
        return SubjectTraits{.has_own_code = true, .is_interpreted = true};
      });
}

inline bool has_own_code(const Subject& subject) { return traits_of(subject).has_own_code; }

inline bool has_patterns(const Subject& subject) {
  return !subject.emits.empty() || !subject.forbids.empty();
}

// Null for a subject of another kind.
template <class Kind>
const Kind* as(const Subject& subject) {
  return std::get_if<Kind>(&subject.kind);
}

// Null for a subject that is inlined in the harness, and converts one call's lanes at a time.
inline ArraySubject* arrays_of(Subject& subject) {
  return match(subject.kind, []<class Kind>(Kind& kind) -> ArraySubject* {
    if constexpr (std::derived_from<Kind, ArraySubject>) return &kind;
    return nullptr;
  });
}

inline const ArraySubject* arrays_of(const Subject& subject) {
  return arrays_of(const_cast<Subject&>(subject));
}

inline bool takes_arrays(const Subject& subject) { return arrays_of(subject) != nullptr; }

// An inlined subject has the defaults.
inline const ArrayRules& array_rules(const Subject& subject) {
  static constexpr ArrayRules defaults;
  const ArraySubject* array = arrays_of(subject);
  return array != nullptr ? array->rules : defaults;
}

}  // namespace convcheck
