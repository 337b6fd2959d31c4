#include "core/session/models/calling.h"

#include <memory>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/models/definition.h"
#include "core/models/layer.h"
#include "core/models/network/history.h"
#include "core/models/network/run.h"
#include "core/models/traced.h"
#include "core/models/weights.h"
#include "core/session/models/layer_editor.h"

namespace tensord::core {

Tracing ReadOnlyTracing(const Scope& scope) {
  return {.objects = scope.state().objects,
          .context = {scope.state().settings, scope.resources()},
          .builder = [&scope]() -> Builder& { scope.RefuseToBuild(); }};
}

Argument CallLayerObject(const Scope& scope, Editor* editor, ObjectId layer, CallArguments arguments) {
  const Object& callee = scope.state().objects[layer];
  if (!callee.function) CheckIsLayer(callee);
  if (editor == nullptr) {
    Tracing tracing = ReadOnlyTracing(scope);
    return CallWithHistory(tracing, layer, std::move(arguments));
  }
  ObjectEditor objects(*editor, scope);
  LayerEditor layers(objects);
  Tracing tracing = layers.NewTracing();
  Argument outputs = CallWithHistory(tracing, layer, std::move(arguments));
  objects.Finish();
  return outputs;
}

std::vector<Computation::Update> StateUpdates(const Tracing& tracing, ObjectId layer) {
  if (tracing.updates.empty()) return {};
  const std::vector<Symbol> states = StatesWithin(tracing.objects, layer);
  const std::unordered_set<SymbolKey> is_state(states.begin(), states.end());
  std::vector<Computation::Update> updates;
  for (const auto& [variable, value] : tracing.updates) {
    if (is_state.contains(variable.symbol())) updates.push_back({variable.symbol(), value.symbol()});
  }
  return updates;
}

const Function& InferenceFunction(const Scope& scope, ObjectId model) {
  const Object& object = scope.state().objects[model];
  if (object.is_traced()) return *FindTracedFunction(scope.state().objects, model, kPredict);
  CheckIsModel(object);
  return object.definition->Inference([&] {
    Tracing tracing = ReadOnlyTracing(scope);
    const Network network(object.definition->json());
    const std::vector<Expr> placeholders = InputPlaceholders(tracing, network);
    std::vector<NamedTensor> inputs;
    inputs.reserve(placeholders.size());
    for (const Expr& input : placeholders) inputs.push_back({input.symbol().source->name, input.symbol()});
    Computation computation;
    for (const Expr& output : CallLayer(tracing, model, {{Expr(placeholders).value()}}).Leaves()) {
      computation.outputs.push_back(output.symbol());
    }
    computation.updates = StateUpdates(tracing, model);
    std::vector<std::string> output_names = OutputNames(network, computation.outputs.size());
    return std::make_shared<const Function>(object.own_name, std::move(inputs), std::move(computation),
                                            scope.resources(), std::move(output_names));
  });
}

const Function& FindFunction(Scope& scope, std::string_view name) {
  const Binding* binding = name.ends_with(']') ? nullptr : &scope.state().Find(name);
  if (binding != nullptr && binding->function) return *binding->function;
  const Argument value = binding != nullptr ? binding->value : scope.Parse(name);
  if (const auto* reference = value.get<ObjectRef>()) {
    const Object& object = scope.state().objects[reference->id];
    if (object.function) return *object.function;
    if (object.is_model()) return InferenceFunction(scope, reference->id);
  }
  throw InvalidArgument("{} is not a function or a model; evaluate it instead", Quoted(name));
}

std::vector<std::string> OutputNamesOf(const Scope& scope, ObjectId model) {
  const Network network(scope.state().objects[model].definition->json());
  return network.has_input_types() ? InferenceFunction(scope, model).output_names() : network.output_names();
}

}  // namespace tensord::core
