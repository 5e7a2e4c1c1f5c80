// Reading: nlohmann's SAX parser feeds a tree that remembers offsets.
#include "support/json_document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

// Lets the tree builder see how far the parser has read.
struct SharedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char** position;

  reference operator*() const { return **position; }
  SharedCursor& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const SharedCursor& other) const { return *position == *other.position; }
};

class TreeBuilder {
 public:
  TreeBuilder(const JsonDocument& document, std::string_view text)
      : document_(document), text_(text), position_(text.data()) {}

  JsonValue parse() {
    const char* end = text_.data() + text_.size();
    nlohmann::json::sax_parse(SharedCursor{&position_}, SharedCursor{&end}, this,
                              nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    return std::move(root_);
  }

  bool null() { return add_literal(Kind::null, "null"); }
  bool boolean(bool value) { return add_literal(Kind::boolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t) { return add_number(); }
  bool number_unsigned(std::uint64_t) { return add_number(); }
  bool number_float(double, const std::string&) { return add_number(); }
  static bool binary(const nlohmann::json::binary_t&) { return false; }
  bool start_object(size_t) { return open(Kind::object); }
  bool start_array(size_t) { return open(Kind::array); }

  bool string(std::string& text) {
    add(Kind::string, string_start()).text = text;
    return true;
  }

  bool key(std::string& text) {
    key_ = text;
    key_offset_ = string_start();
    return true;
  }

  bool end_array() {
    open_.pop_back();
    return true;
  }

  bool end_object() {
    std::vector<std::pair<std::string_view, size_t>> keys;
    for (const JsonValue& member : open_.back()->items) {
      keys.emplace_back(member.key, member.key_offset);
    }
    std::ranges::sort(keys);
    const auto twin = std::ranges::adjacent_find(keys, {}, &decltype(keys)::value_type::first);
    if (twin != keys.end()) {
      throw document_.error(
          twin[1].second, "duplicate key " + in_quotes(twin->first),
          fmt::format("it is also on line {}; keep one", document_.line(twin->second)));
    }
    return end_array();
  }

  bool parse_error(size_t read, const std::string&, const nlohmann::json::exception& error) {
    std::string_view cause = error.what();
    const size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    cause = cause.substr(0, std::min(cause.find("; last read"), size_t{200}));
    const size_t offset = std::clamp<size_t>(read, 1, text_.size() + 1) - 1;
    throw document_.error(offset, fmt::format("not valid JSON: {}", cause),
                          syntax_help(cause, offset));
  }

 private:
  using Kind = JsonValue::Kind;

  size_t consumed() const { return static_cast<size_t>(position_ - text_.data()); }

  // In lower case.
  std::string word_at(size_t offset) const {
    const auto is_letter = [&](size_t at) {
      return at < text_.size() && std::isalpha(static_cast<unsigned char>(text_[at])) != 0;
    };
    while (is_letter(offset - 1)) --offset;
    std::string word;
    for (; is_letter(offset); ++offset) word += static_cast<char>(text_[offset] | 0x20);
    return word;
  }

  std::string_view syntax_help(std::string_view cause, size_t offset) const {
    if (text_.find_first_not_of(" \t\r\n") == std::string_view::npos) return "the file is empty";
    if (cause.find("UTF-8") != std::string_view::npos) return "save the file as UTF-8";
    if (offset >= text_.size()) return "the file ends too soon: a bracket or quote is not closed";
    const size_t before = text_.substr(0, offset).find_last_not_of(" \t\r\n");
    const bool after_comma = before != std::string_view::npos && text_[before] == ',';
    if (after_comma && (text_[offset] == ']' || text_[offset] == '}')) {
      return "remove the comma after the last item";
    }
    if (text_[offset] == 'x') return "a bit pattern is a string, such as \"0x3c00\"";
    if (const std::string word = word_at(offset);
        word == "nan" || word == "inf" || word == "infinity") {
      return R"(JSON has no such number; write "nan", "inf" or "-inf", with the quotes)";
    }
    if ((text_[offset] & 0x80) != 0) return "use straight quotes and plain spaces here";
    return "look for a missing comma or bracket; strings take double quotes and stay on one line";
  }

  // Inside a string every quote follows a backslash, and the opening one cannot.
  size_t string_start() const {
    size_t quote = text_.rfind('"', consumed() - 2);
    while (quote > 0 && text_[quote - 1] == '\\') quote = text_.rfind('"', quote - 1);
    return quote;
  }

  JsonValue& add(Kind kind, size_t offset) {
    JsonValue& value = open_.empty() ? root_ : open_.back()->items.emplace_back();
    const bool is_member = !open_.empty() && open_.back()->kind == Kind::object;
    value.kind = kind;
    value.document = &document_;
    value.offset = static_cast<std::uint32_t>(offset);
    value.key_offset = static_cast<std::uint32_t>(is_member ? key_offset_ : offset);
    if (is_member) value.key = key_;
    return value;
  }

  bool add_literal(Kind kind, std::string_view text) {
    add(kind, consumed() - text.size()).text = text;
    return true;
  }

  // The parser has read one character past the number, unless the text ended there.
  bool add_number() {
    const size_t last = text_.find_last_of("0123456789", consumed() - 1);
    const size_t first = text_.find_last_not_of("0123456789+-.eE", last) + 1;
    add(Kind::number, first).text = text_.substr(first, last + 1 - first);
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() == max_json_depth) {
      throw document_.error(consumed() - 1,
                            fmt::format("nested more than {} levels deep", max_json_depth), {});
    }
    open_.push_back(&add(kind, consumed() - 1));
    return true;
  }

  const JsonDocument& document_;
  std::string_view text_;
  const char* position_;
  JsonValue root_;
  std::vector<JsonValue*> open_;
  std::string key_;
  size_t key_offset_ = 0;
};

}  // namespace

JsonDocument::JsonDocument(const std::string& path)
    : JsonDocument(path, read_file_up_to(path, max_json_bytes)) {}

JsonDocument::JsonDocument(std::string name, std::string text)
    : name_(std::move(name)), text_(std::move(text)) {
  line_starts_.push_back(static_cast<std::uint32_t>(byte_order_mark_size(text_)));
  for (size_t end = text_.find('\n'); end != std::string::npos; end = text_.find('\n', end + 1)) {
    line_starts_.push_back(static_cast<std::uint32_t>(end + 1));
  }
  // The parser would take a NUL for the end, and drop the rest in silence.
  if (const size_t nul = text_.find('\0'); nul != std::string::npos) {
    throw error(nul, "not valid JSON: a NUL byte", "save the file as UTF-8");
  }
  root_ = TreeBuilder(*this, text_).parse();
}

int JsonDocument::line(size_t offset) const {
  const auto next = std::upper_bound(line_starts_.begin() + 1, line_starts_.end(), offset);
  return static_cast<int>(next - line_starts_.begin());
}

InputError JsonDocument::error(size_t offset, std::string_view cause, std::string_view help) const {
  const int row = line(offset);
  int column = 1;
  for (size_t i = line_starts_[row - 1]; i < offset; ++i) {
    if ((text_[i] & 0xc0) != 0x80) ++column;  // Characters, not UTF-8 bytes.
  }
  return InputError{fmt::format("{}:{}:{}: error: {}{}{}", name_, row, column, cause,
                                help.empty() ? "" : "\n  help: ", help)};
}

}  // namespace convcheck
