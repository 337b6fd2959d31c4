#pragma once

#include <fmt/core.h>

#include <utility>

#include "tensord/error.h"

namespace tensord::internal {

// Reports bad input: `Refuse("index {} is out of range", index)`.
template <class... Args>
[[noreturn]] void Refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tensord::internal
