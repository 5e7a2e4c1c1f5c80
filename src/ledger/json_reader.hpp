// Passes JSON values to callbacks as nlohmann's parser meets them. A tree of a large ledger would
// cost several times the time and the memory.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace convcheck {

// A value of the wrong shape. read_json adds the place.
class ShapeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A scalar, or the opening bracket of an array or object.
struct JsonToken {
  enum class Kind { other, boolean, natural, negative, string, array, object };

  // Where the contents of an array or object go. Each member's callback marks it in `seen`.
  struct Contents {
    std::function<void(JsonToken& item, std::uint64_t& seen)> read_item;
    void (*check_complete)(std::uint64_t seen) = nullptr;
    std::uint64_t seen = 0;
  };

  Kind kind = Kind::other;
  std::uint64_t magnitude = 0;  // Of a whole number; 0 or 1 for a boolean.
  std::string_view text;        // Of a string.
  std::string_view key;         // Of an object's member.
  Contents contents;            // Whoever accepts an array or an object sets this.

  void expect(Kind wanted, std::string_view description) const {
    if (kind != wanted) throw ShapeError("expected " + std::string(description));
  }
};

// Throws InputError, naming `source`, the line and the column.
void read_json(std::string text, std::string_view source,
               const std::function<void(JsonToken&)>& read_root);

}  // namespace convcheck
