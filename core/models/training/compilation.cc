#include "core/models/training/compilation.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/models/problems.h"
#include "core/models/training/loss_scale.h"
#include "core/models/training/objective_configs.h"
#include "core/models/training/objectives.h"
#include "core/models/training/optimizers.h"
#include "core/models/training/upgrade_optimizer.h"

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

// The optimizer's part of a compilation.
Json OptimizerSettings(Json optimizer, Json loss_scale, Problems& problems) {
  CheckOptimizer(optimizer, problems);
  if (loss_scale.is_null()) return {{"optimizer", std::move(optimizer)}};
  optimizer["config"].erase("loss_scale_factor");
  return {{"optimizer", std::move(optimizer)}, {"loss_scale", std::move(loss_scale)}};
}

Json ChosenOptimizer(Json optimizer, const CompiledModel& model, Problems& problems) {
  Json loss_scale = UnwrapLossScale(optimizer, problems);
  const bool has_fixed_scale = !MemberOf(Identifier(optimizer).config, "loss_scale_factor").is_null();
  if (loss_scale.is_null() && model.wants_loss_scale && !has_fixed_scale) loss_scale = DefaultLossScale();
  return OptimizerSettings(std::move(optimizer), std::move(loss_scale), problems);
}

// A model whose optimizer is not supported is still evaluated.
Json StoredOptimizer(Json optimizer, const CompiledModel& model, std::vector<std::string>& warnings) {
  Problems problems(Problems::Origin::kFile);
  UpgradeOptimizerName(optimizer);
  const bool is_wrapped = Identifier(optimizer).config.contains("inner_optimizer");
  Json loss_scale = UnwrapLossScale(optimizer, problems);
  if (!is_wrapped && model.wants_loss_scale) loss_scale = DefaultLossScale();
  const bool is_legacy = IsLegacyOptimizer(optimizer);
  UpgradeOptimizer(optimizer, model, problems);
  Json settings;
  try {
    settings = OptimizerSettings(std::move(optimizer), std::move(loss_scale), problems);
  } catch (const Error& error) {
    problems.Add(error.what());
  }
  if (problems.empty()) {
    if (is_legacy) settings["legacy"] = true;
    return settings;
  }
  warnings.push_back(fmt::format("the model must be compiled again to be trained: {}", problems.List()));
  return {{"optimizer", KerasObject("keras.optimizers", "SGD", Json::object())}, {"untrainable", problems.List()}};
}

Json CheckedLosses(const Json& given, const CompiledModel& model, Problems& problems) {
  Json losses = ForEachOutput(given, "losses", model.outputs);
  for (Json& loss : losses) {
    if (!loss.is_null()) CheckLoss(loss, model.keras_version, problems);
  }
  if (std::ranges::all_of(losses, &Json::is_null)) problems.Add("there is no loss; give one");
  return losses;
}

// Until tf.keras of TensorFlow 2.2, "accuracy" followed the loss, where it now follows the shapes.
void PickAccuracyByLoss(Json& metrics, const Json& loss) {
  if (loss.is_null() || Losses().Find(Identifier(loss)).name != "BinaryCrossentropy") return;
  for (Json& metric : metrics) {
    if (Metrics().Find(Identifier(metric)).name != "accuracy") continue;
    metric = KerasObject("keras.metrics", "BinaryAccuracy", {{"name", NameOfMetric(metric)}});
  }
}

// Adds the rest to the optimizer's settings.
Json Assemble(Json compilation, const Json& losses, const Json& weights, Json metrics, const CompiledModel& model,
              Problems& problems) {
  compilation["loss"] = CheckedLosses(losses, model, problems);
  compilation["loss_weights"] = ForEachOutput(weights, "loss weights", model.outputs);
  for (Json& weight : compilation["loss_weights"]) {
    if (weight.is_null()) weight = 1.0;
    if (!weight.is_number()) problems.Add(fmt::format("the loss weight {} is no number", Excerpt(weight)));
  }
  if (!problems.empty()) throw InvalidArgument("{}", problems.List());

  if (IsStandaloneKeras2(model.keras_version) ||
      (model.version().is_keras_2() && model.version() < KerasVersion(2, 3))) {
    for (size_t i = 0; i < metrics.size(); ++i) PickAccuracyByLoss(metrics[i], compilation["loss"][i]);
  }
  compilation["metrics"] = std::move(metrics);
  if (model.version()) compilation["keras_version"] = model.keras_version;
  return compilation;
}

