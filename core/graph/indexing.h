#pragma once

#include <optional>
#include <span>

#include "core/graph/graph.h"
#include "core/kernels/scalar_op.h"

// Operations that move elements by index. Indices may have any integer dtype. A negative one counts from the end, and
// one that is out of range fails the evaluation.
namespace tensord::core {

// 0, 1, ..., count - 1.
Value Iota(Graph& graph, Dim count, DType dtype = DType::kInt64);
// The index along `axis` of each element of a tensor of `shape`, with size 1 on the other axes.
Value IotaAlong(Graph& graph, const Shape& shape, int64_t axis, DType dtype = DType::kInt64);

// `indices` as int64. Throws Error(kInvalidArgument) unless they are integers.
Value AsIndices(Value indices);

// The row-major position of each coordinate tuple in a tensor of `shape`, given one tensor for each axis; these
// broadcast. Coordinates is the reverse.
Value Positions(std::span<const Value> coordinates, const Shape& shape);
std::vector<Value> Coordinates(Value positions, const Shape& shape);

// Replaces `axis` with the axes of `indices`, as NumPy's take does.
Value Gather(Value x, Value indices, int64_t axis);
// If it is a Gather, whose inputs are then `x` and the indices.
std::optional<int64_t> AxisOfGather(Value x);

// The reverse: `base` with `updates`, which broadcast to the shape of that Gather, combined in at `indices` by kAdd,
// kMultiply, kMaximum or kMinimum. With no `combine` they replace what is there, and the last of a repeated index
// stays.
Value Scatter(Value base, Value indices, Value updates, int64_t axis, std::optional<ScalarOp> combine);

// Whether it is a Scatter with kAdd along the first axis. Its inputs are then the base, the indices and the updates.
bool IsSumOfRows(Value x);

// Promotes. There is at least one part.
Value Concatenate(std::span<const Value> parts, int64_t axis);
Value Stack(std::span<const Value> parts, int64_t axis);
// If it is a concatenation, whose inputs are then the parts.
std::optional<int64_t> AxisOfConcatenation(Value x);

// The row-major positions of the elements other than zero. How many there are depends on the data.
Value NonzeroPositions(Value x);

}  // namespace tensord::core
