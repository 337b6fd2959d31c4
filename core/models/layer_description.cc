#include "core/models/layer_description.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/models/identifier.h"
#include "core/models/layer.h"
#include "core/models/network/network.h"
#include "core/models/network/op_nodes.h"
#include "core/models/policy_description.h"
#include "core/models/python_values.h"
#include "core/models/quantization.h"
#include "core/models/training/penalties.h"
#include "core/models/vocabulary.h"
#include "core/ops/families/activations.h"

namespace tensord::core {
namespace {

bool IsKnownInitializer(const Json& value) {
  const Identifier identifier(value);
  if (identifier.is_foreign) return false;
  try {
    Initializer::FromConfig(identifier.name, {});
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool GivesHashes(const LayerClass& kind, const Json& config) {
  return kind.name.starts_with("Hash") && Config(config, kind.options)["output_mode"] == "int";
}

class Checker {
 public:
  Checker(const Settings& settings, Problems& problems) : settings_(settings), problems_(problems) {}

  void CheckLayer(Json& description) {
    const std::string_view name = TextOf(MemberOf(description, "config"), "name");
    std::string outer = problems_.MoveTo(name.empty() ? "" : Quoted(name));
    if (name.empty()) problems_.MoveTo(outer);
    const size_t outer_length = path_.size();
    path_.append("/").append(name);
    Try([&] { CheckClass(description); });
    path_.resize(outer_length);
    problems_.MoveTo(std::move(outer));
  }

 private:
  void Try(FunctionRef<void()> check) {
    try {
      check();
    } catch (const Error& error) {
      problems_.Add(error.what());
    }
  }

  static void CheckFromKeras(const Identifier& identifier, std::string_view what) {
    if (!identifier.is_foreign && identifier.name != "__lambda__") return;
    throw InvalidArgument("the {} {} is Python code from outside Keras", what, Quoted(identifier.name));
  }

  void CheckClass(Json& description) {
    const Identifier identifier(description);
    if (!description.is_object()) throw InvalidArgument("{} describes no layer", Excerpt(description));
    if (identifier.name == "Lambda") throw InvalidArgument("a Lambda layer is Python code");
    CheckFromKeras(identifier, "layer class");
    const LayerClass& kind = FindLayerClass(identifier.name);

    description["class_name"] = kind.name;
    description["module"] = kind.module;
    for (const char* unused : {"build_config", "registered_name"}) description.erase(unused);
    Json& config = description["config"];
    kind.options.Check(kind.name, config, problems_);
    for (const Options::Option& option : kind.options.all()) {
      if (MemberOf(config, option.name).is_null()) continue;
      if (is_from_file() && option.kind == "initializer" && !IsKnownInitializer(config[option.name])) {
        config.erase(option.name);  // A file's never runs, and Keras could not open the model again with it.
      } else {
        Try([&] { CheckNamed(option.kind, config[option.name]); });
      }
    }
    if (!is_from_file()) CheckCallersOptions(kind, config);
    if (GivesHashes(kind, config) && config["dtype"].is_null()) config["dtype"] = Name(DType::kInt64);
    Try([&] { CheckPolicy(kind, config); });
    if (kind.options.Find("data_format") != nullptr && config["data_format"].is_null()) {
      config["data_format"] = Name(settings_.image_data_format);
    }
    if (kind.name == "TimeDistributed" && MemberOf(MemberOf(config, "layer"), "config").contains(kQuantization)) {
      problems_.Add("Keras's TimeDistributed ignores the scales of a quantised layer; wrap that in a Sequential model");
    }
    if (kind.is_model()) CheckModel(description);
  }

  // An option that names a class or a function.
  void CheckNamed(std::string_view kind, Json& value) {
    const Identifier identifier(value);
    if ((kind == "layer" && value.is_object()) || (kind == "activation" && IsLayerDescription(value))) {
      CheckLayer(value);
    } else if (kind == "layers" && value.is_array()) {
      for (Json& item : value) CheckLayer(item);
    } else if (kind == "activation") {
      CheckFromKeras(identifier, kind);
      if (!IsActivation(identifier.name)) throw InvalidArgument("{} is not one of Keras's activations", Excerpt(value));
      if (identifier.name == kApproximateGelu) {  // Keras has no name for it.
        value = {{"module", "keras.ops"}, {"class_name", "function"}, {"config", "gelu"}, {"registered_name", "gelu"}};
      } else {
        value = std::string(identifier.name);
      }
    } else if (kind == "initializer" && !is_from_file()) {
      CheckFromKeras(identifier, kind);
      ReadInitializer(value);
    } else if (kind == "regularizer" || kind == "constraint") {
      if (!is_from_file()) CheckFromKeras(identifier, kind);
      (kind == "regularizer" ? CheckRegularizer : CheckConstraint)(value, problems_);
    }
  }

  // Rescaling follows Keras's setting without saving it, and is told of the session's in the same way as of a file's.
  void CheckCallersOptions(const LayerClass& kind, Json& config) {
    if (kind.name == "Rescaling" && Name(settings_.image_data_format) == "channels_first") {
      config["likely_format"] = "channels_first";
    }
    if (HasVocabulary(kind.name) && !MemberOf(config, "vocabulary").is_array() &&
        MemberOf(config, kVocabularyText).is_null()) {
      problems_.Add(
          fmt::format("{} needs a list as its 'vocabulary'; or adapt it in Keras, and load the model", kind.name));
    }
    if (!MemberOf(config, "lora_rank").is_null()) problems_.Add("'lora_rank' is supported only in model files");
  }

  bool is_from_file() const { return problems_.origin() == Problems::Origin::kFile; }

  void CheckPolicy(const LayerClass& kind, Json& config) const {
    const Json policy = MemberOf(config, "dtype");
    const Json quantization_config = MemberOf(config, "quantization_config");
    for (const char* option : {"quantization_config", kQuantization, kQuantizedParts}) config.erase(option);
    const PolicyDescription own = PolicyDescription::Read(policy, path_, settings_.floatx);
    config["dtype"] = own.source;
    if (HasAttentionParts(kind.name)) CheckPoliciesOfParts(policy, config);
    if (!quantization_config.is_null()) CheckMayBeQuantized();
    if (own.mode.empty()) return;
    config[kQuantization] = QuantizationOption(own.mode, quantization_config, config);
    if (kind.options.Find("quantization_config") == nullptr) {
      throw InvalidArgument("{} has no quantised form", kind.name);
    }
  }

  // Only a DTypePolicyMap tells them from the layer's own.
  void CheckPoliciesOfParts(const Json& policy, Json& config) const {
    for (const auto& [edge, name] : kAttentionParts) {
      const auto part = PolicyDescription::Read(policy, fmt::format("{}/{}", path_, name), settings_.floatx);
      if (config["dtype"] != part.source) throw InvalidArgument("its part {} has another dtype policy", Quoted(name));
      if (!part.mode.empty()) config[kQuantizedParts][name] = QuantizationOption(part.mode, nullptr, config);
    }
  }

  Json QuantizationOption(std::string_view mode, const Json& quantization_config, const Json& config) const {
    CheckMayBeQuantized();
    const KerasVersion version = KerasVersion::Parse(TextOf(config, "keras_version"));
    return Quantization::FromKeras(mode, quantization_config, version).ToOption();
  }

  void CheckMayBeQuantized() const {
    if (!is_from_file()) throw InvalidArgument("quantisation is supported only in model files");
  }

  void CheckModel(Json& description) {
    Json& entries = description["config"]["layers"];
    if (!entries.is_array()) throw InvalidArgument("'layers' must be a list, but is {}", Excerpt(entries));
    for (Json& entry : entries) {
      if (!entry.is_object()) throw InvalidArgument("{} describes no layer", Excerpt(entry));
      if (KindOfEntry(entry) == EntryKind::kLayer) {
        CheckLayer(entry);
        continue;
      }
      std::string outer = problems_.MoveTo(Quoted(NameOfEntry(entry)));
      Try([&] { (KindOfEntry(entry) == EntryKind::kOp ? CheckOpNode : CheckInputLayer)(entry); });
      problems_.MoveTo(std::move(outer));
    }
    if (problems_.empty()) Network{description};  // To check how they are connected.
  }

  const Settings& settings_;
  Problems& problems_;
  std::string path_;  // The name of the layer that is being checked, after those of the layers around it.
};

}  // namespace

void CheckLayerDescription(Json& description, const Settings& settings, Problems& problems) {
  Checker(settings, problems).CheckLayer(description);
}

bool IsLayerDescription(const Json& option) {
  const Identifier identifier(option);
  return option.is_object() && !identifier.is_function && identifier.name != "__lambda__";
}

Initializer ReadInitializer(const Json& identifier, const Ints& input_axes, int64_t rank) {
  if (identifier.is_null()) return Initializer::DefaultFor(DType::kFloat32);
  const Identifier named(identifier);
  CallArguments arguments;
  for (const auto& [option, value] : named.config.items()) {
    if (!value.is_null()) arguments.keywords.emplace_back(option, FromJson(value));
  }
  Initializer initializer = Initializer::FromConfig(named.name, arguments);

  const std::string_view text = initializer.text();
  const bool has_fans = text.starts_with("Glorot") || text.starts_with("He") || text.starts_with("Lecun") ||
                        text.starts_with("VarianceScaling");
  if (input_axes.empty() || !has_fans || text.find("_axes") != std::string_view::npos) return initializer;
  arguments.keywords.emplace_back("input_axes", Expr(input_axes).value());
  arguments.keywords.emplace_back("output_axes", Expr(OtherAxes(input_axes, rank)).value());
  return Initializer::FromConfig(named.name, std::move(arguments));
}

}  // namespace tensord::core
