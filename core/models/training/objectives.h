#pragma once

#include "core/models/training/keras_class.h"
#include "core/ops/expr.h"

// Keras's losses and metrics. Any loss is a metric too.
namespace tensord::core {

// The values whose mean is a loss or a metric.
struct Scores {
  // NOLINTNEXTLINE(google-explicit-constructor): most have nothing but the values.
  Scores(Expr all) : values(std::move(all)) {}

  Expr values;
  Expr mask;             // Those that count, or None for all.
  Expr bad_labels;       // Whether any label is no class, or None.
  bool is_root = false;  // The metric is the root of the mean.
};

// Takes floats of one dtype.
using Objective = Scores (*)(const Config& config, const Expr& truth, const Expr& prediction);

const KerasModule<Objective>& Losses();
const KerasModule<Objective>& Metrics();

}  // namespace tensord::core
