#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/resources.h"
#include "core/runtime/engine.h"
#include "core/runtime/trace.h"

namespace tensord::core {

// An evaluation, seen as one of so many samples. Borrows what its first two members do.
struct SampledCalls {
  // A given value that has the samples along its first axis.
  struct Column {
    Symbol symbol;
    Tensor values;
  };

  std::span<const Symbol> outputs;
  const Bindings& bindings;
  int64_t samples = 0;
  std::vector<const Source*> calls;  // Each after those that it reads.
  std::vector<Column> columns;
};

// The same op calls on fewer samples.
struct BatchGraph {
  // Of an output for all the samples.
  struct Result {
    Ints sizes;
    int64_t stride;  // As from SampleStrides.
  };

  std::vector<Symbol> placeholders;  // One for each column.
  Bindings bindings;                 // They feed those with room for a batch.
  std::vector<Symbol> outputs;
  std::vector<Result> results;
};

// Nothing unless it is proved that batches of `size`, which is below the number of samples, give the same answer.
std::optional<BatchGraph> MakeBatchGraph(const SampledCalls& whole, int64_t size, Engine& engine,
                                         const Resources& resources);

}  // namespace tensord::core
