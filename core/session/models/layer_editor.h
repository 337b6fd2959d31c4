#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/models/json.h"
#include "core/models/tracing.h"
#include "core/ops/named_tensor.h"
#include "core/session/objects/object_editor.h"

namespace tensord::core {

// Makes and changes a session's layers and models. Bad input throws Error(kInvalidArgument). Borrows `objects`, whose
// Finish must come last.
class LayerEditor final : public Builder {
 public:
  enum class Weights : uint8_t { kInitialized, kAssignedByCaller };

  struct Named {
    ObjectId id;
    std::string name;
  };

  explicit LayerEditor(ObjectEditor& objects, Weights weights = Weights::kInitialized)
      : objects_(objects), weights_(weights) {}

  // These three name what they make. An empty name is generated.
  Named CreateLayer(std::string_view name, std::string_view class_name, std::string_view config);
  Named CreateSequential(std::string_view name, std::span<const ObjectId> layers,
                         const std::optional<NamedTensor>& input);
  Named CreateFunctional(std::string_view name, std::span<const NamedTensor> inputs, std::span<const Symbol> outputs);

  // From a checked description. A model whose inputs are known is built.
  ObjectId Create(Json description);

  // Calls a model whose inputs are known.
  void BuildIfPossible(ObjectId layer);

  // Both are for a layer and all that is in it.
  void SetTrainable(ObjectId layer, bool trainable);
  void SetPrecision(ObjectId layer, Precision precision);

  // For calls that may build layers.
  Tracing NewTracing();

  Symbol AddWeight(ObjectId layer, std::string_view name, const TensorType& type, bool trainable,
                   FunctionRef<Initializer()> initializer) override;
  Symbol AddState(ObjectId layer, std::string_view name, const TensorType& type) override;
  ObjectId AddInnerLayer(ObjectId layer, std::string_view name, const Json& description) override;
  void Redefine(ObjectId layer, Json definition) override;

 private:
  ObjectId CreateTree(Json description, bool is_in_frozen_layer);
  ObjectId CreateEntry(Json& entry, bool is_in_frozen_layer);
  ObjectId CreateObject(const Json& description, std::span<const ObjectId> layers, bool frozen);
  Named CreateModel(std::string_view name, std::string_view class_name, Json config, std::span<const ObjectId> layers);
  void ReserveName(const Object& layer);
  Named Name(std::string_view name, ObjectId layer);

  ObjectEditor& objects_;
  Weights weights_;
  std::map<std::string, ObjectId> shared_;
  Charge shared_charge_{objects_.resources().memory};
};

}  // namespace tensord::core
