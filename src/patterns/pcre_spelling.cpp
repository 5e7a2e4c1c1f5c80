#include "patterns/pcre_spelling.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "support/error.hpp"

namespace convcheck {
namespace {

class Speller {
 public:
  explicit Speller(std::string_view pattern) : rest_(pattern) {}

  std::string spell() {
    while (!rest_.empty()) {
      if (is_one_of(rest_.front(), "*+?{")) {
        add_quantifier();
      } else {
        add_atom();
      }
    }
    return text_;
  }

 private:
  static bool is_one_of(char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  }

  [[noreturn]] static void refuse(const std::string& cause) {
    throw InputError("not a regular expression (" + cause + ")");
  }

  void copy(size_t count) {
    text_ += rest_.substr(0, count);
    rest_.remove_prefix(std::min(count, rest_.size()));
  }

  void respell(size_t count, std::string_view spelling) {
    text_ += spelling;
    rest_.remove_prefix(count);
  }

  void add_atom() {
    atom_start_ = text_.size();
    is_repeated_ = false;
    switch (rest_.front()) {
      case '\\': return add_escape(false);
      case '[': return add_class();
      case '(': return open_group();
      case ')':
        if (group_starts_.empty()) break;
        atom_start_ = group_starts_.back();
        group_starts_.pop_back();
        break;
      default: break;
    }
    copy(1);
  }

  void open_group() {
    const bool is_special = rest_.starts_with("(?") || rest_.starts_with("(*");
    if (is_special && (rest_.size() < 3 || rest_[1] == '*' || !is_one_of(rest_[2], ":=!")))
      refuse("a group starts with (, (?:, (?= or (?!");
    group_starts_.push_back(text_.size());
    copy(is_special ? 3 : 1);
  }

  // A letter that ECMAScript gives no meaning stands for itself.
  void add_escape(bool in_class) {
    const char letter = rest_.size() < 2 ? '\\' : rest_[1];
    if (letter == 'v') return respell(2, "\\x0b");
    if (letter == '0') return respell(2, "\\x00");
    const bool is_plain = std::isalpha(static_cast<unsigned char>(letter)) != 0 &&
                          !is_one_of(letter, "bcdDfnrsStuwWx") && (in_class || letter != 'B');
    if (is_plain) return respell(2, {&letter, 1});
    copy(letter == 'u' ? 6 : letter == 'x' ? 4 : letter == 'c' ? 3 : 2);
  }

  void add_class() {
    if (rest_.starts_with("[]")) return respell(2, R"([^\s\S])");
    if (rest_.starts_with("[^]")) return respell(3, R"([\s\S])");
    copy(1);
    while (!rest_.empty() && rest_.front() != ']') {
      if (rest_.front() == '\\') {
        add_escape(true);
      } else if (rest_.starts_with("[:")) {
        copy(std::min(rest_.find(']'), rest_.size()) + 1);
      } else if (is_one_of(rest_.front(), ".:=") && text_.ends_with('[')) {
        text_ += '\\';  // PCRE2 would take [.x.] for a collating element.
        copy(1);
      } else {
        copy(1);
      }
    }
    copy(1);
  }

  void add_quantifier() {
    const size_t end = rest_.front() == '{' ? rest_.find_first_not_of("0123456789,", 1) : 0;
    // PCRE2 would look for the braces themselves.
    if (end != 0 && (end == std::string_view::npos || end == 1 || rest_[end] != '}' ||
                     rest_[1] == ',' || std::ranges::count(rest_.substr(0, end), ',') > 1)) {
      refuse(R"(a brace starts a count, as in {2} or {2,4}; write \{ for the brace itself)");
    }
    // A second quantifier repeats the first. In PCRE2, "a*+" would never give an "a" back.
    if (is_repeated_) text_.insert(atom_start_, "(?:") += ')';
    is_repeated_ = true;
    copy(end + 1);
    if (rest_.starts_with('?')) copy(1);
  }

  std::string_view rest_;
  std::string text_;
  std::vector<size_t> group_starts_;
  size_t atom_start_ = 0;
  bool is_repeated_ = false;
};

}  // namespace

std::string pcre_spelling(std::string_view pattern) { return Speller(pattern).spell(); }

}  // namespace convcheck
