// Moves structs to and from JSON with no tree in between: a ledger may hold a million rows.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace convcheck {

class Codec;

// An object, and how JSON holds its type.
struct JsonSlot {
  void* object;
  const Codec* codec;
};

// A value of the wrong shape. The reader adds the place.
class ShapeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class JsonContainer { none, array, object };

// Each `read` function refuses its kind of value unless it is overridden.
class Codec {
 public:
  virtual ~Codec() = default;
  virtual std::string expected() const = 0;
  virtual void write(const void* object, std::string& out) const = 0;
  // Whether the object equals `initial`, so that an optional key can be left out.
  virtual bool is_initial(const void* object, const void* initial) const = 0;

  virtual void read_text(void* object, std::string_view text) const;
  virtual void read_count(void* object, std::uint64_t count) const;
  virtual void read_negative(void* object, int number) const;
  virtual void read_flag(void* object, bool flag) const;

  virtual JsonContainer container() const { return JsonContainer::none; }
  virtual void read_start(void* /*object*/) const {}
  // The next element of an array, or the member `key`. `seen` is a bit for each key so far.
  virtual JsonSlot read_child(void* object, std::string_view key, std::uint64_t& seen) const;
  virtual void read_end(std::uint64_t /*seen*/) const {}

  [[noreturn]] void refuse() const { throw ShapeError("expected " + expected()); }
};

enum class Presence {
  required,  // A file without it is refused.
  written,   // Always written, so that scripts can index it.
  optional,  // Left out at its initial value.
};

struct JsonField {
  std::string_view key;
  Presence presence;
  const Codec* codec;
  void* (*member)(void* object);
};

// A struct as an object. Unknown, repeated and missing keys are refused.
class StructCodec : public Codec {
 public:
  StructCodec(std::span<const JsonField> fields, const void* initial)
      : fields_(fields), initial_(initial) {}

  std::string expected() const override { return "an object"; }
  void write(const void* object, std::string& out) const override;
  void write_members(const void* object, std::string_view separator, std::string& out) const;
  bool is_initial(const void* /*object*/, const void* /*initial*/) const override { return false; }
  JsonContainer container() const override { return JsonContainer::object; }
  JsonSlot read_child(void* object, std::string_view key, std::uint64_t& seen) const override;
  void read_end(std::uint64_t seen) const override;

 private:
  std::span<const JsonField> fields_;
  const void* initial_;
};

// Throws InputError, naming `source`, the line and the column.
void read_json(std::string text, std::string_view source, JsonSlot root);

}  // namespace convcheck
