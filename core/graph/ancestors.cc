#include "core/graph/ancestors.h"

#include <algorithm>
#include <queue>

namespace tensord::core {

std::vector<const Node*> Ancestors(std::span<const Value> roots, const Cancellation& cancellation,
                                   FunctionRef<bool(const Node& reader, const Node& input)> follow) {
  // Taking the latest node first brings a node's repeats out together, after all of its readers.
  std::priority_queue<std::pair<int64_t, const Node*>> pending;
  for (const Value root : roots) pending.emplace(root.node().id, &root.node());

  std::vector<const Node*> ancestors;
  for (size_t done = 0; !pending.empty(); ++done) {
    cancellation.CheckAtTimes(done);
    const Node* node = pending.top().second;
    pending.pop();
    if (!ancestors.empty() && ancestors.back() == node) continue;
    ancestors.push_back(node);
    for (const Value input : node->inputs) {
      if (follow(*node, input.node())) pending.emplace(input.node().id, &input.node());
    }
  }
  std::ranges::reverse(ancestors);
  return ancestors;
}

std::vector<const Node*> NeededFor(std::span<const Value> roots, const Cancellation& cancellation) {
  return Ancestors(roots, cancellation, [](const Node& reader, const Node&) { return !reader.value; });
}

}  // namespace tensord::core
