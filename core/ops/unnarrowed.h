#pragma once

#include <memory>

#include "core/base/resources.h"
#include "core/ops/function.h"

namespace tensord::core {

// The same function, but all its op calls, and those within them, have Precision::kFloat32.
std::shared_ptr<const Function> Unnarrowed(const Function& function, const Resources& resources);

}  // namespace tensord::core
