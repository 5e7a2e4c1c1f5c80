#include "convert/lines.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "support/error.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

constexpr std::size_t longest_line = 1 << 20;
constexpr std::size_t read_size = 1 << 16;

// Commas and braces let operands be pasted as PTX writes them. With one operand they are kept,
// so that "1,5" is an error and not two values.
void append_words(const Calculator& calculator, std::string_view text,
                  std::vector<std::string_view>& words) {
  const bool is_list = calculator.operand_count > 1;
  const auto separates = [&](std::size_t at) {
    const char letter = text[at];
    if (letter <= ' ') return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
    return is_list && (letter == ',' || letter == '{' || letter == '}');
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (separates(at)) continue;
    if (text[at] == '#') return;
    const std::size_t start = at;
    while (at < text.size() && !separates(at)) ++at;
    words.emplace_back(text.data() + start, at - start);
  }
}

[[noreturn]] void refuse_count(const Calculator& calculator, std::size_t count) {
  throw InputError(fmt::format("a conversion takes {}, but {} {} given", calculator.operand_names,
                               count, count == 1 ? "was" : "were"));
}

class LineAnswerer {
 public:
  explicit LineAnswerer(const Calculator& calculator) : calculator_(calculator) {}

  // Answers each line that ends in `text`, and returns how much of `text` that used.
  std::size_t answer_lines(std::string_view text) {
    std::size_t used = 0;
    try {
      for (std::size_t end = 0; (end = text.find('\n', used)) != text.npos; used = end + 1) {
        answer_line(text.substr(used, end - used));
        ++line_;
      }
      if (text.size() - used > longest_line) {
        throw InputError("the line is longer than 1 MiB; binary arrays go to --input");
      }
    } catch (const InputError& error) {
      write_standard_output(out_);
      throw InputError(fmt::format("<stdin>:{}: error: {}", line_, error.what()));
    }
    write_standard_output(out_);
    out_.clear();
    return used;
  }

 private:
  void answer_line(std::string_view line) {
    if (line_ == 1) line.remove_prefix(byte_order_mark_size(line));
    words_.clear();
    append_words(calculator_, line, words_);
    if (words_.empty()) return;
    if (words_.size() != calculator_.operand_count) refuse_count(calculator_, words_.size());
    calculator_.answer(words_, out_);
  }

  const Calculator& calculator_;
  u64 line_ = 1;
  std::vector<std::string_view> words_;
  std::string out_;
};

}  // namespace

void write_standard_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError(
        fmt::format("error: cannot write to standard output: {}", std::strerror(errno)));
  }
}

void answer_arguments(const Calculator& calculator, const std::vector<std::string>& arguments) {
  std::vector<std::string_view> words;
  for (const std::string& argument : arguments) append_words(calculator, argument, words);
  const std::size_t count = calculator.operand_count;
  const std::string out = as_usage_error([&] {
    if (words.empty() || words.size() % count != 0) refuse_count(calculator, words.size());
    std::string answers;
    for (std::size_t at = 0; at < words.size(); at += count) {
      calculator.answer(std::span(words).subspan(at, count), answers);
    }
    return answers;
  });
  write_standard_output(out);
}

void answer_standard_input(const Calculator& calculator) {
  LineAnswerer answerer(calculator);
  std::string pending;
  std::vector<char> block(read_size);
  while (const ssize_t size = read(STDIN_FILENO, block.data(), block.size())) {
    if (size < 0) {
      throw InputError(fmt::format("error: cannot read standard input: {}", std::strerror(errno)));
    }
    pending.append(block.data(), size);
    pending.erase(0, answerer.answer_lines(pending));
  }
  answerer.answer_lines(pending + '\n');
}

}  // namespace convcheck
