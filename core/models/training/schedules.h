#pragma once

#include "core/models/json.h"
#include "core/models/problems.h"
#include "core/ops/expr.h"

// Keras's learning rate schedules.
namespace tensord::core {

// Leaves `schedule` as Keras 3 serialises it. Throws Error(kInvalidArgument) for an unknown class.
void CheckSchedule(Json& schedule, Problems& problems);

// The float32 rate that a checked schedule gives after `step` steps, which is an integer tensor.
Expr ScheduledRate(const Json& schedule, const Expr& step);

}  // namespace tensord::core
