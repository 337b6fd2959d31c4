#pragma once

#include <string>

#include "core/ops/argument.h"

namespace tensord::core {

struct NamedTensor {
  std::string name;
  Symbol symbol;
};

}  // namespace tensord::core
