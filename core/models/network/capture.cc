#include "core/models/network/capture.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/network/history.h"
#include "core/models/network/network.h"
#include "core/models/network/op_nodes.h"
#include "core/models/python_values.h"

namespace tensord::core {
namespace {

constexpr int64_t kBytesPerNode = 4096;
constexpr int64_t kBytesPerElement = 256;

std::vector<Symbol> InputsOf(const Source& call) {
  if (const std::optional<LayerCall> layer_call = LayerCall::Of(call)) return layer_call->inputs();
  std::vector<Symbol> inputs;
  for (const Symbol* input : call.inputs) inputs.push_back(*input);
  return inputs;
}

class Capture {
 public:
  Capture(const ObjectGraph& objects, FunctionRef<AnyTensor(const Symbol&)> evaluate, const Resources& resources)
      : objects_(objects), evaluate_(evaluate), resources_(resources), charge_(resources.memory) {}

  void AddInput(const NamedInput& input) {
    const auto& [name, tensor] = input;
    if (!inputs_.emplace(tensor, nodes_.size()).second) {
      throw InvalidArgument("the input {} is listed twice; list it once", Quoted(name));
    }
    entries_.push_back({.name = name, .json = DescribeInputLayer(name, tensor.type())});
    nodes_.push_back({.entry = entries_.size() - 1});
  }

  // Depth first, and without recursion.
  void AddOutput(const Symbol& output) {
    Reach(output);
    while (!stack_.empty()) {
      Visit& visit = stack_.back();
      if (visit.next < visit.inputs.size()) {
        Reach(Symbol(visit.inputs[visit.next++]));
        continue;
      }
      Finish(visit);
      stack_.pop_back();
    }
    if (NodeOf(output) == nullptr) throw InvalidArgument("an output of {} depends on no input", output.type());
  }

  Json Config(std::span<const NamedInput> inputs, std::span<const Symbol> outputs, std::vector<ObjectId>& layers) && {
    NameOps();
    for (const Node& node : nodes_) Describe(node);
    Json config;
    for (const NamedInput& input : inputs) config["input_layers"].push_back(Boundary(input.second));
    for (const Symbol& output : outputs) config["output_layers"].push_back(Boundary(output));
    for (const char* side : {"input_layers", "output_layers"}) {
      if (config[side].size() == 1) config[side] = Json(config[side].front());
    }
    for (Entry* entry : InKerasOrder()) {
      entry->json["name"] = entry->name;
      entry->json.emplace("inbound_nodes", Json::array());
      config["layers"].push_back(std::move(entry->json));
      if (entry->layer != kNoObject) layers.push_back(entry->layer);
    }
    return config;
  }

 private:
  struct Entry {
    std::string name;
    Json json;
    ObjectId layer = kNoObject;
    int64_t calls = 0;
    int64_t met = -1;  // When the walk first came to it.
    int64_t depth = 0;
  };
  struct Node {
    size_t entry;
    const Source* source = nullptr;
    int64_t call = 0;
    std::vector<size_t> parents;
    int64_t depth = 0;
  };
  struct Visit {
    const Source* source;
    std::vector<Symbol> inputs;
    int64_t met;
    size_t next = 0;
  };

  const size_t* NodeOf(const Symbol& tensor) const {
    if (const auto input = inputs_.find(tensor); input != inputs_.end()) return &input->second;
    const auto call = calls_.find(tensor.source.get());
    return call != calls_.end() && call->second ? &*call->second : nullptr;
  }

  void Reach(const Symbol& tensor) {
    resources_.cancellation.CheckAtTimes(clock_);
    const Source& source = *tensor.source;
    if (const auto input = inputs_.find(tensor); input != inputs_.end()) {
      Entry& entry = entries_[nodes_[input->second].entry];
      if (entry.met < 0) entry.met = clock_++;
    } else if (source.kind == Source::Kind::kPlaceholder) {
      throw InvalidArgument("the outputs need the placeholder {}; add it to the inputs", Quoted(source.name));
    } else if (source.kind == Source::Kind::kVariable) {
      throw InvalidArgument(
          "the outputs use the variable {} outside a layer; use a layer, or create a function instead",
          Quoted(source.name));
    } else if (source.kind == Source::Kind::kCall && calls_.try_emplace(&source).second) {
      charge_.Grow(kBytesPerNode + source.charge.bytes());
      stack_.push_back({&source, InputsOf(source), clock_++});
    }
  }

  void Finish(const Visit& visit) {
    Node node{.source = visit.source};
    for (const Symbol& input : visit.inputs) {
      if (const size_t* parent = NodeOf(input)) node.parents.push_back(*parent);
    }
    const std::optional<LayerCall> layer_call = LayerCall::Of(*visit.source);
    if (node.parents.empty() && !layer_call && !visit.source->draws) return;  // A constant.
    if (visit.source->op->trace != nullptr) {
      throw InvalidArgument("a model's config cannot hold {}; create a function instead", visit.source->op->name);
    }

    node.entry = layer_call ? EntryOf(*layer_call) : entries_.size();
    if (!layer_call) entries_.emplace_back();
    Entry& entry = entries_[node.entry];
    entry.met = entry.met < 0 ? visit.met : std::min(entry.met, visit.met);
    node.call = entry.calls++;
    calls_[visit.source] = nodes_.size();
    nodes_.push_back(std::move(node));
  }

