#pragma once

#include <string_view>

namespace tensord {

// A name that starts with this, and the files in a directory of that name, last only while a client holds them.
inline constexpr std::string_view kHeldPrefix = "_tensord_held_";

}  // namespace tensord
