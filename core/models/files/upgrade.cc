#include "core/models/files/upgrade.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "core/models/files/upgrade_nodes.h"
#include "core/models/keras_version.h"
#include "core/models/network/network.h"
#include "core/models/network/op_nodes.h"

namespace tensord::core {
namespace {

void UnwrapTuples(Json& value) {
  const std::string_view class_name = TextOf(value, "class_name");
  if (class_name == "__tuple__" || class_name == "TensorShape") {
    value = Json(value.contains("items") ? value["items"] : MemberOf(MemberOf(value, "config"), "value"));
  }
  if (!value.is_structured()) return;
  for (Json& item : value) UnwrapTuples(item);
}

void Rename(Json& config, std::string_view from, std::string_view to) {
  if (!config.contains(from)) return;
  config[to] = Json(config[from]);
  config.erase(from);
}

void UpgradeOptions(Json& layer) {
  const std::string class_name(TextOf(layer, "class_name"));
  Json& config = layer["config"];
  for (const char* unused : {"batch_input_shape", "input_length", "implementation", "enable_caching_device", "fused",
                             "query_shape", "key_shape", "value_shape", "rng_type"}) {
    config.erase(unused);
  }
  if (class_name.starts_with("Depthwise") || class_name.starts_with("Separable")) config.erase("kernel_initializer");
  if (class_name == "BatchNormalization" && config["axis"].size() == 1) config["axis"] = Json(config["axis"].front());
  if (class_name == "GRU") config.emplace("reset_after", false);
  if (class_name == "ThresholdedReLU") {
    layer["class_name"] = "ReLU";
    Rename(config, "theta", "threshold");
  }
  if (TextOf(config, "dtype").starts_with("int")) config.erase("dtype");  // It was that of the input.

  for (const auto& [option, value] : config.items()) {
    if (option.ends_with("activation") && value == "hard_sigmoid") value = "legacy_hard_sigmoid";
    if (option.ends_with("_initializer") && MemberOf(value, "config").is_object()) value["config"].erase("dtype");
  }
  config["keras_2"] = true;
}

// Old models give the input's shape with their first layer, and some new ones only as that which they were built for.
void AddInputLayer(Json& config) {
  Json& layers = config["layers"];
  if (layers.empty() || KindOfEntry(layers.front()) == EntryKind::kInput) return;
  const Json& first = MemberOf(layers.front(), "config");
  const Json& shape = MemberOf(first.contains("batch_input_shape") ? first : config,
                               first.contains("batch_input_shape") ? "batch_input_shape" : "build_input_shape");
  if (!shape.is_array() || std::ranges::any_of(shape, &Json::is_structured)) return;
  const std::string_view dtype = TextOf(first, "dtype");
  const Json input{{"batch_shape", shape},
                   {"dtype", dtype.empty() ? "float32" : dtype},
                   {"name", std::string(TextOf(first, "name")) + "_input"}};
  layers.insert(layers.begin(), Json{{"class_name", "InputLayer"}, {"config", input}});
}

class Upgrader {
 public:
  explicit Upgrader(std::string_view version)
      : version_text_(version), is_keras_2_(KerasVersion::Parse(version).is_keras_2()) {}

  void Upgrade(Json& layer) const {
    if (!layer.is_object() || !layer.contains("class_name")) return;
    if (layer["class_name"] == "Model") layer["class_name"] = "Functional";
    Json& config = layer["config"];
    if (layer["class_name"] == "Sequential" && config.is_array()) config = Json{{"layers", Json(config)}};
    if (!config.is_object()) return;

    if (KindOfEntry(layer) == EntryKind::kInput) return Rename(config, "batch_input_shape", "batch_shape");
    if (MemberOf(config, "layers").is_array()) UpgradeLayersOf(layer);
    for (const char* option : {"layer", "backward_layer", "cell", "activation"}) {
      if (config.contains(option)) Upgrade(config[option]);
    }
    if (MemberOf(config, "cells").is_array()) {
      for (Json& cell : config["cells"]) Upgrade(cell);
    }
    if (layer["class_name"] == "LeakyReLU") Rename(config, "alpha", "negative_slope");
    if (KindOfEntry(layer) != EntryKind::kLayer) return;
    if (is_keras_2_) UpgradeOptions(layer);
    config["keras_version"] = version_text_;
  }

 private:
  void UpgradeLayersOf(Json& model) const {
    Json& config = model["config"];
    if (model["class_name"] == "Sequential") {
      config.emplace("build_input_shape", MemberOf(MemberOf(model, "build_config"), "input_shape"));
      AddInputLayer(config);
      config.erase("build_input_shape");
    }
    if (is_keras_2_) UpgradeNodes(config);
    for (Json& entry : config["layers"]) {
      if (!is_keras_2_) MarkIfOp(entry);
      Upgrade(entry);
    }
  }

  // An .h5 file names no modules, and some ops have the names of layers. But only a layer can be frozen.
  static void MarkIfOp(Json& entry) {
    if (!entry.contains("inbound_nodes") || entry.contains("module") ||
        MemberOf(entry, "config").contains("trainable")) {
      return;
    }
    const std::string module = ModuleOfOpClass(TextOf(entry, "class_name"));
    if (!module.empty()) entry["module"] = module;
  }

  std::string_view version_text_;
  bool is_keras_2_;
};

}  // namespace

void UpgradeModel(Json& description, std::string_view keras_version) {
  constexpr size_t kLongestVersion = 32;  // Every layer gets a copy.
  UnwrapTuples(description);
  Upgrader(keras_version.substr(0, kLongestVersion)).Upgrade(description);
}

}  // namespace tensord::core
