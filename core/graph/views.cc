#include "core/graph/views.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/kernels/indexing.h"

namespace tensord::core {
namespace {

std::optional<Layout> ReshapeView(const Node& node, const Layout& input) { return input.Reshaped(ToInts(node.shape)); }

constexpr Primitive kReshape{
    .name = "reshape",
    .kind = Primitive::Kind::kView,
    .gradient = [](Value y, Value dy, size_t) { return Reshape(dy, y.input(0).shape()); },
    .view = ReshapeView,
};

constexpr Primitive kStopGradient{
    .name = "stop_gradient",
    .kind = Primitive::Kind::kView,
    .gradient = [](Value, Value, size_t) { return Value(); },
    .view = ReshapeView,
};

constexpr Primitive kBroadcast{
    .name = "broadcast",
    .kind = Primitive::Kind::kView,
    .gradient =
        [](Value y, Value dy, size_t) {
          const Value x = y.input(0);
          Ints repeated = AxisRange(0, y.rank());
          std::erase_if(repeated, [&](int64_t axis) {
            const int64_t from_end = axis - y.rank();
            return -from_end <= x.rank() && x.size(from_end) == y.size(from_end);
          });
          return Reshape(Reduce(ScalarOp::kAdd, dy, repeated), x.shape());
        },
    .view = [](const Node& node, const Layout& input) -> std::optional<Layout> {
      Layout layout{input.offset, ToInts(node.shape), Ints(node.shape.size())};
      const size_t added = layout.sizes.size() - input.sizes.size();
      for (size_t axis = 0; axis < input.sizes.size(); ++axis) {
        if (input.sizes[axis] != 1) layout.strides[added + axis] = input.strides[axis];
      }
      return layout;
    },
};

constexpr Primitive kTranspose{
    .name = "transpose",
    .kind = Primitive::Kind::kView,
    .gradient =
        [](Value y, Value dy, size_t) {
          Ints inverse(y.rank());
          for (int64_t axis = 0; axis < y.rank(); ++axis) inverse[y.attributes()[axis]] = axis;
          return Transpose(dy, inverse);
        },
    .view = [](const Node& node, const Layout& input) -> std::optional<Layout> {
      Layout layout{input.offset, ToInts(node.shape)};
      for (const int64_t axis : node.attributes) layout.strides.push_back(input.strides[axis]);
      return layout;
    },
};

// The attributes of a slice or an embedding: a start and a step for each axis.
Ints EncodeRegion(const Region& region, const Shape& whole) {
  Ints attributes;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    const auto [start, length, step] = region.at(axis);
    const Dim last = length > 1 ? start + (length - 1) * step : start;
    if (length > 0 && (start < 0 || last < 0 || start >= whole[axis] || last >= whole[axis])) {
      throw InvalidArgument("indices {} to {} are not all within axis {} of shape {}", start, last, axis, whole);
    }
    // What has no effect is left out, so that it cannot overflow an offset.
    attributes.push_back(length > 0 ? start.value_or(0) : 0);
    attributes.push_back(length > 1 ? step : 1);
  }
  return attributes;
}

Region DecodeRegion(const Ints& attributes, const Shape& lengths) {
  Region region;
  for (size_t axis = 0; axis < lengths.size(); ++axis) {
    region.push_back({attributes[2 * axis], lengths[axis], attributes[2 * axis + 1]});
  }
  return region;
}

Layout RegionLayout(const Ints& attributes, Ints lengths, Layout whole) {
  for (size_t axis = 0; axis < lengths.size(); ++axis) {
    whole.offset += attributes[2 * axis] * whole.strides[axis];
    whole.strides[axis] *= attributes[2 * axis + 1];
  }
  whole.sizes = std::move(lengths);
  return whole;
}

Shape Lengths(const Region& region) {
  Shape lengths;
  for (const Range& range : region) lengths.push_back(range.length);
  return lengths;
}

constexpr Primitive kSlice{
    .name = "slice",
    .kind = Primitive::Kind::kView,
    .gradient = [](Value y, Value dy,
                   size_t) { return Embed(dy, y.input(0).shape(), DecodeRegion(y.attributes(), y.shape())); },
    .view = [](const Node& node, const Layout& input) -> std::optional<Layout> {
      return RegionLayout(node.attributes, ToInts(node.shape), input);
    },
};

constexpr Primitive kEmbed{
    .name = "embed",
    .gradient = [](Value y, Value dy, size_t) { return Slice(dy, DecodeRegion(y.attributes(), y.input(0).shape())); },
    .kernel =
        [](const KernelCall& call) {
          const Tensor& x = call.inputs[0];
          FillWithZeros(call.context, call.result());
          WriteThrough(call.context, x,
                       RegionLayout(call.attributes, x.sizes(), Layout::RowMajor(call.result().sizes())),
                       call.result());
        },
};

}  // namespace

