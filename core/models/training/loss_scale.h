#pragma once

#include <vector>

#include "core/models/json.h"
#include "core/models/problems.h"
#include "core/models/tracing.h"

// Keras's LossScaleOptimizer, which keeps small gradients from vanishing in float16 and large ones from spoiling the
// weights. Its settings are an object with `initial_scale` and `dynamic_growth_steps`.
namespace tensord::core {

Json DefaultLossScale();

// If `optimizer` is a LossScaleOptimizer, leaves the inner one in its place. Gives the settings, or null if there are
// none or the scale is fixed, which then becomes the inner one's `loss_scale_factor`.
Json UnwrapLossScale(Json& optimizer, Problems& problems);
// The reverse, for Keras 3.
Json WrapInLossScale(Json optimizer, const Json& settings);

Expr AllFinite(const std::vector<Expr>& gradients);

struct DynamicLossScale {
  // Adds to `tracing` the updates that halve the scale after an overflow, and double it after enough steps with none.
  void Adapt(Tracing& tracing, const Expr& is_finite) const;

  const Json& settings;
  bool is_keras_2;
  Expr scale;
  Expr good_steps;
};

}  // namespace tensord::core
