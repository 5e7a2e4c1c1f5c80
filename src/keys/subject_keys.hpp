// The keys of a case's "subject".
#pragma once

#include <filesystem>

#include "keys/values.hpp"

namespace convcheck {

// The first key of each table names its kind.
const Keys<Subject>& keys_of(const SubjectKind& kind);
const Keys<Subject>& body_keys();
const Keys<Subject>& kernel_keys();
const Keys<Subject>& python_keys();

// Groups that several kinds have.
const Keys<Subject>& pattern_keys();
const Keys<Subject>& array_rule_keys();
Key<Subject> include_dirs_key();
Key<Subject> flags_key();

// Of all kinds.
const KeyNames& subject_key_names();

// `folder` holds the case's file, and is absolute.
Subject read_subject(const JsonValue& subject, const std::filesystem::path& folder);

// False where the two are of different kinds, so that one cannot be the other's defaults.
bool same_subject_kind(const JsonValue& subject, const JsonValue& defaults);

// Once the contract is known: lays out an array subject's lanes, and settles which arrays it takes.
void fit_arrays(const JsonValue& entry, Case& into);
void fit_kernel(const JsonValue& subject, const Case& subject_case, KernelSubject& kernel);

// Refuses `sources` and `link` that these devices would ignore, or could not build as they stand.
void check_linked_code(const JsonValue& subject, const std::vector<DeviceKind>& on);

Json term_json(const Term& term);

}  // namespace convcheck
