#pragma once

#include "core/base/function_ref.h"
#include "core/ops/expr.h"

namespace tensord::core {

// `forward(x)`, whose gradient for `x` is `backward(x, dy)`: the op custom_gradient, for formulas in C++.
Expr WithInputGradient(const Expr& x, FunctionRef<Expr(const Expr& x)> forward,
                       FunctionRef<Expr(const Expr& x, const Expr& dy)> backward);

}  // namespace tensord::core
