#include "ptx/scanner.hpp"

#include <algorithm>
#include <cctype>

namespace convcheck::ptx {
namespace {

using Kind = Statement::Kind;

// NVRTC's text ends with a NUL.
constexpr std::string_view spaces{" \t\r\n\f\v\0", 7};

bool is_word_letter(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '%' || c == '.';
}

size_t length_through(std::string_view text, std::string_view closer, size_t from) {
  const size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

// Of the space or comment that starts the text; zero if a token does.
size_t gap_length(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n", 2);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  return std::min(text.find_first_not_of(spaces), text.size());
}

size_t token_length(std::string_view text) {
  if (text[0] == '"') return length_through(text, "\"", 1);
  if (!is_word_letter(text[0])) return 1;
  size_t length = 1;
  while (length < text.size()) {
    if (text.substr(length).starts_with("::")) {  // As in ld.shared::cta.
      length += 2;
    } else if (is_word_letter(text[length]) && (text[0] != '.' || text[length] != '.')) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  while (!text.empty()) {
    size_t length = gap_length(text);
    if (length == 0) tokens.push_back(text.substr(0, length = token_length(text)));
    text.remove_prefix(length);
  }
  return tokens;
}

std::string_view gap_between(Token first, Token second) { return {first.end(), second.begin()}; }

bool is_any_of(Token token, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, token) != words.end();
}

// The number of tokens in the directive or instruction that starts `rest`.
size_t statement_length(std::span<const Token> rest) {
  // These have no semicolon. Only a `.loc` may hold another word that starts with a dot.
  const bool is_loc = rest[0] == ".loc";
  const bool ends_with_line =
      is_loc || is_any_of(rest[0], {".version", ".target", ".address_size", ".file"});
  bool is_header = false;  // Then a brace opens its body, and not a vector or an initialiser.
  int depth = 0;
  size_t length = 1;
  for (; length < rest.size(); ++length) {
    const Token token = rest[length];
    is_header = is_header || is_any_of(rest[length - 1], {".entry", ".func", ".section"});
    // A header may hold `.pragma "nounroll";`.
    if (token == ";" && is_header && rest[length - 1][0] == '"') continue;
    if (token == ";" || (token == "{" && is_header) || (token == "}" && depth == 0)) break;
    if (ends_with_line && ((token[0] == '.' && !is_loc) ||
                           gap_between(rest[length - 1], token).find('\n') != Token::npos)) {
      break;
    }
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
  }
  return length;
}

// `list` follows an opening parenthesis.
std::vector<std::span<const Token>> split_at_commas(std::span<const Token> list) {
  const auto end = std::ranges::find(list, ")");
  std::vector<std::span<const Token>> items;
  for (auto first = list.begin(); first != end;) {
    const auto comma = std::find(first, end, ",");
    if (comma != first) items.emplace_back(first, comma);
    first = comma == end ? end : comma + 1;
  }
  return items;
}

// Of the header that starts `rest`, with its body if it has one.
size_t definition_length(std::span<const Statement> rest) {
  if (rest.size() == 1 || rest[1].kind != Kind::open_block) return 1;
  size_t length = 1;
  int depth = 0;
  do {
    const Kind kind = rest[length++].kind;
    depth += kind == Kind::open_block ? 1 : kind == Kind::close_block ? -1 : 0;
  } while (depth != 0 && length < rest.size());
  return length;
}

}  // namespace

std::vector<Statement> scan(std::string_view text) {
  const std::vector<Token> tokens = tokens_of(text);
  std::vector<Statement> statements;
  for (std::span rest(tokens); !rest.empty();) {
    const Kind kind = rest[0] == "{"                      ? Kind::open_block
                      : rest[0] == "}"                    ? Kind::close_block
                      : rest[0][0] == '.'                 ? Kind::directive
                      : rest.size() > 1 && rest[1] == ":" ? Kind::label
                                                          : Kind::instruction;
    const size_t length = is_any_of(rest[0], {"{", "}", ";"}) ? 1
                          : kind == Kind::label               ? 2
                                                              : statement_length(rest);
    if (rest[0] != ";") statements.push_back({kind, {rest.data(), rest.data() + length}});
    rest = rest.subspan(length);
  }
  return statements;
}

std::string one_line(const Statement& statement) {
  std::string line(statement.tokens[0]);
  for (size_t i = 1; i < statement.tokens.size(); ++i) {
    const std::string_view gap = gap_between(statement.tokens[i - 1], statement.tokens[i]);
    (line += gap.find_first_not_of(" \t") == Token::npos ? gap : " ") += statement.tokens[i];
  }
  return line;
}

std::span<const Token> unguarded(const Statement& instruction) {
  const std::span tokens(instruction.tokens);
  if (tokens[0] != "@" || tokens.size() < 3) return tokens;
  return tokens.subspan(tokens[1] == "!" ? 3 : 2);
}

std::vector<Kernel> kernels_of(std::span<const Statement> statements) {
  std::vector<Kernel> kernels;
  for (size_t at = 0; at < statements.size(); ++at) {
    const std::span header(statements[at].tokens);
    const std::span entry(std::ranges::find(header, ".entry"), header.end());
    if (entry.size() < 2) continue;
    const std::span rest = statements.subspan(at);
    Kernel& kernel =
        kernels.emplace_back(Kernel{entry[1], {}, rest.first(definition_length(rest))});
    if (entry.size() > 2 && entry[2] == "(") kernel.parameters = split_at_commas(entry.subspan(3));
    at += kernel.statements.size() - 1;
  }
  return kernels;
}

}  // namespace convcheck::ptx
