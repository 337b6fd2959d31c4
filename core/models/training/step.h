#pragma once

#include <string>
#include <vector>

#include "core/models/tracing.h"

namespace tensord::core {

// The tensors of some samples, or symbols for them.
template <class T>
struct Samples {
  std::vector<T> x;
  std::vector<T> y;
  std::vector<T> sample_weights;  // None, one for all outputs, or one for each.
};

// What one batch gives to a mean over many.
struct Measure {
  std::string name;
  Symbol total;
  Symbol count;
  bool is_root = false;  // What is reported is the root of the mean.
};

struct TracedStep {
  std::vector<Measure> measures;   // The loss comes first.
  std::vector<Symbol> bad_labels;  // If any is true, the batch has a label that is no class.
};

// Runs a compiled model on a batch. In training mode, `tracing` also gets the updates. Throws Error(kInvalidArgument)
// if the batch does not suit the model or its losses.
TracedStep TraceStep(Tracing& tracing, ObjectId model, const Samples<Expr>& batch);

// Throws Error(kFailedPrecondition) if the model is not compiled.
ObjectId OptimizerOf(const ObjectGraph& objects, ObjectId model);

}  // namespace tensord::core
