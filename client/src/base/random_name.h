#pragma once

#include <string>
#include <string_view>

namespace tensord::internal {

// `prefix` and 24 hexadecimal digits that no other process will come up with.
std::string RandomName(std::string_view prefix);

}  // namespace tensord::internal
