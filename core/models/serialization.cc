#include "core/models/serialization.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/models/definition.h"
#include "core/models/layer_class.h"
#include "core/models/network/network.h"

namespace tensord::core {
namespace {

// A wrapper's children, and the options that described them before they were made.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kInnerLayers{
    {{"layer", "layer"}, {"forward_layer", "layer"}, {"backward_layer", "backward_layer"}, {"cell", "cell"}}};

void EraseOwnOptions(Json& value) {
  if (!value.is_structured()) return;
  if (value.is_object()) value.erase("keras_2");
  for (Json& item : value) EraseOwnOptions(item);
}

}  // namespace

Json SerializeLayer(const ObjectGraph& objects, ObjectId layer, const Cancellation& cancellation, Charge& charge) {
  cancellation.Check();
  const Object& object = objects[layer];
  const LayerClass& kind = FindLayerClass(object.definition->class_name());
  charge.Grow(Footprint(object.definition->json()));
  Json config = object.definition->config();
  EraseOwnOptions(config);
  config["name"] = object.own_name;
  if (!kind.name.starts_with("SpatialDropout")) config["trainable"] = !object.frozen;  // Keras refuses it there.

  for (const auto& [edge, option] : kInnerLayers) {
    const ObjectId inner = objects.FindChild(layer, edge);
    if (inner != kNoObject && objects[inner].definition)
      config[option] = SerializeLayer(objects, inner, cancellation, charge);
  }
  if (kind.is_model()) {
    for (int64_t place = 0; Json & entry : config["layers"]) {
      if (KindOfEntry(entry) != EntryKind::kLayer) continue;
      entry.update(SerializeLayer(objects, objects.FindChild(layer, std::to_string(place++)), cancellation, charge));
    }
  }
  if (kind.name == "Functional") config.erase("dtype");

  const bool is_exported = !kind.module.starts_with("keras.src");
  return {{"module", kind.module},
          {"class_name", kind.name},
          {"config", std::move(config)},
          {"registered_name", is_exported ? Json() : Json(kind.name)}};
}

}  // namespace tensord::core
