#include "core/graph/indexing.h"

#include <utility>

#include "core/base/error.h"
#include "core/graph/arithmetic.h"
#include "core/graph/primitive.h"
#include "core/graph/reduce.h"
#include "core/graph/views.h"
#include "core/kernels/indexing.h"

namespace tensord::core {
namespace {

using enum ScalarOp;

constexpr Primitive kIota{
    .name = "iota",
    .gradient = NoGradient,
    .kernel = [](const KernelCall& call) { FillWithIndices(call.context, call.result()); },
};

constexpr Primitive kGather{
    .name = "gather",
    .gradient = [](Value y, Value dy,
                   size_t) { return Scatter(FullLike(y.input(0), 0), y.input(1), dy, y.attributes()[0], kAdd); },
    .kernel =
        [](const KernelCall& call) {
          GatherRows(call.context, call.inputs[0], call.inputs[1], call.attributes[0], call.result());
        },
};

// A scatter's attributes are its axis and, unless it replaces, its function.
std::optional<ScalarOp> CombineOf(const Ints& attributes) {
  return attributes.size() > 1 ? std::optional(static_cast<ScalarOp>(attributes[1])) : std::nullopt;
}

Value ScatterGradient(Value y, Value dy, size_t input) {
  const Value base = y.input(0);
  const Value indices = y.input(1);
  const Value updates = y.input(2);
  const int64_t axis = y.attributes()[0];
  const std::optional<ScalarOp> combine = CombineOf(y.attributes());
  const auto at_indices = [&](Value x) { return Gather(x, indices, axis); };
  const auto add_at_indices = [&](Value to, Value x) { return Scatter(to, indices, x, axis, kAdd); };

  if (combine == kAdd) return input == 0 ? dy : at_indices(dy);
  if (!combine) {
    if (input == 0) return Scatter(dy, indices, FullLike(updates, 0), axis, std::nullopt);
    const Value turn = Reshape(Iota(y.graph(), indices.count()), indices.shape());
    const Value last_turn = Scatter(Full(y.graph(), {y.size(axis)}, 0, DType::kInt64), indices, turn, 0, std::nullopt);
    const Value stayed = Equal(Gather(last_turn, indices, 0), turn);
    return Where(Reshape(stayed, Splice(Shape(y.rank(), 1), axis, axis + 1, indices.shape())), at_indices(dy), 0);
  }
  if (combine == kMultiply) {
    if (input == 0) return Scatter(dy, indices, updates, axis, kMultiply);
    // The product of the other factors, with zeros counted apart since they cannot be divided out.
    const Value zero = Cast(Equal(updates, 0), y.dtype());
    const Value other_zeros = at_indices(add_at_indices(FullLike(y, 0), zero)) - zero;
    const Value nonzero = updates + zero;
    return Where(other_zeros > 0, 0, at_indices(dy * Scatter(base, indices, nonzero, axis, kMultiply)) / nonzero);
  }
  // Those that tie for the extreme share the gradient.
  const Value base_won = Cast(Equal(base, y), y.dtype());
  const Value update_won = Cast(Equal(updates, at_indices(y)), y.dtype());
  const Value share = dy / add_at_indices(base_won, update_won);
  return input == 0 ? base_won * share : update_won * at_indices(share);
}

constexpr Primitive kScatter{
    .name = "scatter",
    .gradient = ScatterGradient,
    .kernel =
        [](const KernelCall& call) {
          CopyUnlessSame(call.context, call.inputs[0], call.result());
          ScatterRows(call.context, call.inputs[1], call.inputs[2], call.attributes[0], CombineOf(call.attributes),
                      call.result());
        },
    .changes = [](std::span<const Tensor> inputs,
                  const Ints& attributes) { return ExtentsOfRows(inputs[0], inputs[1], attributes[0]); },
};

// Its attributes are the axis, then where on it each part starts.
constexpr Primitive kConcatenate{
    .name = "concatenate",
    .gradient =
        [](Value y, Value dy, size_t input) {
          const int64_t axis = y.attributes()[0];
          return SliceAxis(dy, axis, {y.attributes()[input + 1], y.input(input).size(axis)});
        },
    .kernel =
        [](const KernelCall& call) {
          JoinParts(call.context, call.inputs, call.attributes[0], call.result(), call.epilogue);
        },
    .takes_epilogue = true,
};

constexpr Primitive kFindTrue{
    .name = "find_true",
    .gradient = NoGradient,
    .kernel = [](const KernelCall& call) { FindTrue(call.context, call.inputs[0], call.result()); },
};

// During inference any number will do for an unknown one, since nothing is computed.
int64_t AsNumber(Dim size) { return size.value_or(1); }

}  // namespace

Value Iota(Graph& graph, Dim count, DType dtype) {
  return Cast(graph.Add(kIota, {}, dtype == ComputeType(dtype) ? dtype : DType::kInt64, {count}), dtype);
}

Value IotaAlong(Graph& graph, const Shape& shape, int64_t axis, DType dtype) {
  return Reshape(Iota(graph, shape[axis], dtype), Splice(Shape(shape.size(), 1), axis, axis + 1, {shape[axis]}));
}

Value AsIndices(Value indices) {
  if (!IsInteger(indices.dtype()) && !(indices.count() == 0)) {
    throw InvalidArgument("indices must be integers, but these are {}; cast them to int32", indices.dtype());
  }
  // A huge uint64 must not wrap round to a valid negative index.
  return Cast(indices.dtype() == DType::kUInt64 ? Minimum(indices, INT64_MAX) : indices, DType::kInt64);
}

Value Positions(std::span<const Value> coordinates, const Shape& shape) {
  Value positions;
  for (size_t axis = 0; axis < coordinates.size(); ++axis) {
    const int64_t size = AsNumber(shape[axis]);
    const Value index = Apply(kWrapIndex, {AsIndices(coordinates[axis]), size});
    positions = positions ? positions * size + index : index;
  }
  return positions;
}

std::vector<Value> Coordinates(Value positions, const Shape& shape) {
  std::vector<Value> coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    const int64_t size = AsNumber(shape[axis]);
    coordinates[axis] = axis == 0 ? positions : positions % size;
    positions = FloorDivide(positions, size);
  }
  return coordinates;
}

