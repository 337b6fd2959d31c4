#include "core/graph/body.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/graph/ancestors.h"
#include "core/graph/custom_gradient.h"
#include "core/graph/primitive.h"
#include "core/graph/views.h"

namespace tensord::core {

Body::Body(std::span<const Binding> bindings, std::span<const Value> results, const Extent& extent)
    : graph_(results.front().graph()), extent_(extent) {
  std::unordered_set<const Node*> bound;
  int64_t first_id = extent.first_id;  // Nodes older than all of the inner values cannot depend on them.
  for (const auto& [outer, inner] : bindings) {
    bound.insert(&inner.node());
    first_id = std::min(first_id, inner.node().id);
  }
  reached_ = Ancestors(results, graph_.resources().cancellation, [&](const Node& reader, const Node& input) {
    return input.id >= first_id && !bound.contains(&reader);
  });
}

bool Body::Reads(const Binding& binding) const {
  return std::ranges::binary_search(reached_, binding.inner.node().id, {}, &Node::id);
}

void Body::Bind(const Binding& binding, bool long_lived) {
  copies_[&binding.inner.node()] = AddLeaf(binding, long_lived);
}

std::vector<Value> Body::CopiesOf(std::span<const Value> values) {
  CopyNodes();
  return MapValues(values, [&](Value value) { return CopyOf(value); });
}

bool Body::Has(const Node& node) const {
  if (std::ranges::any_of(node.inputs, [&](Value input) { return copies_.contains(&input.node()); })) return true;
  const Primitive::Kind kind = node.primitive.kind;
  if (node.id < extent_.first_id || kind == Primitive::Kind::kInput || kind == Primitive::Kind::kProjection) {
    return false;
  }
  // A custom gradient need not be linear, so it has to get each step's upstream, and not their sum.
  return !extent_.only_broadcasts || MayHaveCustomGradient(node);
}

void Body::CopyNodes() {
  for (const Node* node : std::exchange(reached_, {})) {
    if (copies_.contains(node) || !Has(*node)) continue;
    const Value copy = graph_.Repeat(*node, MapValues(node->inputs, [&](Value input) { return CopyOf(input); }));
    copies_[node] = copy;
    if (node->primitive.kind == Primitive::Kind::kProduct) products_.push_back(copy);
  }
}

Value Body::CopyOf(Value value) {
  if (const auto copy = copies_.find(&value.node()); copy != copies_.end()) return copy->second;
  // A broadcast is no part of `copies_`, so that its other readers stay outside.
  const Node& node = value.node();
  if (node.id >= extent_.first_id && KindOf(node) == Primitive::Kind::kView && value.count() > value.input(0).count()) {
    return graph_.Repeat(node, {Capture(value.input(0))});
  }
  return Capture(value);
}

Value Body::Capture(Value outer) {
  Value& leaf = captured_[&outer.node()];
  if (!leaf) leaf = AddLeaf({outer, outer}, extent_.is_repeated || IsLongLivedInput(outer.node()));
  return leaf;
}

Value Body::AddLeaf(const Binding& binding, bool long_lived) {
  operands_.push_back(binding.outer);
  return leaves_.emplace_back(
      graph_.BodyInput(binding.inner.dtype(), binding.inner.shape(), std::ssize(leaves_), long_lived));
}

void AppendIds(std::span<const Value> values, Ints& attributes) {
  for (const Value value : values) attributes.push_back(value.node().id);
}

std::vector<Value> ValuesWithIds(const Graph& graph, std::span<const int64_t> ids) {
  std::vector<Value> values;
  for (const int64_t id : ids) values.emplace_back(graph.node(id));
  return values;
}

std::vector<Value> Inline(std::span<const Value> results, std::span<const Value> operands) {
  if (results.empty()) return {};
  Graph& graph = results.front().graph();
  const std::vector<const Node*> nodes =
      Ancestors(results, graph.resources().cancellation, [](const Node&, const Node&) { return true; });
  NodeTable<Value> copies(nodes);
  const auto copy_of = [&](Value value) { return copies[value.node()]; };
  for (const Node* node : nodes) {
    copies[*node] = node->primitive.kind == Primitive::Kind::kInput
                        ? operands[node->attributes[0]]
                        : graph.Repeat(*node, MapValues(node->inputs, copy_of));
  }
  return MapValues(results, copy_of);
}

Value ResultOf(const Node& node, size_t result) {
  const auto& [dtype, shape] = node.results[result];
  return ElementCount(shape) == 0 ? Full(node.graph, shape, 0, dtype) : node.graph.Project(node, result);
}

std::vector<Value> ResultsOf(const Node& node) {
  std::vector<Value> results;
  while (results.size() < node.results.size()) results.push_back(ResultOf(node, results.size()));
  return results;
}

std::vector<Value> MapValues(std::span<const Value> values, FunctionRef<Value(Value)> change) {
  std::vector<Value> changed;
  changed.reserve(values.size());
  for (const Value value : values) changed.push_back(change(value));
  return changed;
}

std::vector<Value> Joined(std::span<const Value> first, std::span<const Value> second) {
  std::vector<Value> joined(first.begin(), first.end());
  joined.insert(joined.end(), second.begin(), second.end());
  return joined;
}

}  // namespace tensord::core
