#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/graph/indexing.h"
#include "core/graph/views.h"
#include "core/ops/families/subscripts.h"
#include "core/ops/op_table.h"

namespace tensord::core {
namespace {

// Each part is a tensor of its own, and one small integer can ask for any number of them.
constexpr int64_t kMostParts = int64_t{1} << 16;

Value ConcatenateAll(std::vector<Value> xs, std::optional<int64_t> axis) {
  if (xs.empty()) throw InvalidArgument("xs is empty; give at least one tensor");
  if (!axis) std::ranges::transform(xs, xs.begin(), Flatten);
  return Concatenate(xs, NormalizeAxis(axis.value_or(0), xs.front().rank()));
}

Value StackAll(const std::vector<Value>& x, int64_t axis) {
  if (x.empty()) throw InvalidArgument("x is empty; give at least one tensor");
  return Stack(x, NormalizeAxis(axis, x.front().rank() + 1));
}

// Tensors with too few axes gain some of size 1. A vector becomes a row, or a column if columns are being joined.
template <int64_t kAxis>
Value StackAsSlabs(std::vector<Value> xs) {
  for (Value& x : xs) {
    if (x.rank() == 0) x = Flatten(x);
    if (x.rank() == 1) x = InsertAxis(x, kAxis == 1 ? 1 : 0);
    if (x.rank() == 2 && kAxis == 2) x = InsertAxis(x, 2);
  }
  return ConcatenateAll(std::move(xs), kAxis);
}

Value StackSideBySide(std::vector<Value> xs) {
  for (Value& x : xs) x = x.rank() == 0 ? Flatten(x) : x;
  return ConcatenateAll(xs, !xs.empty() && xs.front().rank() == 1 ? 0 : 1);
}

// The first `longer` parts have one element more.
std::vector<Value> EqualParts(Value x, int64_t axis, int64_t count, Dim length, Dim longer = 0) {
  if (count > kMostParts) throw InvalidArgument("{} parts are more than the limit of {}; use fewer", count, kMostParts);
  std::vector<Value> parts;
  parts.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    const Dim extra = Min(Max(longer - i, 0), 1);
    parts.push_back(SliceAxis(x, axis, {length * i + Min(longer, i), length + extra}));
  }
  return parts;
}

std::vector<Value> Split(Value x, const Arg& indices_or_sections, int64_t axis) {
  axis = NormalizeAxis(axis, x.rank());
  const Dim size = x.size(axis);
  if (indices_or_sections.As<Value>().rank() == 0) {
    const auto count = indices_or_sections.As<int64_t>();
    if (count <= 0 || Differ(size % count, 0)) {
      throw InvalidArgument(
          "axis {} of shape {} does not split into {} equal parts; give a divisor of its size, or indices", axis,
          x.shape(), count);
    }
    return EqualParts(x, axis, count, size / count);
  }
  std::vector<Value> parts;
  std::optional<Dim> start;
  for (const Dim stop : indices_or_sections.As<Shape>()) {
    parts.push_back(SliceAxis(x, axis, ResolveSlice(size, start, stop, 1)));
    start = stop;
  }
  parts.push_back(SliceAxis(x, axis, ResolveSlice(size, start, std::nullopt, 1)));
  return parts;
}

template <int64_t kAxis>
std::vector<Value> SplitAlong(Value x, const Arg& indices_or_sections) {
  return Split(x, indices_or_sections, kAxis == 1 && x.rank() == 1 ? 0 : kAxis);
}

std::vector<Value> SplitUnevenly(Value x, const Arg& indices_or_sections, int64_t axis) {
  if (indices_or_sections.As<Value>().rank() > 0) return Split(x, indices_or_sections, axis);
  const auto count = indices_or_sections.As<int64_t>();
  if (count <= 0) indices_or_sections.Refuse("at least 1");
  return EqualParts(x, NormalizeAxis(axis, x.rank()), count, x.size(axis) / count, x.size(axis) % count);
}

std::vector<Value> Unstack(Value x, std::optional<int64_t> num, int64_t axis) {
  axis = NormalizeAxis(axis, x.rank());
  const Dim count = num ? *num : x.size(axis);
  if (!count.known()) {
    throw InvalidArgument("the size of axis {} of shape {} is unknown; give it as num", axis, x.shape());
  }
  if (count < 0 || Differ(count, x.size(axis))) {
    throw InvalidArgument("num must be the size of axis {} of shape {}, but is {}", axis, x.shape(), count);
  }
  std::vector<Value> parts = EqualParts(x, axis, count.value(), 1);
  for (Value& part : parts) part = RemoveAxes(part, {axis});
  return parts;
}

}  // namespace

void DefineJoiningOps(OpTable& table) {
  table.Family("Joining and splitting");
  table.Define("concatenate(xs, axis=0)", "Joins tensors along an axis that they have.", ConcatenateAll);
  table.Define("stack(x, axis=0)", "Joins tensors of one shape along a new axis.", StackAll);
  table.Define("split(x, indices_or_sections, axis=0)",
               "Cuts into that many equal parts, or before each index of a list.", Split);
  table.Define("unstack(x, num=None, axis=0)", "The slices along an axis, without it. num is its size.", Unstack);
  table.Define("append(x1, x2, axis=None)", "Joins two tensors along an axis, or flattened.",
               [](Value x1, Value x2, std::optional<int64_t> axis) { return ConcatenateAll({x1, x2}, axis); });
  table.Define("vstack(xs)", "Joins tensors along the first axis. Vectors are rows.", StackAsSlabs<0>);
  table.Define("hstack(xs)", "Joins tensors along the second axis, or vectors end to end.", StackSideBySide);
  table.Define("column_stack(xs)", "Joins tensors along the second axis. Vectors are columns.", StackAsSlabs<1>);
  table.Define("dstack(xs)", "Joins tensors along the third axis. Vectors are rows, and matrices have a depth of 1.",
               StackAsSlabs<2>);
  table.Define("vsplit(x, indices_or_sections)", "`split` along the first axis.", SplitAlong<0>);
  table.Define("hsplit(x, indices_or_sections)", "`split` along the second axis, or along a vector.", SplitAlong<1>);
  table.Define("dsplit(x, indices_or_sections)", "`split` along the third axis.", SplitAlong<2>);
  table.Define("array_split(x, indices_or_sections, axis=0)",
               "`split`, but the count need not divide the size: the first parts are then longer by one.",
               SplitUnevenly);
}

}  // namespace tensord::core
