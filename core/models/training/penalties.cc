#include "core/models/training/penalties.h"

#include <nlohmann/json.hpp>

#include "core/models/training/keras_class.h"

namespace tensord::core {
namespace {

using Module = KerasModule<Expr (*)(const Config&, const Expr&)>;

Expr ElasticNet(const Config& config, const Expr& x) {
  return config.Number("l1") * Sum(Abs(x)) + config.Number("l2") * Sum(Square(x));
}

const Module& Regularizers() {
  static const Module module{
      "regularizer",
      {{"L1", "", "l1=0.01", [](const Config& config, const Expr& x) { return config.Number("l1") * Sum(Abs(x)); }},
       {"L2", "", "l2=0.01", [](const Config& config, const Expr& x) { return config.Number("l2") * Sum(Square(x)); }},
       {"L1L2", "", "l1=0.0 l2=0.0", ElasticNet}}};
  return module;
}

// Scales `w` so that its norms along the axis become what `wanted` makes of them.
Expr WithNorms(const Config& config, const Expr& w, FunctionRef<Expr(const Expr&)> wanted) {
  const Expr norms = Sqrt(Sum(Square(w), config.Value("axis"), /*keepdims=*/true));
  return w * (wanted(norms) / (norms + Epsilon(w)));
}

Expr MaxNorm(const Config& config, const Expr& w) {
  return WithNorms(config, w, [&](const Expr& norms) { return Clip(norms, 0, config.Number("max_value")); });
}

Expr MinMaxNorm(const Config& config, const Expr& w) {
  return WithNorms(config, w, [&](const Expr& norms) {
    const double rate = config.Number("rate");
    return rate * Clip(norms, config.Number("min_value"), config.Number("max_value")) + (1 - rate) * norms;
  });
}

Expr UnitNorm(const Config& config, const Expr& w) {
  return WithNorms(config, w, [](const Expr&) { return Expr(1); });
}

const Module& Constraints() {
  static const Module module{"constraint",
                             {{"MaxNorm", "", "max_value=2.0 axis=0", MaxNorm},
                              {"MinMaxNorm", "", "min_value=0.0 max_value=1.0 rate=1.0 axis=0", MinMaxNorm},
                              {"UnitNorm", "", "axis=0", UnitNorm},
                              {"NonNeg", "", "", [](const Config&, const Expr& w) { return Maximum(w, 0); }}}};
  return module;
}

void CheckStrictly(const Module& module, Json& value, Problems& problems) {
  const Module::Class& kind = module.Find(Identifier(value));
  CheckKerasObject(value, fmt::format("keras.{}s", module.noun), kind.name, kind.options, problems);
}

// Throws Error(kInvalidArgument) unless it is supported.
Json CheckedFromFile(const Module& module, Json value) {
  Problems problems(Problems::Origin::kFile);
  CheckStrictly(module, value, problems);
  problems.ThrowIfAny();
  return value;
}

void Check(const Module& module, Json& value, Problems& problems) {
  if (problems.origin() == Problems::Origin::kCaller) return CheckStrictly(module, value, problems);
  try {
    value = CheckedFromFile(module, value);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Apply says it, if the model is ever trained.
  }
}

Expr Apply(const Module& module, const Json& value, const Expr& x) {
  Json checked;
  try {
    checked = CheckedFromFile(module, value);
  } catch (const Error& error) {
    throw error.At(fmt::format("the model can only predict with this {}", module.noun));
  }
  const Identifier identifier(checked);
  const Module::Class& kind = module.Find(identifier);
  return kind.behaviour(Config(identifier.config, kind.options), x);
}

}  // namespace

void CheckRegularizer(Json& regularizer, Problems& problems) { Check(Regularizers(), regularizer, problems); }

void CheckConstraint(Json& constraint, Problems& problems) { Check(Constraints(), constraint, problems); }

Expr Penalty(const Json& regularizer, const Expr& x) { return Apply(Regularizers(), regularizer, x); }

Expr Constrain(const Json& constraint, const Expr& weight) { return Apply(Constraints(), constraint, weight); }

}  // namespace tensord::core
