#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace convcheck {

using Json = nlohmann::ordered_json;

// On one line, with a space after each comma and colon. Stored digests hash this text.
std::string spaced_json(const Json& value);

// A number that spaced_json writes just as it is given, such as "1e-3".
Json number_as_written(const std::string& text);

}  // namespace convcheck
