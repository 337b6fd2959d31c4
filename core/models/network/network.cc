#include "core/models/network/network.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/options.h"
#include "core/models/problems.h"
#include "core/models/python_values.h"

namespace tensord::core {
namespace {

TensorType TypeOfInputLayer(const Json& entry) {
  const Json& config = MemberOf(entry, "config");
  const std::string_view dtype = TextOf(config, "dtype");
  return {dtype.empty() ? DType::kFloat32 : ParseDTypeOrString(dtype), ShapeFromJson(MemberOf(config, "batch_shape")),
          MemberOf(config, "sparse") == true};
}

bool IsHistory(const Json& value) {
  return value.is_array() && value.size() == 3 && value[0].is_string() && value[1].is_number_integer() &&
         value[2].is_number_integer();
}

}  // namespace

EntryKind KindOfEntry(const Json& entry) {
  if (TextOf(entry, "class_name") == "InputLayer") return EntryKind::kInput;
  const std::string_view module = TextOf(entry, "module");
  const bool is_op = module.starts_with("keras.src.ops") || module.starts_with("keras.ops") || module == "tensord.ops";
  return is_op ? EntryKind::kOp : EntryKind::kLayer;
}

std::string_view NameOfEntry(const Json& entry) {
  const std::string_view name = TextOf(entry, "name");
  return name.empty() ? TextOf(MemberOf(entry, "config"), "name") : name;
}

void CheckInputLayer(Json& entry) {
  static const Options options = "batch_shape dtype:text=null name:text=null sparse=false ragged==false optional=false";
  Problems problems(Problems::Origin::kFile);
  options.Check("InputLayer", entry["config"], problems);
  if (!problems.empty()) throw InvalidArgument("{}", problems.List());
  CheckShape(TypeOfInputLayer(entry).shape);
  entry["module"] = "keras.layers";
}

Json DescribeInputLayer(std::string_view name, const TensorType& type) {
  const Json config{
      {"batch_shape", ToJson(type.shape)}, {"dtype", Name(type.dtype)}, {"sparse", type.sparse}, {"name", name}};
  return {{"module", "keras.layers"}, {"class_name", "InputLayer"}, {"config", config}};
}

Json DescribeTensor(std::string_view entry, int64_t call, int64_t output, const TensorType& type) {
  const Json config{
      {"shape", ToJson(type.shape)}, {"dtype", Name(type.dtype)}, {"keras_history", {entry, call, output}}};
  return {{"class_name", "__keras_tensor__"}, {"config", config}};
}

Network::Network(const Json& description) : is_sequential_(TextOf(description, "class_name") == "Sequential") {
  const Json& config = MemberOf(description, "config");
  const Json& layers = MemberOf(config, "layers");
  if (is_sequential_ && (layers.empty() || KindOfEntry(layers.front()) != EntryKind::kInput)) AddEntry(nullptr);
  for (const Json& entry : layers) AddEntry(&entry);
  if (is_sequential_) {
    ConnectInSequence();
  } else {
    ConnectByName(config);
  }
  Sort();
}

void Network::AddEntry(const Json* json) {
  Entry entry{.json = json, .name = "input_layer", .kind = EntryKind::kInput, .first_node = nodes_.size()};
  if (json != nullptr) {
    entry.name = NameOfEntry(*json);
    entry.kind = KindOfEntry(*json);
  }
  if (entry.kind == EntryKind::kLayer) entry.place = layer_count_++;
  if (is_sequential_ || entry.kind == EntryKind::kInput) {
    nodes_.push_back({.entry = entries_.size()});
  } else {
    for (const Json& call : MemberOf(*json, "inbound_nodes")) nodes_.push_back({entries_.size(), &call});
  }
  entry.node_count = nodes_.size() - entry.first_node;
  entries_.push_back(entry);
}

void Network::ConnectInSequence() {
  if (layer_count_ == 0 || layer_count_ != std::ssize(entries_) - 1) {
    throw InvalidArgument("a Sequential model needs one or more layers, after at most one input");
  }
  for (size_t node = 1; node < nodes_.size(); ++node) nodes_[node].inputs = {{node - 1, 0}};
  inputs_ = {{0, 0}};
  outputs_ = {{nodes_.size() - 1, 0}};
  output_names_ = {std::string(entries_.back().name)};
}

void Network::ConnectByName(const Json& config) {
  for (size_t entry = 0; entry < entries_.size(); ++entry) {
    if (entries_by_name_.emplace(entries_[entry].name, entry).second) continue;
    throw InvalidArgument("the model has two layers named {}; give each its own name", Quoted(entries_[entry].name));
  }
  for (Node& node : nodes_) {
    if (node.call == nullptr) continue;
    if (!MemberOf(*node.call, "args").is_array()) {
      throw InvalidArgument("a call of {} has no list of arguments", Quoted(entries_[node.entry].name));
    }
    ReadInputsOf(*node.call, node);
  }
  ReadPorts(MemberOf(config, "input_layers"), "", inputs_);
  ReadPorts(MemberOf(config, "output_layers"), "", outputs_);
  if (inputs_.empty() || outputs_.empty()) throw InvalidArgument("a model needs one or more inputs and outputs");
}

Network::Port Network::Find(const Json& keras_tensor) const {
  return FindPort(MemberOf(MemberOf(keras_tensor, "config"), "keras_history"), /*is_boundary=*/false);
}

Network::Port Network::FindPort(const Json& history, bool is_boundary) const {
  const auto named =
      IsHistory(history) ? entries_by_name_.find(history[0].get_ref<const std::string&>()) : entries_by_name_.end();
  if (named != entries_by_name_.end()) {
    const Entry& entry = entries_[named->second];
    // Among a model's outputs, Keras counts the graph of a nested Functional as its first call.
    const bool counts_from_one = is_boundary && TextOf(*entry.json, "class_name") == "Functional";
    const size_t call = history[1].get<size_t>() - (counts_from_one ? 1 : 0);
    if (call < entry.node_count) return {entry.first_node + call, history[2].get<int64_t>()};
  }
  throw InvalidArgument("the model refers to {}, which is no call of any of its layers", Excerpt(history));
}

void Network::ReadPorts(const Json& structure, const std::string& key, std::vector<Port>& ports) {
  if (structure.is_structured() && !IsHistory(structure)) {
    for (const auto& [inner, item] : structure.items()) ReadPorts(item, structure.is_object() ? inner : "", ports);
    return;
  }
  const Entry& entry = EntryOf(ports.emplace_back(FindPort(structure, /*is_boundary=*/true)).node);
  if (&ports == &outputs_) {
    output_names_.emplace_back(key.empty() ? entry.name : key);
  } else if (entry.kind != EntryKind::kInput) {
    throw InvalidArgument("the model's input {} is no InputLayer", Quoted(entry.name));
  }
}

void Network::ReadInputsOf(const Json& arguments, Node& node) const {
  if (IsKerasTensor(arguments)) {
    node.inputs.push_back(Find(arguments));
  } else if (arguments.is_structured() && !IsArray(arguments)) {
    for (const Json& item : arguments) ReadInputsOf(item, node);
  }
}

void Network::Sort() {
  enum class Mark : uint8_t { kNew, kOpen, kDone };
  std::vector<Mark> marks(nodes_.size());
  for (const Port& input : inputs_) marks[input.node] = Mark::kDone;

  struct Visit {
    size_t node;
    size_t next_input = 0;
  };
  std::vector<Visit> stack;
  const auto open = [&](size_t node) {
    if (marks[node] == Mark::kDone) return;
    if (marks[node] == Mark::kOpen || EntryOf(node).kind == EntryKind::kInput) {
      throw InvalidArgument("{} does not follow from the model's inputs", Quoted(EntryOf(node).name));
    }
    marks[node] = Mark::kOpen;
    stack.push_back({node});
  };
  for (const Port& output : outputs_) {
    open(output.node);
    while (!stack.empty()) {
      auto& [node, next_input] = stack.back();
      if (next_input < nodes_[node].inputs.size()) {
        open(nodes_[node].inputs[next_input++].node);
        continue;
      }
      marks[node] = Mark::kDone;
      order_.push_back(node);
      stack.pop_back();
    }
  }
}

std::vector<size_t> Network::OrderByDepth() const {
  std::vector<size_t> met;  // Nodes of one depth run in the order in which they are first given a depth.
  std::vector<std::optional<int64_t>> depths(nodes_.size());
  std::vector<int64_t> depths_of_entries(entries_.size());
  const auto deepen = [&](size_t node, int64_t least) {
    if (!depths[node] && EntryOf(node).kind != EntryKind::kInput) met.push_back(node);
    return depths[node].emplace(std::max(depths[node].value_or(0), least));
  };
  for (const size_t node : std::views::reverse(order_)) {
    int64_t& depth = depths_of_entries[nodes_[node].entry];
    depth = deepen(node, depth);
    for (const Port& input : nodes_[node].inputs) deepen(input.node, depth + 1);
  }
  std::ranges::stable_sort(met, std::greater(), [&](size_t node) { return *depths[node]; });
  return met;
}

bool Network::has_modes() const {
  return std::ranges::any_of(nodes_, [](const Node& node) {
    return node.call != nullptr && MemberOf(MemberOf(*node.call, "kwargs"), "training").is_boolean();
  });
}

TensorType Network::TypeOfInput(size_t index) const { return TypeOfInputLayer(*EntryOf(inputs_[index].node).json); }

}  // namespace tensord::core
