#include "core/objects/checkpoint/saved_graph.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/objects/checkpoint/encoding.h"
#include "core/objects/checkpoint/messages.pb.h"
#include "core/objects/checkpoint/saved_node_codec.h"

namespace tensord::core {
namespace {

// For each node, whether it leads to an attribute or a slot.
std::vector<bool> FindValues(const SavedGraph& graph, const Resources& resources) {
  Charge charge(resources.memory, std::ssize(graph.nodes) * int64_t{sizeof(Ints) + 2 * sizeof(int64_t)});
  std::vector<Ints> parents(graph.nodes.size());
  Ints pending;
  std::vector<bool> has_values(graph.nodes.size());
  const auto mark = [&](int64_t node) {
    if (!has_values[node]) pending.push_back(node);
    has_values[node] = true;
  };
  for (int64_t id = 0; id < std::ssize(graph.nodes); ++id) {
    resources.cancellation.CheckAtTimes(id);
    const SavedNode& node = graph.nodes[id];
    charge.Grow(std::ssize(node.children) * int64_t{4 * sizeof(int64_t)});
    for (const SavedNode::Child& child : node.children) parents[child.node].push_back(id);
    if (!node.attributes.empty() || !node.slots.empty()) mark(id);
  }
  while (!pending.empty()) {
    const int64_t node = pending.back();
    pending.pop_back();
    std::ranges::for_each(parents[node], mark);
  }
  return has_values;
}

SavedNode Decode(const checkpoint::Graph::Node& message, int64_t node_count) {
  const auto id = [&](int64_t node) {
    if (node < 0 || node >= node_count) throw DataLoss("it refers to object {}, but has only {}", node, node_count);
    return node;
  };
  const auto text = [](const std::string& name) {
    if (!IsUtf8(name)) throw DataLoss("the name {} is not UTF-8", QuotedName(name));
    return name;
  };
  return DecodeSavedNode(message, id, text);
}

SavedGraph Decode(std::string_view bytes, const Resources& resources) {
  Charge parsed(resources.memory);
  checkpoint::Graph message;
  if (!ParseMessage(bytes, message, parsed)) throw DataLoss("the object graph is malformed");
  if (message.nodes().empty()) throw DataLoss("the object graph has no root");

  SavedGraph graph{.charge = Charge(resources.memory, parsed.bytes())};
  graph.nodes.reserve(message.nodes_size());
  for (const auto& node : message.nodes()) {
    resources.cancellation.CheckAtTimes(graph.nodes.size());
    graph.nodes.push_back(Decode(node, message.nodes_size()));
  }
  const std::vector<bool> has_values = FindValues(graph, resources);
  for (size_t id = 0; id < graph.nodes.size(); ++id) graph.nodes[id].has_checkpoint_values = has_values[id];
  return graph;
}

std::string EscapeName(std::string_view name) {
  std::string escaped;
  for (const char c : name) {
    if (c == '.' || c == '/') escaped += '.';
    escaped += c == '/' ? 'S' : c;
  }
  return escaped;
}

std::string SlotPath(std::string_view variable_path, std::string_view optimizer_path, std::string_view slot_name) {
  return fmt::format("{}/.OPTIMIZER_SLOT/{}/{}", variable_path, optimizer_path, EscapeName(slot_name));
}

}  // namespace

std::optional<SavedGraph> ReadSavedGraph(const Bundle& bundle, const Resources& resources) {
  const BundleEntry* entry = bundle.Find(kObjectGraphKey);
  if (entry == nullptr) return std::nullopt;
  const Tensor bytes = BundleReader(bundle, resources).ReadString(*entry);
  try {
    return Decode(AsText(bytes), resources);
  } catch (const Error& error) {
    throw error.At(PlaceOf(bundle, *entry, entry->parts.front()));
  }
}

void WriteSavedGraph(const SavedGraph& graph, BundleWriter& writer, const Resources& resources) {
  const std::vector<bool> has_values = FindValues(graph, resources);
  Charge charge(resources.memory);
  std::string bytes;
  // Messages that follow each other are read as one, so only one node need be a message at a time.
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    resources.cancellation.CheckAtTimes(id);
    checkpoint::Graph message;
    checkpoint::Graph::Node& node = *message.add_nodes();
    EncodeSavedNode(graph.nodes[id], node);
    node.mutable_has_checkpoint_values()->set_value(has_values[id]);
    const size_t size = message.ByteSizeLong();
    if (bytes.size() + size > INT32_MAX) {
      throw ResourceExhausted(
          "the object graph is over the format's limit of 2 GiB; use fewer objects or shorter paths");
    }
    charge.Grow(2 * static_cast<int64_t>(size));
    bytes += message.SerializeAsString();
  }
  writer.AddString(kObjectGraphKey, bytes);
}

std::string AttributeKey(std::string_view path, std::string_view attribute) {
  return fmt::format("{}/.ATTRIBUTES/{}", path, EscapeName(attribute));
}

NodePaths::NodePaths(const SavedGraph& graph, const Resources& resources)
    : charge_(resources.memory, std::ssize(graph.nodes) * int64_t{sizeof(Way) + 2 * sizeof(int64_t)}),
      ways_(graph.nodes.size()) {
  Ints reached{0};
  for (size_t next = 0; next < reached.size(); ++next) {
    resources.cancellation.CheckAtTimes(next);
    const int64_t parent = reached[next];
    for (const SavedNode::Child& child : graph.nodes[parent].children) {
      if (IsReachable(child.node)) continue;
      ways_[child.node] = {.parent = parent, .edge = &child};
      reached.push_back(child.node);
    }
  }
  for (const int64_t optimizer : reached) {
    for (const SavedNode::Slot& slot : graph.nodes[optimizer].slots) {
      if (slot.node != 0 && ways_[slot.node].parent < 0) ways_[slot.node] = {.parent = optimizer, .slot = &slot};
    }
  }
}

bool NodePaths::IsReachable(int64_t node) const { return node == 0 || ways_[node].edge != nullptr; }

std::vector<std::string_view> NodePaths::Names(int64_t node) const {
  std::vector<std::string_view> names;
  for (; ways_[node].edge != nullptr; node = ways_[node].parent) names.emplace_back(ways_[node].edge->name);
  std::ranges::reverse(names);
  return names;
}

std::string NodePaths::Path(int64_t node) const {
  const auto by_edges = [&](int64_t end) {
    std::string path;
    for (const std::string_view name : Names(end)) path.append(EscapeName(name)).push_back('/');
    if (!path.empty()) path.pop_back();
    return path;
  };
  const Way& way = ways_[node];
  return way.slot == nullptr ? by_edges(node)
                             : SlotPath(by_edges(way.slot->variable), by_edges(way.parent), way.slot->name);
}

}  // namespace tensord::core
