#include "core/models/training/loss_scale.h"

#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/models/training/keras_class.h"

namespace tensord::core {
namespace {

constexpr std::string_view kLossScaleClass = "LossScaleOptimizer";

}  // namespace

Json DefaultLossScale() { return {{"initial_scale", 32768.0}, {"dynamic_growth_steps", 2000}}; }

Json UnwrapLossScale(Json& optimizer, Problems& problems) {
  const Identifier outer(optimizer);
  if (outer.is_foreign || !outer.name.starts_with(kLossScaleClass)) return nullptr;  // Keras 2 also has a "V3".
  static const Options options(
      "inner_optimizer:any name:text=null dynamic=true initial_scale:float32=null dynamic_growth_steps:count=null "
      "ema_momentum=0.99");
  Json config = outer.config;
  options.Check(kLossScaleClass, config, problems);
  Json settings = DefaultLossScale();
  for (const auto& [option, value] : settings.items()) {
    const Json& given = MemberOf(config, option);
    if (given.is_number() && given > 0) {
      value = given;
    } else if (!given.is_null()) {
      problems.Add(fmt::format("'{}' of {} is {}, but must be positive", option, kLossScaleClass, Excerpt(given)));
    }
  }

  optimizer = config.contains("inner_optimizer") ? config["inner_optimizer"] : Json("SGD");
  if (MemberOf(config, "dynamic") != false) return settings;
  if (Identifier(optimizer).config.is_object()) {
    optimizer["config"]["loss_scale_factor"] = settings["initial_scale"];
  } else {
    problems.Add("a loss scale that is not dynamic is the optimizer's own 'loss_scale_factor'; give that");
  }
  return nullptr;
}

Json WrapInLossScale(Json optimizer, const Json& settings) {
  Json config = settings;
  config["inner_optimizer"] = std::move(optimizer);
  return KerasObject("keras.optimizers", kLossScaleClass, std::move(config));
}

Expr AllFinite(const std::vector<Expr>& gradients) {
  Expr all;
  for (const Expr& gradient : gradients) all = BothMasks(all, Op("all", {Op("isfinite", {gradient})}));
  return all;
}

void DynamicLossScale::Adapt(Tracing& tracing, const Expr& is_finite) const {
  // Keras 3 has no bounds, but a scale that has reached 0 or infinity could never recover.
  const double least = is_keras_2 ? 1 : std::numeric_limits<float>::min();
  const Expr doubled = Where(Op("isfinite", {scale * 2}), scale * 2, scale);
  const Expr is_early = Op("less", {good_steps + 1, MemberOf(settings, "dynamic_growth_steps").get<int64_t>()});
  tracing.updates.push_back({scale, Where(is_finite, Where(is_early, scale, doubled), Maximum(scale / 2, least))});
  tracing.updates.push_back({good_steps, Where(BothMasks(is_finite, is_early), good_steps + 1, 0)});
}

}  // namespace tensord::core
