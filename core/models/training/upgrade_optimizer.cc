#include "core/models/training/upgrade_optimizer.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>

#include "core/base/error.h"
#include "core/models/identifier.h"
#include "core/models/training/optimizers.h"

namespace tensord::core {
namespace {

bool IsSwitchedOn(const Json& config, std::string_view option) {
  const Json& value = MemberOf(config, option);
  return value.is_number() && value > 0;
}

// `decay` divides the rate by 1 + decay * step.
void UpgradeDecay(Json& config, Problems& problems) {
  if (IsSwitchedOn(config, "decay")) {
    Json& rate = config["learning_rate"];
    if (rate.is_object()) {
      problems.Add("'decay' on top of a learning rate schedule is not supported");
    } else {
      rate = {{"class_name", "InverseTimeDecay"},
              {"config", {{"initial_learning_rate", rate}, {"decay_steps", 1}, {"decay_rate", config["decay"]}}}};
    }
  }
  config.erase("decay");
}

// In tf.keras the gradient of an embedding is a list of the rows that were looked up, with repeats.
void CheckSparseGradients(const Json& optimizer, Problems& problems) {
  const Json& config = MemberOf(optimizer, "config");
  for (const std::string_view option : kClippingOptions) {
    if (!IsSwitchedOn(config, option)) continue;
    problems.Add(
        fmt::format("Keras 2 applies '{}' to each use of an Embedding's row apart, which is not supported", option));
  }
  if (IsLegacyOptimizer(optimizer) && IsSwitchedOn(config, "momentum")) {
    problems.Add(
        fmt::format("Keras 2's legacy {} gives 'momentum' only to the rows of an Embedding that a batch uses, "
                    "which is not supported",
                    Quoted(Identifier(optimizer).name)));
  }
}

}  // namespace

void UpgradeOptimizerName(Json& optimizer) {
  constexpr std::string_view kPackage = "Custom>";
  const std::string_view name = TextOf(optimizer, "class_name");
  if (name.starts_with(kPackage)) optimizer["class_name"] = std::string(name.substr(kPackage.size()));
}

bool IsLegacyOptimizer(const Json& optimizer) { return MemberOf(optimizer, "config").contains("decay"); }

void UpgradeOptimizer(Json& optimizer, const CompiledModel& model, Problems& problems) {
  UpgradeOptimizerName(optimizer);
  if (!Identifier(optimizer).config.is_object()) return;
  const bool is_standalone = IsStandaloneKeras2(model.keras_version);
  if (model.version().is_keras_2() && !is_standalone && model.trains_embedding) {
    CheckSparseGradients(optimizer, problems);
  }

  Json& config = optimizer["config"];
  const auto is_used = [&](std::string_view option) { return IsSwitchedOn(config, option); };
  if (IsLegacyOptimizer(optimizer) && std::ranges::count_if(kClippingOptions, is_used) > 1) {
    problems.Add("clipping gradients in two ways at once is not supported");
  }
  if (is_standalone && config.contains("clipnorm")) {
    config["global_clipnorm"] = Json(config["clipnorm"]);
    config.erase("clipnorm");
  }
  if (config.contains("lr")) config["learning_rate"] = Json(config["lr"]);
  UpgradeDecay(config, problems);
  for (const char* unused : {"lr", "jit_compile", "is_legacy_optimizer"}) config.erase(unused);
}

}  // namespace tensord::core
