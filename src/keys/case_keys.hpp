// A whole case, from JSON and back.
#pragma once

#include <filesystem>

#include "keys/values.hpp"

namespace convcheck {

// Of every kind of rule.
const KeyNames& case_key_names();

// `entry` is expanded. `folder` holds its file, and is absolute. Throws a located InputError.
Case read_case(const JsonValue& entry, const std::filesystem::path& folder);

// These write a case out again in one spelling, for `list --json` and for digests.
Json demands_json(const Case& subject_case);  // Formats, modes, layout and patterns.
Json means_json(const Case& subject_case);    // The subject, its targets and constants.
Json case_json(const Case& subject_case);

}  // namespace convcheck
