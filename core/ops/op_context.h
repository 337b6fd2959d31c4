#pragma once

#include "core/base/resources.h"
#include "core/graph/settings.h"

namespace tensord::core {

// What calling an op takes. Borrows what `resources` does.
struct OpContext {
  Settings settings;
  Resources resources;
};

}  // namespace tensord::core
