#pragma once

#include <span>

#include "core/runtime/plan.h"

namespace tensord::core {

// Puts the steps in the order of their `turns`, but for those that an earlier one needs.
void SortSteps(Plan& plan, std::span<const int> turns);

// Moves each kernel that could update a tensor in place after that tensor's other readers, unless they need its result.
// Otherwise the steps keep their order.
void PutUpdatesLast(Plan& plan);

}  // namespace tensord::core
