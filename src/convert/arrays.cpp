#include "convert/arrays.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <cstring>

#include "convcheck/batch.hpp"
#include "convert/lines.hpp"
#include "convert/npy.hpp"
#include "support/files.hpp"
#include "support/json_document.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

static_assert(std::endian::native == std::endian::little, "Arrays are read as they lie in memory");

constexpr std::size_t chunk_size = 2048;

std::size_t element_bytes(const Format& format) {
  return std::bit_ceil(static_cast<std::size_t>(pattern_width(format) + 7) / 8);
}

// Calls `action` with a zero of the unsigned type that holds one element.
template <class Action>
void with_element_type(const Format& format, Action action) {
  switch (element_bytes(format)) {
    case 1: return action(std::uint8_t{});
    case 2: return action(std::uint16_t{});
    case 4: return action(std::uint32_t{});
    default: return action(std::uint64_t{});
  }
}

// NumPy's letter for the format itself where it has one, else for its bit patterns.
char dtype_kind(const Format& format) {
  if (is_integer(format)) return format.is_signed && width(format) >= 8 ? 'i' : 'u';
  const bool is_native = format == formats::f16 || format == formats::f32 ||
                         format == formats::tf32 || format == formats::f64;
  return is_native ? 'f' : 'u';
}

std::string dtype_of(const Format& format) {
  const std::size_t bytes = element_bytes(format);
  return fmt::format("{}{}{}", bytes == 1 ? '|' : '<', dtype_kind(format), bytes);
}

// The letter under which NumPy or ml_dtypes saves the format. Most of ml_dtypes' types share V, so
// only their size tells them apart.
char saved_kind(const Format& format) {
  if (format == formats::e5m2) return 'f';
  const bool is_numpys = is_integer(format) ? width(format) >= 8 : dtype_kind(format) == 'f';
  const bool may_be_ml_dtypes = format == formats::bf16 || element_bytes(format) == 1;
  return !is_numpys && may_be_ml_dtypes ? 'V' : dtype_kind(format);
}

bool dtype_holds(std::string_view dtype, const Format& format) {
  if (dtype.size() != 3 || (dtype[0] != '<' && dtype[0] != '|')) return false;
  const char kind = dtype[1];
  const bool is_widened = kind == 'i' && is_integer(format) && format.is_signed;
  return (kind == saved_kind(format) || kind == 'u' || is_widened) &&
         dtype.substr(2) == std::to_string(element_bytes(format));
}

std::string_view dtype_remark(std::string_view dtype) {
  if (dtype.ends_with("V2")) return " (as ml_dtypes saves bf16)";
  if (dtype.ends_with("f1")) return " (as ml_dtypes saves e5m2)";
  return dtype.ends_with("V1") ? " (as ml_dtypes saves its narrow types, but not e5m2)" : "";
}

class InputArray {
 public:
  InputArray(const std::string& path, const Format& format)
      : name_(path == "-" ? "<stdin>" : path),
        format_(format),
        content_(read_file(path == "-" ? "/dev/stdin" : path)) {
    std::string_view data = content_;
    try {
      const bool is_npy = names_npy(path) || data.starts_with(npy_magic);
      header_ = is_npy ? take_npy_header(data) : raw_header(data);
      check_header(data);
    } catch (const InputError& error) {
      fail(error.what());
    }
    data_at_ = content_.size() - data.size();
  }

  const NpyHeader& header() const { return header_; }
  std::size_t size() const { return (content_.size() - data_at_) / element_bytes(format_); }

