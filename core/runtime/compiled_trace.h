#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/kernels/context.h"
#include "core/runtime/plan.h"
#include "core/runtime/trace.h"

namespace tensord::core {

// The plan for a Trace, and how its dense results make up the trace's outputs.
struct CompiledTrace {
  // Where a size depends on data, compiling runs the graph up to there on the trace's inputs. `inspect` is shown
  // each value of the trace, in order.
  CompiledTrace(
      const Context& context, const Trace& trace, FunctionRef<void(const AnyValue&)> inspect = [](const AnyValue&) {});

  // Whether its assumptions hold for the inputs of another trace with the same key.
  bool Serves(const Context& context, const Trace& trace) const;

  // Puts together the outputs from what executing the plan gave.
  std::vector<AnyTensor> Outputs(std::vector<Tensor> results) const;

  // What keeping it costs, constants included.
  int64_t bytes() const;

  Plan plan;
  std::vector<Plan> assumptions;                  // Each gives a bool, and relies on those before it.
  std::vector<std::optional<Ints>> sparse_sizes;  // For each output. A sparse one takes two results.
  bool reusable = true;                           // False if the inputs' elements shaped the plan.
  Charge charge;
};

}  // namespace tensord::core
