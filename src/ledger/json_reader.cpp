#include "ledger/json_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "support/error.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

// Its public functions are nlohmann's SAX interface.
class TokenReader {
 public:
  TokenReader(std::string text, const std::function<void(JsonToken&)>& read_root)
      : buffer_(std::move(text), std::ios::in), text_(buffer_.view()) {
    open_.push_back({[&](JsonToken& root, std::uint64_t&) { read_root(root); }});
  }

  void read(std::string_view source) try {
    // As PowerShell's > writes it.
    if (text_.starts_with("\xff\xfe")) throw ShapeError("the file is UTF-16, not UTF-8");
    // The parser would take a NUL for the end, and drop the rest in silence.
    if (const size_t nul = text_.find('\0'); nul != std::string_view::npos) {
      place_ = nul;
      throw ShapeError("not JSON: a NUL byte");
    }
    if (text_.find_first_not_of(" \t\r\n") == std::string_view::npos)
      throw ShapeError("the file is empty");
    std::istream stream(&buffer_);
    nlohmann::json::sax_parse(stream, this);
  } catch (const ShapeError& error) {
    const std::string_view before = text_.substr(0, text_.find_first_not_of(" \t\r\n,:", place_));
    throw InputError(fmt::format("{}:{}:{}: error: {}", source,
                                 std::ranges::count(before, '\n') + 1,
                                 before.size() - before.rfind('\n'), error.what()));
  }

  bool null() { return take({}); }
  bool boolean(bool value) { return take({Kind::boolean, value ? 1U : 0U}); }
  bool number_unsigned(std::uint64_t value) { return take({Kind::natural, value}); }
  bool number_integer(std::int64_t value) {
    return take({value < 0 ? Kind::negative : Kind::natural, -static_cast<std::uint64_t>(value)});
  }
  // Tools that hold every number as a double may write 1e9. The parser reads 1e-400 as zero.
  bool number_float(double value, std::string_view text) {
    const bool is_whole = std::from_chars(text.begin(), text.end(), value).ec == std::errc{} &&
                          value == std::floor(value) && std::abs(value) < 0x1p64;
    if (!is_whole) return take({});
    return take(
        {value < 0 ? Kind::negative : Kind::natural, static_cast<std::uint64_t>(std::abs(value))});
  }
  bool string(std::string& text) { return take({.kind = Kind::string, .text = text}); }
  bool binary(const nlohmann::json::binary_t& /*bytes*/) { return take({}); }
  bool start_array(size_t /*size*/) { return take({Kind::array}); }
  bool start_object(size_t /*size*/) { return take({Kind::object}); }
  bool key(std::string& text) {
    key_.swap(text);
    return move_on();
  }
  bool end_array() { return end_object(); }
  bool end_object() {
    if (open_.back().check_complete != nullptr) open_.back().check_complete(open_.back().seen);
    open_.pop_back();
    return move_on();
  }

  bool parse_error(size_t read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) {
    place_ = read - 1;
    if (read > text_.size()) throw ShapeError("the file is cut short");
    std::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    cause = dash == std::string_view::npos ? "a number is too large" : cause.substr(dash + 3);
    cause = cause.substr(0, cause.find("; last read"));
    if (cause.ends_with("UTF-8 byte") || cause.starts_with("invalid string: surrogate"))
      throw ShapeError("this string is not UTF-8");
    throw ShapeError(fmt::format("not JSON: {}", cause));
  }

 private:
  using Kind = JsonToken::Kind;

  bool take(JsonToken token) {
    token.key = key_;
    open_.back().read_item(token, open_.back().seen);
    if (token.kind == Kind::array || token.kind == Kind::object)
      open_.push_back(std::move(token.contents));
    return move_on();
  }

  bool move_on() {
    place_ = text_.size() - static_cast<size_t>(std::max<std::streamsize>(buffer_.in_avail(), 0));
    return true;
  }

  std::stringbuf buffer_;
  std::string_view text_;
  size_t place_ = 0;  // The end of the last token that was accepted. An error lies just after it.
  std::string key_;
  std::vector<JsonToken::Contents> open_;
};

}  // namespace

void read_json(std::string text, std::string_view source,
               const std::function<void(JsonToken&)>& read_root) {
  text.erase(0, byte_order_mark_size(text));
  TokenReader(std::move(text), read_root).read(source);
}

}  // namespace convcheck
