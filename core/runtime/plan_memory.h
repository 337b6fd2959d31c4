#pragma once

#include <cstddef>

#include "core/runtime/plan.h"

namespace tensord::core {

// Fills in each step's `last_reads` and `donor`, and the plan's `peak_bytes`. An intermediate result is freed by the
// step that reads it last, or lends that step its buffer. So does an input, in a run that is given it for its own.
// A step that changes part of a tensor is put after the tensor's other readers, where they do not need its result.
void PlanMemory(Plan& plan);

// Whether a step that has a body may give it that input for its own, since nothing else will read it.
bool HandsOver(const Step& step, size_t input);

// Whether that result has its buffer from the start. Otherwise it is the buffer that the last step left a state in.
inline bool IsWrittenInParts(const Step::Scan& scan, size_t result) {
  return scan.lanes > 1 || scan.outputs[result] >= scan.states;
}

}  // namespace tensord::core
