#include "core/models/training/compilation.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/models/problems.h"
#include "core/models/training/objectives.h"
#include "core/models/training/optimizers.h"

namespace tensord::core {
namespace {

Json ToIdentifier(const Choice& choice, Charge& charge) {
  if (choice.config.empty()) return choice.name;
  try {
    return {{"class_name", choice.name}, {"config", ParseJson(choice.config, charge)}};
  } catch (const Error& error) {
    throw error.At("the config of " + Quoted(choice.name));
  }
}

// Spreads one setting for all outputs, a list or a dict over the outputs.
Json ForEachOutput(const Json& setting, std::string_view what, std::span<const std::string> outputs) {
  const bool is_dict = setting.is_object() && !setting.contains("class_name");
  if (setting.is_array() && setting.size() != outputs.size() && setting.size() != 1) {
    throw InvalidArgument("there are {} {} for {} outputs; give one for each", setting.size(), what, outputs.size());
  }
  Json spread = Json::array();
  for (const std::string& output : outputs) {
    if (setting.is_array()) {
      spread.push_back(setting[std::min(spread.size(), setting.size() - 1)]);
    } else {
      spread.push_back(is_dict ? MemberOf(setting, output) : setting);
    }
  }
  return spread;
}

void CheckObjective(Json& value, const KerasModule<Objective>& module, std::string_view python_module,
                    Problems& problems) {
  // Keras wraps a function to give it a name.
  if (const Identifier wrapper(value); wrapper.name.ends_with("Wrapper")) {
    const bool is_accuracy = TextOf(wrapper.config, "name") == "accuracy";
    value = Json(MemberOf(wrapper.config, is_accuracy ? "name" : "fn"));
  }
  const Identifier identifier(value);
  const KerasClass<Objective>& kind = module.Find(identifier);
  const bool is_class = kind.name.front() < 'a';
  if (!is_class && !identifier.config.empty()) {
    throw InvalidArgument("{} takes no config; name the class for these labels, such as {}", Quoted(identifier.name),
                          kind.name == "accuracy" ? "SparseCategoricalAccuracy" : "SparseCategoricalCrossentropy");
  }
  if (identifier.config.empty() && (!is_class || identifier.name != kind.name)) {
    const bool keras_knows_it = identifier.name == kind.alias || identifier.name == ToSnakeCase(kind.name);
    value = keras_knows_it ? std::string(identifier.name) : ToSnakeCase(kind.name);
    return;
  }
  if (MemberOf(identifier.config, "reduction") == "auto") value["config"].erase("reduction");
  if (identifier.config.contains("fn")) value["config"].erase("fn");
  CheckKerasObject(value, python_module, kind.name, kind.options, problems);
}

Json Assemble(Json optimizer, const Json& losses, const Json& weights, Json metrics,
              std::span<const std::string> outputs, Problems& problems) {
  CheckOptimizer(optimizer, problems);
  Json compilation{{"optimizer", std::move(optimizer)},
                   {"loss", ForEachOutput(losses, "losses", outputs)},
                   {"loss_weights", ForEachOutput(weights, "loss weights", outputs)},
                   {"metrics", std::move(metrics)}};
  for (Json& loss : compilation["loss"]) {
    if (!loss.is_null()) CheckObjective(loss, Losses(), "keras.losses", problems);
  }
  if (std::ranges::all_of(compilation["loss"], &Json::is_null)) problems.Add("there is no loss; give one");
  for (Json& weight : compilation["loss_weights"]) {
    if (weight.is_null()) weight = 1.0;
    if (!weight.is_number()) problems.Add(fmt::format("the loss weight {} is no number", Excerpt(weight)));
  }
  if (!problems.empty()) throw InvalidArgument("{}", problems.List());
  return compilation;
}

Json UpgradeOptimizer(const Json& stored) {
  Json optimizer = MemberOf(stored, stored.contains("optimizer") ? "optimizer" : "optimizer_config");
  if (const Identifier outer(optimizer); outer.name.starts_with("LossScaleOptimizer")) {
    optimizer = Json(MemberOf(outer.config, "inner_optimizer"));
  }
  if (!Identifier(optimizer).config.is_object()) return optimizer;
  const std::string class_name(TextOf(optimizer, "class_name"));
  optimizer["class_name"] = class_name.substr(class_name.find('>') + 1);  // Keras 2 writes "Custom>Adam".
  Json& config = optimizer["config"];
  if (config.contains("lr")) config["learning_rate"] = Json(config["lr"]);
  if (MemberOf(config, "decay") == 0) config.erase("decay");
  for (const char* unused : {"lr", "jit_compile", "is_legacy_optimizer"}) config.erase(unused);
  return optimizer;
}

Json SupportedMetrics(const Json& stored, std::span<const std::string> outputs, std::vector<std::string>& warnings) {
  const bool is_flat = stored.is_array() && std::ranges::none_of(stored, &Json::is_array);
  const bool is_for_all = is_flat && (outputs.size() == 1 || stored.size() != outputs.size());
  Json metrics = ForEachOutput(is_for_all ? Json::array({stored}) : stored, "lists of metrics", outputs);
  for (Json& listed : metrics) {
    Json kept = Json::array();
    for (Json& metric : listed.is_array() || listed.is_null() ? listed : listed = Json::array({listed})) {
      try {
        Problems problems(Problems::Origin::kFile);
        CheckObjective(metric, Metrics(), "keras.metrics", problems);
        if (!problems.empty()) throw InvalidArgument("{}", problems.List());
        kept.push_back(std::move(metric));
      } catch (const Error& error) {
        constexpr size_t kMostWarnings = 20;
        if (warnings.size() < kMostWarnings) warnings.push_back(fmt::format("a metric is left out: {}", error.what()));
      }
    }
    listed = std::move(kept);
  }
  return metrics;
}

}  // namespace

Json ReadCompilation(const CompileChoices& choices, std::span<const std::string> outputs, Charge& charge) {
  Problems problems(Problems::Origin::kCaller);
  Json losses = Json::array();
  for (const Choice& loss : choices.losses) losses.push_back(ToIdentifier(loss, charge));
  Json metrics = Json::array();
  for (const Choice& metric : choices.metrics) {
    metrics.push_back(ToIdentifier(metric, charge));
    CheckObjective(metrics.back(), Metrics(), "keras.metrics", problems);
  }
  charge.Grow((Footprint(losses) + Footprint(metrics)) * std::ssize(outputs));
  const Choice optimizer{choices.optimizer.name.empty() ? "RMSprop" : choices.optimizer.name, choices.optimizer.config};
  return Assemble(ToIdentifier(optimizer, charge), losses.empty() ? Json() : losses,
                  choices.loss_weights.empty() ? Json() : Json(choices.loss_weights), Json(outputs.size(), metrics),
                  outputs, problems);
}

Json ReadCompilation(const Json& stored, std::span<const std::string> outputs, std::vector<std::string>& warnings) {
  Problems problems(Problems::Origin::kFile);
  if (!MemberOf(stored, "weighted_metrics").empty()) warnings.emplace_back("the weighted metrics are left out");
  return Assemble(UpgradeOptimizer(stored), MemberOf(stored, "loss"), MemberOf(stored, "loss_weights"),
                  SupportedMetrics(MemberOf(stored, "metrics"), outputs, warnings), outputs, problems);
}

Json SerializeCompilation(Json compilation, double learning_rate, std::span<const std::string> keys) {
  compilation["optimizer"]["config"]["learning_rate"] = learning_rate;
  for (Json& loss : compilation["loss"]) {
    // Before 3.16, Keras's sparse loss refuses this option.
    if (MemberOf(MemberOf(loss, "config"), "label_smoothing") == 0) loss["config"].erase("label_smoothing");
  }
  const bool has_metrics = !std::ranges::all_of(compilation["metrics"], &Json::empty);
  for (const char* setting : {"loss", "loss_weights", "metrics"}) {
    const Json by_output = compilation[setting];
    if (!keys.empty()) {
      compilation[setting] = Json::object();
      for (size_t i = 0; i < keys.size(); ++i) compilation[setting][keys[i]] = by_output[i];
    } else if (by_output.size() == 1) {
      compilation[setting] = by_output.front();
    }
  }
  if (!has_metrics) compilation["metrics"] = nullptr;
  return compilation;
}

}  // namespace tensord::core
