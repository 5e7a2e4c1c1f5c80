// Which cases a run takes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ledger/ledger.hpp"

namespace convcheck {

// By a hash of the id alone, so a case stays in its shard as others come and go.
bool in_shard(std::string_view case_id, Shard shard);

// "K/N", with K from 1. parse_shard throws InputError.
std::optional<Shard> find_shard(std::string_view text);
Shard parse_shard(std::string_view text);
std::string shard_text(Shard shard);

// A shell pattern in which `*` matches "/" too. Text also matches itself, brackets and all.
bool matches_glob(const std::string& pattern, const std::string& text);

// Whether any of the globs matches, or there are none.
bool matches_filters(const std::vector<std::string>& globs, const std::string& text);

// Whether a run with these filters and this shard takes the case.
bool is_selected(const std::string& case_id, const Request& asked, Shard shard);

}  // namespace convcheck
