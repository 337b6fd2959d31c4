#include "core/models/training/step.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/network/run.h"
#include "core/models/training/objectives.h"
#include "core/models/training/optimizers.h"
#include "core/models/weights.h"

namespace tensord::core {
namespace {

// One output of the model, and what it is judged by.
struct Judged {
  Expr truth;
  Expr prediction;
  Expr mask;
  Expr sample_weight;
};

struct Scored {
  std::string name;
  std::string_view reduction;
  Scores scores;
};

// Keras 3's other metrics never look at a mask.
bool IsMeanOfSamples(const Json& metric) {
  const std::string_view name = Metrics().Find(Identifier(metric)).name;
  return name != "Precision" && name != "Recall" && name != "RootMeanSquaredError";
}

Judged ForMetric(Judged output, const Json& metric, Dialect::MaskedMetrics masked) {
  using enum Dialect::MaskedMetrics;
  if (masked == kNone || (masked == kMeans && !IsMeanOfSamples(metric))) output.mask = {};
  return output;
}

// Gives the scores with the output's mask applied.
Scored Score(const KerasModule<Objective>& module, const Json& objective, const Judged& output) {
  const Identifier identifier(objective);
  const KerasClass<Objective>& kind = module.Find(identifier);
  const Config config(identifier.config, kind.options);
  try {
    Scores scores = kind.behaviour(config, output.truth, output.prediction);
    scores.values = Cast(scores.values, output.prediction.dtype());
    Expr mask = output.mask;
    if (mask && mask.rank() < scores.values.rank()) {
      mask = ExpandDims(mask, AxisRange(mask.rank(), scores.values.rank()));
    }
    scores.mask = BothMasks(scores.mask, mask);
    if (scores.mask) {
      scores.values = Where(scores.mask, scores.values, 0);
      scores.mask = Op("broadcast_to", {scores.mask, scores.values.Sizes()});
    }
    const std::string name = config.Has("name") ? std::string(config.Text("name")) : ToSnakeCase(identifier.name);
    return {name, config.Text("reduction"), std::move(scores)};
  } catch (const Error& error) {
    throw error.At(kind.name);
  }
}

Expr CountOf(const Scores& scores) {
  return Cast(scores.mask ? Sum(scores.mask) : Op("size", {scores.values}), scores.values.dtype());
}

Expr Reduce(const Scored& loss, Expr weight, const Dialect& dialect) {
  Expr values = loss.scores.values;
  Expr count = CountOf(dialect.loss_counts_masked_steps ? Scores(values) : loss.scores);
  if (weight) {
    weight = Cast(weight, values.dtype());
    if (weight.rank() == values.rank() + 1 && weight.dim(-1) == 1) weight = Op("squeeze", {weight, -1});
    if (weight.rank() > values.rank()) {
      throw InvalidArgument("sample_weight has shape {}, but the losses have {}; give one weight for each sample",
                            weight.shape(), values.shape());
    }
    weight = Op("broadcast_to", {ExpandDims(weight, AxisRange(weight.rank(), values.rank())), values.Sizes()});
    values = values * weight;
    if (loss.reduction == "mean_with_sample_weight") {
      count = Sum(loss.scores.mask ? Where(loss.scores.mask, weight, 0) : weight);
    }
  }
  return loss.reduction == "sum" ? Sum(values) : Op("divide_no_nan", {Sum(values), count});
}

void CheckCounts(const Samples<Expr>& batch, size_t outputs, size_t compiled_for) {
  if (batch.y.size() != outputs || outputs != compiled_for) {
    throw InvalidArgument("the model has {} outputs and {} losses, but y has {} tensors; give one for each output",
                          outputs, compiled_for, batch.y.size());
  }
  if (batch.sample_weights.size() > 1 && batch.sample_weights.size() != outputs) {
    throw InvalidArgument("sample_weight has {} tensors; give one, or one for each of the {} outputs",
                          batch.sample_weights.size(), outputs);
  }
}

}  // namespace

TracedStep TraceStep(Tracing& tracing, ObjectId model, const Samples<Expr>& batch) {
  const ObjectId optimizer_id = OptimizerOf(tracing.objects, model);
  const Optimizer optimizer(tracing.objects, optimizer_id);
  const Json& compilation = tracing.objects[optimizer_id].definition->json();
  tracing.wants_penalties = true;
  const bool trains = tracing.training;  // A node may change the mode.
  if (trains) tracing.step = tracing.Tensor(optimizer.iterations());
  const Layer called(tracing, model);

  const std::vector<Expr> outputs = CallLayer(tracing, model, {{Expr(batch.x).value()}}).Leaves();
  CheckCounts(batch, outputs.size(), compilation["loss"].size());
  const std::vector<std::string> names =
      OutputNames(Network(tracing.objects[model].definition->json()), outputs.size());
  const Expr samples = Op(tracing.context, "cast", {batch.x.front().Size(0), DType::kFloat64});
  const auto of_samples = [&](std::string name, const Expr& mean) {
    return Measure{std::move(name), (Cast(mean, DType::kFloat64) * samples).symbol(), samples.symbol()};
  };

  TracedStep step{.measures = {{}}};
  Expr loss;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Expr prediction = AtLeastFloat32(outputs[i]);
    const std::vector<Expr>& weights = batch.sample_weights;
    const Judged output{Cast(batch.y[i], prediction.dtype()), prediction, called.AttachedMaskOf(outputs[i]),
                        weights.empty() ? Expr() : weights[std::min(i, weights.size() - 1)]};
    const std::string prefix = outputs.size() > 1 ? names[i] + '_' : "";

    if (const Json& objective = compilation["loss"][i]; !objective.is_null()) {
      const Scored scored = Score(Losses(), objective, output);
      const Expr own = Reduce(scored, output.sample_weight, called.dialect());
      const Expr weighted = own * compilation["loss_weights"][i].get<double>();
      loss = loss ? loss + weighted : weighted;
      if (!prefix.empty()) step.measures.push_back(of_samples(prefix + "loss", own));
      if (scored.scores.bad_labels) step.bad_labels.push_back(scored.scores.bad_labels.symbol());
    }
    for (const Json& objective : compilation["metrics"][i]) {
      const auto [name, unused, scores] =
          Score(Metrics(), objective, ForMetric(output, objective, called.dialect().masked_metrics));
      step.measures.push_back({prefix + name, Sum(scores.values).symbol(), CountOf(scores).symbol(), scores.is_root});
    }
  }
  for (const Expr& penalty : tracing.penalties) loss = loss + Cast(penalty, loss.dtype());
  step.measures.front() = of_samples("loss", loss);

  if (trains) {
    const std::vector<Symbol> variables = TrainableWeights(tracing.objects, model);
    if (variables.empty()) throw FailedPrecondition("the model has no trainable weights; unfreeze a layer");
    optimizer.Minimize(tracing, loss, variables);
  } else {
    const std::vector<Symbol> states = StatesWithin(tracing.objects, model);
    std::erase_if(tracing.updates,
                  [&](const auto& update) { return std::ranges::count(states, update.variable.symbol()) == 0; });
  }
  return step;
}

ObjectId OptimizerOf(const ObjectGraph& objects, ObjectId model) {
  const ObjectId optimizer = objects.FindChild(model, kOptimizerEdge);
  if (optimizer == kNoObject) throw FailedPrecondition("the model has no loss or optimizer; compile it first");
  return optimizer;
}

}  // namespace tensord::core
