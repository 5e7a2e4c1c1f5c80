#include "patterns/code_pattern.hpp"

#include <random>
#include <regex>

#include "catch.hpp"
#include "support/error.hpp"

namespace convcheck {
namespace {

TEST_CASE("a pattern means what it does in the C++ library's ECMAScript", "[patterns]") {
  const std::vector<std::string> pieces{
      "a",   "b",     "A",     "h",     ".",       "\\.",        "*",   "+",   "?",
      "{2}", "{1,2}", "(",     ")",     "(?:",     "(?=",        "(?!", "|",   "^",
      "$",   "\\b",   "\\B",   "\\d",   "\\w",     "\\s",        "\\h", "\\A", "\\v",
      "\\Q", "\\E",   "\\x61", "[ab]",  "[^a]",    "[.a.]",      "[]",  "[^]", "]",
      "}",   "[\\h]", "[:a:]", "[a-h]", "\\u0061", "[[:digit:]]"};
  const std::vector<std::string> lines{"a", "aa", "ab.", "b a", "A1h", "aab]}", "QaE:", " "};
  std::mt19937 random(1);
  int compared = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string pattern;
    for (size_t left = 1 + random() % 4; left > 0; --left)
      pattern += pieces[random() % pieces.size()];
    std::regex reference;
    try {
      reference.assign(pattern);
    } catch (const std::regex_error&) {
      continue;
    }
    ++compared;
    for (const std::string& line : lines) {
      CAPTURE(pattern, line);
      REQUIRE(matching_lines({pattern}, line) == int{std::regex_search(line, reference)});
    }
  }
  CHECK(compared > 10'000);
}

TEST_CASE("what only PCRE2 would accept is refused", "[patterns]") {
  const char* pattern = GENERATE("a{,2}", "{%r1", "a{1", "a{1,2,3}", "(?i)a", "(*FAIL)", "a\\");
  CHECK_THROWS_AS(check_pattern({pattern}), InputError);
}

TEST_CASE("a search that backtracks is given up, and a long plain one is not", "[patterns]") {
  std::string ptx;
  for (int line = 0; line < 10'000; ++line) ptx += "cvt.rn.f16.f32 %rs1, %f1;\n";
  CHECK(matching_lines({"cvt.*rn.*f32.*f1"}, ptx) == 10'000);
  CHECK(matching_lines({".*rz.*f32"}, ptx) == 0);
  CHECK(matching_lines({"(.*)*\\d{9}"}, ptx) == std::nullopt);
  // No one line is slow.
  CHECK(matching_lines({".*.*.*.*\\d{9}"}, ptx) == std::nullopt);
}

}  // namespace
}  // namespace convcheck
