#pragma once

#include <cstdint>

#include "core/ops/expr.h"

namespace tensord::core {

// TensorFlow 1's way to resize, which puts a pixel at its corner and not at its centre.
struct CornerSampling {
  bool nearest = false;        // Or else linear.
  bool align_corners = false;  // The last samples of the input and the output coincide, as the first ones always do.
};

// `size` is a number or a tensor. Linear sampling needs floats.
Expr ResizeFromCorners(const Expr& x, int64_t axis, const Expr& size, CornerSampling sampling);

}  // namespace tensord::core
