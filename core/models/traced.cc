#include "core/models/traced.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/network/run.h"
#include "core/ops/unnarrowed.h"

namespace tensord::core {
namespace {

Expr RunPredict(Layer& model, const Expr& given) {
  const Function& predict = *FindTracedFunction(model.tracing().objects, model.id(), kPredict);
  const std::vector<Expr> inputs = given.Leaves();
  CheckInputCount(predict.inputs().size(), inputs.size());
  Tracing& tracing = model.tracing();
  // Its op calls were given their precision when it was loaded.
  if (tracing.is_for_training && model.definition().precision()) {
    return CallTraced(tracing, *Unnarrowed(predict, tracing.context.resources), inputs);
  }
  return CallTraced(tracing, predict, inputs);
}

}  // namespace

const LayerClass& TracedModelClass() {
  static const LayerClass kind =
      LayerTable().Define("TracedModel", "traced_class:text=null", RunPredict).TakesList().KeepsInputDType();
  return kind;
}

const LayerClass& ClassOf(const Object& layer) {
  return layer.is_traced() ? TracedModelClass() : FindLayerClass(layer.definition->class_name());
}

std::string_view ClassNameOf(const Object& layer) {
  return layer.is_traced() ? TextOf(layer.definition->config(), "traced_class") : layer.definition->class_name();
}

const Function* FindTracedFunction(const ObjectGraph& objects, ObjectId model, std::string_view name) {
  const ObjectId child = objects.FindChild(model, name);
  return child != kNoObject ? objects[child].function.get() : nullptr;
}

std::vector<const Function*> TracedFunctions(const ObjectGraph& objects, ObjectId model) {
  std::vector<const Function*> functions;
  for (const ObjectGraph::Child& child : objects.Children(model)) {
    if (objects[child.id].function) functions.push_back(objects[child.id].function.get());
  }
  return functions;
}

std::vector<NamedTensor> TracedVariables(const ObjectGraph& objects, ObjectId model, std::string_view edge) {
  std::vector<NamedTensor> variables;
  for (const ObjectGraph::Child& child : objects.Children(objects.FindChild(model, edge))) {
    variables.push_back({std::string(child.name), objects[child.id].variable});
  }
  return variables;
}

bool IsSeed(const Symbol& variable) {
  return variable.type().dtype == DType::kUInt32 && MayEqual(variable.type().shape, ToShape({2}));
}

bool UpdatesOnlySeeds(const Function& function) {
  return std::ranges::all_of(function.computation().updates, IsSeed, &Computation::Update::variable);
}

Expr CallTraced(Tracing& tracing, const Function& function, const std::vector<Expr>& inputs) {
  std::vector<Argument> fitted;
  for (const auto& [name, wanted] : function.inputs()) {
    Expr x = inputs[fitted.size()];
    if (!x.is_tensor()) x = Op(tracing.context, "array", {x, wanted.type().dtype});
    if (x.symbol().type().sparse && !wanted.type().sparse) x = Op("to_dense", {x});
    fitted.push_back(FitInput(name, wanted.type(), x).value());
  }
  const Computation applied = function.Apply(fitted, tracing.context.resources);
  for (const auto& [variable, value] : applied.updates) {
    tracing.context.resources.cancellation.Check();
    tracing.Assign(tracing.Tensor(variable), tracing.Tensor(value));
  }
  const std::vector<Symbol>& outputs = applied.outputs;
  if (outputs.size() == 1) return tracing.Tensor(outputs.front());
  return {tracing.context, Argument::List{{outputs.begin(), outputs.end()}}};
}

}  // namespace tensord::core
