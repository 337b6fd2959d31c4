#include "core/models/files/stored_weights.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/files/stored_values.h"
#include "core/models/identifier.h"
#include "core/models/keras_version.h"
#include "core/models/weights.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

using Take = FunctionRef<void(const Symbol&, const Tensor&)>;

// A layer's own variables, and the group that has them. The path ends in a slash, or is empty.
struct Group {
  ObjectId owner;  // The nearest layer with a name.
  std::string path;
  std::vector<Symbol> variables;
  std::vector<Symbol> lora_factors;  // The file has only their product, added to the kernel.
};

// Goes through the groups of a .keras file. Given the file, it also finds them where Keras 2 put them.
class GroupWalk {
 public:
  GroupWalk(const ObjectGraph& objects, const Archive* archive, FunctionRef<void(const Group&)> visit)
      : objects_(objects), archive_(archive), visit_(visit) {}

  void Walk(ObjectId layer, ObjectId owner, const std::string& path) {
    // Keras keeps the weights of a shared layer only where it first comes to it.
    if (!seen_.insert(layer).second && archive_ != nullptr && !HasGroup(path)) return;
    Group group{objects_[layer].definition ? layer : owner, path};
    std::map<std::string, int64_t> counts;
    for (const ObjectGraph::Child& child : objects_.Children(layer)) {
      const Object& object = objects_[child.id];
      if (IsWeight(objects_, child)) {
        (child.name.starts_with("lora_") ? group.lora_factors : group.variables).push_back(object.variable);
      }
      if (!object.is_layer()) continue;
      if (ListPosition(child.name)) {
        const std::string stem = ToSnakeCase(object.definition->class_name());
        Walk(child.id, group.owner, PathInList(layer, path, stem, counts[stem]++));
      } else {
        const std::string hidden = fmt::format("{}_{}/", path, child.name);
        const bool is_hidden = child.name == "gate_dense" || HasGroup(hidden);  // It has no public name in Keras.
        Walk(child.id, group.owner, is_hidden ? hidden : fmt::format("{}{}/", path, child.name));
      }
    }
    visit_(group);
  }

 private:
  bool HasGroup(const std::string& path) const {
    if (archive_ == nullptr) return false;
    const auto next = archive_->datasets.lower_bound(path);
    return next != archive_->datasets.end() && next->first.starts_with(path);
  }

  std::string PathInList(ObjectId layer, const std::string& path, const std::string& stem, int64_t earlier) const {
    std::string list = path + (objects_[layer].kind == ObjectKind::kModel ? "layers/" : "cells/");
    if (std::string twice = path + "_layer_checkpoint_dependencies/"; HasGroup(twice)) {
      list = std::move(twice);  // Keras 2.12 and 2.13 count each layer with weights twice.
      earlier *= 2;
    }
    return GroupInList(list, stem, earlier);
  }

  const ObjectGraph& objects_;
  const Archive* archive_;
  FunctionRef<void(const Group&)> visit_;
  std::unordered_set<ObjectId> seen_;
};

void Pair(const Object& layer, const std::vector<Symbol>& variables, const std::vector<Tensor>& values, Take take) {
  if (variables.size() != values.size()) {
    throw InvalidArgument("the layer {} has {} weights, but the file has {} for it", Quoted(layer.own_name),
                          variables.size(), values.size());
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (ToInts(variables[i].type().shape) != values[i].sizes()) {
      throw InvalidArgument("the {} of the layer {} has shape {}, but in the file {}", variables[i].source->name,
                            Quoted(layer.own_name), variables[i].type().shape, ToString(values[i].sizes()));
    }
    if ((variables[i].type().dtype == DType::kInt8) != (values[i].dtype() == DType::kInt8)) {  // Codes are no numbers.
      throw InvalidArgument("the {} of the layer {} is {}, but in the file {}", variables[i].source->name,
                            Quoted(layer.own_name), variables[i].type().dtype, values[i].dtype());
    }
    take(variables[i], values[i]);
  }
}

// The layers that have weights are matched in order, and each lists its trainable ones first. A frozen model of Keras 3
// has none, whatever its layers say. Keras 2 lists those of its layers first all the same.
void MatchH5Weights(const ObjectGraph& objects, ObjectId model, const Archive& archive, Take take) {
  std::vector<std::vector<Tensor>> stored;
  for (const std::string& name : NamesIn(archive, "model_weights")) {
    std::vector<Tensor> values = ListedValues(archive, "model_weights/" + name);
    if (!values.empty()) stored.push_back(std::move(values));
  }
  const bool is_keras_2 = KerasVersion::Parse(archive.keras_version).is_keras_2();
  size_t next = 0;
  for (const ObjectGraph::Child& layer : objects.Children(model)) {
    std::vector<LayerWeight> weights = WeightsWithin(objects, layer.id);
    if (weights.empty()) continue;
    if (is_keras_2 || !objects[layer.id].frozen) std::ranges::stable_partition(weights, &LayerWeight::trainable);
    std::vector<Symbol> variables;
    variables.reserve(weights.size());
    for (const LayerWeight& weight : weights) variables.push_back(weight.variable);
    Pair(objects[layer.id], variables, next < stored.size() ? stored[next++] : std::vector<Tensor>(), take);
  }
  if (next < stored.size()) {
    throw InvalidArgument("the file has weights for {} layers, but its config only for {}", stored.size(), next);
  }
}

}  // namespace

void MatchWeights(const ObjectGraph& objects, ObjectId model, const Archive& archive, MemoryBudget& memory, Take take) {
  if (archive.format == Archive::Format::kH5) return MatchH5Weights(objects, model, archive, take);
  const auto match = [&](const Group& group) {
    Pair(objects[group.owner], group.variables, NumberedValues(archive, group.path), take);
    for (const Symbol& factor : group.lora_factors) {
      Tensor zeros(memory, factor.type().dtype, ToInts(factor.type().shape));
      std::ranges::fill(zeros.mutable_span(), std::byte{0});
      take(factor, zeros);
    }
  };
  GroupWalk(objects, &archive, match).Walk(model, model, "");
}

void VisitLayerPaths(const ObjectGraph& objects, ObjectId model, const Archive* archive,
                     FunctionRef<void(ObjectId layer, const std::string& path)> visit) {
  const auto show = [&](const Group& group) { visit(group.owner, group.path); };
  GroupWalk(objects, archive, show).Walk(model, model, "");
}

void VisitWeightPaths(const ObjectGraph& objects, ObjectId model, const Cancellation& cancellation,
                      FunctionRef<void(std::string path, const Symbol& variable)> visit) {
  const auto list = [&](const Group& group) {
    cancellation.Check();
    for (size_t i = 0; i < group.variables.size(); ++i) visit(VariablePath(group.path, i), group.variables[i]);
  };
  GroupWalk(objects, nullptr, list).Walk(model, model, "");
}

}  // namespace tensord::core
