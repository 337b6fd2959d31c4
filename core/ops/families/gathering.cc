#include "core/ops/families/gathering.h"

#include <algorithm>
#include <vector>

#include "core/base/error.h"
#include "core/graph/dynamic_slices.h"
#include "core/graph/indexing.h"
#include "core/ops/families/common.h"
#include "core/ops/families/subscripts.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

// With no axis, `kTake` works on the flattened tensor.
template <auto kTake>
Value AlongOrFlat(Value x, Value indices, std::optional<int64_t> axis) {
  return axis ? kTake(x, indices, NormalizeAxis(*axis, x.rank())) : kTake(Flatten(x), indices, 0);
}

void CheckOneForEachAxis(const Shape& shape, size_t starts, const Shape& lengths) {
  if (starts != shape.size() || lengths.size() != shape.size()) {
    throw InvalidArgument("start_indices, which has {}, and the sizes {} need one entry for each axis of shape {}",
                          starts, lengths, shape);
  }
}

// A negative start counts from the end, and a length of -1 runs to it.
Range RangeIn(Dim size, Dim start, Dim length) {
  if (start < 0) start = start + size;
  return {start, length == -1 ? size - start : length};
}

Value SliceAtNumbers(Value inputs, const Shape& starts, const Shape& lengths) {
  CheckOneForEachAxis(inputs.shape(), starts.size(), lengths);
  Region region;
  for (int64_t axis = 0; axis < inputs.rank(); ++axis) {
    const Range& range = region.emplace_back(RangeIn(inputs.size(axis), starts[axis], lengths[axis]));
    if (range.start < 0 || range.length < 0 || range.start + range.length > inputs.size(axis)) {
      FailBlockOutside(lengths, starts, inputs.shape());
    }
  }
  return Slice(inputs, region);
}

Value SliceAt(Value inputs, const Arg& start_indices, Shape lengths) {
  if (!start_indices.argument().HasSymbol()) return SliceAtNumbers(inputs, start_indices.As<Shape>(), lengths);
  const std::vector<Value> starts = ReadOffsets(start_indices);
  CheckOneForEachAxis(inputs.shape(), starts.size(), lengths);
  for (int64_t axis = 0; axis < inputs.rank(); ++axis) {
    if (!(lengths[axis] == -1)) continue;
    const Dim start =
        start_indices.is_list() ? start_indices.children()[axis].As<Dim>() : start_indices.As<Shape>()[axis];
    lengths[axis] = Max(RangeIn(inputs.size(axis), start, -1).length, 0);
  }
  return DynamicSlice(inputs, starts, lengths, Overhang::kRefuse);
}

Value SliceUpdate(Value inputs, const Arg& start_indices, const Arg& updates) {
  const std::vector<Value> starts = ReadOffsets(start_indices);
  const Value part = updates.AsTensorOf(inputs.dtype());
  CheckOneForEachAxis(inputs.shape(), starts.size(), part.shape());
  return UpdateSlice(inputs, starts, part, Overhang::kMoveInside);
}

// Each row of `indices` holds coordinates on the first axes of `base`.
Value ScatterAt(Value base, Value indices, Value updates, std::optional<ScalarOp> combine) {
  if (indices.rank() == 0 || indices.size(-1) < 1 || indices.size(-1) > base.rank()) {
    throw InvalidArgument("indices of shape {} do not fit shape {}; their last axis must hold 1 to {} coordinates",
                          indices.shape(), base.shape(), base.rank());
  }
  if (!indices.size(-1).known()) return base;
  const int64_t depth = indices.size(-1).value();
  const int64_t last = indices.rank() - 1;
  std::vector<Value> coordinates;
  coordinates.reserve(depth);
  for (int64_t i = 0; i < depth; ++i) coordinates.push_back(RemoveAxes(SliceAxis(indices, last, {i, 1}), {last}));
  const Shape indexed = SubShape(base.shape(), 0, depth);
  const Value rows = Reshape(base, Splice(base.shape(), 0, depth, {ElementCount(indexed)}));
  return Reshape(Scatter(rows, Positions(coordinates, indexed), updates, 0, combine), base.shape());
}

Value ScatterIntoZeros(Value indices, Value values, const Shape& shape) {
  return ScatterAt(Full(values.graph(), shape, 0, values.dtype()), indices, values, kAdd);
}

std::optional<ScalarOp> ReadReduction(const Arg& reduction) {
  if (reduction.is_none()) return std::nullopt;
  const std::string_view name = reduction.OneOf({"add", "mul", "max", "min"});
  if (name == "add") return kAdd;
  if (name == "mul") return kMultiply;
  return name == "max" ? kMaximum : kMinimum;
}

Value ScatterUpdate(Value inputs, Value indices, const Arg& updates, const Arg& reduction) {
  return ScatterAt(inputs, indices, updates.AsTensorOf(inputs.dtype()), ReadReduction(reduction));
}

}  // namespace

Value TakeAlongAxis(Value x, Value indices, int64_t axis) {
  const auto stretch = [](Dim a, Dim b) { return !Differ(a, b) || a == 1 || b == 1; };
  if (indices.rank() != x.rank() ||
      !std::ranges::equal(x.shape(), Splice(indices.shape(), axis, axis + 1, {1}), stretch)) {
    throw InvalidArgument(
        "indices of shape {} must have the rank of shape {}, and broadcast with it on every axis but {}",
        indices.shape(), x.shape(), axis);
  }
  std::vector<Value> coordinates;
  coordinates.reserve(x.rank());
  for (int64_t i = 0; i < x.rank(); ++i) {
    coordinates.push_back(i == axis ? indices : IotaAlong(x.graph(), x.shape(), i));
  }
  return Gather(Flatten(x), Positions(coordinates, x.shape()), 0);
}

void DefineGatheringOps(OpTable& table) {
  table.Family("Indexing");
  table.Define("take(x, indices, axis=None)",
               "The slices at the indices along an axis, or elements of the flattened x.", AlongOrFlat<Gather>);
  table.Define("gather(reference, indices)", "`take` along the first axis.",
               [](Value reference, Value indices) { return AlongOrFlat<Gather>(reference, indices, 0); });
  table.Define("take_along_axis(x, indices, axis=None)",
               "Picks from each row along an axis by that row of the indices.", AlongOrFlat<TakeAlongAxis>);
  table.Define("slice(inputs, start_indices, shape)",
               "The block of that shape at the start. A size of -1 runs to the end.", SliceAt);
  table.Define("slice_update(inputs, start_indices, updates)",
               "inputs with the block at the start replaced by updates. A block that would stick out is moved inside.",
               SliceUpdate);
  table.Define("scatter(indices, values, shape)",
               "Zeros, with the values added at the coordinates in each row of indices.", ScatterIntoZeros);
  table.Define("scatter_update(inputs, indices, updates, reduction=None)",
               "inputs with updates put at those coordinates, or combined there by 'add', 'mul', 'max' or 'min'.",
               ScatterUpdate);
}

}  // namespace tensord::core
