#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/resources.h"
#include "core/objects/checkpoint/bundle_reader.h"
#include "core/objects/checkpoint/bundle_writer.h"

namespace tensord::core {

// Where a bundle keeps its object graph. One without this key is name-based.
inline constexpr std::string_view kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";
// The name of a variable's one attribute.
inline constexpr std::string_view kVariableValue = "VARIABLE_VALUE";

// An object in a checkpoint. Nodes refer to each other by position in the graph.
struct SavedNode {
  struct Child {
    int64_t node = 0;
    std::string name;  // Not escaped.
    bool operator==(const Child&) const = default;
  };
  struct Attribute {
    std::string name;
    std::string full_name;  // The variable's own name.
    std::string key;        // Of its value in the bundle.
    bool operator==(const Attribute&) const = default;
  };
  // Listed by the optimizer's node.
  struct Slot {
    int64_t variable = 0;
    std::string name;
    int64_t node = 0;
    bool operator==(const Slot&) const = default;
  };

  std::vector<Child> children;
  std::vector<Attribute> attributes;
  std::vector<Slot> slots;
  // Whether it or a descendant has an attribute or a slot. Reading and writing work it out, so nobody need set it.
  bool has_checkpoint_values = false;

  bool operator==(const SavedNode&) const = default;
};

// The objects of a checkpoint. Node 0 is the root.
struct SavedGraph {
  std::vector<SavedNode> nodes;
  Charge charge;
};

// Absent for a name-based bundle. The graph has a root, its ids are in range and its names are UTF-8, or this throws
// Error(kDataLoss). A node may still have two children of one name, and an attribute's key need not be in the bundle.
std::optional<SavedGraph> ReadSavedGraph(const Bundle& bundle, const Resources& resources);
void WriteSavedGraph(const SavedGraph& graph, BundleWriter& writer, const Resources& resources);

// How keys are made. A path is the escaped names of its edges, joined by slashes; the root's is empty.
std::string AttributeKey(std::string_view path, std::string_view attribute = kVariableValue);

// The first way to each node that a breadth-first walk finds. A path is spelled only on demand, since all of them
// together can be quadratic in the size of the graph. Borrows `graph`, whose attributes may change meanwhile.
class NodePaths {
 public:
  NodePaths(const SavedGraph& graph, const Resources& resources);

  // Whether the root leads to it by edges. A slot is nobody's child.
  bool IsReachable(int64_t node) const;
  // Whether this edge, one of the graph's own, is the last of its node's path.
  bool IsFirstWay(const SavedNode::Child& edge) const { return ways_[edge.node].edge == &edge; }
  // The unescaped names of the edges from the root. Empty unless it is reachable.
  std::vector<std::string_view> Names(int64_t node) const;
  // Its path as in keys, a slot's too. Empty for a node that nothing leads to.
  std::string Path(int64_t node) const;

 private:
  struct Way {
    int64_t parent = -1;  // Or a slot's optimizer.
    const SavedNode::Child* edge = nullptr;
    const SavedNode::Slot* slot = nullptr;
  };

  Charge charge_;
  std::vector<Way> ways_;
};

// The graph as an indented tree, with the type of each value in `bundle`. An object is shown once, and later edges
// refer to it. Very deep or large graphs are cut short, and the text says so.
std::string PrintSavedGraph(const SavedGraph& graph, const Bundle& bundle, const Resources& resources);

}  // namespace tensord::core
