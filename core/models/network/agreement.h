#pragma once

#include "core/models/tracing.h"

namespace tensord::core {

// Whether Keras 3.15 and 3.16 would both compute what a model does here.
struct Agreement {
  bool on_predictions;
  bool on_masks;  // Those of the outputs, by which losses and metrics go.
};

// Runs `model` as it is and `saved` as each of them would, in copies of `fresh`, and compares the graphs.
Agreement CompareWithKeras(const Tracing& fresh, ObjectId model, ObjectId saved);

}  // namespace tensord::core