Value Gather(Value x, Value indices, int64_t axis) {
  return x.graph().Add(kGather, {x, AsIndices(indices)}, x.dtype(), Splice(x.shape(), axis, axis + 1, indices.shape()),
                       {axis});
}

std::optional<int64_t> AxisOfGather(Value x) {
  return &x.node().primitive == &kGather && !x.node().value ? std::optional(x.attributes()[0]) : std::nullopt;
}

Value Scatter(Value base, Value indices, Value updates, int64_t axis, std::optional<ScalarOp> combine) {
  updates = BroadcastTo(Cast(updates, base.dtype()), Splice(base.shape(), axis, axis + 1, indices.shape()));
  if (base.size(axis) == 0 && indices.count() > 0) {
    throw InvalidArgument("every index is out of range for an empty axis");
  }
  const DType compute = combine ? ComputeType(base.dtype()) : base.dtype();
  if (combine && compute != base.dtype() && indices.count() == 1) {
    // One row is rounded once either way, so the others need not be widened.
    return Scatter(base, indices, Apply(*combine, {Gather(base, indices, axis), updates}), axis, std::nullopt);
  }
  Ints attributes{axis};
  if (combine) attributes.push_back(static_cast<int64_t>(*combine));
  return Cast(base.graph().Add(kScatter, {Cast(base, compute), AsIndices(indices), Cast(updates, compute)}, compute,
                               base.shape(), std::move(attributes)),
              base.dtype());
}

bool IsSumOfRows(Value x) {
  return &x.node().primitive == &kScatter && x.attributes()[0] == 0 && CombineOf(x.attributes()) == kAdd;
}

Value Concatenate(std::span<const Value> parts, int64_t axis) {
  const DType dtype = CommonType(std::vector<Operand>(parts.begin(), parts.end()));
  Shape shape = parts.front().shape();
  Dim length = 0;
  Ints attributes{axis};
  std::vector<Value> inputs;
  for (const Value part : parts) {
    if (part.rank() == std::ssize(shape)) shape[axis] = part.size(axis);
    if (!MayEqual(shape, part.shape())) {
      throw InvalidArgument("shapes {} and {} must agree on every axis but {}", parts.front().shape(), part.shape(),
                            axis);
    }
    std::ranges::transform(shape, part.shape(), shape.begin(), Merge);
    attributes.push_back(length.value_or(0));
    length = length + part.size(axis);
    inputs.push_back(Cast(part, dtype));
  }
  shape[axis] = length;
  return parts.front().graph().Add(kConcatenate, std::move(inputs), dtype, std::move(shape), std::move(attributes));
}

std::optional<int64_t> AxisOfConcatenation(Value x) {
  return &x.node().primitive == &kConcatenate && !x.node().value ? std::optional(x.attributes()[0]) : std::nullopt;
}

Value Stack(std::span<const Value> parts, int64_t axis) {
  std::vector<Value> layers;
  for (const Value part : parts) {
    if (!MayEqual(part.shape(), parts.front().shape())) {
      throw InvalidArgument("shapes {} and {} must be equal to be stacked", parts.front().shape(), part.shape());
    }
    layers.push_back(InsertAxis(part, axis));
  }
  return Concatenate(layers, axis);
}

Value NonzeroPositions(Value x) {
  Graph& graph = x.graph();
  const Value mask = Cast(Flatten(x), DType::kBool);
  graph.Resolve(mask);  // Computed once, so that the count and the search are sure to agree.
  const Dim count = graph.ResolveDim(Reduce(kAdd, Cast(mask, DType::kInt64), {0}));
  return graph.Add(kFindTrue, {mask}, DType::kInt64, {count});
}

}  // namespace tensord::core
