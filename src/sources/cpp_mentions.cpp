#include <algorithm>
#include <cctype>

#include "sources/mentions.hpp"

namespace convcheck {
namespace {

// Drops spaces, line continuations and block comments.
std::string_view skip_blanks(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    const bool comment = text.starts_with("/*");
    if (!comment && !text.starts_with("\\\n") && !text.starts_with("\\\r\n")) return text;
    const std::string_view closer = comment ? "*/" : "\n";
    const size_t end = text.find(closer, comment ? 2 : 0);
    text = end == std::string_view::npos ? "" : text.substr(end + closer.size());
  }
}

// Empty unless the text starts with a name in quotes or angle brackets.
std::string header_name(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('<')) return {};
  return std::string(text.substr(1, text.find_first_of("\">\n", 1) - 1));
}

// A header that is tested for and also included is followed as any other.
bool tests_for_another_header(std::string_view text, const std::vector<std::string>& included) {
  constexpr std::string_view test = "__has_include";
  for (size_t at = 0; (at = text.find(test, at)) != std::string_view::npos; at += test.size()) {
    std::string_view rest = text.substr(at + test.size());
    rest = skip_blanks(rest.substr(rest.starts_with("_next") ? 5 : 0));
    if (rest.starts_with('(') &&
        std::ranges::count(included, header_name(skip_blanks(rest.substr(1)))) == 0)
      return true;
  }
  return false;
}

}  // namespace

std::string first_word_in(std::string_view text, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    for (size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) {
      const unsigned char before = at == 0 ? ' ' : text[at - 1];
      if (std::isalnum(before) == 0 && before != '_') return std::string(word);
    }
  }
  return {};
}

// A quoted name after any "#include" counts, in a comment too.
Mentions mentions_in_cpp(std::string_view text) {
  Mentions found{.doubt = first_word_in(text, {".incbin", ".include", "__has_embed", "dlopen(",
                                               "fopen(", "ifstream"})};
  for (size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at + 1)) {
    const std::string_view directive = skip_blanks(text.substr(at + 1));
    const auto starts_its_line = [&] {
      const size_t before = text.substr(0, at).find_last_not_of(" \t");
      return before == std::string_view::npos || text[before] == '\n';
    };
    if (directive.starts_with("include")) {
      const size_t length = directive.starts_with("include_next") ? 12 : 7;
      if (std::string name = header_name(skip_blanks(directive.substr(length))); !name.empty()) {
        found.paths.push_back(std::move(name));
      } else if (starts_its_line()) {
        found.doubt = "an #include of a macro";
      }
    } else if ((directive.starts_with("embed") || directive.starts_with("import")) &&
               starts_its_line()) {
      found.doubt = "#embed or #import";
    }
  }
  if (tests_for_another_header(text, found.paths)) found.doubt = "__has_include";
  return found;
}

}  // namespace convcheck
