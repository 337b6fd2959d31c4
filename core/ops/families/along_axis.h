#pragma once

#include <optional>

#include "core/graph/graph.h"
#include "core/graph/views.h"

namespace tensord::core {

// Makes an operation on the last axis work along `axis` instead, or with none on the flattened tensor.
inline Value AlongAxis(Value x, std::optional<int64_t> axis, Value (*on_rows)(Value)) {
  if (!axis) return on_rows(Flatten(x));
  const int64_t along = NormalizeAxis(*axis, x.rank());
  return MoveAxis(on_rows(MoveAxis(x, along, x.rank() - 1)), x.rank() - 1, along);
}

inline Value Mirrored(Value x, int64_t axis) {
  const Dim size = x.size(axis);
  return SliceAxis(x, axis, {size - 1, size, -1});
}

// Puts `axes` last, in the order given.
inline Value MoveAxesLast(Value x, const Ints& axes) {
  Ints order = OtherAxes(axes, x.rank());
  order.insert(order.end(), axes.begin(), axes.end());
  return Transpose(x, order);
}

}  // namespace tensord::core
