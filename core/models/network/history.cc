#include "core/models/network/history.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/models/layer.h"
#include "core/models/traced.h"

namespace tensord::core {
namespace {

// The places of its arguments. Its results are the outputs, and then those masks that are not None.
enum Place : uint8_t { kOutputs, kMasks, kLayer, kLayerName, kPositional, kKeywords };

Results PassOn(Graph& /*graph*/, std::span<const Arg> args) {
  std::vector<AnyValue> values;
  for (const Place place : {kOutputs, kMasks}) {
    for (const Arg& tensor : args[place].children()) {
      if (!tensor.is_none()) values.push_back(tensor.As<AnyValue>());
    }
  }
  return values;
}

void CheckNoObject(const Argument& argument) {
  if (argument.is<ObjectRef>()) throw InvalidArgument("a layer cannot be called on {}", argument.Describe());
  std::ranges::for_each(argument.children(), CheckNoObject);
}

// Lets `tracing` know the mask of a layer's output.
void RecallMask(Tracing& tracing, const Symbol& tensor) {
  if (!LayerCall::Of(*tensor.source)) return;
  const std::vector<Argument>& masks = tensor.source->arguments[kMasks].children();
  if (tensor.index >= std::ssize(masks) || !masks[tensor.index].is<Symbol>()) return;
  const int64_t earlier = std::count_if(masks.begin(), masks.begin() + tensor.index, std::mem_fn(&Argument::HasSymbol));
  tracing.masks.try_emplace(tensor,
                            Tracing::Mask{tensor, tracing.Tensor({tensor.source, std::ssize(masks) + earlier})});
}

// One that moves a seed on has a history, as a stateful layer has, by which an evaluation finds that update.
Argument CallFunctionObject(Tracing& tracing, ObjectId id, const CallArguments& arguments) {
  const Function& function = *tracing.objects[id].function;
  if (!UpdatesOnlySeeds(function)) return function.Call(arguments, tracing.context.resources);  // It refuses.
  std::vector<Expr> inputs;
  for (Argument& input : function.Bind(arguments)) inputs.emplace_back(tracing.context, std::move(input));
  const Expr result = CallTraced(tracing, function, inputs);
  if (function.computation().updates.empty() || result.Leaves().empty()) return result.value();
  const std::vector<Expr> outputs =
      RecordCall(tracing, id, arguments, result.Leaves(), std::vector<Expr>(result.Leaves().size()));
  return (result.is_list() ? Expr(outputs) : outputs.front()).value();
}

}  // namespace

const OpDef& LayerCallOp() {
  static const OpDef op{.name = "layer_call",
                        .signature = "layer_call(outputs, masks, layer, layer_name, positional, keywords)",
                        .parameters = {{"outputs"}, {"masks"}, {"layer"}, {"layer_name"}, {"positional"}, {"keywords"}},
                        .returns = Returns::kList,
                        .expand = PassOn};
  return op;
}

std::optional<LayerCall> LayerCall::Of(const Source& source) {
  return source.op == &LayerCallOp() ? std::optional(LayerCall(source)) : std::nullopt;
}

ObjectId LayerCall::layer() const { return source_->arguments[kLayer].get<Scalar>()->ToInt64(); }

std::string_view LayerCall::layer_name() const { return *source_->arguments[kLayerName].get<std::string>(); }

CallArguments LayerCall::arguments() const {
  CallArguments arguments{source_->arguments[kPositional].children()};
  for (const Argument& pair : source_->arguments[kKeywords].children()) {
    arguments.keywords.emplace_back(*pair.children()[0].get<std::string>(), pair.children()[1]);
  }
  return arguments;
}

std::vector<Symbol> LayerCall::inputs() const {
  std::vector<Symbol> tensors;
  for (const Place place : {kPositional, kKeywords}) {
    source_->arguments[place].ForEachSymbol([&](const Symbol& tensor) { tensors.push_back(tensor); });
  }
  return tensors;
}

int64_t LayerCall::output_count() const { return std::ssize(source_->arguments[kOutputs].children()); }

std::vector<Expr> RecordCall(const Tracing& tracing, ObjectId layer, const CallArguments& arguments,
                             const std::vector<Expr>& outputs, const std::vector<Expr>& masks) {
  Argument::List keywords;
  for (const auto& [keyword, value] : arguments.keywords) keywords.items.emplace_back(Argument::List{{keyword, value}});
  std::vector<Argument> record{Expr(outputs).value(),
                               Expr(masks).value(),
                               Scalar(layer),
                               tracing.objects[layer].own_name,
                               Argument::List{arguments.positional},
                               std::move(keywords)};
  const OpContext& context = tracing.context;
  std::vector<Expr> results =
      Expr(context, CallBound(LayerCallOp(), std::move(record), context.settings, context.resources)).Items();
  results.resize(outputs.size());
  return results;
}

Argument CallWithHistory(Tracing& tracing, ObjectId layer, CallArguments arguments) {
  const auto take = [&](const Argument& given) {
    CheckNoObject(given);
    given.ForEachSymbol([&](const Symbol& tensor) { RecallMask(tracing, tensor); });
  };
  std::ranges::for_each(arguments.positional, take);
  for (const auto& [keyword, value] : arguments.keywords) take(value);

  if (tracing.objects[layer].function) return CallFunctionObject(tracing, layer, arguments);
  const Layer called(tracing, layer);
  tracing.SetMode(IsTraining(ModeIn(arguments, called.kind()).value_or(Argument())));
  if (tracing.training && tracing.objects[layer].is_traced()) {
    throw InvalidArgument("a traced model has no training mode; leave `training` out, or run its train_step");
  }
  const CallArguments given = arguments;
  const Expr result = CallLayer(tracing, layer, std::move(arguments));
  std::vector<Expr> masks = result.Leaves();
  for (Expr& mask : masks) mask = called.MaskOf(mask);
  const std::vector<Expr> outputs = RecordCall(tracing, layer, given, result.Leaves(), masks);
  return (result.is_list() ? Expr(outputs) : outputs.front()).value();
}

}  // namespace tensord::core