  void read_codes(std::size_t first, std::size_t count, u64* codes) const {
    with_element_type(format_, [&](auto element) {
      const char* const data = content_.data() + data_at_ + first * sizeof element;
      for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(&element, data + i * sizeof element, sizeof element);
        codes[i] = element;
      }
    });
    if (static_cast<std::size_t>(width(format_)) == 8 * element_bytes(format_)) return;
    for (std::size_t i = 0; i < count; ++i) codes[i] = code_in(codes[i], first + i);
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: error: {}", name_, cause));
  }

 private:
  NpyHeader raw_header(std::string_view data) const {
    const std::size_t bytes = element_bytes(format_);
    if (data.size() % bytes != 0) {
      throw InputError(fmt::format("{} bytes are not a whole number of {} values, of {} bytes each",
                                   data.size(), format_name(format_), bytes));
    }
    return {dtype_of(format_), false, {data.size() / bytes}};
  }

  void check_header(std::string_view data) const {
    if (!dtype_holds(header_.dtype, format_)) {
      throw InputError(fmt::format(
          "the array's dtype is {}{}, but {} needs \"{}\"\n  help: check the format, or "
          "use astype or view",
          in_quotes(header_.dtype), dtype_remark(header_.dtype), format_name(format_),
          dtype_of(format_)));
    }
    u64 bytes = element_bytes(format_);
    bool overflows = false;
    for (const u64 extent : header_.shape)
      overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
    if (overflows || bytes != data.size()) {
      throw InputError(fmt::format("the shape ({}) does not match the {} bytes of data",
                                   fmt::join(header_.shape, ", "), data.size()));
    }
  }

  // A narrow signed integer may also come with its sign extended, as an int8 array holds it.
  u64 code_in(u64 element, std::size_t index) const {
    const u64 code = (element >> format_.padding_bits) & code_mask(format_);
    const bool extends = is_integer(format_) && (code & sign_bit(format_)) != 0;
    if (element == code << format_.padding_bits ||
        (extends && element == (code | (0xff ^ code_mask(format_))))) {
      return code;
    }
    fail(fmt::format("element {} is {:#x}, which is not a pattern of {}", index, element,
                     format_name(format_)));
  }

  std::string name_;
  Format format_;
  std::string content_;
  NpyHeader header_;
  std::size_t data_at_ = 0;
};

std::vector<u32> read_random(const ConvertRequest& request, const std::string& path,
                             const InputArray& input) {
  if (request.random_bits == 0) return {};
  if (path.empty()) {
    throw InputError("error: --round rs needs --random FILE, with one u32 for each value");
  }
  const InputArray array(path, formats::u32);
  if (array.size() != input.size() ||
      array.header().fortran_order != input.header().fortran_order) {
    array.fail(
        fmt::format("expected {} random words, in the same order as the values", input.size()));
  }
  std::vector<u32> words(array.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    u64 word = 0;
    array.read_codes(i, 1, &word);
    words[i] = aligned_random(request, static_cast<u32>(word));
  }
  return words;
}

void append_elements(std::string& out, const Format& format, const u64* codes, std::size_t count) {
  with_element_type(format, [&](auto zero) {
    using Element = decltype(zero);
    Element elements[chunk_size];
    for (std::size_t i = 0; i < count; ++i) {
      elements[i] = static_cast<Element>(codes[i] << format.padding_bits);
    }
    out.append(reinterpret_cast<const char*>(elements), count * sizeof(Element));
  });
}

}  // namespace

void convert_array(const ConvertRequest& request, const ConvertOptions& options) {
  const Format& to = target(request.conversion);
  const InputArray input(options.input, request.conversion.from);
  const std::vector<u32> random = read_random(request, options.random, input);

  std::string out;
  if (names_npy(options.output)) {
    out = npy_header_bytes({dtype_of(to), input.header().fortran_order, input.header().shape});
  }
  out.reserve(out.size() + input.size() * element_bytes(to));
  u64 codes[chunk_size];
  for (std::size_t first = 0; first < input.size(); first += chunk_size) {
    const std::size_t count = smaller(chunk_size, input.size() - first);
    input.read_codes(first, count, codes);
    convert_batch(request.conversion, codes, codes, count,
                  random.empty() ? nullptr : &random[first]);
    append_elements(out, to, codes, count);
  }
  if (options.output == "-") {
    write_standard_output(out);
  } else {
    replace_file(options.output, out, Durability::best_effort);
  }
}

}  // namespace convcheck