// Gives it the name that the file's Keras reported.
Json StoredMetric(const Json& stored, const CompiledModel& model, const std::string& output) {
  Json metric = stored;
  Problems problems(Problems::Origin::kFile);
  CheckMetric(metric, model.keras_version, problems);
  if (!problems.empty()) throw InvalidArgument("{}", problems.List());

  const bool is_keras_2 = model.version().is_keras_2();
  if (stored.is_string() && !(is_keras_2 && Identifier(stored).name == Metrics().Find(Identifier(metric)).name)) {
    RenameMetric(metric, stored.get<std::string>());
  }
  // Keras 2 has put the output's name in front by the time that it saves.
  const std::string name = NameOfMetric(metric);
  if (is_keras_2 && stored.is_object() && model.outputs.size() > 1 && name.starts_with(output + '_')) {
    RenameMetric(metric, name.substr(output.size() + 1));
  }
  return metric;
}

Json SupportedMetrics(const Json& stored, const CompiledModel& model, std::vector<std::string>& warnings) {
  const size_t outputs = model.outputs.size();
  const bool is_flat = stored.is_array() && std::ranges::none_of(stored, &Json::is_array);
  const bool is_for_all = is_flat && (outputs == 1 || stored.size() != outputs || model.version().is_keras_2());
  Json metrics = ForEachOutput(is_for_all ? Json::array({stored}) : stored, "lists of metrics", model.outputs);
  for (size_t i = 0; i < outputs; ++i) {
    const Json listed = std::exchange(metrics[i], Json::array());
    for (const Json& metric : listed.is_array() ? listed : Json::array({listed})) {
      try {
        if (!metric.is_null()) metrics[i].push_back(StoredMetric(metric, model, model.outputs[i]));
      } catch (const Error& error) {
        constexpr size_t kMostWarnings = 20;
        if (warnings.size() < kMostWarnings) warnings.push_back(fmt::format("a metric is left out: {}", error.what()));
      }
    }
  }
  return metrics;
}

}  // namespace

Json ReadCompilation(const CompileChoices& choices, const CompiledModel& model, Charge& charge) {
  Problems problems(Problems::Origin::kCaller);
  Json losses = Json::array();
  for (const Choice& loss : choices.losses) losses.push_back(ToIdentifier(loss, charge));
  Json metrics = Json::array();
  for (const Choice& metric : choices.metrics) {
    metrics.push_back(ToIdentifier(metric, charge));
    CheckMetric(metrics.back(), model.keras_version, problems);
  }
  charge.Grow((Footprint(losses) + Footprint(metrics)) * std::ssize(model.outputs));
  const Choice optimizer{choices.optimizer.name.empty() ? "RMSprop" : choices.optimizer.name, choices.optimizer.config};
  return Assemble(ChosenOptimizer(ToIdentifier(optimizer, charge), model, problems), losses.empty() ? Json() : losses,
                  choices.loss_weights.empty() ? Json() : Json(choices.loss_weights),
                  Json(model.outputs.size(), metrics), model, problems);
}

Json ReadCompilation(const Json& stored, const CompiledModel& model, std::vector<std::string>& warnings) {
  Problems problems(Problems::Origin::kFile);
  if (!MemberOf(stored, "weighted_metrics").empty()) warnings.emplace_back("the weighted metrics are left out");
  Json metrics = SupportedMetrics(MemberOf(stored, "metrics"), model, warnings);
  const Json& optimizer = MemberOf(stored, stored.contains("optimizer") ? "optimizer" : "optimizer_config");
  return Assemble(StoredOptimizer(optimizer, model, warnings), MemberOf(stored, "loss"),
                  MemberOf(stored, "loss_weights"), std::move(metrics), model, problems);
}

Json SerializeCompilation(const Json& compilation, Json optimizer, std::span<const std::string> keys) {
  Json config{{"optimizer", std::move(optimizer)}};
  constexpr std::array kForEachOutput{"loss", "loss_weights", "metrics"};
  for (const char* setting : kForEachOutput) config[setting] = compilation[setting];
  for (Json& loss : config["loss"]) loss = SerializeLoss(loss);
  for (Json& metrics : config["metrics"]) {
    for (Json& metric : metrics) metric = SerializeMetric(metric);
  }
  const bool has_metrics = !std::ranges::all_of(config["metrics"], &Json::empty);
  for (const char* setting : kForEachOutput) {
    const Json by_output = config[setting];
    if (!keys.empty()) {
      config[setting] = Json::object();
      for (size_t i = 0; i < keys.size(); ++i) config[setting][keys[i]] = by_output[i];
    } else if (by_output.size() == 1) {
      config[setting] = by_output.front();
    }
  }
  if (!has_metrics) config["metrics"] = nullptr;
  return config;
}

}  // namespace tensord::core
