#include "core/models/layers/time_distributed.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/network/network.h"
#include "core/models/weights.h"

namespace tensord::core {
namespace {

// The steps become samples of one batch.
Expr MergeSteps(const Expr& x) {
  std::vector<Expr> sizes = x.Sizes();
  sizes[1] = Product({sizes[0], sizes[1]});
  return Reshape(x, {sizes.begin() + 1, sizes.end()});
}

Expr SplitSteps(const Expr& merged, const Expr& like) {
  std::vector<Expr> sizes = merged.Sizes();
  sizes[0] = like.Size(1);
  sizes.insert(sizes.begin(), like.Size(0));
  return Reshape(merged, sizes);
}

bool IsFromKeras3(const Layer& layer) { return layer.version() && !layer.version().is_keras_2(); }

Expr CallInner(const Layer& layer, ObjectId inner, const Expr& x, const Expr& mask) {
  CallArguments arguments{{x.value()}};
  const std::vector<Parameter>& parameters = Layer(layer.tracing(), inner).kind().parameters;
  if (!layer.version()) {
    layer.WithMask(x, mask && mask.rank() > 1 ? mask : Expr());
  } else if (mask && std::ranges::count(parameters, "mask", &Parameter::name) > 0) {
    arguments.keywords.emplace_back("mask", mask.value());
  }
  // Keras 3 goes around the inner layer's `__call__`.
  const Expr y = CallLayer(layer.tracing(), inner, std::move(arguments),
                           IsFromKeras3(layer) ? Activity::kFree : Activity::kRegularized);
  layer.CheckRank(y, 1, kMaxRank);
  return y;
}

// Whether it makes a difference that Keras 3 calls the inner layer once for each step.
bool DependsOnBatching(const Layer& layer, ObjectId inner) {
  Tracing& tracing = layer.tracing();
  bool may_train = tracing.training;
  bool has_batch_statistics = false;
  for (const ObjectId id : LayersWithin(tracing.objects, inner)) {
    if (!tracing.objects[id].definition) continue;
    const Layer part(tracing, id);
    const std::string& name = part.kind().name;
    const bool has_activity = name == "ActivityRegularization" || part.config().Has("activity_regularizer");
    if (has_activity && id != inner && tracing.wants_penalties) return true;
    if (tracing.objects[id].kind == ObjectKind::kModel && part.dialect().node_mode != Dialect::NodeMode::kIgnored) {
      may_train = may_train || Network(tracing.objects[id].definition->json()).has_modes();
    }
    has_batch_statistics = has_batch_statistics || (name == "BatchNormalization" && !part.frozen());
  }
  return may_train && has_batch_statistics;
}

Expr StepByStep(const Layer& layer, ObjectId inner, const Expr& x, const Expr& mask) {
  if (!x.dim(1).known()) {
    throw InvalidArgument("Keras runs its layer once for each step, so their number must be known");
  }
  const auto step_of = [](const Expr& steps, int64_t step) { return steps ? Op("take", {steps, step, 1}) : Expr(); };
  std::vector<Expr> outputs;
  for (int64_t step = 0; step < x.dim(1); ++step) {
    outputs.push_back(CallInner(layer, inner, step_of(x, step), step_of(mask, step)));
  }
  return Op("stack", {outputs, 1});
}

Expr TimeDistributed(Layer& layer, const Expr& x) {
  layer.CheckRank(x, 3, kMaxRank);
  const Expr mask = layer["mask"];
  if (mask) layer.CheckRank(mask, 2, kMaxRank);
  const ObjectId inner = layer.Inner("layer", layer.config()["layer"]);
  if (IsFromKeras3(layer) && DependsOnBatching(layer, inner)) return StepByStep(layer, inner, x, mask);

  const Expr merged = CallInner(layer, inner, MergeSteps(x), mask ? MergeSteps(mask) : Expr());
  if (!StatesWithin(layer.tracing().objects, inner).empty()) throw InvalidArgument("its layer cannot be stateful");
  Expr y = SplitSteps(merged, x);
  if (!layer.version().is_keras_2()) return y;
  // Keras 2 runs a model once more to learn its mask, which counts for its penalties and averages.
  if (layer.tracing().wants_penalties && Layer(layer.tracing(), inner).kind().is_model()) {
    CallInner(layer, inner, MergeSteps(x), mask ? MergeSteps(mask) : Expr());
  }
  // Keras 2 passes on the inner layer's mask, or else keeps the steps of which anything is kept.
  const Expr inner_mask = layer.MaskOf(merged);
  if (inner_mask && (!mask || inner_mask.rank() > 1)) return layer.WithMask(y, SplitSteps(inner_mask, x));
  if (!mask || mask.rank() == 2 || Layer(layer.tracing(), inner).kind().passes_mask) return layer.WithMask(y, mask);
  return layer.WithMask(y, Op("any", {mask, AxisRange(2, mask.rank())}));
}

}  // namespace

void DefineTimeDistributed(LayerTable& table) {
  table.Define("TimeDistributed", "layer:layer", TimeDistributed)
      .CalledWith({"inputs", "training", "mask"})
      .PassesMask();
}

}  // namespace tensord::core
