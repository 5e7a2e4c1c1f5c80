// Ids, notes and compiler output come from users, and must stay text wherever they are shown.
#pragma once

#include <string>
#include <string_view>

namespace convcheck {

// For terminals and XML. Control characters but the line feed and tab become "\x1b" and the like.
std::string printable(std::string_view text);

// Likewise, line feeds too.
std::string one_line(std::string_view text);

// Lines for a log, each after `indent`. None can be taken for a command to the CI runner.
std::string log_lines(std::string_view text, std::string_view indent = "");

// One line of inline Markdown, which may be a table's cell.
std::string markdown_text(std::string_view text);

// A fenced block that the text cannot close.
std::string markdown_block(std::string_view text);

// In quotes, for JSON.
std::string json_text(std::string_view text);

// At most about `limit` bytes, cut between characters.
std::string shortened(std::string_view text, size_t limit);

}  // namespace convcheck
