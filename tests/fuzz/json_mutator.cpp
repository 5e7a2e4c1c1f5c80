#include "json_mutator.hpp"

#include <array>
#include <random>

#include "support/json_document.hpp"
#include "support/utf8.hpp"
#include "targets.hpp"

namespace convcheck::fuzz {
namespace {

using Kind = JsonValue::Kind;

constexpr std::array edge_numbers{
    "0", "1", "-1", "2", "3", "7", "8", "11", "31", "32", "33", "52", "64", "65", "1023", "-1074",
    "8191", "100000", "2147483647", "-2147483648", "4294967296", "9223372036854775807",
    // Beyond every field.
    "-9223372036854775808", "18446744073709551615", "0.5", "1e300", "0.00000000001e-2147483639"};
constexpr std::array edge_strings{
    R"("")",       R"("\u0000")", R"("a\nb\u001b\uffff")", R"("<script>]]>&")",
    R"("\udc00")", "\"\xe9\""};
constexpr std::array other_kinds{"null", "true", "false", "[]", "{}", "1", R"("a")"};

struct Place {
  JsonValue* parent;
  size_t index;
  int depth;

  JsonValue& node() const { return parent->items[index]; }
};

void list_places(JsonValue& parent, int depth, std::vector<Place>& places) {
  for (size_t i = 0; i < parent.items.size(); ++i) {
    places.push_back({&parent, i, depth});
    list_places(parent.items[i], depth + 1, places);
  }
}

void write_tree(const JsonValue& node, std::string& out) {
  if (node.kind < Kind::array) {
    out += node.kind == Kind::string ? json_string(node.text) : node.text;
    return;
  }
  out += node.kind == Kind::object ? '{' : '[';
  for (const JsonValue& item : node.items) {
    if (&item != node.items.data()) out += ',';
    if (node.kind == Kind::object) out += json_string(item.key) + ':';
    write_tree(item, out);
  }
  out += node.kind == Kind::object ? '}' : ']';
}

// Holds pointers into itself, so it stays where it is made.
struct Tree {
  JsonValue root;
  std::vector<Place> places;  // None if the text is not JSON.

  explicit Tree(std::string_view text)
      : root(accepted([&] {
               return JsonValue(JsonDocument("", std::string(text)).root());
             }).value_or(JsonValue{})) {
    list_places(root, 0, places);
  }

  std::string text() const {
    std::string out;
    write_tree(root, out);
    return out;
  }
};

void mutate_text(std::string& text) {
  constexpr size_t growth = 32;
  const size_t size = text.size();
  text.resize(size + growth);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
}

// Under its own key in an object, and as one more element in an array.
void insert_item(JsonValue& parent, JsonValue item) {
  if (parent.kind == Kind::object) {
    std::erase_if(parent.items, [&](const JsonValue& old) { return old.key == item.key; });
  }
  parent.items.push_back(std::move(item));
}

template <class Items>
const auto& any_of(const Items& items, std::minstd_rand& random) {
  return items[random() % items.size()];
}

}  // namespace

std::string mutated_json(std::string_view text, unsigned seed) {
  const Tree tree(text);
  if (tree.places.empty()) return {};
  std::minstd_rand random(seed);
  const Place& place = any_of(tree.places, random);
  JsonValue& node = place.node();
  JsonValue other = any_of(tree.places, random).node();
  other.key = node.key;
  // A number's text is written as it stands.
  const auto replace_with = [&](const char* json) { node = {Kind::number, json, node.key}; };
  switch (random() % 10) {
    case 0: place.parent->items.erase(place.parent->items.begin() + long(place.index)); break;
    case 1: insert_item(*place.parent, node); break;
    case 2: node = other; break;
    case 3: replace_with(any_of(other_kinds, random)); break;
    case 4:
    case 5:
    case 6:
      replace_with(node.kind == Kind::string ? any_of(edge_strings, random)
                                             : any_of(edge_numbers, random));
      break;
    default: mutate_text(node.text);
  }
  return tree.text();
}

std::string crossed_json(std::string_view text, std::string_view donor, unsigned seed) {
  Tree tree(text);
  const Tree other(donor);
  if (other.places.empty()) return {};
  std::minstd_rand random(seed);
  const Place& gift = any_of(other.places, random);
  std::erase_if(tree.places, [&](const Place& place) {
    return place.depth != gift.depth || place.parent->kind != gift.parent->kind ||
           place.parent->key != gift.parent->key;
  });
  if (tree.places.empty()) return {};
  insert_item(*any_of(tree.places, random).parent, gift.node());
  return tree.text();
}

}  // namespace convcheck::fuzz
