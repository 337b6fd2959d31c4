#include "core/graph/graph.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "core/base/error.h"
#include "core/graph/primitive.h"

namespace tensord::core {
namespace {

// A node, its vectors, and what compiling it takes.
constexpr int64_t kBytesPerNode = 768;
constexpr int64_t kBytesPerAxisOrInput = 64;

constexpr Primitive kInputLeaf{.name = "input", .kind = Primitive::Kind::kInput};
constexpr Primitive kConstantLeaf{.name = "constant", .kind = Primitive::Kind::kConstant};
constexpr Primitive kProjection{.name = "projection", .kind = Primitive::Kind::kProjection};

}  // namespace

Value NoGradient(Value y, Value /*dy*/, size_t /*input*/) {
  throw InvalidArgument("{} has no gradient; wrap it in stop_gradient to treat it as a constant", y.node().op);
}

Graph::Graph(const Resources& resources, Resolver* resolver)
    : resources_(resources), resolver_(resolver), charge_(resources.memory) {}

Value Graph::Add(const Primitive& primitive, std::vector<Value> inputs, DType dtype, Shape shape, Ints attributes) {
  assert((primitive.kind == Primitive::Kind::kView) == (primitive.view != nullptr));
  assert((primitive.kind == Primitive::Kind::kElementwise) == (primitive.elementwise != nullptr));
  CheckSizes(shape);
  resources_.cancellation.CheckAtTimes(nodes_.size());
  charge_.Grow(kBytesPerNode + (std::ssize(shape) + std::ssize(inputs)) * kBytesPerAxisOrInput);
  nodes_.push_back(
      {*this, size(), primitive, std::move(inputs), std::move(attributes), dtype, std::move(shape), scope_.op});
  Node& node = nodes_.back();
  node.precision = scope_.settings.precision;
  for (const Value input : node.inputs) node.origin = std::max(node.origin, input.node().origin);
  return Value(node);
}

const Node& Graph::Add(const Primitive& primitive, std::vector<Value> inputs, std::vector<ResultType> results,
                       Ints attributes) {
  for (const ResultType& result : results) charge_.Grow((1 + std::ssize(result.shape)) * kBytesPerAxisOrInput);
  Add(primitive, std::move(inputs), DType::kBool, {}, std::move(attributes));
  nodes_.back().results = std::move(results);
  return nodes_.back();
}

Value Graph::Project(const Node& node, size_t result) {
  const auto& [dtype, shape] = node.results[result];
  return Add(kProjection, {Value(node)}, dtype, shape, {static_cast<int64_t>(result)});
}

Value Graph::Repeat(const Node& node, std::vector<Value> inputs, const Shape& shape) {
  if (node.primitive.kind == Primitive::Kind::kConstant) return Value(node);
  if (node.results.empty()) {
    Add(node.primitive, std::move(inputs), node.dtype, shape, node.attributes);
  } else {
    Add(node.primitive, std::move(inputs), node.results, node.attributes);
  }
  nodes_.back().op = node.op;
  nodes_.back().precision = node.precision;
  return Value(nodes_.back());
}

Value Graph::Input(DType dtype, Shape shape, int64_t position, bool long_lived) {
  const Value input = Add(kInputLeaf, {}, dtype, std::move(shape), {position, long_lived ? 1 : 0});
  nodes_.back().origin = Origin::kInputs;
  return input;
}

Value Graph::BodyInput(DType dtype, Shape shape, int64_t position, bool long_lived) {
  const Value input = Input(dtype, std::move(shape), position, long_lived);
  nodes_.back().origin = Origin::kBody;
  return input;
}

Value Graph::Constant(Tensor tensor) {
  const Value constant = Add(kConstantLeaf, {}, tensor.dtype(), ToShape(tensor.sizes()));
  nodes_.back().value = std::move(tensor);
  return constant;
}

Value Graph::Constant(Scalar value, DType dtype) {
  return Constant(Tensor::FromScalar(resources_.memory, dtype, value));
}

Value Graph::Constant(const Ints& values) { return Constant(Tensor::FromInts(resources_.memory, values)); }

const Tensor* Graph::Resolve(Value value) {
  Tensor& elements = nodes_[value.node().id].value;
  if (!elements && resolver_ != nullptr) {
    if (value.node().origin == Origin::kBody) {
      throw InvalidArgument(
          "a size here depends on the variables of a loop, but must be the same at each step; use a fixed size and a "
          "mask");
    }
    elements = resolver_->Resolve(value);
  }
  return elements ? &elements : nullptr;
}

Dim Graph::ResolveDim(Value value) {
  if (!IsInteger(value.dtype()) || Differ(value.count(), 1)) {
    throw InvalidArgument("expected a single integer, but got a tensor of {} {}", value.dtype(), value.shape());
  }
  const Tensor* elements = Resolve(value);
  return elements != nullptr ? Dim(elements->at(0).ToInt64()) : Dim::Unknown();
}

}  // namespace tensord::core
