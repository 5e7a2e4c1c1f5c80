#include "ledger/codec.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <cmath>
#include <vector>

#include "support/error.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

// RapidJSON 1.1 overflows an int on a long exponent, so it only finds where a number ends.
void read_number(std::string_view text, JsonSlot slot) {
  const auto reads_as = [&](auto& number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end();
  };
  if (std::uint64_t count = 0; reads_as(count)) return slot.codec->read_count(slot.object, count);
  // Tools that hold every number as a double may write 1e9.
  double number = 0;
  if (!reads_as(number) || number != std::floor(number) || number < INT_MIN || number >= 0x1p64) {
    slot.codec->refuse();
  }
  if (number < 0) return slot.codec->read_negative(slot.object, static_cast<int>(number));
  slot.codec->read_count(slot.object, static_cast<std::uint64_t>(number));
}

// RapidJSON's own check lets "\udc00" through, and reads past the end of a text that is cut short.
std::string_view checked_text(std::string_view text) {
  if (!is_utf8(text)) throw ShapeError("this string is not UTF-8");
  return text;
}

// Receives RapidJSON's events, whose names are its own.
// NOLINTBEGIN(readability-identifier-naming)
class SlotFiller : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, SlotFiller> {
 public:
  explicit SlotFiller(JsonSlot root) : next_(root) {}

  const std::string& error() const { return error_; }

  bool Default() {
    return fill([](JsonSlot slot) { slot.codec->refuse(); });
  }
  bool Bool(bool flag) {
    return fill([&](JsonSlot slot) { slot.codec->read_flag(slot.object, flag); });
  }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return fill([&](JsonSlot slot) { read_number({text, size}, slot); });
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return fill([&](JsonSlot slot) {
      slot.codec->read_text(slot.object, checked_text({text, size}));
    });
  }
  bool StartArray() { return open(JsonContainer::array); }
  bool StartObject() { return open(JsonContainer::object); }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return attempt([&] { next_ = child(checked_text({text, size})); });
  }
  bool EndArray(rapidjson::SizeType /*size*/) { return close(); }
  bool EndObject(rapidjson::SizeType /*size*/) { return close(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  struct Frame {
    JsonSlot slot;
    JsonContainer container;
    std::uint64_t seen = 0;
  };

  // RapidJSON knows the offset only of a handler that returns false.
  template <class Step>
  bool attempt(const Step& step) {
    try {
      step();
      return true;
    } catch (const std::runtime_error& error) {
      error_ = error.what();
      return false;
    }
  }

  template <class Use>
  bool fill(const Use& use) {
    const bool in_array = !open_.empty() && open_.back().container == JsonContainer::array;
    return attempt([&] { use(in_array ? child({}) : next_); });
  }

  JsonSlot child(std::string_view key) {
    Frame& frame = open_.back();
    return frame.slot.codec->read_child(frame.slot.object, key, frame.seen);
  }

  bool open(JsonContainer container) {
    return fill([&](JsonSlot slot) {
      if (slot.codec->container() != container) slot.codec->refuse();
      slot.codec->read_start(slot.object);
      open_.push_back({slot, container});
    });
  }

  bool close() {
    return attempt([&] {
      open_.back().slot.codec->read_end(open_.back().seen);
      open_.pop_back();
    });
  }

  JsonSlot next_;
  std::vector<Frame> open_;
  std::string error_;
};

}  // namespace

void Codec::read_text(void* /*object*/, std::string_view /*text*/) const { refuse(); }
void Codec::read_count(void* /*object*/, std::uint64_t /*count*/) const { refuse(); }
void Codec::read_negative(void* /*object*/, int /*number*/) const { refuse(); }
void Codec::read_flag(void* /*object*/, bool /*flag*/) const { refuse(); }
JsonSlot Codec::read_child(void* /*object*/, std::string_view /*key*/,
                           std::uint64_t& /*seen*/) const {
  refuse();
}

void StructCodec::write(const void* object, std::string& out) const {
  out += '{';
  write_members(object, ", ", out);
  out += '}';
}

void StructCodec::write_members(const void* object, std::string_view separator,
                                std::string& out) const {
  std::string_view lead;
  for (const JsonField& field : fields_) {
    const void* member = field.member(const_cast<void*>(object));
    if (field.presence == Presence::optional &&
        field.codec->is_initial(member, field.member(const_cast<void*>(initial_)))) {
      continue;
    }
    out += lead;
    out += '"';
    out += field.key;
    out += "\": ";
    field.codec->write(member, out);
    lead = separator;
  }
}

JsonSlot StructCodec::read_child(void* object, std::string_view key, std::uint64_t& seen) const {
  // Keys usually come in the order in which they were written.
  auto field = std::ranges::find(fields_.subspan(std::bit_width(seen)), key, &JsonField::key);
  if (field == fields_.end()) field = std::ranges::find(fields_, key, &JsonField::key);
  if (field == fields_.end()) throw ShapeError(fmt::format("unknown key {:?}", key));
  const std::uint64_t bit = 1ULL << (field - fields_.begin());
  if ((seen & bit) != 0) throw ShapeError(fmt::format("duplicate key {:?}", key));
  seen |= bit;
  return {field->member(object), field->codec};
}

void StructCodec::read_end(std::uint64_t seen) const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (fields_[i].presence == Presence::required && ((seen >> i) & 1) == 0) {
      throw ShapeError(fmt::format("the key {:?} is missing", fields_[i].key));
    }
  }
}

void read_json(std::string text, std::string_view source, JsonSlot root) {
  text.erase(0, byte_order_mark_size(text));
  // Parsing in place overwrites the text, so its lines are found first.
  std::vector<size_t> line_starts{0};
  while (const size_t next = text.find('\n', line_starts.back()) + 1) line_starts.push_back(next);

  rapidjson::InsituStringStream stream(text.data());
  SlotFiller filler(root);
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, filler);
  if (!result.IsError() && stream.Tell() == text.size()) return;

  std::string cause = filler.error();
  if (text.starts_with("\xff\xfe")) {
    cause = "the file is UTF-16, not UTF-8";  // As PowerShell's > writes it.
  } else if (result.Code() == rapidjson::kParseErrorDocumentEmpty) {
    cause = "the file is empty";
  } else if (cause.empty() && stream.Tell() >= text.size()) {
    cause = "the file is cut short";
  } else if (cause.empty()) {
    cause =
        fmt::format("not JSON: {}",
                    result.IsError() ? rapidjson::GetParseError_En(result.Code()) : "a NUL byte");
  }
  const size_t offset = result.IsError() ? result.Offset() : stream.Tell();
  const auto next_line = std::ranges::upper_bound(line_starts, offset);
  throw InputError(fmt::format("{}:{}:{}: error: {}", source, next_line - line_starts.begin(),
                               offset - next_line[-1] + 1, cause));
}

}  // namespace convcheck
