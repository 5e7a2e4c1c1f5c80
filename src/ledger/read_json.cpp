#include <fmt/format.h>

#include <charconv>
#include <limits>

#include "ledger/devices.hpp"
#include "ledger/json.hpp"
#include "ledger/json_reader.hpp"
#include "ledger/schema.hpp"
#include "ledger/shard.hpp"

namespace convcheck {
namespace {

// A struct, so that the overloads can call each other in any order.
template <bool ReadsInternalKeys>
struct LedgerReader {
  using Kind = JsonToken::Kind;

  static void read(JsonToken& token, std::string& text) {
    token.expect(Kind::string, "a string");
    text = token.text;
  }

  static void read(JsonToken& token, bool& flag) {
    token.expect(Kind::boolean, "true or false");
    flag = token.magnitude != 0;
  }

  static void read(JsonToken& token, Shard& shard) {
    const std::optional<Shard> found = find_shard(token.text);
    if (!found) throw ShapeError("expected a shard, such as \"1/4\"");
    shard = *found;
  }

  static void read(JsonToken& token, schema::Version /*version*/) {
    token.expect(Kind::natural, "a version number");
    if (token.magnitude == schema::Version::value) return;
    throw ShapeError(fmt::format("unknown ledger version {}: this convcheck reads version {}",
                                 token.magnitude, schema::Version::value));
  }

  static void read(JsonToken& token, schema::Signed<int> number) {
    const bool is_negative = token.kind == Kind::negative;
    if (is_negative) token.kind = Kind::natural;
    token.expect(Kind::natural, "a whole number");
    read(token, number.value);
    if (is_negative) number.value = -number.value;
  }

  static void read(JsonToken& token, schema::Hex<std::uint64_t> hex) {
    const std::string_view digits = token.text.substr(token.text.starts_with("0x") ? 2 : 0);
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), hex.value, 16);
    if (error != std::errc{} || end != digits.end())
      throw ShapeError("expected a string of up to 16 hex digits");
  }

  template <class T>
  static void read(JsonToken& token, std::optional<T>& value) {
    read(token, value.emplace());
  }

  static void read(JsonToken& token, std::map<std::string, std::string>& texts) {
    token.expect(Kind::object, "an object");
    token.contents.read_item = [&texts](JsonToken& item, std::uint64_t&) {
      const auto [entry, is_new] = texts.try_emplace(std::string(item.key));
      if (!is_new) throw ShapeError(fmt::format("duplicate key {:?}", item.key));
      read(item, entry->second);
    };
  }

  template <class T>
  static void read(JsonToken& token, std::vector<T>& items) {
    token.expect(Kind::array, "an array");
    token.contents.read_item = [&items](JsonToken& item, std::uint64_t&) {
      read(item, items.emplace_back());
    };
  }

  template <class T>
  static void read(JsonToken& token, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const std::optional<T> found = find_word<T>(token.text);
      if (!found) {
        throw ShapeError(fmt::format(
            "{}expected one of {}",
            token.kind == Kind::string ? fmt::format("unknown word {:?}: ", token.text) : "",
            fmt::join(words<T>, ", ")));
      }
      value = *found;
    } else if constexpr (std::is_integral_v<T>) {
      constexpr std::uint64_t most = std::numeric_limits<T>::max();
      if (token.kind != Kind::natural || token.magnitude > most)
        throw ShapeError(fmt::format("expected a whole number from 0 to {}", most));
      value = static_cast<T>(token.magnitude);
    } else {
      token.expect(Kind::object, "an object");
      token.contents = {
          [&value](JsonToken& item, std::uint64_t& seen) { read_member(item, value, seen); },
          check_required_keys<T>};
    }
  }

  // `seen` has a bit for each key, so a struct may have 64.
  template <class T>
  static void read_member(JsonToken& token, T& object, std::uint64_t& seen) {
    const std::uint64_t before = seen;
    std::uint64_t bit = 1;
    schema::for_each_key(schema::Of<T>{}, [&](std::string_view key, auto member, auto presence) {
      if (key == token.key && (ReadsInternalKeys || presence != schema::internal)) {
        if ((seen & bit) != 0) throw ShapeError(fmt::format("duplicate key {:?}", key));
        seen |= bit;
        read(token, std::invoke(member, object));
      }
      bit <<= 1;
    });
    if (seen == before) throw ShapeError(fmt::format("unknown key {:?}", token.key));
  }

  template <class T>
  static void check_required_keys(std::uint64_t seen) {
    schema::for_each_key(schema::Of<T>{}, [&](std::string_view key, auto, auto presence) {
      if (presence == schema::required && (seen & 1) == 0)
        throw ShapeError(fmt::format("the key {:?} is missing", key));
      seen >>= 1;
    });
  }
};

template <class T>
T read_part(std::string_view json) {
  T part;
  read_json(std::string(json), "a worker's message",
            [&](JsonToken& root) { LedgerReader<true>::read(root, part); });
  return part;
}

}  // namespace

Ledger ledger_from_json(std::string json, std::string_view file) {
  Ledger ledger;
  // Room that stays untouched costs nothing, and growing would move every row.
  constexpr size_t short_line = 256;
  ledger.cases.reserve(json.size() / short_line);
  ledger.results.reserve(json.size() / short_line);
  read_json(std::move(json), file,
            [&](JsonToken& root) { LedgerReader<false>::read(root, ledger); });
  return ledger;
}

Row row_from_json(std::string_view json) { return read_part<Row>(json); }

DeviceEntry device_from_json(std::string_view json) {
  auto device = read_part<DeviceEntry>(json);
  device.kind = kind_of_device(device.id).value();
  return device;
}

}  // namespace convcheck
