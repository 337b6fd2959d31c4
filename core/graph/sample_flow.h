#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/graph/graph.h"

namespace tensord::core {

// Some op calls, expanded for so many samples. Those lie along the first axis of some of the graph's inputs.
struct SampledGraph {
  std::span<const Value> outputs;
  int64_t samples;
};

// Proves that `batch`, given any of the samples, computes for each of them what `whole` does. The inputs that have the
// same shape in both must have the same values. Every size must be known, and the two counts must differ.
//
// Gives a stride for each output, whose element number i then depends on sample `i / stride % samples` alone; or 0, if
// the output depends on no sample. Gives nothing if there is no proof.
std::optional<Ints> SampleStrides(const SampledGraph& whole, const SampledGraph& batch);

}  // namespace tensord::core
