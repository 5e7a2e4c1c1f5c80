// Until a run has finished, the ledger at its path says that it is incomplete. An earlier run's
// rows stay in it, since they may have taken hours. All of these throw InputError.
#pragma once

#include <filesystem>

#include "ledger/ledger.hpp"

namespace convcheck {

// Does nothing unless the file is a complete ledger.
void mark_incomplete(const std::filesystem::path& path);

// Marks the earlier ledger or, if there is none, writes this one, which has no rows yet.
void begin_ledger(const Ledger& ledger, const std::filesystem::path& path);

// If the run was interrupted, the earlier rows that it did not reach are kept.
void finish_ledger(const Ledger& ledger, const std::filesystem::path& path);

}  // namespace convcheck
