#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"

namespace tensord::core {

// A copy of part of a graph on leaves of its own, so that it compiles and differentiates like a whole graph. A node
// that has a body reads the operands, and keeps the ids of the leaves and of the results among its attributes.
class Body {
 public:
  struct Binding {
    Value outer;
    Value inner;  // Stands for `outer` in the body. How it was computed, if it was, is no part of the body.
  };

  // Which nodes it has besides those that depend on a bound value. Any other that it reads becomes an operand.
  struct Extent {
    int64_t first_id = INT64_MAX;  // Those from this one on.
    bool only_broadcasts = false;  // Of those just the broadcasts, which would otherwise be written out in full.
    bool is_repeated = false;      // It runs many times on the same operands, which makes them long-lived.
  };

  // `results` are not empty.
  Body(std::span<const Binding> bindings, std::span<const Value> results, const Extent& extent);

  bool Reads(const Binding& binding) const;
  // Adds a leaf. Each binding that it reads needs one, before anything is copied.
  void Bind(const Binding& binding, bool long_lived);
  // For some of its results.
  std::vector<Value> CopiesOf(std::span<const Value> values);

  const std::vector<Value>& operands() const { return operands_; }
  const std::vector<Value>& leaves() const { return leaves_; }
  const std::vector<Value>& products() const { return products_; }

 private:
  bool Has(const Node& node) const;
  void CopyNodes();
  Value CopyOf(Value value);
  Value Capture(Value outer);
  Value AddLeaf(const Binding& binding, bool long_lived);

  Graph& graph_;
  Extent extent_;
  std::vector<const Node*> reached_;  // Until they are copied.
  std::vector<Value> operands_;
  std::vector<Value> leaves_;
  std::vector<Value> products_;
  std::unordered_map<const Node*, Value> copies_;
  std::unordered_map<const Node*, Value> captured_;
};

void AppendIds(std::span<const Value> values, Ints& attributes);
std::vector<Value> ValuesWithIds(const Graph& graph, std::span<const int64_t> ids);

// Computes some results of a body once more, outside it, from a value for each of its leaves.
std::vector<Value> Inline(std::span<const Value> results, std::span<const Value> operands);

// A result of a node that has a body. An empty one does not read the node, which so never runs on an empty batch.
Value ResultOf(const Node& node, size_t result);
std::vector<Value> ResultsOf(const Node& node);

std::vector<Value> MapValues(std::span<const Value> values, FunctionRef<Value(Value)> change);
std::vector<Value> Joined(std::span<const Value> first, std::span<const Value> second);

}  // namespace tensord::core
