#include "report/escape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/utf8.hpp"

namespace convcheck {
namespace {

std::string without_controls(std::string_view text, std::string_view allowed) {
  std::string out;
  out.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if ((byte < ' ' || byte == 0x7f) && allowed.find(text[i]) == std::string_view::npos) {
      out += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xef && (text.substr(i, 3) == "\uFFFE" || text.substr(i, 3) == "\uFFFF")) {
      out += "\uFFFD";  // XML has no way to write these two.
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

}  // namespace

std::string printable(std::string_view text) { return without_controls(text, "\n\t"); }

std::string one_line(std::string_view text) { return without_controls(text, ""); }

std::string log_lines(std::string_view text, std::string_view indent) {
  std::string out;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    std::string line = printable(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    // GitHub obeys "::" at the start of a line, after any blanks, and "##[" anywhere.
    const size_t start = std::min(line.find_first_not_of(" \t"), line.size());
    if (line.compare(start, 2, "::") == 0) line.insert(start, "\\");
    for (size_t at = 0; (at = line.find("##[", at)) != std::string::npos;)
      line.insert(at + 2, "\\");
    out.append(indent).append(line) += '\n';
  }
  return out;
}

std::string markdown_text(std::string_view text) {
  const std::string line = one_line(text);
  const auto is_alphanumeric = [&](size_t i) {
    return i < line.size() && std::isalnum(static_cast<unsigned char>(line[i])) != 0;
  };
  std::string out;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '<' || c == '>' || c == '&') {
      out += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    const bool is_markup = c == '_' ? !is_alphanumeric(i - 1) || !is_alphanumeric(i + 1)
                                    : std::string_view("\\`*[]|~#$@").find(c) != std::string::npos;
    if (is_markup) out += '\\';
    out += c;
  }
  return out;
}

std::string markdown_block(std::string_view text) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += fence;
  return fmt::format("{0}text\n{1}{0}\n", fence, log_lines(text));
}

std::string json_text(std::string_view text) {
  std::string out;
  write_json_string(text, out);
  return out;
}

std::string shortened(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xc0) == 0x80) --limit;
  return std::string(text.substr(0, limit)) + "...";
}

}  // namespace convcheck
