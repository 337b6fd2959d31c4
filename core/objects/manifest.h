#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/resources.h"
#include "core/objects/checkpoint/bundle_reader.h"
#include "core/objects/checkpoint/saved_graph.h"

namespace tensord::core {

// What a checkpoint holds, without its data, indexed for matching with live objects. It is immutable.
class Manifest {
 public:
  static constexpr int64_t kRoot = 0;
  static constexpr int64_t kNone = -1;

  // The numbers are those of the API and of stored sessions.
  enum class Kind : uint8_t { kObjectBased = 1, kNameBased = 2, kInitializeOnly = 3 };
  struct Value {
    std::string key;
    bool supported;
  };
  // An edge, or if it has a `variable` a slot. It can be followed once all its nodes but the target are matched.
  struct Link {
    int64_t owner;
    int64_t variable;
    std::string_view name;
    int64_t target;
  };

  // By its graph if it has one. Throws what ReadSavedGraph and the constructor do.
  static std::shared_ptr<const Manifest> Of(const Bundle& bundle, const Resources& resources);
  // The same, for objects that were not built from it, which may be Keras's optimizers.
  static std::shared_ptr<const Manifest> WithKerasSlots(const Bundle& bundle, const Resources& resources);
  // As a root with a child for each key.
  static std::shared_ptr<const Manifest> ByKey(const Bundle& bundle, const Resources& resources);
  static std::shared_ptr<const Manifest> OfNothing(const Resources& resources);

  // `values` are in key order. Throws Error(kDataLoss) if the key of a variable is not among them.
  Manifest(Kind kind, std::string prefix, SavedGraph graph, std::vector<Value> values, const Resources& resources);
  Manifest(const Manifest&) = delete;
  Manifest& operator=(const Manifest&) = delete;

  Kind kind() const { return kind_; }
  const std::string& prefix() const { return prefix_; }
  const SavedGraph& graph() const { return graph_; }
  int64_t size() const { return std::ssize(nodes_); }
  std::span<const Value> values() const { return values_; }
  // How many nodes are variables that tensord can hold.
  int64_t variable_count() const { return variable_count_; }
  bool HasEveryKeyOf(const Manifest& other) const;

  // Null unless the node is a variable.
  const Value* ValueOf(int64_t node) const { return nodes_[node].value; }
  std::string_view NameOf(int64_t node) const { return nodes_[node].own_name; }
  bool IsSkipped(int64_t node) const { return ValueOf(node) != nullptr && !ValueOf(node)->supported; }
  // Whether it is a variable that tensord can hold, or has a way to one.
  bool LeadsToValue(int64_t node) const { return nodes_[node].leads_to_value; }
  // Those in which the node has any part, once each. Its own edges and slots come in their saved order.
  std::span<const Link> LinksOf(int64_t node) const { return nodes_[node].links; }
  // Or kNone, also if `node` is that.
  int64_t FindChild(int64_t node, std::string_view name) const;

 private:
  struct Node {
    const Value* value = nullptr;
    std::string_view own_name;
    bool leads_to_value = false;
    std::vector<Link> links;
  };

  void FindValue(int64_t node);
  void AddLinks(int64_t node);
  void AddLink(const Link& link);
  void MarkWaysToValues();

  Kind kind_;
  std::string prefix_;
  SavedGraph graph_;
  std::vector<Value> values_;
  Charge charge_;
  std::vector<Node> nodes_;
  std::map<std::pair<int64_t, std::string_view>, int64_t> children_;
  int64_t variable_count_ = 0;
};

}  // namespace tensord::core
