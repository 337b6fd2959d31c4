#include "core/models/training/objective_configs.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "core/models/keras_version.h"
#include "core/models/training/objectives.h"

namespace tensord::core {
namespace {

constexpr std::string_view kLossModule = "keras.losses";
constexpr std::string_view kMetricModule = "keras.metrics";

const KerasModule<Objective>& ObjectivesOf(std::string_view module) {
  return module == kLossModule ? Losses() : Metrics();
}

// The others stand for whichever class suits the labels.
bool IsClass(const KerasClass<Objective>& kind) { return kind.name.front() < 'a'; }

bool IsWrapper(const Identifier& identifier) {
  return !identifier.is_foreign && (identifier.name == "MeanMetricWrapper" || identifier.name == "LossFunctionWrapper");
}

// The rest of a wrapper's config is its name and the function's arguments, which the class has as options.
Json Unwrapped(const Identifier& wrapper, std::string_view module) {
  const Json& wrapped = MemberOf(wrapper.config, "fn");
  const Identifier function(wrapped);
  if (function.name.empty() || !function.config.is_null()) {
    throw InvalidArgument("'fn' of {} is {}, but must name one of Keras's functions", wrapper.name, Excerpt(wrapped));
  }
  return KerasObject(module, ObjectivesOf(module).Find(function).name, wrapper.config);
}

// Turns a string into an object, which can have options.
Json& ConfigOf(Json& value, std::string_view module) {
  if (value.is_string()) {
    value = KerasObject(module, ObjectivesOf(module).Find(Identifier(value)).name, {{"name", value}});
  }
  return value["config"];
}

void CheckObjective(Json& value, std::string_view module, std::string_view keras_version, Problems& problems) {
  if (const Identifier wrapper(value); IsWrapper(wrapper)) value = Unwrapped(wrapper, module);
  const Identifier identifier(value);
  const KerasClass<Objective>& kind = ObjectivesOf(module).Find(identifier);
  if (!IsClass(kind) && !identifier.config.empty()) {
    throw InvalidArgument("{} takes no config; name the class for these labels, such as {}", Quoted(identifier.name),
                          kind.name == "accuracy" ? "SparseCategoricalAccuracy" : "SparseCategoricalCrossentropy");
  }
  if (identifier.config.empty() && (!IsClass(kind) || identifier.name != kind.name)) {
    const bool keras_knows_it = identifier.name == kind.alias || identifier.name == ToSnakeCase(kind.name);
    value = keras_knows_it ? std::string(identifier.name) : ToSnakeCase(kind.name);
  } else {
    if (MemberOf(identifier.config, "reduction") == "auto") value["config"].erase("reduction");
    if (identifier.config.contains("fn")) value["config"].erase("fn");
    CheckKerasObject(value, module, kind.name, kind.options, problems);
  }
  // Without options, all of Keras 3 computes alike.
  const bool may_differ = value.is_object() || KerasVersion::Parse(keras_version).is_keras_2();
  if (may_differ && !keras_version.empty() && kind.options.Find("keras_version") != nullptr) {
    ConfigOf(value, module)["keras_version"] = keras_version;
  }
}

Json SerializeObjective(Json value, std::string_view module) {
  if (value == "huber_loss" || value == "kld") ConfigOf(value, module);  // Keras 3 has dropped these names, in part.
  if (!value.is_object()) return value;
  Json& config = value["config"];
  if (!IsClass(ObjectivesOf(module).Find(Identifier(value)))) return config["name"];
  config.erase("keras_version");
  // Before 3.16, Keras's sparse loss refuses the first. Since then, Huber refuses an integer.
  if (MemberOf(config, "label_smoothing") == 0) config.erase("label_smoothing");
  if (config.contains("delta")) config["delta"] = config["delta"].get<double>();
  return value;
}

// Whether Keras 3 has it as a metric only by wrapping the function of the loss.
bool NeedsWrapper(std::string_view class_name, const Json& config) {
  if (class_name == "BinaryCrossentropy") return config.contains("axis");
  if (class_name == "SparseCategoricalCrossentropy") {
    return config.contains("ignore_class") || config.contains("label_smoothing");
  }
  return class_name == "Huber" || class_name == "LogCosh";
}

}  // namespace

void CheckLoss(Json& loss, std::string_view keras_version, Problems& problems) {
  CheckObjective(loss, kLossModule, keras_version, problems);
}

void CheckMetric(Json& metric, std::string_view keras_version, Problems& problems) {
  const Identifier given(metric);
  const Identifier function(IsWrapper(given) ? MemberOf(given.config, "fn") : metric);
  if (function.is_function && function.name == "cosine_similarity" &&
      function.module.find("metrics") == std::string_view::npos) {
    throw InvalidArgument(
        "the loss 'cosine_similarity' is not supported as a metric; CosineSimilarity is its negative");
  }
  CheckObjective(metric, kMetricModule, keras_version, problems);
}

void RenameMetric(Json& metric, std::string_view name) {
  if (name != NameOfMetric(metric)) ConfigOf(metric, kMetricModule)["name"] = name;
}

std::string NameOfMetric(const Json& metric) {
  const Identifier identifier(metric);
  const Json& name = MemberOf(identifier.config, "name");
  return name.is_string() ? name.get<std::string>() : ToSnakeCase(identifier.name);
}

Json SerializeLoss(Json loss) { return SerializeObjective(std::move(loss), kLossModule); }

Json SerializeMetric(Json metric) {
  metric = SerializeObjective(std::move(metric), kMetricModule);
  const std::string_view class_name = Metrics().Find(Identifier(metric)).name;
  if (class_name == "crossentropy") {
    throw FailedPrecondition(
        "Keras 3 has no metric {}; compile with the class for these labels, such as SparseCategoricalCrossentropy, or "
        "save the model without its optimizer",
        Quoted(NameOfMetric(metric)));
  }
  if (!NeedsWrapper(class_name, MemberOf(metric, "config"))) return metric;
  Json config = ConfigOf(metric, kMetricModule);
  config["name"] = NameOfMetric(metric);
  config["fn"] = KerasObject("builtins", "function", ToSnakeCase(class_name));  // Keras then looks in each module.
  return KerasObject(kMetricModule, "MeanMetricWrapper", std::move(config));
}

}  // namespace tensord::core
