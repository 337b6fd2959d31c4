#pragma once

#include <optional>
#include <string>

#include "core/ops/expr.h"

namespace tensord::core {

// What Dense, EinsumDense and the parts of attention compute, with the shapes that their weights have in floats.
struct Projection {
  bool is_matrix_product() const { return equation.empty(); }
  Expr Multiply(const Expr& x, const Expr& weights) const {
    return is_matrix_product() ? Op("matmul", {x, weights}) : Op("einsum", {equation, x, weights});
  }

  std::string equation;  // Empty for Dense.
  Shape kernel;
  std::optional<Shape> bias;
};

}  // namespace tensord::core
