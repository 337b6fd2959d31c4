#include "core/models/serialization.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/function_ref.h"
#include "core/models/definition.h"
#include "core/models/dialect.h"
#include "core/models/layer_class.h"
#include "core/models/network/network.h"
#include "core/models/python_values.h"
#include "core/models/quantization.h"
#include "core/models/traced.h"
#include "core/models/vocabulary.h"
#include "core/ops/source.h"

namespace tensord::core {
namespace {

// A wrapper's children, and the options that described them before they were made.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kInnerLayers{
    {{"layer", "layer"}, {"forward_layer", "layer"}, {"backward_layer", "backward_layer"}, {"cell", "cell"}}};

// Ours and Keras 2's. A model in which the latter make a difference is not saved.
constexpr std::array kOwnOptions{
    "keras_2", "keras_version", "untrainable",    "likely_format",          "shared_object_id",
    "causal",  "time_major",    "robust_masking", "softmax_robust_masking", kVocabularyText};

// Keras 3.16 would obey them.
void EraseModes(Json& entry) {
  if (!entry.contains("inbound_nodes")) return;
  const bool is_model = MemberOf(entry, "config").contains("layers");
  for (Json& call : entry["inbound_nodes"]) {
    if (MemberOf(call, "kwargs").is_object()) call["kwargs"].erase("training");
    if (is_model && MemberOf(call, "args").size() == 2) call["args"].erase(1);
  }
}

// Keras 2 lists a sole input or output, for which Keras 3 would then take or give a list. Loading unwraps it, but had
// not for the models in stores of format 1.
void UnwrapSolePorts(Json& config) {
  for (const char* side : {"input_layers", "output_layers"}) {
    const Json& ports = MemberOf(config, side);
    if (ports.is_array() && ports.size() == 1) config[side] = Json(ports.front());
  }
}

// Each object comes before those in it.
void ForEachObjectWithin(Json& value, FunctionRef<void(Json&)> visit) {
  if (!value.is_structured()) return;
  if (value.is_object()) visit(value);
  for (Json& item : value) ForEachObjectWithin(item, visit);
}

void EraseOwnOptions(Json& config) {
  ForEachObjectWithin(config, [](Json& object) {
    // It changes nothing in a layer that was made here, and would in Keras.
    if (!object.contains("keras_version") && MemberOf(object, "unroll") == true) object["unroll"] = false;
  });
  EraseKeysWithin(config, kOwnOptions);
}

// Also of the layers that the config describes.
void RestoreQuantizationWithin(Json& config) {
  RestoreKerasQuantization(config);
  const auto restore = [](Json& layer) {
    if (MemberOf(layer, "config").is_object() && KindOfEntry(layer) == EntryKind::kLayer) {
      RestoreQuantizationWithin(layer["config"]);
    }
  };
  for (const char* option : {"layer", "activation"}) {
    if (config.contains(option)) restore(config[option]);
  }
  if (config.contains("layers")) std::ranges::for_each(config["layers"], restore);
}

// Keras builds a Sequential model, and an activation that has weights, only if it is told the shape of their input.
Json BuildConfig(Json input_shape) { return {{"input_shape", std::move(input_shape)}}; }

void DescribeBuiltActivation(const ObjectGraph& objects, ObjectId layer, Json& config) {
  const ObjectId activation = objects.FindChild(layer, "activation");
  const ObjectId alpha = activation != kNoObject ? objects.FindChild(activation, "alpha") : kNoObject;
  if (alpha == kNoObject) return;
  config["activation"]["build_config"] =
      BuildConfig(ToJson(Splice(objects[alpha].variable.type().shape, 0, 0, {Dim::Unknown()})));
}

}  // namespace

void EraseKeysWithin(Json& value, std::span<const char* const> keys) {
  ForEachObjectWithin(value, [&](Json& object) {
    for (const char* key : keys) object.erase(key);
  });
}

Json SerializeLayer(const ObjectGraph& objects, ObjectId layer, const Cancellation& cancellation, Charge& charge) {
  cancellation.Check();
  const Object& object = objects[layer];
  if (object.is_traced()) {
    // Not under its own class, from which a wrapper would build another layer.
    return {
        {"class_name", "TracedModel"},
        {"config", {{"name", object.own_name}, {"trainable", !object.frozen}, {"traced_class", ClassNameOf(object)}}}};
  }
  const LayerClass& kind = ClassOf(object);
  charge.Grow(Footprint(object.definition->json()));
  Json config = object.definition->config();
  if (config.contains(kVocabularyText)) config.erase("idf_weights");  // They are saved beside it.
  EraseOwnOptions(config);
  RestoreQuantizationWithin(config);
  config["name"] = object.own_name;
  const bool keras_refuses_trainable = kind.name.starts_with("SpatialDropout") || kind.name == "Discretization";
  if (!keras_refuses_trainable) config["trainable"] = !object.frozen;

  for (const auto& [edge, option] : kInnerLayers) {
    const ObjectId inner = objects.FindChild(layer, edge);
    if (inner != kNoObject && objects[inner].definition) {
      config[option] = SerializeLayer(objects, inner, cancellation, charge);
    }
  }
  if (kind.is_model()) {
    const Dialect dialect = Dialect::Of(object.definition->config());
    if (dialect.is_keras_2) UnwrapSolePorts(config);
    for (int64_t place = 0; Json & entry : config["layers"]) {
      if (KindOfEntry(entry) != EntryKind::kLayer) {
        entry.erase("build_config");  // In Keras 2 an op was a layer.
        continue;
      }
      entry.update(SerializeLayer(objects, objects.FindChild(layer, std::to_string(place++)), cancellation, charge));
      if (dialect.node_mode == Dialect::NodeMode::kIgnored) EraseModes(entry);
    }
  }
  DescribeBuiltActivation(objects, layer, config);
  if (kind.name == "Functional") config.erase("dtype");

  const bool is_exported = !kind.module.starts_with("keras.src");
  Json description{{"module", kind.module},
                   {"class_name", kind.name},
                   {"config", std::move(config)},
                   {"registered_name", is_exported ? Json() : Json(kind.name)}};
  const Json& entries = MemberOf(description["config"], "layers");
  if (kind.name == "Sequential" && !entries.empty() && KindOfEntry(entries.front()) == EntryKind::kInput) {
    description["build_config"] = BuildConfig(MemberOf(MemberOf(entries.front(), "config"), "batch_shape"));
  }
  return description;
}

}  // namespace tensord::core
