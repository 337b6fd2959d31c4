#pragma once

#include <optional>

#include "core/graph/graph.h"

// Operations that pick and arrange elements without computing any. Unless a result is asked for, they copy nothing.
// Here and throughout graph/, axes are already normalised, and shapes that do not fit throw Error(kInvalidArgument).
namespace tensord::core {

// A new node with the same elements, which a gradient can tell from `x`.
Value Identity(Value x);
// The same, but gradients do not flow through it.
Value StopGradient(Value x);
bool StopsGradients(const Node& node);

// Whether it is a reshape or a transposition.
bool Rearranges(const Node& node);
// The one number that `x` repeats, or an empty Value if it does not.
Value RepeatedNumber(Value x);

// Every size is given; the op `reshape` works out a -1.
Value Reshape(Value x, Shape shape);
Value Flatten(Value x);
Value InsertAxis(Value x, int64_t axis);
// Drops axes of size 1.
Value RemoveAxes(Value x, const Ints& axes);

Value BroadcastTo(Value x, Shape shape);
Value Full(Graph& graph, Shape shape, Scalar value, DType dtype);
Value FullLike(Value x, Scalar value);

// Axis i of the result is axis order[i] of `x`.
Value Transpose(Value x, const Ints& order);
Value MoveAxis(Value x, int64_t from, int64_t to);
// Swaps the last two axes.
Value MatrixTranspose(Value x);

// `length` indices from `start` on, `step` apart. The step may be negative.
struct Range {
  Dim start;
  Dim length;
  int64_t step = 1;
};
// One range for each axis.
using Region = std::vector<Range>;
Region WholeRegion(const Shape& shape);

Value Slice(Value x, const Region& region);
Value SliceAxis(Value x, int64_t axis, const Range& range);

// The reverse of Slice: zeros of `shape` with `x` at `region`. This one does copy.
Value Embed(Value x, Shape shape, const Region& region);

// If `padded` is an Embed without gaps: how many zeros come before its input along each axis.
std::optional<Ints> LeadingMargins(Value padded);

}  // namespace tensord::core
