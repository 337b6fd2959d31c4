#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/memory_budget.h"

// JSON as Python reads and writes it, which is with NaN, Infinity and -Infinity.
namespace tensord::core {

using Json = nlohmann::json;

// Throws Error(kInvalidArgument), also if it nests so deep that a recursive walk would not be safe. Grows `charge` by
// what the result takes.
Json ParseJson(std::string_view text, Charge& charge);
std::string ToText(const Json& value);

// Roughly the bytes that it takes.
int64_t Footprint(const Json& value);

// A member, or null if there is none or `object` is no object.
const Json& MemberOf(const Json& object, std::string_view key);
// The same for a string, or else empty.
std::string_view TextOf(const Json& object, std::string_view key);

// The keys of the objects that lie `depth` deep in valid JSON, in the order of the text, which parsing loses. The
// outermost object is 1 deep.
std::vector<std::string> KeysInOrder(std::string_view text, int depth);

// How a value may appear in a message.
std::string Excerpt(const Json& value);

}  // namespace tensord::core
