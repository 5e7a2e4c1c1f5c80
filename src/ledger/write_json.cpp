// Stored digests hash this text, so its spacing must not change.
#include <fmt/format.h>

#include <functional>
#include <utility>

#include "ledger/json.hpp"
#include "ledger/schema.hpp"
#include "ledger/shard.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

template <class T>
bool is_initial(const T& value, const T& initial) {
  if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else if constexpr (std::is_same_v<T, schema::Hex<const std::uint64_t>>) {
    return value.value == 0;
  } else if constexpr (std::is_same_v<T, Breakdown>) {
    return value.classes.empty();
  } else if constexpr (std::equality_comparable<T>) {
    return value == initial;
  } else {
    return false;
  }
}

struct LedgerWriter {
  bool writes_internal_keys = false;
  std::string out;

  void write(const std::string& text) { write_json_string(text, out); }
  void write(bool flag) { out += flag ? "true" : "false"; }
  void write(const Shard& shard) { write(shard_text(shard)); }
  void write(schema::Version /*version*/) { write(schema::Version::value); }
  void write(schema::Signed<const int> number) { write(number.value); }
  void write(schema::Hex<const std::uint64_t> hex) { write(fmt::format("{:#018x}", hex.value)); }

  // One that holds only defaults is written as {}, which tells it from none.
  template <class T>
  void write(const std::optional<T>& value) {
    if (value) write(*value);
  }

  void write(const std::map<std::string, std::string>& texts) {
    out += '{';
    for (std::string_view lead; const auto& [key, text] : texts) {
      out += std::exchange(lead, ", ");
      write(key);
      out += ": ";
      write(text);
    }
    out += '}';
  }

  template <class T>
  void write(const std::vector<T>& items, bool one_a_line = false) {
    out += '[';
    for (std::string_view lead; const T& item : items) {
      out += std::exchange(lead, one_a_line ? "," : ", ");
      if (one_a_line) out += "\n    ";
      write(item);
    }
    out += one_a_line && !items.empty() ? "\n  ]" : "]";
  }

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      write_json_string(word(value), out);
    } else if constexpr (std::is_integral_v<T>) {
      out += fmt::format_int(value).c_str();
    } else {
      write_object(value);
    }
  }

  template <class T>
  void write_object(const T& object) {
    constexpr bool is_file = std::is_same_v<T, Ledger>;
    [[maybe_unused]] static const T initial{};
    out += is_file ? "{\n  " : "{";
    std::string_view lead = "\"";
    schema::for_each_key(schema::Of<T>{}, [&](std::string_view key, auto member, auto presence) {
      const auto& value = std::invoke(member, object);
      if (presence == schema::internal && !writes_internal_keys) return;
      if (presence >= schema::optional && is_initial(value, std::invoke(member, initial))) return;
      ((out += std::exchange(lead, is_file ? ",\n  \"" : ", \"")) += key) += "\": ";
      if constexpr (is_file && requires { write(value, true); }) {
        write(value, true);
      } else {
        write(value);
      }
    });
    out += is_file ? "\n}\n" : "}";
  }
};

template <class T>
std::string written(const T& value) {
  LedgerWriter writer{.writes_internal_keys = std::is_same_v<T, Row>};
  writer.write(value);
  return std::move(writer.out);
}

}  // namespace

std::string ledger_to_json(const Ledger& ledger) { return written(ledger); }
std::string case_to_json(const CaseEntry& entry) { return written(entry); }
std::string device_to_json(const DeviceEntry& device) { return written(device); }
std::string row_to_json(const Row& row) { return written(row); }

}  // namespace convcheck
