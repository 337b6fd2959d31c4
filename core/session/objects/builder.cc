#include "core/session/objects/builder.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/objects/checkpoint/encoding.h"

namespace tensord::core {
namespace {

// A checkpoint does not say what kind an object was, but only a list has ascending numbers for names.
ObjectKind LikelyKind(const SavedNode& node) {
  int64_t last = -1;
  for (const SavedNode::Child& child : node.children) {
    const std::optional<int64_t> position = ListPosition(child.name);
    if (!position || *position <= last) return ObjectKind::kPlain;
    last = *position;
  }
  return last >= 0 ? ObjectKind::kList : ObjectKind::kPlain;
}

class Builder {
 public:
  Builder(ObjectEditor& objects, const Manifest& manifest, const Bundle& bundle)
      : objects_(objects), manifest_(manifest), bundle_(bundle), ids_(manifest.size(), kNoObject) {}

  ObjectId Build() && {
    Make(Manifest::kRoot, /*is_slot=*/false);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile.
    for (size_t next = 0; next < made_.size(); ++next) AddEdges(made_[next]);
    for (const int64_t node : std::vector(made_)) AddSlots(node);
    NoteLosses();
    return ids_[Manifest::kRoot];
  }

 private:
  void AddEdges(int64_t node) {
    for (const Manifest::Link& link : manifest_.LinksOf(node)) {
      if (link.owner != node || link.variable != Manifest::kNone || manifest_.IsSkipped(link.target)) continue;
      objects_.Link(ids_[node], link.name, Make(link.target, /*is_slot=*/false));
    }
  }

  void AddSlots(int64_t node) {
    for (const Manifest::Link& link : manifest_.LinksOf(node)) {
      if (link.owner != node || link.variable == Manifest::kNone || manifest_.IsSkipped(link.target)) continue;
      const ObjectGraph::SlotKey key(ids_[node], ids_[link.variable], link.name);
      if (ids_[link.variable] == kNoObject || objects_.objects().FindSlot(key) != kNoObject) continue;
      objects_.LinkSlot(key, Make(link.target, /*is_slot=*/true));
    }
  }

  // What was not built is noted on the object that had it, or else on the root.
  void NoteLosses() {
    const std::span<const Manifest::Value> values = manifest_.values();
    std::vector<bool> is_placed(values.size());
    // A table has several values, whose keys begin with its own.
    const auto place = [&](std::string_view key) {
      objects_.resources().cancellation.Check();
      auto value = std::ranges::lower_bound(values, key, {}, &Manifest::Value::key);
      for (; value != values.end() && value->key.starts_with(key); ++value) is_placed[value - values.begin()] = true;
    };
    for (const int64_t node : made_) {
      for (const SavedNode::Attribute& attribute : manifest_.graph().nodes[node].attributes) {
        place(attribute.key);
        if (attribute.name != kVariableValue) NoteLoss(node, attribute.key);
      }
      for (const Manifest::Link& link : manifest_.LinksOf(node)) {
        if (link.owner != node || !manifest_.IsSkipped(link.target)) continue;
        place(manifest_.ValueOf(link.target)->key);
        NoteLoss(node, manifest_.ValueOf(link.target)->key);
      }
    }
    for (size_t i = 0; i < is_placed.size(); ++i) {
      if (!is_placed[i]) NoteLoss(Manifest::kRoot, values[i].key);
    }
  }

  void NoteLoss(int64_t node, const std::string& key) {
    if (!objects_.objects()[ids_[node]].lost_key.empty()) return;
    Object object = objects_.objects()[ids_[node]];
    object.lost_key = key;
    objects_.Replace(ids_[node], std::move(object));
  }

  ObjectId Make(int64_t node, bool is_slot) {
    if (ids_[node] != kNoObject) return ids_[node];
    made_.push_back(node);
    if (const Manifest::Value* value = manifest_.ValueOf(node)) {
      return ids_[node] = MakeVariable(*bundle_.Find(value->key), manifest_.NameOf(node), is_slot);
    }
    // The root stays plain, so that it can be given a save counter.
    return ids_[node] = objects_.Create(node == Manifest::kRoot ? ObjectKind::kPlain
                                                                : LikelyKind(manifest_.graph().nodes[node]));
  }

  ObjectId MakeVariable(const BundleEntry& entry, std::string_view name, bool is_slot) {
    const DType dtype = entry.dtype.value_or(DType::kFloat32);
    try {
      return objects_.CreateVariable(
          {.name = std::string(name), .type = {dtype, ToShape(entry.sizes)}, .trainable = IsFloat(dtype) && !is_slot});
    } catch (const Error& error) {
      throw error.At(fmt::format("{}, key {}", QuotedName(IndexFileName(bundle_.prefix())), QuotedName(entry.key)));
    }
  }

  ObjectEditor& objects_;
  const Manifest& manifest_;
  const Bundle& bundle_;
  std::vector<ObjectId> ids_;
  std::vector<int64_t> made_;
};

}  // namespace

ObjectId BuildObjects(ObjectEditor& objects, const Manifest& manifest, const Bundle& bundle) {
  return Builder(objects, manifest, bundle).Build();
}

}  // namespace tensord::core
