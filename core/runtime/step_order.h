#pragma once

#include "core/runtime/plan.h"

namespace tensord::core {

// Moves each kernel that could update a tensor in place after that tensor's other readers, unless they need its result.
// Otherwise the steps keep their order.
void PutUpdatesLast(Plan& plan);

}  // namespace tensord::core
