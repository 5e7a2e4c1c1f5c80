// Ledgers and their parts as JSON text.
#pragma once

#include <string>
#include <string_view>

#include "ledger/ledger.hpp"

namespace convcheck {

// Each case and each row has a line of its own, so that `git diff` reads well.
std::string ledger_to_json(const Ledger& ledger);
// One line, with no line end.
std::string case_to_json(const CaseEntry& entry);
std::string row_to_json(const Row& row);
std::string device_to_json(const DeviceEntry& device);

// These throw InputError for an unknown, repeated or missing key, or a value of the wrong type.
Ledger ledger_from_json(std::string json, std::string_view file);
Row row_from_json(std::string_view json);
DeviceEntry device_from_json(std::string_view json);

}  // namespace convcheck
