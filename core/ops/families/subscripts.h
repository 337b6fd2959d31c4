#pragma once

#include <optional>
#include <vector>

#include "core/graph/views.h"
#include "core/ops/arg.h"

namespace tensord::core {

// The indices that Python's `start:stop:step` picks among `size`. Throws Error(kInvalidArgument) if the step is 0.
Range ResolveSlice(Dim size, std::optional<Dim> start, std::optional<Dim> stop, int64_t step);

// What Arg::As<Shape> takes, as int64 scalars whose values may differ from one run of a plan to the next.
std::vector<Value> ReadOffsets(const Arg& offsets);

}  // namespace tensord::core
