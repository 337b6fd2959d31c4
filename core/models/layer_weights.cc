// The weights and inner layers of a layer, which its first call makes.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/error.h"
#include "core/models/layer.h"
#include "core/models/layer_description.h"
#include "core/models/training/penalties.h"

namespace tensord::core {

Expr Layer::Weight(std::string_view name, const Shape& shape, const WeightOptions& options) {
  const TensorType type{options.dtype.value_or(policy_.variable), shape};
  const auto option = [&](std::string_view suffix) -> const Json& {
    return config_[fmt::format("{}_{}", options.options_of.empty() ? name : options.options_of, suffix)];
  };

  Symbol variable;
  if (const ObjectId existing = tracing_.objects.FindChild(id_, name); existing != kNoObject) {
    variable = tracing_.objects[existing].variable;
  } else if (IsKnown(shape)) {
    variable = tracing_.builder().AddWeight(id_, name, type, options.trainable, [&] {
      return options.initializer ? options.initializer()
                                 : ReadInitializer(option("initializer"), options.input_axes, std::ssize(shape));
    });
  } else {
    throw InvalidArgument("its {} would have shape {}; give the input a known size there", name, shape);
  }
  if (!MayEqual(variable.type().shape, shape)) {
    throw InvalidArgument("it was built with a {} of shape {}, but this input needs {}; give it inputs like the first",
                          name, variable.type().shape, shape);
  }

  const Expr weight = tracing_.Tensor(variable);
  const bool counts = !frozen() || dialect_.frozen_weights_are_penalized;
  if (tracing_.wants_penalties && options.trainable && counts && tracing_.penalized.insert(variable).second) {
    if (const Json& regularizer = option("regularizer"); !regularizer.is_null()) {
      tracing_.penalties.push_back(Penalty(regularizer, AtLeastFloat32(weight)));
    }
    if (const Json& constraint = option("constraint"); !constraint.is_null()) {
      tracing_.constraints.emplace(variable, &constraint);
    }
  }
  return options.cast ? Cast(weight, dtype()) : weight;
}

Expr Layer::WeightIf(std::string_view flag, std::string_view name, const Shape& shape, bool cast) {
  return config_.Flag(flag) ? Weight(name, shape, {.cast = cast}) : Expr();
}

void Layer::UpdateAverage(const Expr& variable, const Expr& target, double momentum) {
  const Expr average = AtLeastFloat32(tracing_.Latest(variable));
  tracing_.Assign(variable, Cast(average * momentum + target * (1 - momentum), variable.dtype()));
}

Layer Layer::Part(std::string_view name) const {
  Layer part = *this;
  part.id_ = Inner(name, nullptr);
  return part;
}

ObjectId Layer::Inner(std::string_view name, const Json& description) const {
  const ObjectId existing = tracing_.objects.FindChild(id_, name);
  return existing != kNoObject ? existing : tracing_.builder().AddInnerLayer(id_, name, description);
}

}  // namespace tensord::core
