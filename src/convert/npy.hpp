// The header of NumPy's .npy files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "convcheck/bits.hpp"
#include "support/file_kind.hpp"

namespace convcheck {

struct NpyHeader {
  std::string dtype;  // "<f4"
  bool fortran_order = false;
  std::vector<u64> shape;
};

bool names_npy(const std::string& path);

// Removes the header from the front of `content`. Throws InputError with the cause alone.
NpyHeader take_npy_header(std::string_view& content);

std::string npy_header_bytes(const NpyHeader& header);

}  // namespace convcheck
