#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/models/json.h"
#include "core/tensor/shape.h"

namespace tensord::core {

// What an item of a model's `layers` is.
enum class EntryKind : uint8_t { kInput, kOp, kLayer };
EntryKind KindOfEntry(const Json& entry);
std::string_view NameOfEntry(const Json& entry);

// Throws Error(kInvalidArgument).
void CheckInputLayer(Json& entry);
Json DescribeInputLayer(std::string_view name, const TensorType& type);
// A `__keras_tensor__`.
Json DescribeTensor(std::string_view entry, int64_t call, int64_t output, const TensorType& type);

// How the inputs, layers and ops of a Sequential or Functional model are connected. Borrows the description.
class Network {
 public:
  struct Entry {
    const Json* json;  // Null for the input of a Sequential model that has no InputLayer.
    std::string_view name;
    EntryKind kind;
    int64_t place = 0;  // Of a layer, among the layers alone.
    size_t first_node = 0;
    size_t node_count = 0;
  };
  // One result of a node.
  struct Port {
    size_t node;
    int64_t output;
  };
  // One call of an entry.
  struct Node {
    size_t entry;
    const Json* call = nullptr;  // Its `args` and `kwargs`. Without them it takes what the node before gave.
    std::vector<Port> inputs;
  };

  // Throws Error(kInvalidArgument) if a connection leads nowhere, or in a circle.
  explicit Network(const Json& description);

  bool is_sequential() const { return is_sequential_; }
  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  // The nodes that the outputs need, each after those that it reads.
  const std::vector<size_t>& order() const { return order_; }
  // The same nodes in Keras's order: those furthest from an output first.
  std::vector<size_t> OrderByDepth() const;
  // A dict's are in the order of its keys. A Sequential model gives all the results of its last node.
  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  // The keys of a dict, and otherwise the layers' names.
  const std::vector<std::string>& output_names() const { return output_names_; }

  // Whether a node gives its own `training=`.
  bool has_modes() const;
  const Entry& EntryOf(size_t node) const { return entries_[nodes_[node].entry]; }
  Port Find(const Json& keras_tensor) const;
  bool has_input_types() const { return EntryOf(inputs_.front().node).json != nullptr; }
  TensorType TypeOfInput(size_t index) const;

 private:
  void AddEntry(const Json* json);
  void ConnectInSequence();
  void ConnectByName(const Json& config);
  Port FindPort(const Json& history, bool is_boundary) const;
  void ReadPorts(const Json& structure, const std::string& key, std::vector<Port>& ports);
  void ReadInputsOf(const Json& arguments, Node& node) const;
  void Sort();

  bool is_sequential_;
  int64_t layer_count_ = 0;
  std::vector<Entry> entries_;
  std::map<std::string_view, size_t> entries_by_name_;
  std::vector<Node> nodes_;
  std::vector<size_t> order_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<std::string> output_names_;
};

}  // namespace tensord::core