  size_t EntryOf(const LayerCall& call) {
    const Object* layer = objects_.by_id().Find(call.layer());
    if (layer == nullptr || !layer->definition || layer->own_name != call.layer_name()) {
      throw InvalidArgument("the layer {} has been released; keep it until the model is made",
                            Quoted(call.layer_name()));
    }
    const auto [known, is_new] = layer_entries_.try_emplace(call.layer(), entries_.size());
    if (is_new) entries_.push_back({layer->own_name, {{"class_name", layer->definition->class_name()}}, call.layer()});
    return known->second;
  }

  void NameOps() {
    std::set<std::string> taken;
    for (const Entry& entry : entries_) taken.insert(entry.name);
    std::map<std::string, int64_t> counts;
    for (const Node& node : nodes_) {
      std::string& name = entries_[node.entry].name;
      if (!name.empty()) continue;
      std::string stem(node.source->op->name);
      std::ranges::replace(stem, '.', '_');
      for (name = stem; !taken.insert(name).second;) name = fmt::format("{}_{}", stem, ++counts[stem]);
    }
  }

  Json Reference(const Symbol& tensor) {
    if (const size_t* number = NodeOf(tensor)) {
      const Node& node = nodes_[*number];
      return DescribeTensor(entries_[node.entry].name, node.call, node.source != nullptr ? tensor.index : 0,
                            tensor.type());
    }
    const AnyTensor value = evaluate_(tensor);
    const auto* dense = std::get_if<Tensor>(&value);
    if (dense == nullptr) throw InvalidArgument("a model cannot hold a sparse constant; make it dense");
    Dim items = 1;  // An empty tensor has lists too.
    for (const int64_t size : dense->sizes()) items = items * std::max<int64_t>(size, 1);
    charge_.Grow((items * kBytesPerElement).value());
    return ToJson(*dense);
  }

  Json Boundary(const Symbol& tensor) {
    Json history = Reference(tensor)["config"]["keras_history"];
    const Json& entry = entries_[nodes_[*NodeOf(tensor)].entry].json;
    if (TextOf(entry, "class_name") == "Functional") history[1] = history[1].get<int64_t>() + 1;
    return history;
  }

  void Describe(const Node& node) {
    if (node.source == nullptr) return;
    Entry& entry = entries_[node.entry];
    const auto reference = [this](const Symbol& tensor) { return Reference(tensor); };
    const std::optional<LayerCall> layer_call = LayerCall::Of(*node.source);
    if (!layer_call) {
      entry.json = DescribeOpNode(*node.source, reference);
      entry.json["config"]["name"] = entry.name;
      return;
    }
    const CallArguments arguments = layer_call->arguments();
    Json call{{"args", ToJson(Argument::List{arguments.positional}, reference)}, {"kwargs", Json::object()}};
    for (const auto& [keyword, value] : arguments.keywords) {
      if (keyword != "training") call["kwargs"][keyword] = ToJson(value, reference);
    }
    entry.json["inbound_nodes"].push_back(std::move(call));
  }

  // Furthest from the outputs first, and among equals as the walk met them.
  std::vector<Entry*> InKerasOrder() {
    for (Node& node : std::views::reverse(nodes_)) {
      int64_t& depth = entries_[node.entry].depth;
      depth = std::max(depth, node.depth);
      for (const size_t parent : node.parents) nodes_[parent].depth = std::max(nodes_[parent].depth, depth + 1);
    }
    std::vector<Entry*> ordered;
    ordered.reserve(entries_.size());
    for (Entry& entry : entries_) ordered.push_back(&entry);
    std::ranges::stable_sort(ordered, {}, [](const Entry* entry) { return std::pair(-entry->depth, entry->met); });
    return ordered;
  }

  const ObjectGraph& objects_;
  FunctionRef<AnyTensor(const Symbol&)> evaluate_;
  Resources resources_;
  Charge charge_;
  std::vector<Entry> entries_;
  std::vector<Node> nodes_;  // Each after its parents.
  std::unordered_map<SymbolKey, size_t> inputs_;
  std::unordered_map<const Source*, std::optional<size_t>> calls_;
  std::unordered_map<ObjectId, size_t> layer_entries_;
  std::vector<Visit> stack_;
  int64_t clock_ = 0;
};

}  // namespace

Json CaptureNetwork(const ObjectGraph& objects, std::span<const NamedInput> inputs, std::span<const Symbol> outputs,
                    FunctionRef<AnyTensor(const Symbol&)> evaluate, const Resources& resources,
                    std::vector<ObjectId>& layers) {
  if (inputs.empty()) throw InvalidArgument("a model of outputs needs inputs too; name one or more placeholders");
  Capture capture(objects, evaluate, resources);
  for (const NamedInput& input : inputs) capture.AddInput(input);
  for (const Symbol& output : outputs) capture.AddOutput(output);
  return std::move(capture).Config(inputs, outputs, layers);
}

}  // namespace tensord::core
