#pragma once

#include "core/runtime/plan.h"

namespace tensord::core {

// Fills in each step's `last_reads` and `donor`, and the plan's `peak_bytes`. An intermediate result is freed by the
// step that reads it last, or lends that step its buffer.
void PlanMemory(Plan& plan);

}  // namespace tensord::core
