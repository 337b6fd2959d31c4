#pragma once

#include <optional>
#include <vector>

#include "core/graph/views.h"
#include "core/ops/arg.h"

namespace tensord::core {

// The indices that Python's `start:stop:step` picks among `size`. Throws Error(kInvalidArgument) if the step is 0.
Range ResolveSlice(Dim size, std::optional<Dim> start, std::optional<Dim> stop, int64_t step);

// What Arg::As<Dim> takes, as an int64 scalar whose value may differ from one run of a plan to the next.
Value ReadOffset(const Arg& offset);
// The same for what Arg::As<Shape> takes.
std::vector<Value> ReadOffsets(const Arg& offsets);

}  // namespace tensord::core
