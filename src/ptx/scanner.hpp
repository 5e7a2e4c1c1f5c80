// Splits PTX text into tokens and statements. It checks nothing: that is the assembler's job, and
// any text gives some result. All views point into the text that was scanned.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace convcheck::ptx {

// A name, a number, an opcode with all its suffixes ("cvt.rn.f16.f32"), one word of a directive
// (".param"), a string with its quotes, or one character of punctuation.
using Token = std::string_view;

struct Statement {
  enum class Kind { directive, instruction, label, open_block, close_block };

  Kind kind = Kind::instruction;
  // Never empty, and without the semicolon. An instruction's guard ("@", "%p1") comes first.
  // The header of a kernel or function is one directive, with its parameters.
  std::vector<Token> tokens;
};

std::vector<Statement> scan(std::string_view text);

// The statement as it was written, on one line and without comments.
std::string one_line(const Statement& statement);

// An instruction's opcode and operands, without its guard.
std::span<const Token> unguarded(const Statement& instruction);

// An `.entry`, declared or defined.
struct Kernel {
  std::string_view name;
  std::vector<std::span<const Token>> parameters;  // Each as {".param", ".u64", "name"}.
  std::span<const Statement> statements;           // Its header, and its body with the braces.
};

std::vector<Kernel> kernels_of(std::span<const Statement> statements);

}  // namespace convcheck::ptx
