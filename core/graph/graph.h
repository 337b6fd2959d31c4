#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/resources.h"
#include "core/graph/settings.h"
#include "core/tensor/scalar.h"
#include "core/tensor/shape.h"
#include "core/tensor/tensor.h"

namespace tensord::core {

class Graph;
struct Node;
struct Primitive;

// A dense tensor in a Graph: what op code computes with. It is a pointer, valid as long as the graph.
class Value {
 public:
  Value() = default;
  explicit Value(const Node& node) : node_(&node) {}

  explicit operator bool() const { return node_ != nullptr; }

  const Node& node() const { return *node_; }
  inline Graph& graph() const;
  inline DType dtype() const;
  inline const Shape& shape() const;
  int64_t rank() const { return std::ssize(shape()); }
  // A negative axis counts from the end. Throws Error(kInvalidArgument) if there is no such axis.
  Dim size(int64_t axis) const { return shape()[NormalizeAxis(axis, rank())]; }
  Dim count() const { return ElementCount(shape()); }

  inline Value input(size_t index) const;
  inline const Ints& attributes() const;

 private:
  const Node* node_ = nullptr;
};

struct ResultType {
  DType dtype;
  Shape shape;
};

// What a value depends on, at most.
enum class Origin : uint8_t {
  kConstants,
  kInputs,  // Of the plan.
  kBody,    // The inputs of a body, such as a loop's states. It has no one value, and so cannot be resolved.
};

// A node is a Value, unless it has several results. Then only their projections read it, and it has no type of its own.
struct Node {
  Graph& graph;
  int64_t id;  // Its position in the graph, which is after all of its inputs.
  const Primitive& primitive;
  std::vector<Value> inputs;
  Ints attributes;
  DType dtype;
  Shape shape;
  std::string_view op;              // The op that it is a part of.
  Tensor value;                     // Set for a constant, and for a node that has been resolved.
  std::vector<ResultType> results;  // Empty unless it has several.
  Origin origin = Origin::kConstants;
  Precision precision = Precision::kFloat32;  // Of that op's call.
};

Graph& Value::graph() const { return node_->graph; }
DType Value::dtype() const { return node_->dtype; }
const Shape& Value::shape() const { return node_->shape; }
Value Value::input(size_t index) const { return node_->inputs[index]; }
const Ints& Value::attributes() const { return node_->attributes; }

// Computes a value in the middle of building a graph, for an op whose result's size depends on data.
class Resolver {
 public:
  virtual ~Resolver() = default;
  virtual Tensor Resolve(Value value) = 0;
};

// The primitives that some op calls expand to. A graph lives for one inference, where sizes may be unknown and nothing
// runs, or for one compilation, where all are known. One thread uses it.
class Graph {
 public:
  // The op being expanded.
  struct Scope {
    std::string_view op;
    Settings settings;
    Value entropy;  // For a random op: a uint64 scalar that differs for each op and each evaluation.
  };

  // Borrows `resolver`, which inference does without.
  explicit Graph(const Resources& resources, Resolver* resolver = nullptr);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  void Enter(const Scope& scope) { scope_ = scope; }
  const Scope& scope() const { return scope_; }
  const Settings& settings() const { return scope_.settings; }
  const Resources& resources() const { return resources_; }

  bool is_inferring() const { return resolver_ == nullptr; }

  int64_t size() const { return std::ssize(nodes_); }
  const Node& node(int64_t id) const { return nodes_[id]; }

  // Throws if `shape` fails CheckSizes, if memory is short, or if the call is cancelled.
  Value Add(const Primitive& primitive, std::vector<Value> inputs, DType dtype, Shape shape, Ints attributes = {});
  // The same for a primitive with several results.
  const Node& Add(const Primitive& primitive, std::vector<Value> inputs, std::vector<ResultType> results,
                  Ints attributes = {});
  // One of those.
  Value Project(const Node& node, size_t result);
  // What `node` computes, from other inputs of the same types.
  Value Repeat(const Node& node, std::vector<Value> inputs) { return Repeat(node, std::move(inputs), node.shape); }
  // The same from inputs of other sizes.
  Value Repeat(const Node& node, std::vector<Value> inputs, const Shape& shape);

  Value Input(DType dtype, Shape shape, int64_t position = 0, bool long_lived = false);
  Value BodyInput(DType dtype, Shape shape, int64_t position = 0, bool long_lived = false);
  Value Constant(Tensor tensor);
  Value Constant(Scalar value, DType dtype);
  Value Constant(const Ints& values);  // An int64 vector.

  // The elements of `value`, or null during inference unless it is a constant. If they depend on an input, the plan
  // being compiled serves this call only. Throws Error(kInvalidArgument) if they depend on the input of a body.
  const Tensor* Resolve(Value value);
  // The same for an integer with one element.
  Dim ResolveDim(Value value);

 private:
  Resources resources_;
  Resolver* resolver_;
  Scope scope_;
  Charge charge_;
  std::deque<Node> nodes_;
};

}  // namespace tensord::core