Value Identity(Value x) { return x.graph().Add(kReshape, {x}, x.dtype(), x.shape()); }

Value StopGradient(Value x) { return x.graph().Add(kStopGradient, {x}, x.dtype(), x.shape()); }

bool StopsGradients(const Node& node) { return &node.primitive == &kStopGradient; }

bool Rearranges(const Node& node) { return &node.primitive == &kReshape || &node.primitive == &kTranspose; }

Value RepeatedNumber(Value x) {
  while (x.count() > 1 && KindOf(x.node()) == Primitive::Kind::kView) x = x.input(0);
  return x.count() == 1 ? x : Value();
}

Value Reshape(Value x, Shape shape) {
  if (shape == x.shape()) return x;
  CheckSizes(shape);
  if (const Dim count = ElementCount(shape); Differ(count, x.count())) {
    throw InvalidArgument("shape {} has {} elements, but shape {} has {}; the counts must be equal", x.shape(),
                          x.count(), shape, count);
  }
  return x.graph().Add(kReshape, {x}, x.dtype(), std::move(shape));
}

Value Flatten(Value x) { return Reshape(x, {x.count()}); }

Value InsertAxis(Value x, int64_t axis) { return Reshape(x, Splice(x.shape(), axis, axis, {1})); }

Value RemoveAxes(Value x, const Ints& axes) {
  for (const int64_t axis : axes) {
    if (Differ(x.size(axis), 1)) {
      throw InvalidArgument("axis {} of shape {} has size {}; only an axis of size 1 can be removed", axis, x.shape(),
                            x.size(axis));
    }
  }
  Shape shape;
  for (const int64_t axis : OtherAxes(axes, x.rank())) shape.push_back(x.size(axis));
  return Reshape(x, std::move(shape));
}

Value BroadcastTo(Value x, Shape shape) {
  if (shape == x.shape()) return x;
  const auto stretches = [](Dim from, Dim to) { return !Differ(from, 1) || !Differ(from, to); };
  if (x.rank() > std::ssize(shape) || !std::equal(x.shape().rbegin(), x.shape().rend(), shape.rbegin(), stretches)) {
    throw InvalidArgument("shape {} does not broadcast to {}; aligned from the right, each size must match or be 1",
                          x.shape(), shape);
  }
  return x.graph().Add(kBroadcast, {x}, x.dtype(), std::move(shape));
}

Value Full(Graph& graph, Shape shape, Scalar value, DType dtype) {
  return BroadcastTo(graph.Constant(value, dtype), std::move(shape));
}

Value FullLike(Value x, Scalar value) { return Full(x.graph(), x.shape(), value, x.dtype()); }

Value Transpose(Value x, const Ints& order) {
  if (std::ssize(order) != x.rank()) {
    throw InvalidArgument("the order {} does not fit shape {}; list each of its {} axes once", ToString(order),
                          x.shape(), x.rank());
  }
  const Ints axes = NormalizeAxes(order, x.rank());
  if (std::ranges::is_sorted(axes)) return x;
  Shape shape;
  for (const int64_t axis : axes) shape.push_back(x.size(axis));
  return x.graph().Add(kTranspose, {x}, x.dtype(), std::move(shape), axes);
}

Value MoveAxis(Value x, int64_t from, int64_t to) {
  Ints order = OtherAxes({from}, x.rank());
  order.insert(order.begin() + to, from);
  return Transpose(x, order);
}

Value MatrixTranspose(Value x) { return MoveAxis(x, x.rank() - 1, x.rank() - 2); }

Region WholeRegion(const Shape& shape) {
  Region region;
  for (const Dim size : shape) region.push_back({0, size});
  return region;
}

Value Slice(Value x, const Region& region) {
  return x.graph().Add(kSlice, {x}, x.dtype(), Lengths(region), EncodeRegion(region, x.shape()));
}

Value SliceAxis(Value x, int64_t axis, const Range& range) {
  Region region = WholeRegion(x.shape());
  region.at(axis) = range;
  return Slice(x, region);
}

Value Embed(Value x, Shape shape, const Region& region) {
  if (!MayEqual(x.shape(), Lengths(region))) {
    throw InvalidArgument("shape {} does not fit a region of shape {}", x.shape(), Lengths(region));
  }
  Ints attributes = EncodeRegion(region, shape);
  return x.graph().Add(kEmbed, {x}, x.dtype(), std::move(shape), std::move(attributes));
}

std::optional<Ints> LeadingMargins(Value padded) {
  if (&padded.node().primitive != &kEmbed) return std::nullopt;
  Ints margins;
  for (const Range& range : DecodeRegion(padded.attributes(), padded.input(0).shape())) {
    if (range.step != 1) return std::nullopt;
    margins.push_back(range.start.value());
  }
  return margins;
}

}  // namespace tensord::core
