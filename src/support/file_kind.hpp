// What a file holds, told from its content, since users choose the names.
#pragma once

#include <filesystem>
#include <string_view>

namespace convcheck {

enum class FileKind {
  nothing,  // It is absent, empty, or a stream.
  folder,
  unreadable,
  ledger,
  policy,
  case_schema,
  other_schema,
  case_file,
  saved_witnesses,   // A case file as `run --save-witnesses` writes one.
  identified_cases,  // A case file as `identify` writes one.
  timings,
  report,  // Of `report`, `gate` or `diff`, in any format.
  npy,
  raw,  // Bytes with no mark of any kind, as in a raw array.
  other,
};

// The marks that writers must leave for their files to be recognised.
inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::string_view timings_start = "case\tdevice\tseconds";
inline constexpr std::string_view witnesses_suffix = "/witnesses";  // Of each case's id.

// A file that is cut short or has a syntax error is judged by the part before that.
FileKind kind_of_file(const std::filesystem::path& path);

// "a ledger"
std::string_view kind_text(FileKind kind);

bool holds_cases(FileKind kind);

}  // namespace convcheck
