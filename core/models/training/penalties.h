#pragma once

#include "core/models/json.h"
#include "core/models/problems.h"
#include "core/ops/expr.h"

// Keras's regularizers and constraints.
namespace tensord::core {

// Each throws Error(kInvalidArgument) for an unknown class. But one from a file that is not supported stays as it
// is, to be refused where it would be applied.
void CheckRegularizer(Json& regularizer, Problems& problems);
void CheckConstraint(Json& constraint, Problems& problems);

// What a weight or an output adds to the loss.
Expr Penalty(const Json& regularizer, const Expr& x);
// What becomes of a weight after each update.
Expr Constrain(const Json& constraint, const Expr& weight);

}  // namespace tensord::core
