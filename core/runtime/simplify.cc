#include "core/runtime/simplify.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/graph/ancestors.h"
#include "core/graph/primitive.h"

namespace tensord::core {
namespace {

bool ChangesNothing(const Node& node) {
  if (KindOf(node) != Primitive::Kind::kView || node.shape != node.inputs[0].shape()) return false;
  const Ints sizes = ToInts(node.shape);
  return node.primitive.view(node, Layout::RowMajor(sizes))->IsWhole(ElementCount(sizes));
}

// Equal for operations that give the same elements.
std::string Fingerprint(const Dag::Operation& operation) {
  const Node& node = *operation.node;
  std::string bytes(1, static_cast<char>(node.dtype));
  const auto append = [&](auto word) { bytes.append(reinterpret_cast<const char*>(&word), sizeof(word)); };
  const auto append_all = [&](const auto& words) {
    append(words.size());
    std::ranges::for_each(words, append);
  };
  append_all(ToInts(node.shape));
  append(KindOf(node));
  if (!node.value) {
    append(std::bit_cast<uintptr_t>(&node.primitive));
    for (const auto& [dtype, shape] : node.results) {
      append(dtype);
      append_all(ToInts(shape));
    }
    append_all(node.attributes);
    append_all(operation.inputs);
  } else if (node.value.count() == 1) {
    bytes.append(reinterpret_cast<const char*>(node.value.data()), node.value.bytes());
  } else {
    append(std::bit_cast<uintptr_t>(node.value.data()));
  }
  return bytes;
}

// Adds operations to a list that has none twice. Its hash table is one array, since freeing a node for each entry of a
// large graph would keep other calls from the core.
class DistinctOperations {
 public:
  DistinctOperations(std::vector<Dag::Operation>& list, size_t most) : list_(list), table_(2 * most + 1) {}

  int PositionOf(Dag::Operation operation) {
    const std::string fingerprint = Fingerprint(operation);
    const size_t hash = std::hash<std::string>()(fingerprint);
    for (size_t i = hash % table_.size();; i = (i + 1) % table_.size()) {
      Entry& entry = table_[i];
      if (entry.position == kVacant) {
        entry = {hash, static_cast<int>(list_.size())};
        list_.push_back(std::move(operation));
        return entry.position;
      }
      if (entry.hash == hash && Fingerprint(list_[entry.position]) == fingerprint) return entry.position;
    }
  }

 private:
  static constexpr int kVacant = -1;
  struct Entry {
    size_t hash = 0;
    int position = kVacant;
  };

  std::vector<Dag::Operation>& list_;
  std::vector<Entry> table_;
};

}  // namespace

Dag Simplify(std::span<const Value> outputs, const Cancellation& cancellation) {
  const std::vector<const Node*> needed = NeededFor(outputs, cancellation);
  NodeTable<int> positions(needed);
  Dag dag;
  DistinctOperations distinct(dag.operations, needed.size());
  for (size_t done = 0; const Node* node : needed) {
    cancellation.CheckAtTimes(done++);
    if (ChangesNothing(*node)) {
      positions[*node] = positions[node->inputs[0].node()];
      continue;
    }
    Dag::Operation operation{node};
    if (!node->value) {
      for (const Value input : node->inputs) operation.inputs.push_back(positions[input.node()]);
    }
    positions[*node] = distinct.PositionOf(std::move(operation));
  }
  for (const Value output : outputs) dag.outputs.push_back(positions[output.node()]);
  return dag;
}

}  // namespace tensord::core
