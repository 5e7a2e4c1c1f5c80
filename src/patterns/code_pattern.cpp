#include "patterns/code_pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>

#include <array>
#include <memory>

#include "patterns/pcre_spelling.hpp"
#include "support/error.hpp"

namespace convcheck {
namespace {

constexpr size_t longest_pattern = 1000;
// A step is one try of one item of the pattern. This allows under a second for a short subject.
constexpr size_t free_steps = 20'000'000;
constexpr size_t steps_for_a_byte = 200;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

PCRE2_SPTR code_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

Owned<pcre2_code> compile_pattern(const CodePattern& pattern) {
  if (pattern.pattern.empty() || pattern.pattern.size() > longest_pattern) {
    throw InputError("a pattern has 1 to " + std::to_string(longest_pattern) + " characters");
  }
  constexpr uint32_t as_in_ecmascript = PCRE2_ALT_BSUX | PCRE2_MATCH_UNSET_BACKREF;
  const std::string text = pcre_spelling(pattern.pattern);
  int error = 0;
  PCRE2_SIZE offset = 0;
  Owned<pcre2_code> code(
      pcre2_compile(code_units(text), text.size(), as_in_ecmascript | PCRE2_AUTO_CALLOUT, &error,
                    &offset, nullptr),
      pcre2_code_free);
  if (code) return code;
  std::array<PCRE2_UCHAR, 256> cause{};
  pcre2_get_error_message(error, cause.data(), cause.size());
  throw InputError(
      fmt::format("not a regular expression ({})", reinterpret_cast<const char*>(cause.data())));
}

// PCRE2's own limit starts again at each place of each line, so it does not bound a whole search.
int take_step(pcre2_callout_block* /*place*/, void* steps_left) {
  return (*static_cast<size_t*>(steps_left))-- == 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

}  // namespace

void check_pattern(const CodePattern& pattern) { compile_pattern(pattern); }

std::optional<int> matching_lines(const CodePattern& pattern, std::string_view ptx) {
  const Owned<pcre2_code> code = compile_pattern(pattern);
  const Owned<pcre2_match_data> match(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const Owned<pcre2_match_context> context(pcre2_match_context_create(nullptr),
                                           pcre2_match_context_free);
  if (!match || !context) throw std::bad_alloc();
  size_t steps_left = free_steps + steps_for_a_byte * ptx.size();
  pcre2_set_callout(context.get(), take_step, &steps_left);
  int count = 0;
  while (!ptx.empty()) {
    const std::string_view line = ptx.substr(0, ptx.find('\n'));
    const int outcome =
        pcre2_match(code.get(), code_units(line), std::min(line.find("//"), line.size()), 0, 0,
                    match.get(), context.get());
    if (outcome < 0 && outcome != PCRE2_ERROR_NOMATCH) return std::nullopt;
    if (outcome >= 0) ++count;
    ptx.remove_prefix(std::min(line.size() + 1, ptx.size()));
  }
  return count;
}

}  // namespace convcheck
