// What the text of a source file says of other files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convcheck {

struct Mentions {
  // Relative paths at which it may find a file. There are too many, rather than too few.
  std::vector<std::string> paths;
  std::vector<std::string> packages;  // Those that Python imports and that may be the user's.
  std::string doubt;  // What else may read a file, such as "an #include of a macro", if anything.
};

Mentions mentions_in_cpp(std::string_view text);
Mentions mentions_in_python(std::string_view text);

// The first of these words that occurs in the text, not at the end of a longer name; or nothing.
std::string first_word_in(std::string_view text, std::initializer_list<std::string_view> words);

}  // namespace convcheck
