#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/runtime/plan.h"

namespace tensord::core {

// Steps whose tensors all have the same number of rows, and in which no row depends on another: those of a
// normalisation or a softmax, say. They run together on a band of a few rows at a time, so that all but the last result
// exist only in the cache.
struct Bands {
  // Where a stage finds the band's rows of one of its inputs.
  struct Place {
    bool is_scratch;
    int position;       // Among the scratch buffers, or else among the sources of the step that holds the stages.
    int64_t row_bytes;  // From one row of a source to the next.
  };

  struct Stage {
    Step step;
    std::vector<Place> inputs;
    int scratch = 0;  // Where its result goes, unless it is the last.
  };

  int64_t rows = 0;
  int64_t widest_row = 0;  // In elements.
  int scratch_count = 0;
  std::vector<Stage> stages;
};

// Replaces each run of such steps, if it has a reduction and is too large for the cache, by one step. No bit of a
// result changes.
void GatherBands(Plan& plan, const Cancellation& cancellation);

}  // namespace tensord::core
