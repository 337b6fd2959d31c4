#pragma once

#include <span>
#include <vector>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"

namespace tensord::core {

// `roots` and the nodes behind them, in the graph's order, going only along the edges that `follow` accepts.
std::vector<const Node*> Ancestors(std::span<const Value> roots, const Cancellation& cancellation,
                                   FunctionRef<bool(const Node& reader, const Node& input)> follow);
// Those that computing `roots` takes, which leaves out what is behind a known value.
std::vector<const Node*> NeededFor(std::span<const Value> roots, const Cancellation& cancellation);

// A value for each of some nodes, found by id. A pass that goes in the graph's order goes through it in order too,
// where a hash map would miss the cache at each node of a large graph.
template <class T>
class NodeTable {
 public:
  // `nodes` are in the graph's order.
  explicit NodeTable(std::span<const Node* const> nodes)
      : first_id_(nodes.empty() ? 0 : nodes.front()->id),
        values_(nodes.empty() ? 0 : nodes.back()->id - first_id_ + 1) {}

  bool Covers(const Node& node) const { return node.id >= first_id_ && node.id - first_id_ < std::ssize(values_); }
  T& operator[](const Node& node) { return values_[node.id - first_id_]; }

 private:
  int64_t first_id_;
  std::vector<T> values_;
};

}  // namespace tensord::core
