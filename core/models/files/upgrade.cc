#include "core/models/files/upgrade.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/files/archive.h"
#include "core/models/files/upgrade_nodes.h"
#include "core/models/identifier.h"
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

// A function of TensorFlow's is saved under its name in Python, which for these is not that of Keras's activation.
void RenameActivations(Json& config) {
  static const std::map<std::string_view, std::string_view> renamed{
      {"softmax_v2", "softmax"}, {"log_softmax_v2", "log_softmax"}, {"exp", "exponential"}, {"identity", "linear"}};
  for (const auto& [option, value] : config.items()) {
    const Identifier function(value);
    // Some releases give every function the module `builtins`, but nobody else would choose TensorFlow's odd names.
    const bool is_known = !function.is_foreign || (function.module == "builtins" && function.name.ends_with("_v2"));
    if (!option.ends_with("activation") || !is_known || !(function.is_function || value.is_string())) continue;
    if (const auto found = renamed.find(function.name); found != renamed.end()) value = found->second;
  }
}

void UpgradeOptions(Json& layer) {
  const std::string class_name(TextOf(layer, "class_name"));
  Json& config = layer["config"];
  for (const char* unused : {"batch_input_shape", "input_length", "implementation", "enable_caching_device", "fused",
                             "query_shape", "key_shape", "value_shape", "rng_type", "has_input_vocabulary"}) {
    config.erase(unused);
  }
  if (class_name.starts_with("Depthwise") || class_name.starts_with("Separable")) config.erase("kernel_initializer");
  if (class_name == "BatchNormalization" && config["axis"].size() == 1) config["axis"] = Json(config["axis"].front());
  if (class_name == "GRU") config.emplace("reset_after", false);
  if (class_name == "CuDNNLSTM" || class_name == "CuDNNGRU") {
    layer["class_name"] = class_name.substr(std::string_view("CuDNN").size());  // With the defaults of Keras 3.
  }
  if (class_name == "Custom>CustomScaleLayer") layer["class_name"] = "CustomScaleLayer";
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
  const std::string_view class_name = TextOf(layers.front(), "class_name");
  const bool takes_strings =
      class_name == "TextVectorization" || (class_name == "StringLookup" && MemberOf(first, "invert") != true);
  const std::string_view dtype = takes_strings ? "string" : TextOf(first, "dtype");
  const Json input{{"batch_shape", shape},
                   {"dtype", dtype.empty() ? "float32" : dtype},
                   {"name", std::string(TextOf(first, "name")) + "_input"}};
  layers.insert(layers.begin(), Json{{"class_name", "InputLayer"}, {"config", input}});
}

// Keras 2.2 leaves the input of a Sequential model to a nested model that comes first.
void BorrowInputLayer(Json& layers) {
  if (layers.empty()) return;
  Json inputs = Json::array();
  for (const Json& entry : MemberOf(MemberOf(layers.front(), "config"), "layers")) {
    if (KindOfEntry(entry) == EntryKind::kInput) inputs.push_back(MemberOf(entry, "config"));
  }
  if (inputs.size() == 1) layers.insert(layers.begin(), Json{{"class_name", "InputLayer"}, {"config", inputs.front()}});
}

void CollectDataFormats(const Json& value, std::set<std::string>& formats) {
  if (const std::string_view format = TextOf(value, "data_format"); format.starts_with("channels_")) {
    formats.emplace(format);
  }
  if (!value.is_structured()) return;
  for (const Json& item : value) CollectDataFormats(item, formats);
}

// Keras's image_data_format, as far as the layers tell that take theirs from it.
std::string LikelyDataFormat(const Json& description) {
  std::set<std::string> formats;
  CollectDataFormats(description, formats);
  return formats.size() == 1 ? *formats.begin() : "unknown";
}

class Upgrader {
 public:
  Upgrader(std::string_view version, std::string data_format)
      : version_text_(version),
        version_(KerasVersion::Parse(version)),
        is_keras_2_(version_.is_keras_2()),
        data_format_(std::move(data_format)) {}

  void Upgrade(Json& layer) const {
    if (!layer.is_object() || !layer.contains("class_name")) return;
    if (layer["class_name"] == "Model") layer["class_name"] = "Functional";
    Json& config = layer["config"];
    if (layer["class_name"] == "Sequential" && config.is_array()) config = Json{{"layers", Json(config)}};
    if (!config.is_object()) return;
    if (layer["class_name"] == "Pipeline" && !Identifier(layer).is_foreign) {
      layer["class_name"] = "Sequential";
      layer.erase("build_config");  // It has no dtype, so the first call tells of the input.
    }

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
    RenameActivations(config);
    if (is_keras_2_) {
      UpgradeOptions(layer);
      FollowBackend(TextOf(layer, "class_name"), config);
    } else if (layer["class_name"] == "Rescaling" && MemberOf(config, "scale").is_structured()) {
      config["likely_format"] = data_format_;
    }
    config["keras_version"] = version_text_;
  }

 private:
  // Where the backends of old did not compute as TensorFlow 2 does.
  void FollowBackend(std::string_view class_name, Json& config) const {
    const bool is_padded_pooling = config.contains("pool_size") && MemberOf(config, "padding") == "same";
    const bool is_bilinear = class_name == "UpSampling2D" && MemberOf(config, "interpolation") == "bilinear";
    if (version_text_.ends_with(kTheanoMark) && (config.contains("kernel_size") || is_padded_pooling || is_bilinear)) {
      throw InvalidArgument(
          "the layer {} was saved with Theano, which flips convolution kernels and pads and resizes in its own way; "
          "load the model in Keras 2 with TensorFlow, check its answers, and save it again",
          Quoted(TextOf(config, "name")));
    }
    if (!is_bilinear || version_ >= KerasVersion(2, 4)) return;
    if (version_.is_standalone()) {
      config["interpolation"] = "legacy_bilinear";
    } else if (version_ < KerasVersion(2, 3)) {
      throw InvalidArgument(
          "the layer {} does bilinear upsampling, which changed among the releases of TensorFlow that call their Keras "
          "{}; load the model in a newer Keras, check its answers, and save it again",
          Quoted(TextOf(config, "name")), Quoted(version_text_));
    }
  }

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
    if (is_keras_2_ && model["class_name"] == "Sequential") BorrowInputLayer(config["layers"]);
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
  KerasVersion version_;
  bool is_keras_2_;
  std::string data_format_;
};

}  // namespace

void UpgradeModel(Json& description, std::string_view keras_version) {
  constexpr size_t kLongestVersion = 32;  // Every layer gets a copy.
  UnwrapTuples(description);
  Upgrader(keras_version.substr(0, kLongestVersion), LikelyDataFormat(description)).Upgrade(description);
}

}  // namespace tensord::core
